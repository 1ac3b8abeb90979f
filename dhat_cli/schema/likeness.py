"""How alike columns of different files are, in their headers, their values and on matching rows."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import product
from zlib import crc32

import numpy as np
import pyarrow as pa

from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column
from dhat_cli.kinds import KINDS
from dhat_cli.schema.roles import GENERAL, NAMES, common_role, header_words
from dhat_cli.schema.seeds import sure_pairs

SAMPLED_ROWS, SAMPLED_LETTERS = 3000, 60_000
SKETCH = 1 << 12  # numbers that stand for a tally; cosines come out right to about 0.02
CELL_SKETCH = 1 << 8  # the same for one cell, whose errors cancel over many rows
ENOUGH_SEEDS = 12  # with both cells filled, before a lack of agreement counts
NEVER_AGREE = 0.06  # the mean cosine on sure pairs, beyond that on others
# Two columns of one of these roles stay counterparts even if no sure pair agrees on them. Those
# pairs may all be namesakes, whom just such a column tells apart, and prices are near but unequal.
TELLING = ("birth date", "e-mail", "phone", "address", "quantity")


class Group:
    """One file's columns for one field: usually a single one."""

    def __init__(self, source: Source, columns: list[Column]) -> None:
        self.source, self.columns, self.parts = source, columns, [self]
        self.header = " ".join(header_words(column.name) or column.name for column in columns)
        self.role = common_role(columns)

    def join(self, other: Group) -> Group:
        """In the file's order, but for a given name, which comes first."""
        order = self.source.table.column_names
        columns = self.columns + other.columns
        columns.sort(key=lambda column: (column.role not in NAMES, order.index(column.name)))
        joined = Group(self.source, columns)
        joined.parts = self.parts + other.parts
        return joined

    def cells_in(self, rows: np.ndarray) -> list[str]:
        parts = [_cleaned(self.source.table[c.name].take(rows), c) for c in self.columns]
        return [" ".join(row).strip() for row in zip(*parts, strict=True)]

    @cached_property
    def cells(self) -> list[str]:
        table = self.source.table
        rows = np.arange(0, table.num_rows, 1 + table.num_rows // SAMPLED_ROWS)
        cells = [cell for cell in self.cells_in(rows) if cell]
        return cells[:: 1 + sum(map(len, cells)) // SAMPLED_LETTERS]

    @cached_property
    def words(self) -> Counter[str]:
        return Counter(" ".join(self.cells).split())

    @cached_property
    def words_per_cell(self) -> float:
        return self.words.total() / max(1, len(self.cells))

    @cached_property
    def sketches(self) -> np.ndarray:
        """Of its words, their letter triples, and the shapes of whole values."""
        triples = Counter(word[at : at + 3] for word in self.words for at in range(len(word) - 2))
        shapes = Counter(
            f"{round(2 * math.log(len(cell)))} {min(cell.count(' '), 3)} {cell[0].isdigit()}"
            for cell in self.cells
        )
        return np.stack([_sketch(tally) for tally in (self.words, triples, shapes)])

    def share_in(self, other: Group) -> float:
        """Of its words, the share that the other uses too."""
        shared = self.words.keys() & other.words.keys()
        return sum(self.words[word] for word in shared) / max(1, self.words.total())


class Likeness:
    """A table with a row for each group on the left. Columns that are all alike score about 2."""

    def __init__(self) -> None:
        self.seeds: dict[tuple[str, str], tuple[np.ndarray, np.ndarray]] = {}
        self.sketches: dict[tuple[Group, str], np.ndarray] = {}

    def __call__(self, left: list[Group], right: list[Group]) -> np.ndarray:
        alike = _resemblance(left, right)
        for ours, theirs in product(_by_source(left), _by_source(right)):
            some, others = [left[at] for at in ours], [right[at] for at in theirs]
            agreement, seeds = self._agreement(some, others)
            telling = [
                [a.header == b.header or a.role == b.role in TELLING for b in others] for a in some
            ]
            refuted = (seeds >= ENOUGH_SEEDS) & (agreement < NEVER_AGREE) & ~np.array(telling)
            block = np.ix_(ours, theirs)
            alike[block] *= np.where(refuted, 0.5, 1)
            alike[block] += agreement.clip(0) * seeds / (seeds + ENOUGH_SEEDS / 2)
        return alike

    def _agreement(self, left: list[Group], right: list[Group]) -> tuple[np.ndarray, np.ndarray]:
        """How much more alike the cells are on sure pairs than on others, and on how many."""
        one, other = left[0].source, right[0].source
        if (one.name, other.name) not in self.seeds:
            self.seeds[one.name, other.name] = found = sure_pairs(one, other)
            self.seeds[other.name, one.name] = found[::-1]
        ours, theirs = (
            np.stack([self._sketches(group, partner) for group in groups])
            for groups, partner in ((left, other), (right, one))
        )
        filled = [np.asarray(side.any(axis=2), np.float32) for side in (ours, theirs)]
        seeds = filled[0] @ filled[1].T
        # By chance, a cell is as much like its partner as it is like the partner column's mean.
        for side, has in zip((ours, theirs), filled, strict=True):
            side -= has[..., None] * (side.sum(axis=1) / has.sum(axis=1)[:, None].clip(1))[:, None]
        products = ours.reshape(len(left), -1) @ theirs.reshape(len(right), -1).T
        return (products / seeds.clip(1)).astype(float).round(4), seeds

    def _sketches(self, group: Group, partner: Source) -> np.ndarray:
        if (group, partner.name) not in self.sketches:
            cells = group.cells_in(self.seeds[group.source.name, partner.name][0])
            sketches = [_sketch(_triples(cell), CELL_SKETCH) for cell in cells]
            self.sketches[group, partner.name] = np.array(sketches).reshape(-1, CELL_SKETCH)
        return self.sketches[group, partner.name]


def _by_source(groups: list[Group]) -> list[list[int]]:
    places: dict[str, list[int]] = {}
    for at, group in enumerate(groups):
        places.setdefault(group.source.name, []).append(at)
    return list(places.values())


def _triples(cell: str) -> Counter[str]:
    padded = f" {cell[:150]} " if cell else ""
    return Counter(padded[at : at + 3] for at in range(len(padded) - 2))


def _resemblance(left: list[Group], right: list[Group]) -> np.ndarray:
    """Of the columns as wholes. Equal values score about 1, and equal headers add 0.5."""
    from rapidfuzz.distance import Indel

    def both(combine: np.ufunc, trait: Callable[[Group], object]) -> np.ndarray:
        return combine.outer(*(np.array([*map(trait, side)]) for side in (left, right)))

    ours, theirs = (np.stack([group.sketches for group in side], axis=1) for side in (left, right))
    words, triples, shapes = (ours @ theirs.transpose(0, 2, 1)).astype(float).round(4).clip(0)
    # Flags and small numbers look alike whatever they mean.
    variety = np.minimum(1, np.log1p(both(np.minimum, lambda g: len(g.words))) / np.log(8))
    values = (0.5 * words + 0.25 * triples + 0.25 * shapes) * (0.4 + 0.6 * variety * shapes)
    # Two writers use the same words at quite different lengths.
    prose = both(np.logical_and, lambda g: g.role in GENERAL and g.words_per_cell >= 3)
    values = np.maximum(values, prose * variety * (words + triples) * 0.4)
    same_role = both(np.equal, lambda g: g.role) & both(
        np.logical_and, lambda g: g.role not in GENERAL
    )
    headers = np.array(
        [[Indel.normalized_similarity(a.header, b.header) for b in right] for a in left]
    )
    return values + 0.2 * same_role + 0.3 * headers**3 + 0.2 * (headers == 1)


def _cleaned(cells: pa.ChunkedArray, column: Column) -> list[str]:
    kind, fillers = KINDS.get(column.role), set(column.fillers)
    texts = ["" if cell in fillers else cell[:300] for cell in cells.to_pylist()]
    if kind and kind.type in ("date", "numeric", "code"):
        parsing = {**column.parsing, "unit": column.unit}
        texts = kind.parse(pa.array(texts, pa.string()), parsing).text.to_pylist()
        if column.role == "quantity":  # one file may write the unit that the other leaves out
            texts = [text.partition(" ")[0] for text in texts]
    return [text and " ".join(re.findall(r"[^\W_]+", text.lower())) for text in texts]


def _sketch(tally: Counter[str], size: int = SKETCH) -> np.ndarray:
    """The square roots of its shares, hashed with signs so that collisions cancel."""
    hashes = np.array([crc32(key.encode()) for key in tally], np.int64)
    hashes = hashes * 0x61C88647 >> 16
    weights = np.sqrt(np.array([*tally.values()]) / max(1, tally.total()))
    signed = np.where(hashes & size, weights, -weights)
    return np.bincount(hashes % size, signed, size).astype(np.float32)
