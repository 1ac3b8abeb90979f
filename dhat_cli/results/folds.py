"""Which differently named columns `merge` may make into one.

The matcher loses little by comparing two unrelated columns, but merging them loses values. So its
pairing counts here only if the user chose it or the matched rows bear it out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.io.header import unique_names
from dhat_cli.io.read import name_key
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema
from dhat_cli.results.columns import Counterparts, counterparts
from dhat_cli.schema.requests import bare, sides

ALIGNED = "aligned"  # the `reason` of a column that the user paired, so it travels with the schema
MOST_COMPARED = 500
AGREEMENT = 0.75  # the share of matched rows that must agree, of those that chance leaves
SHARED_WORDS = 0.6


def mark_aligned(schema: Schema, requests: Iterable[str]) -> None:
    """Note in the schema which pairings came from --align."""
    for pair in sides(requests):
        names = set(map(bare, pair))
        for columns in schema.fields().values():
            own = [c for c in columns if names & {bare(c.name), bare(c.source + c.name)}]
            for column in own if len(own) > 1 else ():
                column.reason = ALIGNED


def pairings(schema: Schema) -> list[list[str]]:
    """Each column's field, from which `mark_edited` later tells the user's edits."""
    return [[column.name, column.field] for column in schema.columns]


def mark_edited(schema: Schema, written: list[list[str]] | None) -> None:
    """Note which pairings the user made by editing a `field` that dhat wrote."""
    known = set(map(tuple, written or ()))
    for columns in schema.fields().values():
        if known and any((column.name, column.field) not in known for column in columns):
            for column in columns:
                column.reason = ALIGNED


def folded(
    records: Records,
    schema: Schema,
    cluster: np.ndarray,
    reserved: tuple[str, ...],
    notes: list[str],
) -> dict[str, Counterparts]:
    """The merged table's columns, each with the input columns that it takes its values from."""
    groups: list[Counterparts] = []
    for group in counterparts(records, schema).values():
        by_name: dict[str, list[Column]] = {}
        for column in group.values():
            by_name.setdefault(name_key(column.name), []).append(column)
        parts: list[list[Column]] = []
        for own in by_name.values():
            for part in parts:
                if why := _why_fold(records, cluster, part, own):
                    notes.append(f"folded {_title(own)} into {_title(part)}: {why}")
                    part += own
                    break
            else:
                if parts:
                    notes.append(
                        f"kept {_title(own)} apart from {_title(parts[0])}: the matched rows "
                        "do not show them to be the same; --align makes them one"
                    )
                parts.append(own)
        groups += [{column.source: column for column in part} for part in parts]
    places = [(s.name, name) for s in records.sources for name in s.table.column_names]
    order = {place: position for position, place in enumerate(places)}
    groups.sort(key=lambda group: min(order[c.source, c.name] for c in group.values()))
    names = unique_names((next(iter(group.values())).name for group in groups), reserved)
    return dict(zip(names, groups, strict=True))


def worth(cells: pa.Array, column: Column | None) -> np.ndarray:
    """Per cell: 0 if it is blank, 1 for a filler, 2 for a real value."""
    trimmed = pc.utf8_trim_whitespace(cells)
    absent = pa.array(["", *(filler.strip() for filler in (column.fillers if column else ()))])
    filled = pc.not_equal(trimmed, "").to_numpy(False).astype(np.int8)
    return filled + ~pc.is_in(trimmed, absent).to_numpy(False)


def _title(columns: list[Column]) -> str:
    return f"{columns[0].source}:{columns[0].name}"


def _why_fold(records: Records, cluster: np.ndarray, *sides: list[Column]) -> str | None:
    if all(any(column.reason == ALIGNED for column in side) for side in sides):
        return "you aligned them"
    (ours, our_cells), (theirs, their_cells) = (_values(records, cluster, side) for side in sides)
    _, *places = np.intersect1d(ours, theirs, return_indices=True)
    step = len(places[0]) // MOST_COMPARED + 1
    left, right = (
        [_words(text, side[0]) for text in cells.take(at[::step]).to_pylist()]
        for cells, at, side in zip((our_cells, their_cells), places, sides, strict=True)
    )
    if not left:
        return None
    # Two unrelated columns of mostly "no" agree in most rows, matched or not.
    half = len(left) // 2
    chance = np.mean(list(map(_agree, left, right[half:] + right[:half]))) if half else 0
    share = np.mean(list(map(_agree, left, right)))
    agree = chance < 1 and share - chance >= AGREEMENT * (1 - chance)
    return f"they agree in {share:.0%} of the matched rows" if agree else None


def _values(
    records: Records, cluster: np.ndarray, columns: list[Column]
) -> tuple[np.ndarray, pa.Array]:
    """The real values of these columns, and the cluster of each."""
    clusters, values = [], []
    for source, start in zip(records.sources, records.starts, strict=False):
        for column in (column for column in columns if column.source == source.name):
            cells = source.table[column.name].combine_chunks()
            rows = np.flatnonzero(worth(cells, column) == 2)
            clusters.append(cluster[start + rows])
            values.append(cells.take(rows))
    return np.concatenate(clusters), pa.concat_arrays(values)


def _words(text: str, column: Column) -> frozenset[str]:
    """A value without its formatting. A date, an amount or a phone number is a single word."""
    from dhat_cli.kinds.date import read_date

    text = text.strip()[:300]
    if day := read_date(text, column.parsing.get("day_first", True)):
        return frozenset([day])
    if not any(map(str.isalpha, text)):
        return frozenset([bare(re.sub(r"[.,]00?\W*$", "", text))[-10:] or text])
    return frozenset(filter(None, map(bare, text.split())))


def _agree(one: frozenset[str], other: frozenset[str]) -> bool:
    fewer, more = sorted((len(one), len(other)))
    return len(one & other) >= max(SHARED_WORDS * fewer, more / 3)
