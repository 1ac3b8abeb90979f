"""Prices, sizes and other measured numbers, compared by their ratio in one unit."""

from __future__ import annotations

import math
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.kinds.kind import Kind, Parsed, Parsing, Sample, as_word, each_distinct, plain_number

# Each unit's size in the base unit of its dimension.
DIMENSIONS = {
    "m": {"mm": 1e-3, "cm": 0.01, "m": 1.0, "km": 1e3, "ft": 0.3048, "feet": 0.3048}
    | {"mi": 1609.344, "in": 0.0254, "inch": 0.0254, "inches": 0.0254, '"': 0.0254},
    "g": {"mg": 1e-3, "g": 1.0, "grams": 1.0, "kg": 1e3, "oz": 28.3495, "ounces": 28.3495}
    | {"lb": 453.592, "lbs": 453.592, "pounds": 453.592},
    "l": {"ml": 1e-3, "cl": 0.01, "l": 1.0},
    "s": {"ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0},
    "b": {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    "hz": {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "w": {"w": 1.0, "kw": 1e3},
}
UNITS = {unit: size for units in DIMENSIONS.values() for unit, size in units.items()}
BASE_UNITS = {unit: base for base, units in DIMENSIONS.items() for unit in units}
BASE_UNITS |= {"$": "usd", "€": "eur", "£": "gbp", "¥": "yen", "₹": "inr"}
MEASURED = r"price|cost|amount|fare|weight|height|width|length|size|salary|total"
CURRENCY = r"[$€£¥₹]|usd|eur|gbp|chf"
QUANTITY = re.compile(
    rf"({CURRENCY})? ?(-?\d{{1,3}}(?:[ '\u00a0\u202f]\d{{3}})+(?:[.,]\d+)?|-?[.,]?\d[\d.,]{{0,30}})"
    rf"\s?({CURRENCY}|[a-zµ°%\"][a-z/]{{0,7}})?\.?"
)
DURATION = r"\d{1,3}(:[0-5]\d){1,2}"


def plain_digits(digits: str, decimal: str) -> str:
    """The column's decimal mark settles only the case of one mark before three digits."""
    marks = re.findall("[.,]", digits)
    if len(marks) > 1:
        decimal = marks[-1] if marks[-1] != marks[0] else ""
    elif marks and not re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", digits):
        decimal = marks[0]
    return re.sub(rf"[^\d{decimal}-]", "", digits).replace(",", ".")


def read_number(digits: str, decimal: str) -> float:
    try:
        return float(plain_digits(digits, decimal))
    except ValueError:
        return math.nan


def read_quantity(text: str, decimal: str = ".", unit: str | None = None) -> float:
    if re.fullmatch(DURATION, text):
        return sum(int(part) * 60.0**at for at, part in enumerate(reversed(text.split(":"))))
    found = QUANTITY.fullmatch(plain_number(text.strip()).lower())
    if not found:
        return math.nan
    return read_number(found[2], decimal) * UNITS.get(found[3] or unit or "", 1.0)


def detect(sample: Sample) -> bool:
    """Bare whole numbers are codes, unless the header says that they measure something."""
    if sample.share(DURATION) > 0.8:
        return True
    found = [match for value in sample.values if (match := QUANTITY.fullmatch(value.lower()))]
    measured = sum(
        bool(match[1] or match[3] in UNITS or re.search(r"[.,]\d|\d (?!\d)|[€%]", match[0]))
        for match in found
    )
    hinted = sample.hints(MEASURED)
    return len(found) > 0.8 * len(sample.values) and (hinted or measured > 0.25 * len(found))


def settle(sample: Sample) -> Parsing:
    found = [match for value in sample.values if (match := QUANTITY.fullmatch(value.lower()))]
    marks = Counter(m[1] for match in found if (m := re.search(r"([.,])(\d\d?|\d{4,})$", match[2])))
    units = Counter(match[3] or match[1] for match in found)
    unit = units.most_common(1)[0][0] if units else None
    return {"decimal": "," if marks[","] > marks["."] else ".", "unit": unit}


def _base_unit(text: str, unit: str | None) -> str:
    found = QUANTITY.fullmatch(text.lower())
    written = (found and (found[3] or found[1])) or unit or ""
    return BASE_UNITS.get(written, written)


def parse(cells: pa.Array, parsing: Parsing) -> Parsed:
    """The amount in base units, and that unit as a second word: `1 kg` is not `1 km`."""
    decimal, unit = parsing.get("decimal", "."), parsing.get("unit")
    # Arrow reads the plain ones, of which a column of coordinates has one per row.
    fraction = r"\d{1,20}" if decimal == "." else r"\d\d?"
    plain = pc.match_substring_regex(cells, rf"^-?\d{{1,15}}(\.{fraction})?$")
    units, others = each_distinct(
        pc.if_else(plain, "", cells),
        lambda text: (_base_unit(text, unit), read_quantity(text, decimal, unit)),
    )
    numbers = np.asarray(others, float)
    numbers[np.asarray(pc.indices_nonzero(plain))] = np.asarray(
        cells.filter(plain).cast(pa.float64())
    ) * UNITS.get(unit or "", 1.0)
    numbers = numbers.round(9)  # a change of unit leaves crumbs
    text = pc.binary_join_element_wise(as_word(pa.array(numbers)), units, " ")
    return Parsed(pc.if_else(np.isnan(numbers), cells, pc.ascii_rtrim_whitespace(text)), numbers)


AMOUNT = Kind("quantity", "numeric", detect, parse, settle, has_numbers=True)
