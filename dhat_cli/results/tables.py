"""A finished run, and the tables that show it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dhat_cli.io.header import unique_names
from dhat_cli.io.pairs import pair_table
from dhat_cli.io.read import name_key
from dhat_cli.io.records import Records, Source
from dhat_cli.io.schema import Schema
from dhat_cli.results.memory import Memory
from dhat_cli.stages import Decision, Labels, Pairs


@dataclass
class Outcome:
    records: Records
    schema: Schema
    decision: Decision
    candidates: Pairs | None
    memory: Memory
    cluster_id: np.ndarray  # per row
    notes: list[str]
    changes: pa.Table | None = None  # against a previous result

    @property
    def labels(self) -> Labels:
        return self.memory.labels

    def pairs(self) -> pa.Table:
        left, right, score = self.decision.links
        return pair_table(self.records, left, right, score=rounded(score))

    def clusters(self) -> pa.Table:
        return cluster_table(self.records, self.cluster_id, self.decision.confidence)


def cluster_table(
    records: Records, cluster_id: np.ndarray, confidence: np.ndarray | None
) -> pa.Table:
    """Every row with its cells. Columns of the same name in several files share a column."""
    ours = {"cluster_id": cluster_id}
    if confidence is not None:
        ours["confidence"] = rounded(confidence)
    if len(records.sources) > 1:
        ours["source"] = records.source_names(np.arange(len(records)))
    columns, header = [], []
    for names in shared_columns(records.sources).values():
        columns.append(pa.chunked_array(map(_cells, records.sources, names), pa.string()))
        header.append(next(name for name in names if name is not None))
    return pa.table([*ours.values(), *columns], names=[*ours, *unique_names(header, ours)])


def _cells(source: Source, name: str | None) -> pa.Array:
    if name is None:
        return pa.nulls(len(source.ids), pa.string())
    is_made_up = name == "id" and source.id_column is None
    return source.ids if is_made_up else source.table[name].combine_chunks()


def shared_columns(sources: Sequence[Source]) -> dict[str, list[str | None]]:
    """For each column of all files, its name in each. A file without ids gets a column `id`."""
    shared: dict[str, list[str | None]] = {}
    for at, source in enumerate(sources):
        names = ["id"] * (source.id_column is None) + source.table.column_names
        for key, name in zip(unique_names(map(name_key, names)), names, strict=True):
            shared.setdefault(key, [None] * len(sources))[at] = name
    return shared


def rounded(scores: np.ndarray) -> np.ndarray:
    return np.round(scores.astype(np.float64), 6)
