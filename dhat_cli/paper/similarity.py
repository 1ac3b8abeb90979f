"""The paper's step 4: the similarities of each type of attribute."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Hamming, Levenshtein
from rapidfuzz.process import cpdist

from dhat_cli.arrays import joint
from dhat_cli.paper.blocker import Bags
from dhat_cli.parallel import batches
from dhat_cli.stages import Pairs

BATCH_TOKENS = 1 << 18


class Comparison(NamedTuple):
    """Some features of one field. `compare` takes two arrays of value numbers."""

    field: str
    names: list[str]
    of_row: np.ndarray  # each row's value number, -1 where missing
    compare: Callable[[np.ndarray, np.ndarray], list[np.ndarray]]


def feature_matrix(comparisons: list[Comparison], pairs: Pairs) -> np.ndarray:
    width = sum(len(comparison.names) for comparison in comparisons)
    features = np.full((width, len(pairs.left)), np.nan, np.float32)
    at = 0
    for comparison in comparisons:
        left, right = comparison.of_row[pairs.left], comparison.of_row[pairs.right]
        both = np.flatnonzero((left >= 0) & (right >= 0))
        if len(both):
            # Rows repeat their values, so each pair of values is compared once.
            keys, places = np.unique(joint(left[both], right[both]), return_inverse=True)
            similarities = np.array(comparison.compare(keys >> 32, keys & 0xFFFFFFFF), np.float32)
            features[at : at + len(comparison.names), both] = similarities[:, places]
        at += len(comparison.names)
    return features.T


EQUALITY = ["equal"]


def equality(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    return [left == right]


NUMERIC = ["equal", "euclidean", "relative", "manhattan"]


def min_max(numbers: np.ndarray, low: float, high: float) -> np.ndarray:
    return (numbers - low) / (high - low or 1)


def numeric(scaled: np.ndarray, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    a, b = scaled[left], scaled[right]
    gap = np.abs(a - b)
    relative = 1 - gap / np.where(gap > 0, np.maximum(a, b), 1)
    # Read as a similarity, the paper's Manhattan formula is its relative one: a second vote.
    return [a == b, 1 - gap, relative, relative]


def overlaps(bags: Bags, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Two rows: the sizes of each pair's intersection as sets, and as bags."""
    swap = bags.distinct[left] < bags.distinct[right]
    longer, shorter = np.where(swap, right, left), np.where(swap, left, right)
    sizes = np.zeros((2, len(left)))
    per_batch = int(BATCH_TOKENS / (1 + bags.distinct[shorter].mean())) + 1
    for part in batches(len(left), per_batch):
        pair, entry = bags.entries(shorter[part])
        wanted = longer[part][pair] * len(bags.vocabulary) + bags.tokens[entry]
        place = np.searchsorted(bags.keys[:-1], wanted)
        hit = np.flatnonzero(bags.keys[place] == wanted)
        counts = np.minimum(bags.counts[entry[hit]], bags.counts[place[hit]])
        sizes[:, part] = [np.bincount(pair[hit], w, part.stop - part.start) for w in (None, counts)]
    return sizes


TOKENS = ["jaccard", "generalized_jaccard", "overlap", "dice"]


def tokens(words: Bags, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    shared, shared_with_repeats = overlaps(words, left, right)
    a, b = words.distinct[left], words.distinct[right]
    return [
        shared / (a + b - shared),
        shared_with_repeats / (words.sizes[left] + words.sizes[right] - shared_with_repeats),
        shared / np.minimum(a, b),
        2 * shared / (a + b),
    ]


BAG = ["bag"]


def bag(characters: Bags, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    longer = np.maximum(characters.sizes[left], characters.sizes[right])
    return [overlaps(characters, left, right)[1] / longer]


EDITS = ["levenshtein", "hamming"]


def edits(texts: np.ndarray, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    a, b = texts[left], texts[right]
    return [cpdist(a, b, scorer=kind.normalized_similarity) for kind in (Levenshtein, Hamming)]
