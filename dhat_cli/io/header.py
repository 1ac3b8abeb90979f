"""Where a table starts, and what its columns are called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

Rows = list[list[str]]
SAMPLE_ROWS = 200


def extent(row: list[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def usual_width(rows: Rows) -> tuple[int, float]:
    """The most common number of cells, and the share of the rows that have it."""
    widths = Counter(len(row) for row in rows if extent(row))
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_header(rows: Rows) -> int:
    """The position of the header: the first row that is neither empty nor a title."""
    filled = [n for n, row in enumerate(rows) if extent(row)]
    extents = sorted(extent(rows[n]) for n in filled)
    if not filled:
        return 0
    width = extents[len(extents) * 3 // 4]
    for n in filled[:20]:
        cells = extent(rows[n])
        set_apart = n + 1 not in filled and cells < width
        if cells * 2 > width and not set_apart and not _names_groups(rows[n], rows[n + 1 :]):
            return filled[0] if is_record(rows[n], rows[n + 1 :]) else n
    return filled[0]


def _names_groups(row: list[str], below: Rows) -> bool:
    """Whether a half-empty row stands above the real column names."""
    if not below or sum(bool(cell.strip()) for cell in row) * 2 > len(row):
        return False
    like_values, like_names = _resemblance(below[0], below[1:])
    return like_names and not like_values and all(below[0])


def is_record(row: list[str], below: Rows) -> bool:
    if len(row) > 1 and any(row == [str(n + first) for n in range(len(row))] for first in (0, 1)):
        return False  # numbered columns
    like_values, like_names = _resemblance(row, below)
    return like_values and not like_names


def _resemblance(row: list[str], below: Rows) -> tuple[bool, bool]:
    """Above columns of numbers, codes or addresses: is any cell one too, and is any a word?"""
    like_values = like_names = False
    for n, cell in enumerate(row):
        others = [other[n] for other in below[:20] if n < len(other) and other[n].strip()]
        shape, count = Counter(map(_shape, others)).most_common(1)[0] if others else ("", 0)
        if cell.strip() and count * 2 > len(others) and re.search("[9@]", shape):
            like_names |= not re.search(r"[\d@]", cell)
            like_values |= _shape(cell) == shape and not re.fullmatch(r"(19|20)\d\d", cell)
    return like_values, like_names


def _shape(cell: str) -> str:
    return "@" if re.search(r"\w@\w", cell) else re.sub(r"\d+", "9", cell.strip()[:100])


def unique_names(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Number the later uses of a name, in any letter case: name, name_2, name_3."""
    names = list(names)
    taken = {name.casefold() for name in reserved}
    given = {name.casefold() for name in names}
    numbers: Counter[str] = Counter()
    result = []
    for name in names:
        new = name
        while new.casefold() in taken or (new != name and new.casefold() in given):
            numbers[name] += 1
            new = f"{name}_{numbers[name] + 1}"
        taken.add(new.casefold())
        result.append(new)
    return result
