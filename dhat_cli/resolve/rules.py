"""--same and --within: which rows may never share a cluster.

Every rule gives each row a point, on a scale where the rule allows a distance of 1.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.arrays import pair_numbers
from dhat_cli.errors import InputError
from dhat_cli.index.candidates import NEIGHBOURHOOD
from dhat_cli.index.search import REACH
from dhat_cli.index.texts import Field, encode
from dhat_cli.index.tidy import BREAK, SPACE
from dhat_cli.io.ids import full_ids
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema, field_cells
from dhat_cli.kinds import KINDS, quantity
from dhat_cli.options import Options
from dhat_cli.resolve.linkage import components, permitted
from dhat_cli.schema import requests
from dhat_cli.schema.fillers import PLACEHOLDER
from dhat_cli.schema.moments import moments
from dhat_cli.schema.roles import common_role
from dhat_cli.stages import Labels, Scored

AMOUNT = r"(\d+(?:\.\d+)?|\.\d+) ?(%|[a-z]*)"
DAYS = {"": 1, "d": 1, "w": 7, "y": 366, "h": 1 / 24, "min": 1 / 1440, "s": 1 / 86_400}
EARTH = 6_371_009  # the mean radius in metres
LEAST = 1e-9  # stands in for an amount of 0
FAR = (
    1e4  # puts the logarithms of negative numbers, zero and positive ones out of each other's reach
)


class Rules(NamedTuple):
    names: list[str]  # as the user wrote them
    points: np.ndarray  # by row, rule and axis; NaN for a blank

    @staticmethod
    def of(records: Records, schema: Schema, options: Options, notes: list[str]) -> Rules:
        names = [
            f"--{kind} {text}" for kind in ("same", "within") for text in getattr(options, kind)
        ]
        points = np.zeros((len(records), len(names), 3))
        for at, name in enumerate(names):
            option, _, text = name.partition(" ")
            found = (_same if option == "--same" else _within)(text, records, schema, notes)
            points[:, at, : found.shape[1]] = found
        return Rules(names, points)

    def check(self, labels: Labels, records: Records) -> None:
        """Refuse labels that join what a rule keeps apart, also by way of other labels."""
        same = labels.match
        links = Scored(labels.left[same], labels.right[same], np.ones(same.sum()))
        if not (self.names and len(links.left)):
            return
        kept = permitted(links, self.points, np.full(len(records), -1))
        if not kept.all():
            pair = np.array([ends[np.argmin(kept)] for ends in links[:2]])
            group = components(len(records), links.left[kept], links.right[kept])
            rule, rows = self.broken(*(np.flatnonzero(group == group[row]) for row in pair))[0]
            labelled, apart = (" and ".join(full_ids(records, r).to_pylist()) for r in (pair, rows))
            why = "keeps them apart" if labelled == apart else f"keeps {apart} apart"
            raise InputError(
                f"the label that {labelled} are the same contradicts {rule}, which {why}; "
                "correct the label or the cell, or leave out the rule"
            )

    def broken(self, ours: np.ndarray, theirs: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """Each rule that keeps some of these rows from some of those, with one such pair."""
        left, right = np.repeat(ours, len(theirs)), np.tile(theirs, len(ours))
        marks = breaks(self.points, left, right)
        return [
            (name, np.array([left[own.argmax()], right[own.argmax()]]))
            for name, own in zip(self.names, marks.T, strict=True)
            if own.any()
        ]

    def obeyed(self, links: Scored, labels: Labels) -> Scored:
        """Links between rows, without the weakest of any chain that breaks a rule."""
        if not self.names:
            return links
        is_labelled = np.isin(pair_numbers(*links[:2]), pair_numbers(*labels[:2]))
        strengths = links._replace(score=np.where(is_labelled, np.inf, links.score))
        kept = permitted(strengths, self.points, np.full(len(self.points), -1))
        return Scored(*(part[kept] for part in links))


def breaks(points: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A mark by pair and rule."""
    if not points.size:
        return np.zeros((len(left), points.shape[1]), bool)
    return ((points[left] - points[right]) ** 2).sum(axis=2) > REACH


def _same(request: str, records: Records, schema: Schema, notes: list[str]) -> np.ndarray:
    """Distinct normal forms lie far apart."""
    columns = _columns(request, "--same", records, schema, notes)
    kind = KINDS.get(common_role(columns), KINDS["text"])
    texts = encode(records, [Field(request, kind, columns, True)])
    letters = np.where(texts.letters == BREAK, SPACE, texts.letters).astype(np.uint8)
    buffers = [None, pa.py_buffer(texts.starts), pa.py_buffer(letters)]
    forms = pa.Array.from_buffers(pa.large_binary(), len(records), buffers)
    ranks = np.asarray(pc.rank(forms, tiebreaker="dense"), float)
    return np.where(np.diff(texts.starts) > 1, ranks * NEIGHBOURHOOD, np.nan)[:, None]


