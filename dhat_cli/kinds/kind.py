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

# Numbers as spreadsheets and data frames save them: 1.2E+3, 1200.0.
SAVED_NUMBER = r"^-?[0-9]([.,][0-9]+)?[Ee][-+][0-9][0-9]?$|^[0-9]+\.0$"


class Sample(NamedTuple):
    """What a kind is recognised by."""

    header: str  # lower-case words
    values: list[str]  # neither blank nor fillers, repeats included

    def share(self, pattern: str) -> float:
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return sum(map(bool, map(matches, self.values))) / len(self.values)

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
    is_code: bool = False  # spaces, punctuation and leading zeros do not count
    has_numbers: bool = False  # `parse` gives numbers, so two values are a distance apart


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
    return where_found(without(cells, r"^([0-9]+)\.0$", r"\1"), SAVED_NUMBER, plain_number)


def where_found(cells: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    """Rewrite the few cells that hold a pattern, and spare the others a pass through Python."""
    found = pc.match_substring_regex(cells, f"(?i){pattern}")
    if not found.true_count:
        return cells
    rewritten = each_distinct(cells.filter(found), lambda text: (rewrite(text), 0)).text
    return pc.replace_with_mask(cells, found, rewritten)


def as_word(numbers: pa.Array) -> pa.Array:
    """Numbers spelt with letters for the sign and the point, which outlive punctuation."""
    text = numbers.cast(pa.string())
    return pc.replace_substring(pc.replace_substring(text, "-", "m"), ".", "p")


def without(cells: pa.Array, pattern: str, instead: str = "") -> pa.Array:
    # Finding is several times quicker than replacing, and most cells need no change.
    found = pc.match_substring_regex(cells, f"(?i){pattern}")
    if not found.true_count:
        return cells
    changed = pc.replace_substring_regex(cells.filter(found), f"(?i){pattern}", instead)
    return pc.replace_with_mask(cells, found, changed)


def mean_words(values: Sequence[str]) -> float:
    return sum(len(value.split()) for value in values) / len(values)
