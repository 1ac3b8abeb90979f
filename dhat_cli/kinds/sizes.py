"""Sizes and pack counts inside any text, each rewritten as one word in one unit."""

from __future__ import annotations

import re

import pyarrow as pa

from dhat_cli.kinds.kind import Parsed, Parsing, where_found

# Each spelling's factor and unit. Imperial sizes stay as they are, since metric ones only
# approximate them.
UNITS = {
    spelling: (factor, unit)
    for spellings, factor, unit in (
        ("ml millilitre millilitres milliliter milliliters", 1, "ml"),
        ("cl", 10, "ml"),
        ("l lt ltr litre litres liter liters", 1000, "ml"),
        ("mg", 0.001, "g"),
        ("g gr gm gram grams gramm", 1, "g"),
        ("kg kilo kilos kilogram kilograms", 1000, "g"),
        ("mm", 1, "mm"),
        ("cm", 10, "mm"),
        ("gb gigabyte gigabytes", 1, "gb"),
        ("tb terabyte terabytes", 1000, "gb"),
        ("oz ounce ounces", 1, "oz"),
        ("lb lbs pound pounds", 16, "oz"),
        ("inch inches", 1, "in"),
        ("pk pack ct count pcs pieces", 1, "pk"),
    )
    for spelling in spellings.split()
}
AMOUNT = r"\b\d{1,6}(?:[.,]\d{1,3})?|\B\.\d{1,3}"
SIZE = rf"({AMOUNT})[- ]?({'|'.join(UNITS)})\b|\bpack of (\d{{1,4}})\b"


def _in_one_unit(found: re.Match[str]) -> str:
    if found[3]:
        return f"{found[3]}pk"
    factor, unit = UNITS[found[2].lower()]
    digits = re.sub(r"^([1-9]\d*),(\d{3})$", r"\1\2", found[1]).replace(",", ".")
    return f"{float(digits) * factor:.10g}{unit}"


def parse(cells: pa.Array, parsing: Parsing) -> Parsed:
    sizes = re.compile(SIZE, re.IGNORECASE | re.ASCII)
    return Parsed(where_found(cells, SIZE, lambda text: sizes.sub(_in_one_unit, text)))
