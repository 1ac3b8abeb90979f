"""The input files, with their rows numbered from 0 through all of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Source:
    name: str  # unique among the sources
    table: pa.Table  # cells as read: strings, never null, under unique column names
    id_column: str | None
    ids: pa.Array  # strings, unique within this source


@dataclass(frozen=True)
class Records:
    sources: tuple[Source, ...]
    notes: tuple[str, ...] = ()  # what reading noticed, for the summary

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each source, then the total."""
        return np.cumsum([0, *(source.table.num_rows for source in self.sources)])

    @cached_property
    def source_of(self) -> np.ndarray:
        """For each row, the position of its source."""
        return np.repeat(np.arange(len(self.sources), dtype=np.int16), np.diff(self.starts))

    @cached_property
    def ids(self) -> pa.Array:
        """For each row, its id. Ids are unique only within a source."""
        return pa.concat_arrays([source.ids for source in self.sources])

    def source_names(self, rows: np.ndarray) -> pa.Array:
        return pa.array([source.name for source in self.sources]).take(self.source_of[rows])

    def some(self, rows: np.ndarray) -> Records:
        """The records in these rows, which are distinct and in order."""
        sources = []
        for position, source in enumerate(self.sources):
            own = rows[self.source_of[rows] == position] - self.starts[position]
            sources.append(replace(source, table=source.table.take(own), ids=source.ids.take(own)))
        return Records(tuple(sources))
