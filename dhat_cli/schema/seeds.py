"""A few sure pairs of rows across two files, found before any column is aligned."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.arrays import distinct, joint, parted, spans
from dhat_cli.io.records import Source

QUERIES, TARGETS, MOST_SEEDS = 800, 20_000, 120  # rows
LETTERS_PER_ROW = 1500
COMMONEST = 50  # rows that hold a word, past which it proposes no pair
LEAD = 1.3  # the best partner's similarity, over that of the next


def sure_pairs(one: Source, other: Source) -> tuple[np.ndarray, np.ndarray]:
    """Rows that share rare words, in whatever columns, and clearly prefer each other."""
    if len(one.ids) > len(other.ids):
        return sure_pairs(other, one)[::-1]
    # Where only a part of the larger file is searched, more rows must ask.
    wanted = min(TARGETS, QUERIES * max(1, len(other.ids) // TARGETS))
    rows = [
        np.arange(0, len(s.ids), 1 + len(s.ids) // n) for s, n in ((one, wanted), (other, TARGETS))
    ]
    (our_rows, ours), (their_rows, theirs) = map(_words, (one, other), rows)
    encoded = pa.concat_arrays([ours, theirs]).dictionary_encode()
    holders = np.split(np.asarray(encoded.indices), [len(ours)])
    # Each word of a row once, in the order of the words.
    (our_words, our_rows), (their_words, their_rows) = sides = [
        parted(distinct(joint(words, at)))
        for words, at in zip(holders, (our_rows, their_rows), strict=True)
    ]
    counts = np.array([np.bincount(words, None, len(encoded.dictionary)) for words, _ in sides])
    idf = np.log((len(rows[1]) + 5) / counts.max(axis=0).clip(1))
    weights = idf**2 * (counts.min(axis=0) > 0)
    norms = [np.sqrt(np.bincount(at, weights[words])) + 1 for words, at in sides]
    met = (counts[1] * (counts.max(axis=0) <= COMMONEST))[our_words]
    partners = their_rows[spans(np.searchsorted(their_words, our_words), met)]
    pairs, pair_of = np.unique(joint(np.repeat(our_rows, met), partners), return_inverse=True)
    left, right = parted(pairs)
    products = np.bincount(pair_of, np.repeat(weights[our_words], met))
    cosines = products / norms[0][left] / norms[1][right]
    # Each pair against the best other pair of either row.
    sure = np.flatnonzero(np.minimum(_lead(left, cosines), _lead(right, cosines)) > LEAD)
    most = max(10, min(MOST_SEEDS, len(sure) // 2))
    sure = sure[np.argsort(-cosines[sure], kind="stable")][:most]
    return rows[0][left[sure]], rows[1][right[sure]]


def _lead(owners: np.ndarray, scores: np.ndarray) -> np.ndarray:
    best, second = np.full((2, owners.max(initial=0) + 1), 1e-9)
    np.maximum.at(best, owners, scores)
    is_best = scores == best[owners]
    np.maximum.at(second, owners[~is_best], scores[~is_best])
    is_tied = np.bincount(owners, is_best)[owners] > 1
    return np.where(is_best & ~is_tied, scores / second[owners], 0)


def _words(source: Source, rows: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    """The words of these rows, each with its place among them. Small numbers agree by chance."""
    names = [name for name in source.table.column_names if name != source.id_column]
    cells = source.table.select(names).take(rows).combine_chunks().columns
    longest = max(30, LETTERS_PER_ROW // len(cells))
    text = pc.binary_join_element_wise(
        *(pc.utf8_slice_codeunits(c, 0, longest) for c in cells), " "
    )
    spaced = pc.replace_substring_regex(pc.utf8_lower(text), r"[^\pL\pN]+", " ")
    lists = pc.ascii_split_whitespace(spaced).combine_chunks()
    words = lists.flatten()
    kept = ~np.asarray(pc.match_substring_regex(words, r"^\d{0,3}$"))
    return np.asarray(pc.list_parent_indices(lists))[kept], words.filter(kept)
