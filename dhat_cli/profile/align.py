"""Which columns of different files hold the same thing, by their headers and their values."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np
import pyarrow as pa

from dhat_cli.errors import InputError
from dhat_cli.io.records import Records, Source
from dhat_cli.kinds import KINDS
from dhat_cli.options import Options
from dhat_cli.profile.roles import GENERAL, NAMES, header_words
from dhat_cli.profile.schema import Column

SAMPLED_ROWS, SAMPLED_LETTERS = 3000, 60_000
WEAKEST = 0.42  # the lowest likeness of counterparts
JOIN_GAIN = 0.08  # what a further column must add to be joined on


class Group:
    """One file's columns for one field, with the tallies by which their values are compared."""

    def __init__(self, source: Source, columns: list[Column]) -> None:
        self.source, self.columns = source, columns
        self.header = " ".join(header_words(column.name) or column.name for column in columns)
        self.role = columns[0].role if len(columns) == 1 else "text"

    @cached_property
    def tallies(self) -> list[dict[str, float]]:
        """Of words, of letter triples, and of the shapes of whole values."""
        table = self.source.table
        rows = np.arange(0, table.num_rows, 1 + table.num_rows // SAMPLED_ROWS)
        parts = [_cleaned(table[column.name].take(rows), column) for column in self.columns]
        cells = [cell for row in zip(*parts, strict=True) if (cell := " ".join(row).strip())]
        cells = cells[:: 1 + sum(map(len, cells)) // SAMPLED_LETTERS]
        words = Counter(word for cell in cells for word in cell.split())
        triples = Counter(word[at : at + 3] for word in words for at in range(len(word) - 2))
        shapes = Counter(
            f"{round(2 * math.log(len(cell)))} {min(cell.count(' '), 3)} {cell[0].isdigit()}"
            for cell in cells
        )
        return [_unit(tally) for tally in (words, triples, shapes)]

    def likeness(self, other: Group) -> float:
        words, triples, shapes = (
            sum(weight * theirs.get(key, 0) for key, weight in own.items())
            for own, theirs in zip(self.tallies, other.tallies, strict=True)
        )
        headers = SequenceMatcher(None, *sorted([self.header, other.header])).ratio()
        same_role = self.role == other.role and self.role not in GENERAL
        # Flags and small numbers look alike whatever they mean.
        variety = min(1, math.log(1 + min(len(g.tallies[0]) for g in (self, other))) / math.log(8))
        values = (0.5 * words + 0.25 * triples + 0.25 * shapes) * (0.4 + 0.6 * variety * shapes)
        return values + 0.2 * same_role + 0.3 * headers**3 + 0.2 * (headers == 1)


def _cleaned(cells: pa.ChunkedArray, column: Column) -> list[str]:
    kind, fillers = KINDS.get(column.role), set(column.fillers)
    texts = ["" if cell in fillers else cell[:300] for cell in cells.to_pylist()]
    if kind and kind.type in ("date", "numeric", "code"):
        parsing = {**column.parsing, "unit": column.unit}
        texts = kind.parse(pa.array(texts, pa.string()), parsing).text.to_pylist()
    return [" ".join(re.findall(r"[^\W_]+", text.lower())) for text in texts]


def _unit(tally: Counter[str]) -> dict[str, float]:
    total = tally.total()
    return {key: math.sqrt(count / total) for key, count in tally.items()}


def align(records: Records, columns: list[Column], options: Options) -> None:
    """Give counterparts one field. Each file in turn is matched to the fields so far."""
    for name in options.ignore:
        for column in named(name, columns, "--ignore"):
            column.used, column.reason = False, "ignored"
    sources = {source.name: source for source in records.sources}
    fields = [
        [Group(sources[name], own) for name in sources if (own := _of(name, chosen))]
        for chosen in _chosen(options.align, columns)
    ]
    taken = {id(column) for field in fields for group in field for column in group.columns}
    for name, source in sources.items():
        own = [c for c in _of(name, columns) if c.used and id(c) not in taken]
        _place([Group(source, [column]) for column in own], fields, taken)

    names = {"whole record", "prior"}
    for field in fields:
        name = min(field, key=lambda group: len(group.columns)).header.replace(" ", "_")
        while name in names:
            name += "_"
        names.add(name)
        for group in field:
            # The schema's order is the order in which they are joined.
            places = sorted(
                at for at, c in enumerate(columns) if any(c is g for g in group.columns)
            )
            for place, column in zip(places, group.columns, strict=True):
                column.field, columns[place] = name, column


def _place(groups: list[Group], fields: list[list[Group]], fixed: set[int]) -> None:
    open_fields = [f for f in fields if groups and all(g.source is not groups[0].source for g in f)]
    for group in list(groups):
        for field in open_fields:
            if any(g.header == group.header and _akin(g.role, group.role) for g in field):
                field.append(group)
                open_fields.remove(field)
                groups.remove(group)
                break
    offers = sorted(
        ((field[0].likeness(group), field, group) for field in open_fields for group in groups),
        key=lambda offer: (-offer[0], offer[1][0].header, offer[2].header),
    )
    for likeness, field, group in offers:
        if likeness < WEAKEST / 2 or field not in open_fields or group not in groups:
            continue
        lone = [f[0] for f in open_fields if f is not field and len(f) == 1]
        lone = [g for g in lone if id(g.columns[0]) not in fixed] * (len(field) == 1)
        theirs, their_parts = _grown(field[0], group, [g for g in lone if _spare(g, offers)])
        own, own_parts = _grown(
            group, theirs, [g for g in groups if g is not group and _spare(g, offers)]
        )
        if theirs.likeness(own) >= WEAKEST:
            field[:1] = [theirs, own]
            groups[:] = [g for g in groups if g not in own_parts]
            open_fields[:] = [f for f in open_fields if f is not field and f[0] not in their_parts]
            fields[:] = [f for f in fields if f is field or f[0] not in their_parts]
    fields += [[group] for group in groups]


def _spare(group: Group, offers: list[tuple[float, list[Group], Group]]) -> bool:
    """It has no good counterpart of its own."""
    return not any(value > 0.75 and group in (field[0], own) for value, field, own in offers)


def _grown(part: Group, whole: Group, others: list[Group]) -> tuple[Group, list[Group]]:
    """Join further columns to `part` while that makes it more like `whole`."""
    parts = [part]
    others = [g for g in others if g.source is part.source and g.columns[0].coverage > 0.5]
    others = [
        g
        for g in others
        if sum(w * w for k, w in g.tallies[0].items() if k in whole.tallies[0]) > 0.3
    ]
    while others and len(parts) < 5:
        order = part.source.table.column_names
        trials = [
            Group(
                part.source,
                sorted(
                    part.columns + g.columns,
                    key=lambda c: (c.role not in NAMES, order.index(c.name)),
                ),
            )
            for g in others
        ]
        best = max(range(len(trials)), key=lambda at: trials[at].likeness(whole))
        if trials[best].likeness(whole) < part.likeness(whole) + JOIN_GAIN:
            break
        part = trials[best]
        parts.append(others.pop(best))
    return part, parts


def _akin(role: str, other: str) -> bool:
    return role == other or role in GENERAL or other in GENERAL


def _of(source: str, columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.source == source]


def named(name: str, columns: list[Column], option: str) -> list[Column]:
    """The columns called NAME or SOURCE:NAME, in any letter case and spacing."""
    for key in (str.strip, header_words):
        found = [c for c in columns if key(name) in (key(c.name), key(f"{c.source}:{c.name}"))]
        if found:
            return found
    known = ", ".join(dict.fromkeys(column.name for column in columns[:30]))
    raise InputError(f"{option}: there is no column {name!r}; the columns are {known}")


def _chosen(requests: Iterable[str], columns: list[Column]) -> list[list[Column]]:
    """The columns that --align puts together. Requests that share a column make one field."""
    fields: list[list[Column]] = []
    for request in requests:
        if "=" not in request:
            raise InputError(f"--align {request}: write it as LEFT=RIGHT")
        left, right = request.split("=", 1)
        first = named(left, columns, "--align")[0]
        others = [column for column in columns if column.source != first.source]
        if not others:
            raise InputError("--align pairs the columns of different files; leave it out for one")
        pair = [first, *named(right, others, "--align")]
        for column in pair:
            column.used, column.reason, column.role = True, "", column.role or "text"
        touched = [field for field in fields if any(column in field for column in pair)]
        merged = [column for field in touched for column in field]
        fields = [field for field in fields if field not in touched]
        fields.append(merged + [column for column in pair if column not in merged])
    return fields
