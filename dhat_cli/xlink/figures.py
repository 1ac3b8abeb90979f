"""Columns that read the same in every language: dates, sizes, quantities and codes."""

from __future__ import annotations

import math
import re

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from dhat_cli.io.schema import Column
from dhat_cli.kinds import KINDS
from dhat_cli.kinds.date import read_date
from dhat_cli.kinds.quantity import UNITS, read_quantity
from dhat_cli.xlink.texts import Texts

YEARS = re.compile(
    r"(?<![\d.])(1\d{3}|20\d\d)(?:\s*[-–—/~〜]\s*(\d{4}|\d\d?)(?!\d|[-/.]\d)|(s)\b)?"
)
LENGTH = r"(\d{1,6}(?:[.,]\d{1,6})?)(?: (\d\d?)[/⁄]([1-9]\d?))? ?(cm|mm|m\b|in|\")?"
BETWEEN = r"\W{0,3}(?:[x×X*х]|横|幅|W\b)\D{0,4}?"
SIDES = re.compile(LENGTH + BETWEEN + LENGTH)
RESTATED = re.compile(r"\d[\d /⁄.]{0,12}in\.? ?\(([^()x×]{1,12})\)")  # 10 in. (25.4 cm)
UNIT_WORDS = {"мм": "mm", "毫米": "mm", "ミリ": "mm", "см": "cm", "厘米": "cm", "センチ": "cm"}
# The roles of dhat's profile that need no language, by what they can be compared with.
FAMILIES = {
    **dict.fromkeys(("date", "birth date", "years"), "date"),
    **dict.fromkeys(("quantity", "coordinate", "dimensions"), "size"),
    **dict.fromkeys(("code", "identifier", "phone", "e-mail", "url"), "code"),
}
UNRELATED_YEARS, UNRELATED_RATIO = 8.0, 0.12  # gaps at which nothing of a likeness is left


def catalogue_role(values: list[str]) -> str | None:
    """Catalogues write `ca. 1830–32` and `25.4 × 37.8 cm`, which are no single date or number."""

    def most(found: list[bool]) -> bool:
        return sum(found) > 0.6 * len(values)

    if most([SIDES.search(value) is not None for value in values]):
        return "dimensions"
    rests = [YEARS.sub("", value) for value in values if YEARS.search(value)]
    return "years" if most([len(re.findall(r"\w", rest)) < 6 for rest in rests]) else None


def read_span(text: str, day_first: bool = True) -> tuple[float, float]:
    """The first and last moment that a date allows, in years."""
    if date := read_date(text, day_first):
        moment = int(date[:4]) + (int(date[4:6]) - 1) / 12 + (int(date[6:]) - 0.5) / 372
        return moment, moment
    if not (found := YEARS.search(text)):
        return math.nan, math.nan
    first, ending = found[1], found[2] or ("9" if found[3] else "")
    last = int(first[: 4 - len(ending)] + ending)
    if last < int(first):  # the turn of a century, as in 1899–02, or else a month
        last = last + 100 if len(ending) == 2 and int(first) - last > 85 else int(first)
    return int(first), last + 0.999


def read_size(text: str, decimal: str = ".", unit: str | None = None) -> tuple[float, float]:
    """The shorter and longer side in metres (centimetres unless it says), or a quantity twice."""
    for word, symbol in UNIT_WORDS.items():
        text = text.replace(word, symbol)
    sizes = [found.groups() for found in SIDES.finditer(RESTATED.sub(r"\1", text))]
    if not sizes:
        return (read_quantity(text, decimal, unit),) * 2
    parts = next((size for size in sizes if size[7] in ("cm", "mm")), sizes[0])
    lengths = [
        (float(whole.replace(",", ".")) + int(over or 0) / int(under or 1))
        * UNITS.get(own_unit or parts[7] or unit or "cm", 1.0)
        for whole, over, under, own_unit in (parts[:4], parts[4:])
    ]
    return min(lengths), max(lengths)


class Figures:
    """One column, read by its role."""

    def __init__(self, texts: Texts, column: Column) -> None:
        self.family, parsing = FAMILIES[column.role], column.parsing
        if self.family == "code":
            cells = KINDS[column.role].parse(pa.array(texts.values, pa.string()), parsing).text
            self.keys = [re.sub(r"^0+|[\W_]", "", c.casefold()) for c in cells.to_pylist()]
            return
        if self.family == "date":
            ends = [read_span(value, parsing.get("day_first", True)) for value in texts.values]
        else:
            ends = [read_size(v, parsing.get("decimal", "."), column.unit) for v in texts.values]
        self.ends = np.array(ends, float).reshape(-1, 2)
        shown = "{0:.0f}" if self.family == "date" else "{0:.2g} {1:.2g}"
        rounded = np.floor(self.ends) if self.family == "date" else self.ends
        self.keys = ["" if math.isnan(pair[0]) else shown.format(*pair) for pair in rounded]

    def similarity(self, other: Figures, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """From 0 to 1; NaN where a value cannot be read."""
        if self.family == "code":
            ours, theirs = np.array(self.keys, object)[i], np.array(other.keys, object)[j]
            return cpdist(ours, theirs, scorer=OSA.normalized_similarity) ** 3
        a, b = self.ends[i], other.ends[j]
        if self.family == "size":
            gap = (abs(a - b) / np.maximum(abs(a), abs(b)).clip(1e-300)).mean(1) / UNRELATED_RATIO
            return 1 - gap.clip(0, 1)
        apart = np.maximum(a[:, 0] - b[:, 1], b[:, 0] - a[:, 1]).clip(0)
        vague = np.maximum(np.ptp(a, axis=1), np.ptp(b, axis=1)) > 3
        return (1 - np.sqrt(apart / UNRELATED_YEARS) - 0.2 * (apart > 0) - 0.1 * vague).clip(0)
