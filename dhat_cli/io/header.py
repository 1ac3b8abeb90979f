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
        if cells * 2 > width and not set_apart:
            return filled[0] if is_record(rows[n], rows[n + 1 :]) else n
    return filled[0]


def is_record(row: list[str], below: Rows) -> bool:
    """Whether a row holds numbers, codes or addresses just where the rows below it do."""
    if len(row) > 1 and any(row == [str(n + first) for n in range(len(row))] for first in (0, 1)):
        return False  # numbered columns
    alike = False
    for n, cell in enumerate(row):
        shapes = Counter(_shape(other[n]) for other in below if n < len(other) and other[n].strip())
        shape, count = shapes.most_common(1)[0] if shapes else ("", 0)
        if cell.strip() and count * 2 > shapes.total() and re.search("[9@]", shape):
            if not re.search(r"[\d@]", cell):
                return False
            alike |= _shape(cell) == shape and not re.fullmatch(r"(19|20)\d\d", cell)
    return alike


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
