"""Cluster ids, and keeping them from one run to the next."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import joint, parted


class Lineage(NamedTuple):
    """Where a folder's cluster ids come from."""

    before: np.ndarray  # per row, its id in the previous result, or 0
    latest: np.ndarray  # per row, its id when this folder was last decided
    highest: int  # of all ids that were ever given out


def numbered(cluster: np.ndarray) -> np.ndarray:
    """Ids from 1, in the order of each cluster's first row."""
    return np.cumsum(cluster == np.arange(len(cluster)))[cluster]


def carry_over(cluster: np.ndarray, lineage: Lineage, notes: list[str]) -> tuple[Lineage, pa.Table]:
    """Give the clusters their ids, as `latest`, and list those that merged or split."""
    ids = np.zeros(len(cluster), np.int64)
    new, old, shared = _overlaps(cluster, lineage.before)
    _hand_down(ids, new, old, shared)
    # The ids that this folder gave to new clusters are in use too.
    own = (ids[cluster] == 0) & ~np.isin(lineage.latest, old)
    _hand_down(ids, *_overlaps(cluster, lineage.latest * own))
    # An id is never used again, so that an old reference cannot point to a stranger.
    fresh = np.flatnonzero((cluster == np.arange(len(cluster))) & (ids == 0))
    ids[fresh] = lineage.highest + 1 + np.arange(len(fresh))

    merged, split = _repeated(new), _repeated(old)
    changed = np.flatnonzero(merged | split)
    kinds = pa.array(["", "merged", "split", "merged and split"])
    changes = {
        "change": kinds.take(merged[changed] + 2 * split[changed]),
        "previous_cluster_id": old[changed],
        "cluster_id": ids[new[changed]],
        "rows": shared[changed],
    }
    notes.append(
        f"since the previous result: {len(np.unique(new[merged])):,} cluster(s) formed by "
        f"merging, {len(np.unique(old[split])):,} split"
    )
    return Lineage(lineage.before, ids[cluster], lineage.highest + len(fresh)), pa.table(changes)


def _overlaps(cluster: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cluster with each old id among its rows, and the number of those rows."""
    known = before > 0
    keys, shared = np.unique(joint(cluster[known], before[known]), return_counts=True)
    new, old = parted(keys)
    return new, old.astype(before.dtype), shared


def _hand_down(ids: np.ndarray, new: np.ndarray, old: np.ndarray, shared: np.ndarray) -> None:
    """An old id goes to the new cluster that has most of its rows; each cluster takes one id."""
    contested = _repeated(new) | _repeated(old)
    ids[new[~contested]] = old[~contested]
    changed, given = np.flatnonzero(contested), set()
    for n in changed[np.lexsort((old[changed], -shared[changed]))]:
        if not ids[new[n]] and old[n] not in given:
            ids[new[n]] = old[n]
            given.add(old[n])


def _repeated(values: np.ndarray) -> np.ndarray:
    return np.bincount(values)[values] > 1
