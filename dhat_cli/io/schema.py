"""The content of schema.json."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.io.records import Source


@dataclass
class Column:
    source: str
    name: str
    # Columns of different files that share a field are counterparts.
    # Columns of one file that share a field are joined by a space, in the schema's order.
    field: str
    type: str
    role: str = ""
    coverage: float = 0.0
    distinct: int = 0
    unit: str | None = None
    fillers: list[str] = dataclasses.field(default_factory=list)
    parsing: dict[str, Any] = dataclasses.field(default_factory=dict)  # such as the day order
    used: bool = True
    reason: str = ""  # why it is not used


@dataclass
class Schema:
    method: str
    columns: list[Column]

    def fields(self) -> dict[str, list[Column]]:
        """The used columns, by field."""
        fields: dict[str, list[Column]] = {}
        for column in self.columns:
            if column.used:
                fields.setdefault(column.field, []).append(column)
        return fields


def field_cells(source: Source, columns: list[Column]) -> pa.Array:
    """One field's cells in one source, as read; empty where the source lacks the field."""
    parts = [source.table[c.name].combine_chunks() for c in columns if c.source == source.name]
    if not parts:
        return pa.repeat("", source.table.num_rows)
    return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, " ")
