"""Cluster ids, and keeping them from one run to the next."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.io.folder import Folder
from dhat_cli.io.ids import unique_ids
from dhat_cli.io.read import find_column
from dhat_cli.io.records import Records, Source
from dhat_cli.io.stored import read_arrays
from dhat_cli.results.tables import Outcome


def numbered(cluster: np.ndarray) -> np.ndarray:
    """Ids from 1, in the order of each cluster's first row."""
    return np.cumsum(cluster == np.arange(len(cluster)))[cluster]


def earlier_ids(folder: Folder) -> np.ndarray:
    """They are in use elsewhere, so they count even if the folder's schema was edited since."""
    return read_arrays(folder.file("decision.bin", even_if_stale=True))["cluster_id"]


def carry_over(outcome: Outcome, previous: Path) -> None:
    """Give the outcome a previous result's ids, and list the clusters that merged or split."""
    records, cluster = outcome.records, outcome.decision.cluster
    folder = Folder(previous)
    before = earlier_ids(folder)
    old_rows = _same_rows(records, folder.records.all())
    known = old_rows >= 0
    highest = max(int(before.max(initial=0)), folder.manifest.get("highest_cluster_id", 0))

    # An old id goes to the new cluster that has most of its rows; each cluster takes one id.
    keys = cluster[known].astype(np.int64) * (highest + 1) + before[old_rows[known]]
    keys, shared = np.unique(keys, return_counts=True)
    new, old = np.divmod(keys, highest + 1)
    merged, split = np.bincount(new)[new] > 1, np.bincount(old)[old] > 1
    changed = np.flatnonzero(merged | split)
    ids = np.zeros(len(cluster), np.int64)
    ids[new[~(merged | split)]] = old[~(merged | split)]
    given = set()
    for n in changed[np.lexsort((old[changed], -shared[changed]))]:
        if not ids[new[n]] and old[n] not in given:
            ids[new[n]] = old[n]
            given.add(old[n])
    # An id is never used again, so that an old reference cannot point to a stranger.
    fresh = np.flatnonzero((cluster == np.arange(len(cluster))) & (ids == 0))
    ids[fresh] = highest + 1 + np.arange(len(fresh))

    kinds = pa.array(["", "merged", "split", "merged and split"])
    outcome.changes = pa.table(
        {
            "change": kinds.take(merged[changed] + 2 * split[changed]),
            "previous_cluster_id": old[changed],
            "cluster_id": ids[new[changed]],
            "rows": shared[changed],
        }
    )
    outcome.cluster_id, outcome.highest_id = ids[cluster], highest + len(fresh)
    outcome.notes.append(
        f"since the previous result: {len(np.unique(new[merged])):,} cluster(s) formed by "
        f"merging, {len(np.unique(old[split])):,} split"
    )


def _same_rows(records: Records, earlier: Records) -> np.ndarray:
    """For each row, its row in the earlier records, or -1."""
    rows = np.full(len(records), -1)
    before = {source.name: n for n, source in enumerate(earlier.sources)}
    now = {source.name for source in records.sources}
    renamed = iter(n for name, n in before.items() if name not in now)
    for source, start in zip(records.sources, records.starts, strict=False):
        position = before[source.name] if source.name in before else next(renamed, None)
        if position is not None:
            found = _same_rows_within(source, earlier.sources[position])
            rows[start : start + len(found)] = np.where(
                found < 0, -1, found + earlier.starts[position]
            )
    return rows


def _same_rows_within(source: Source, earlier: Source) -> np.ndarray:
    if source.id_column and earlier.id_column:
        return _index_in(source.ids, earlier.ids)
    shared = {name: find_column(earlier.table, name) for name in source.table.column_names}
    shared = {name: other for name, other in shared.items() if other}
    if not shared:
        return np.full(len(source.ids), -1)
    contents = [
        pc.binary_join_element_wise(*table.select(list(names)).columns, "\x1f").combine_chunks()
        for table, names in ((source.table, shared.keys()), (earlier.table, shared.values()))
    ]
    return _index_in(*(unique_ids(content)[0] for content in contents))


def _index_in(values: pa.Array, among: pa.Array) -> np.ndarray:
    return pc.index_in(values, among).fill_null(-1).to_numpy()
