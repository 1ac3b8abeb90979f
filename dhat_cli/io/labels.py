"""A user's answers about pairs: left_id,right_id,match, and perhaps left_key,right_key."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.arrays import joint
from dhat_cli.errors import InputError
from dhat_cli.io.identity import Earlier, row_keys
from dhat_cli.io.ids import full_ids
from dhat_cli.io.label_rows import Sides, by_content, by_id
from dhat_cli.io.pairs import answers, named_ids
from dhat_cli.io.read import find_column, read_table
from dhat_cli.io.records import Records
from dhat_cli.io.write import csv_lines
from dhat_cli.options import Options
from dhat_cli.stages import Labels

SIDES = ("left", "right")
HEADER = "left_id,right_id,match,left_key,right_key"


class LabelsFile:
    """The decided lines of a labels file."""

    def __init__(self, table: pa.Table, where: str) -> None:
        yes, no = answers(table, where)
        table, self.match, self.where = table.filter(yes | no), yes[yes | no], where
        self.names = [named_ids(table, f"{side}_id", f"{side}_source", where) for side in SIDES]
        self.keys = [
            pc.utf8_trim_whitespace(table[column].combine_chunks())
            if (column := find_column(table, f"{side}_key"))
            else pa.repeat("", len(table))
            for side in SIDES
        ]

    @staticmethod
    def read(path: Path) -> LabelsFile:
        return LabelsFile(read_table(path, Options()), str(path))

    def stamp(self, lines: int) -> tuple[int, int]:
        """What the first lines are known by when the file is given again, perhaps longer."""
        cells = [cell for side in self.names for cell in side[:lines].to_pylist()]
        return lines, zlib.crc32("\n".join(cells).encode() + self.match[:lines].tobytes())

    def labels(
        self,
        records: Records,
        notes: list[str],
        earlier: Earlier | None = None,
        stamps: Iterable[tuple[int, int]] = (),
    ) -> Labels:
        """Row numbers in lines that `stamps` knows were tied before, and mean other rows by now."""
        left, right = (pc.match_substring_regex(side, "^k[0-9a-f]{16}$") for side in self.keys)
        keyed = pc.and_(left, right).to_numpy(False)
        seen = max((lines for lines, sum_ in stamps if self.stamp(lines)[1] == sum_), default=0)
        plain = ~keyed & (np.arange(len(keyed)) >= seen)
        if not (plain | keyed).all():
            notes.append(f"{self.where}: lines given before still name the rows that they did then")
        rows = np.full((2, len(keyed)), -1, np.int32)
        if plain.any():
            rows[:, plain] = by_id(records, _only(self.names, plain), self.where, earlier)
        if keyed.any():
            names, keys = _only(self.names, keyed), _only(self.keys, keyed)
            rows[:, keyed] = by_content(records, names, keys, self.where, earlier)
            rows[:, keyed & (rows[0] == rows[1])] = -1  # of two identical rows, one is gone
        used = plain | keyed
        names = _only(self.names, used)
        return tied(records, rows[:, used], self.match[used], names, self.where, notes)


def no_labels() -> Labels:
    return Labels(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, bool))


def tied(
    records: Records,
    rows: np.ndarray,
    match: np.ndarray,
    names: Sides,
    where: str,
    notes: list[str],
) -> Labels:
    """The labels whose two rows were found. The others are reported."""
    lost = (rows[0] < 0) | (rows[1] < 0)
    if lost.any():
        pairs = pc.binary_join_element_wise(*_only(names, lost), " and ")[:5].to_pylist()
        notes.append(
            f"warning: {where}: {lost.sum():,} label(s) cannot be used, because a row is gone or "
            f"has changed: {', '.join(pairs)}{', …' * (int(lost.sum()) > len(pairs))}"
        )
    left, right = rows[:, ~lost]
    return _checked(records, Labels(left, right, match[~lost]), where, "correct one of them")


def combined(records: Records, old: Labels, new: Labels, where: str) -> Labels:
    """Both sets of labels. For a pair that is in both, the new answer stands."""
    ours, theirs = (joint(each.left, each.right) for each in (old, new))
    kept = ~np.isin(ours, theirs)
    both = Labels(*(np.append(a[kept], b) for a, b in zip(old, new, strict=True)))
    fix = "some are earlier labels: answer that pair anew, or use `dhat match --forget labels`"
    return _checked(records, both, where, fix)


def label_lines(
    ids: Records, fetch: Callable[[np.ndarray], Records], left: np.ndarray, right: np.ndarray
) -> list[tuple[str, str]]:
    """Per pair, its line of a labels file before the answer and after it."""
    plain = (len(ids.sources) == 2) & (ids.source_of[left] < ids.source_of[right])
    sides = [pc.if_else(plain, ids.ids.take(rows), full_ids(ids, rows)) for rows in (left, right)]
    starts = csv_lines(pa.table(sides, names=SIDES))[0].to_pylist()
    rows = np.union1d(left, right)
    key = dict(zip(rows.tolist(), row_keys(fetch(rows)), strict=True))
    lines = zip(starts, left.tolist(), right.tolist(), strict=True)
    return [(start, f"{key[one]},{key[other]}") for start, one, other in lines]


def labels_text(
    ids: Records, labels: Labels, fetch: Callable[[np.ndarray], Records] | None = None
) -> str:
    """A whole labels file. `fetch` gives the cells of rows, if `ids` does not hold them."""
    lines = zip(label_lines(ids, fetch or ids.some, *labels[:2]), labels.match, strict=True)
    return "".join([f"{HEADER}\n", *(f"{a},{int(match)},{b}\n" for (a, b), match in lines)])


def _only(sides: Sides, wanted: np.ndarray) -> Sides:
    return [side.filter(wanted) for side in sides]


def _checked(records: Records, labels: Labels, where: str, fix: str) -> Labels:
    left, right, match = labels
    rows = np.column_stack([np.minimum(left, right), np.maximum(left, right), match])
    left, right, match = np.unique(rows.astype(np.int32), axis=0).T
    labels = Labels(left, right, match.astype(bool))
    if chain := _contradiction(labels):
        names = full_ids(records, np.array(chain)).to_pylist()
        raise InputError(
            f"{where}: the labels say that {' = '.join(names)}, but also that {names[0]} and "
            f"{names[-1]} differ; {fix}"
        )
    return Labels(*(part[left != right] for part in labels))


def _contradiction(labels: Labels) -> list[int]:
    """A chain of rows labelled the same whose two ends are labelled different, if there is one."""
    same = defaultdict(list)
    different = []
    for left, right, match in zip(*(part.tolist() for part in labels), strict=True):
        if match:
            same[left].append(right)
            same[right].append(left)
        else:
            different.append((left, right))
    group: dict[int, int] = {}
    for row in list(same):
        if row not in group:
            group |= dict.fromkeys(_reach(same, row), row)
    for left, right in different:
        if group.get(left, left) == group.get(right, right):
            towards, chain = _reach(same, right), [left]
            while chain[-1] != right:
                chain.append(towards[chain[-1]])
            return chain
    return []


def _reach(neighbours: dict[int, list[int]], start: int) -> dict[int, int]:
    """Every row connected to `start`, with the next row on the shortest way back."""
    towards, queue = {start: start}, [start]
    for row in queue:
        for other in neighbours[row]:
            if other not in towards:
                towards[other] = row
                queue.append(other)
    return towards
