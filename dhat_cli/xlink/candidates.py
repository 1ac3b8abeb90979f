"""The pairs worth comparing: each record's nearest on the other side, by several measures."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from dhat_cli.arrays import joint, places_in_groups
from dhat_cli.index.candidates import distinct_pairs
from dhat_cli.index.search import build_index, pack, search
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.stages import Pairs, Scored
from dhat_cli.xlink.grams import frequency

BLOCK_CELLS = 1 << 22


def neighbours(records: int) -> int:
    """Per record and measure. Small inputs can afford more; past a size it stays the same."""
    return int(np.clip(2e5 / max(records, 1), 4, 30))


def by_keys(
    left: sparse.csr_array, right: sparse.csr_array, top: int, ranked: int = 0
) -> list[Scored]:
    """The nearest of each left row and of each right row, best first, by shared rare keys.

    Left rows get `ranked` where that is more, to fill the ranking.
    """
    both = sparse.vstack([left, right], format="csr")
    split, count = left.shape[0], both.shape[0]
    both.data = np.log((count + 10) / frequency(both).clip(1)).astype(np.float32)[both.indices] ** 2
    keys = pack(both.indices.astype(np.int64) << 32, np.diff(both.indptr), 0, count)
    index = build_index(keys, np.sqrt(both.sum(axis=1)) + np.float32(1e-6))
    sides, budget = (range(split), range(split, count)), int(np.clip(4e8 / count, 2000, 20_000))
    onward = search(index, sides[0], sides[1], max(top, ranked), budget)
    back = search(index, sides[1], sides[0], top, budget)
    return [
        Scored(onward.left, onward.right - split, onward.score),
        Scored(back.right, back.left - split, back.score),
    ]


def by_vectors(left: np.ndarray, right: np.ndarray, top: int) -> list[Scored]:
    """The same by the products of dense vectors, a block of rows at a time."""
    back = _nearest(right, left, top)
    return [_nearest(left, right, top), Scored(back.right, back.left, back.score)]


def _nearest(queries: np.ndarray, targets: np.ndarray, top: int) -> Scored:
    top = min(top, len(targets))

    def best(batch: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        products = queries[batch] @ targets.T
        found = np.argpartition(products, -top, axis=1)[:, -top:]
        rows = np.repeat(np.arange(batch.start, batch.stop), top)
        return rows, found.ravel(), np.take_along_axis(products, found, 1).ravel()

    blocks = in_parallel(best, batches(len(queries), 1 + BLOCK_CELLS // len(targets)), "search")
    return Scored(*map(np.concatenate, zip(*blocks, strict=True)))


def union(found: Iterable[Scored | Pairs]) -> Pairs:
    """Distinct, and sorted by left and then right."""
    return distinct_pairs(np.concatenate([joint(pairs.left, pairs.right) for pairs in found]))


def ranks(owners: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each pair's place among those of its owner, from 0 for the highest score."""
    order = np.lexsort((-scores, owners))
    places = np.empty(len(order), np.int32)
    places[order] = places_in_groups(owners[order])
    return places
