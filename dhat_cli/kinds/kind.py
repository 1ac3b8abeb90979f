"""What every kind of value provides, and the tools that kinds share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Parsing = dict[str, Any]

# How two unequal values are compared. Each is a function in `measures`.
WORDS, CODE, DATE, GIVEN, PERSON, RATIO, DEGREES, SPELLING = range(8)

# Numbers as spreadsheets and data frames save them: 1.2E+3, 1200.0.
SAVED_NUMBER = r"^-?[0-9]([.,][0-9]+)?[Ee][-+][0-9][0-9]?$|^[0-9]+\.0$"


class Sample(NamedTuple):
    """What a kind is recognised by."""

    header: str  # lower-case words
    values: list[str]  # neither blank nor fillers, repeats included

    def share(self, pattern: str) -> float:
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return sum(matches(value) is not None for value in self.values) / len(self.values)

    def hints(self, pattern: str) -> bool:
        return re.search(pattern, self.header) is not None


class Parsed(NamedTuple):
    text: pa.Array
    numbers: np.ndarray | None = None  # NaN where a cell has none


@dataclass(frozen=True)
class Kind:
    role: str
    type: str
    detect: Callable[[Sample], bool]
    parse: Callable[[pa.Array, Parsing], Parsed] = lambda cells, parsing: Parsed(cells)
    settle: Callable[[Sample], Parsing] = lambda sample: {}  # a column's own conventions
    measure: int = WORDS
    weight: float = 1.0  # its say in how alike two records are as a whole


def each_distinct(cells: pa.Array, parse: Callable[[str], tuple[str, float]]) -> Parsed:
    """Run a plain Python parser once per distinct value."""
    encoded = cells.dictionary_encode()
    parsed = [parse(value) for value in encoded.dictionary.to_pylist()]
    text = pa.array([text for text, _ in parsed], pa.string()).take(encoded.indices)
    return Parsed(text, np.array([number for _, number in parsed])[np.asarray(encoded.indices)])


def plain_number(text: str) -> str:
    if not re.match(SAVED_NUMBER, text):
        return text
    return f"{Decimal(text.replace(',', '.')):f}".removesuffix(".0")


def plain_numbers(cells: pa.Array) -> pa.Array:
    cells = without(cells, r"^([0-9]+)\.0$", r"\1")
    saved = pc.match_substring_regex(cells, SAVED_NUMBER)
    plain = each_distinct(cells.filter(saved), lambda text: (plain_number(text), 0)).text
    return pc.replace_with_mask(cells, saved, plain)


def without(cells: pa.Array, pattern: str, instead: str = "") -> pa.Array:
    return pc.replace_substring_regex(cells, f"(?i){pattern}", instead)


def mean_words(values: Sequence[str]) -> float:
    return sum(len(value.split()) for value in values) / len(values)
