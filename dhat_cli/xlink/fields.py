"""The two tables as fields: pairs of columns that hold the same thing."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from dhat_cli.arrays import joint
from dhat_cli.index.candidates import distinct_pairs
from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column
from dhat_cli.xlink import japanese
from dhat_cli.xlink.channels import Arrays, Channels
from dhat_cli.xlink.figures import FAMILIES, Figures
from dhat_cli.xlink.grams import letter_grams
from dhat_cli.xlink.texts import Texts
from dhat_cli.xlink.weights import Weights

OTHER_DIGIT = re.compile(r"[^\D0-9]")


def tidied(cells: Sequence[str]) -> list[str]:
    """One form for each character, single spaces, and Western digits and years."""
    forms = {cell: _tidy(cell) for cell in set(cells)}
    return [forms[cell] for cell in cells]


def _tidy(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", cell).replace("\0", "").split())
    return japanese.western_dates(OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text))


def tidied_source(source: Source) -> Source:
    columns = [pa.array(tidied(cells.to_pylist()), pa.string()) for cells in source.table.columns]
    table = pa.table(columns, names=source.table.column_names)
    return Source(source.name, table, source.id_column, source.ids)


class Side:
    """One table's part of a field: one column, or several joined by a space."""

    def __init__(self, source: Source, columns: list[Column], language: str) -> None:
        self.columns = columns
        self.family = FAMILIES.get(columns[0].role, "text")
        parts = []
        for column in columns:
            fillers = set(column.fillers)
            cells = source.table[column.name].to_pylist()
            parts.append(["" if cell in fillers else cell for cell in cells])
        self.texts = Texts([" ".join(row).strip() for row in zip(*parts, strict=True)], language)

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.texts, self.columns[0])

    @property
    def sharing(self) -> np.ndarray:
        """For each value, the log-odds that it loses because several rows hold it."""
        return np.log(np.bincount(self.texts.of_row)) / 2

    def keys(self) -> sparse.csr_array:
        """For each row, the keys under which it can be found."""
        found = (
            self.texts.sound if self.family == "text" else letter_grams(self.figures.keys, (3, 5))
        )
        return found[self.texts.of_row]


class Field:
    def __init__(self, left: Side, right: Side) -> None:
        self.sides = left, right
        self.name = left.columns[0].field
        self.is_text = left.family == "text" or left.family != right.family

    def __str__(self) -> str:
        return " = ".join(" + ".join(c.name for c in side.columns) for side in self.sides)

    @cached_property
    def channels(self) -> Channels:
        return Channels(self.sides[0].texts, self.sides[1].texts)

    def values(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.sides[0].texts.of_row[left], self.sides[1].texts.of_row[right]

    def similarity(self, left: np.ndarray, right: np.ndarray, weights: Weights) -> np.ndarray:
        """For pairs of rows: about 1 for the same value, near 0 for strangers, NaN if missing."""
        a, b = self.sides
        wanted = joint(*self.values(left, right))
        i, j = distinct_pairs(wanted)
        if self.is_text:
            found = self.channels.weighted(i, j, weights.channels) / weights.same_text
        else:
            found = a.figures.similarity(b.figures, i, j)
        found[~(a.texts.filled[i] & b.texts.filled[j])] = np.nan
        return found[np.searchsorted(joint(i, j), wanted)]

    def remember(self, **per_value: list[np.ndarray]) -> Arrays:
        """Arrays over each side's distinct values, in a form that a few records can look up."""
        arrays = {f"values.{at}": side.texts.fingerprints for at, side in enumerate(self.sides)}
        for name, sides in per_value.items():
            arrays |= {f"{name}.{at}": array for at, array in enumerate(sides)}
        return arrays

    def recall(self, arrays: Arrays, name: str) -> list[np.ndarray]:
        """Values are sorted, so those at hand come in the same order as they were stored."""
        return [
            arrays[f"{name}.{at}"][np.isin(arrays[f"values.{at}"], side.texts.fingerprints)]
            for at, side in enumerate(self.sides)
            if f"{name}.{at}" in arrays
        ]


def record_keys(sides: Sequence[Side]) -> sparse.csr_array:
    keys = sides[0].keys()
    for side in sides[1:]:
        keys = keys.maximum(side.keys())
    return keys
