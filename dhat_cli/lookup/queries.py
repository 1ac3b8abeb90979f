"""Which of a result's columns the columns of a query stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.compare.traits import HEADER_HINTS
from dhat_cli.errors import InputError
from dhat_cli.io.header import unique_names
from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column, Schema
from dhat_cli.schema import requests
from dhat_cli.schema.roles import header_words

NAME = "name"  # where no column is called so, it stands for those that name a row


class Queries(NamedTuple):
    """The rows to look up, as one more file of the result."""

    source: Source
    columns: list[Column]
    unknown: list[str]  # the headers that stand for no column

    @staticmethod
    def of(
        table: pa.Table, schema: Schema, align: Iterable[str] = (), strict: bool = False
    ) -> Queries:
        """Unless it is strict, a header may stand for no column."""
        renamed = dict(requests.sides(align))
        if lacking := renamed.keys() - set(table.column_names):
            raise InputError(f"--align: the rows to look up have no column {min(lacking)!r}")
        found: list[tuple[list[Column], pa.Array]] = []
        unknown = []
        for header, cells in zip(table.column_names, table.columns, strict=True):
            try:
                found += _meant(renamed.get(header, header), cells.combine_chunks(), schema)
            except InputError:
                if strict or header in renamed:
                    raise
                unknown.append(header)

        # Values are read by the conventions of the file that the query is most like.
        sources = [column.source for choices, _ in found for column in choices]
        [name] = unique_names(["query"], {column.source for column in schema.columns})
        chosen: dict[str, tuple[Column, pa.Array]] = {}
        for choices, cells in found:
            column = max(choices, key=lambda c: (c.used, sources.count(c.source)))
            chosen.setdefault(column.name, (column, cells))
        columns = sorted((column for column, _ in chosen.values()), key=schema.columns.index)
        if not any(column.used for column in columns):
            usable = ", ".join(dict.fromkeys(c.name for c in schema.columns if c.used))
            raise InputError(f"give at least one column that the result compared: {usable[:500]}")
        cells = pa.table({column.name: own for column, own in chosen.values()})
        source = Source(name, cells, None, pa.repeat("", len(cells)))
        return Queries(source, [replace(column, source=name) for column in columns], unknown)


def _meant(header: str, cells: pa.Array, schema: Schema) -> list[tuple[list[Column], pa.Array]]:
    """The columns that a header may stand for, with the cells. A name may fill two columns."""
    if header.casefold() != NAME:
        return [(requests.named(header, schema.columns, "lookup"), cells)]
    with suppress(InputError):
        return [(requests.named(header, schema.columns, "lookup"), cells)]
    columns = naming_columns(schema)
    parts = _given_and_surname(cells) if len(columns) == 2 else [cells]
    return [([column], part) for column, part in zip(columns, parts, strict=True)]


def _given_and_surname(names: pa.Array) -> list[pa.Array]:
    turned = pc.replace_substring_regex(names, r"^([^,]*),(.*)$", "\\2\t\\1")
    pattern = r"(?s)^(?:(?P<given>.*)\t(?P<turned>.*)|(?P<first>.*?)\s*(?P<last>\S*)\s*)$"
    given, surname, first, last = pc.extract_regex(turned, pattern).flatten()
    return [pc.binary_join_element_wise(*own, "") for own in ((given, first), (surname, last))]


def naming_columns(schema: Schema, source: str | None = None) -> list[Column]:
    """What a person would call a row by: a given name and a surname, or else one column."""
    used = [c for c in schema.columns if c.used and source in (None, c.source)]
    used = [column for column in used if column.source == used[0].source]
    pattern = rf"\b({HEADER_HINTS['name']}|{HEADER_HINTS['title']}|{HEADER_HINTS['organisation']})"
    parts = [[c for c in used if c.role == role][:1] for role in ("given name", "surname")]
    if all(parts):
        return parts[0] + parts[1]
    most = max((column.distinct for column in used), default=0)

    def merit(column: Column) -> tuple[bool, ...]:
        is_varied = column.distinct >= most / 4
        is_hinted = re.search(pattern, header_words(column.name)) is not None
        return is_varied and column.type.endswith("text"), is_hinted, column.role == "person"

    return sorted(used, key=merit, reverse=True)[:1]