def _within(request: str, records: Records, schema: Schema, notes: list[str]) -> np.ndarray:
    asker, (name, _, amount) = f"--within {request}", request.rpartition("=")
    found = re.fullmatch(AMOUNT, amount.strip().lower())
    if not (name and found):
        raise InputError(f"{asker}: write it like price=5, price=10%, date=30d or lat,lon=2km")
    size, unit = max(float(found[1]), LEAST), found[2]
    is_listed = any(name == column.name for column in schema.columns)
    axes = [
        _columns(part, "--within", records, schema, notes)
        for part in ([name] if is_listed else name.split(",", 1))
    ]
    columns = axes[0]
    if len(axes) == 2:
        if quantity.BASE_UNITS.get(unit) != "m":
            raise InputError(f"{asker}: give a distance with its unit, such as 500m, 2km or 3mi")
        north, east = (_values(records, own, asker, notes) for own in axes)
        return _on_globe(north, east, size * quantity.UNITS[unit])
    if columns[0].type == "date" or unit in ("d", "w", "y"):
        if unit not in DAYS:
            raise InputError(f"{asker}: give a time, such as 12h, 30d, 2w or 1y")
        days = _values(records, columns, asker, notes, are_dates=True)
        return days[:, None] / (size * DAYS[unit])
    values = _values(records, columns, asker, notes)[:, None]
    if unit == "%":
        if size >= 100:
            raise InputError(f"{asker}: it is a share of the larger value, so give less than 100%")
        logs = np.sign(values) * (FAR + np.log(np.abs(values) + 1e-300))
        return logs / -np.log1p(-size / 100)
    own = columns[0].unit or ""
    if unit and quantity.BASE_UNITS.get(unit, unit) != quantity.BASE_UNITS.get(own, own):
        raise InputError(f"{asker}: the column's values are not in {unit}; give a bare number")
    return values / (size * quantity.UNITS.get(unit or own, 1.0))


def _on_globe(latitudes: np.ndarray, longitudes: np.ndarray, metres: float) -> np.ndarray:
    north, east = np.radians(latitudes), np.radians(longitudes)
    axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    chord = 2 * np.sin(min(metres / EARTH, np.pi) / 2)
    return np.stack(axes, axis=1) / chord


def _columns(
    request: str, option: str, records: Records, schema: Schema, notes: list[str]
) -> list[Column]:
    """At most one of each file: the named column, or the one that it was aligned with."""
    by_file = {c.source: c for c in requests.one_or_both(request, schema.columns, option)}
    named = [column.field for column in by_file.values() if column.used]
    for field in named:
        columns = schema.fields()[field]
        if len({column.source for column in columns}) == len(columns):
            by_file = {column.source: column for column in columns} | by_file
    if lacking := [source.name for source in records.sources if source.name not in by_file]:
        notes.append(
            f"warning: {option} {request}: {', '.join(lacking[:5])} has no such column, so its "
            f"rows count as blank; name the counterpart as {request}=COLUMN"
        )
    # To a rule, a value is a value however many rows hold it, unless it says that there is none.
    return [replace(c, fillers=_placeholders(c.fillers)) for c in by_file.values()]


def _placeholders(fillers: list[str]) -> list[str]:
    texts = pa.array(fillers, pa.string())
    return texts.filter(pc.match_substring_regex(texts, PLACEHOLDER)).to_pylist()


def _values(
    records: Records, columns: list[Column], asker: str, notes: list[str], are_dates: bool = False
) -> np.ndarray:
    """Per row, a number in base units or in days. NaN for a blank."""
    values = np.full(len(records), np.nan)
    for source, start in zip(records.sources, records.starts, strict=False):
        for column in (column for column in columns if column.source == source.name):
            cells = pc.utf8_trim_whitespace(field_cells(source, [column]))
            rows = np.flatnonzero(~np.asarray(pc.is_in(cells, pa.array(["", *column.fillers]))))
            if not len(rows):
                continue
            cells = cells.take(rows)
            if are_dates:
                found = moments(cells, column, asker) / 86_400e6
                found[found == 0] = np.nan
            else:
                parsing = {**column.parsing, "unit": column.unit}
                found = np.asarray(quantity.parse(cells, parsing).numbers)
            if len(unread := np.flatnonzero(np.isnan(found))):
                example = cells[unread[0]].as_py()[:60]
                what = f"{len(unread):,} cell(s) of {source.name}, such as {example!r},"
                if len(unread) == len(rows):
                    raise InputError(f"{asker}: {what} hold no number; for text, use --same")
                notes.append(f"warning: {asker}: {what} cannot be read and count as blank")
            values[start + rows] = found
    return values
