"""Texts as sparse rows of hashed pieces. Hashing lets a map apply to words it has not met."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from dhat_cli.kernel import kernel

BITS = 20
WIDTH = 1 << BITS
MIX = np.uint64(0x9E3779B97F4A7C15)
SPACE = ord(" ")


def letter_grams(texts: Sequence[str], sizes: Iterable[int], lowest: int = 0) -> sparse.csr_array:
    """Which runs of letters each text holds, among letters from the code point `lowest` up."""
    codes, rows = _end_to_end(texts)
    matrix = _presence(rows[:0], codes[:0], len(texts))
    for size in sizes:
        hashes, whole = np.zeros_like(codes), np.ones(len(codes), bool)
        blank = whole.copy()
        for offset in range(size):
            letter = np.roll(codes, -offset)
            hashes = (hashes + letter) * MIX
            hashes ^= hashes >> np.uint64(29)
            whole &= (np.roll(rows, -offset) == rows) & (letter >= lowest)
            blank &= letter == SPACE
        whole[len(codes) - size + 1 :] = False
        whole &= ~blank
        matrix = matrix.maximum(_presence(rows[whole], hashes[whole], len(texts)))
    return matrix


def word_grams(texts: Sequence[str]) -> sparse.csr_array:
    """Which words each text holds."""
    codes, rows = _end_to_end(texts)
    places = np.flatnonzero(codes != SPACE)
    first = np.flatnonzero(codes[places - 1] == SPACE)
    offsets = np.arange(len(places)) - np.repeat(first, np.diff(first, append=len(places)))
    hashes = np.add.reduceat(codes[places] * MIX ** (offsets + 1).astype(np.uint64), first)
    return _presence(rows[places[first]], hashes, len(texts))


def _end_to_end(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    joined = "".join(f" {text} " for text in texts).encode("utf-32-le")
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 2 for text in texts])
    return np.frombuffer(joined, np.uint32).astype(np.uint64), rows


def _presence(rows: np.ndarray, hashes: np.ndarray, height: int) -> sparse.csr_array:
    columns = ((hashes * MIX) >> np.uint64(64 - BITS)).astype(np.int32)
    marks = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (height, WIDTH))
    return marks.astype(np.float32)


def frequency(matrix: sparse.csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=WIDTH)


def rarity(*matrices: sparse.csr_array) -> np.ndarray:
    """Inverse document frequency."""
    total = sum(matrix.shape[0] for matrix in matrices)
    return (1 + np.log((1 + total) / (1 + sum(map(frequency, matrices))))).astype(np.float16)


def unit_rows(matrix: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    scaled = matrix.sorted_indices()
    scaled.data *= weights[scaled.indices]
    lengths = np.sqrt(scaled.power(2).sum(axis=1))
    scaled.data /= np.repeat(lengths, np.diff(scaled.indptr))
    return scaled


def dots(a: sparse.csr_array, b: sparse.csr_array, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """The product of row i of a with row j of b, for each pair. Quickest with i sorted."""
    return _dots(a.indptr, a.indices, a.data, b.indptr, b.indices, b.data, i, j)


@kernel
def _dots(
    a_starts: np.ndarray,
    a_keys: np.ndarray,
    a_values: np.ndarray,
    b_starts: np.ndarray,
    b_keys: np.ndarray,
    b_values: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
) -> np.ndarray:
    products, spread = np.zeros(len(lefts), np.float32), np.zeros(WIDTH, np.float32)
    for pair in range(len(lefts)):
        i, j = lefts[pair], rights[pair]
        if pair == 0 or lefts[pair - 1] != i:
            for at in range(a_starts[i], a_starts[i + 1]):
                spread[a_keys[at]] = a_values[at]
        for at in range(b_starts[j], b_starts[j + 1]):
            products[pair] += spread[b_keys[at]] * b_values[at]
        if pair + 1 < len(lefts) and lefts[pair + 1] != i:
            for at in range(a_starts[i], a_starts[i + 1]):
                spread[a_keys[at]] = 0
    return products
