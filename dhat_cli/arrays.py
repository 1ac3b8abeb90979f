"""Small operations on arrays of row numbers, which every stage needs."""

from __future__ import annotations

import numpy as np


def joint(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One number for two, which sorts by the first and then by the second."""
    return first.astype(np.int64) << 32 | second


def parted(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two numbers that `joint` made one."""
    return (numbers >> 32).astype(np.int32), numbers.astype(np.int32)


def pair_numbers(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One number for each pair, whichever way round it is written."""
    return joint(np.minimum(one, other), np.maximum(one, other))


def distinct(numbers: np.ndarray) -> np.ndarray:
    """Sorted. Several times quicker than `np.unique`, which hashes."""
    numbers = np.sort(numbers)
    is_new = np.ones(len(numbers), bool)
    is_new[1:] = numbers[1:] != numbers[:-1]
    return numbers[is_new]


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges [start, start + length), one after another."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def places_in_groups(groups: np.ndarray) -> np.ndarray:
    """Each entry's place among the equal ones of a sorted array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)
