"""CSV output: UTF-8, commas, quotes only where needed, and no cell that runs as a formula."""

from __future__ import annotations

import re
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.parallel import batches, in_parallel

# These patterns are read by both Arrow and Python, so they spell out their characters.
BLANK = "\\x00-\\x20\x85\xa0\u1680\u2000-\u200f\u2028-\u202f\u205f\u2060\u3000\ufeff"
SIGN = "[-=+@－＝＋＠]"
FORMULA = f"^[{BLANK}]*{SIGN}"
# Signed numbers, amounts, phone numbers and a lone dash call no function and name no cell.
HARMLESS = (
    f"^[{BLANK}]*[-+－＋][-+－＋0-9０-９{BLANK}.,()/%$€£¥]*"
    r"(\d[eE][-+]?\d+|\d ?(x|ext\.?) ?\d+)?$"
)
# A spreadsheet that expects semicolons ignores our quotes, and starts a cell at each ; and line.
INNER_FORMULA = f'[;\r\n]["{BLANK}]*{SIGN}'
FIRST_BYTES = [*range(ord(" ") + 1), *b"-=+@\xc2\xe1\xe2\xe3\xef"]  # of BLANK and SIGN in UTF-8
CELLS_PER_BATCH = 2**19


def write_csv(table: pa.Table, file: BinaryIO, verbatim: bool = False, delimiter: str = ",") -> int:
    """Write the table, and count the cells that were guarded against running as formulas."""
    header = pa.table([[name] for name in table.column_names], names=table.column_names)
    size = max(CELLS_PER_BATCH // table.num_columns, 1)
    parts = [header, *(table[rows] for rows in batches(table.num_rows, size))]
    guarded = 0
    as_lines = partial(csv_lines, verbatim=verbatim, end="\n", delimiter=delimiter)
    for lines, count in in_parallel(as_lines, parts):
        file.write(_text(lines))
        guarded += count
    return guarded


def guard_note(count: int) -> list[str]:
    note = f"{count:,} cell(s) would run as formulas and got a leading '; --verbatim turns that off"
    return [f"warning: {note}"] if count else []


def unguarded(cells: pa.Array) -> pa.Array:
    """Cells, or SOURCE:ID names, without the marks that the guard adds."""
    return pc.replace_substring_regex(cells, f"(^|[:;\r\n])'([\"'{BLANK}]*{SIGN})", r"\1\2")


def csv_lines(
    table: pa.Table, verbatim: bool = False, end: str = "", delimiter: str = ","
) -> tuple[pa.Array, int]:
    """Each row as a line, and the number of guarded cells."""
    columns, guarded = [], 0
    for column in table.columns:
        cells = column.combine_chunks()
        if pa.types.is_string(cells.type):
            cells = cells.fill_null("")
            text = bytes(_text(cells))
            if not verbatim and any(sign in text for sign in b"-=+@\xef"):
                cells, count = _guard(cells, text)
                guarded += count
            if any(special in text for special in f'{delimiter}"\r\n'.encode()):
                cells = _quote(cells, delimiter)
        columns.append(cells.cast(pa.large_string()).fill_null(""))
    comma, newline, nothing = pa.array([delimiter, end, ""], pa.large_string())
    columns[-1] = pc.binary_join_element_wise(columns[-1], newline, nothing)
    return pc.binary_join_element_wise(*columns, comma), guarded


def _offsets(cells: pa.Array) -> np.ndarray:
    width = np.int64 if pa.types.is_large_string(cells.type) else np.int32
    return np.frombuffer(cells.buffers()[1], width, cells.offset + len(cells) + 1)[cells.offset :]


def _text(cells: pa.Array) -> memoryview:
    """The bytes of all cells, end to end."""
    offsets = _offsets(cells)
    return memoryview(cells.buffers()[2] or b"")[offsets[0] : offsets[-1]]


def _guard(cells: pa.Array, text: bytes) -> tuple[pa.Array, int]:
    # A look at the first bytes spares nearly all cells the regular expressions.
    starts = _offsets(cells)[:-1] - _offsets(cells)[0]
    risky = np.isin(np.frombuffer(text, np.uint8).take(starts, mode="clip"), FIRST_BYTES)
    inner = any(end in text for end in b";\r\n")
    if inner:
        risky |= np.asarray(pc.match_substring_regex(cells, INNER_FORMULA))
    safe = suspects = cells.filter(risky)
    runs = pc.and_not(
        pc.match_substring_regex(suspects, FORMULA), pc.match_substring_regex(suspects, HARMLESS)
    )
    if inner:
        parts = [re.sub("(?<=[;\r\n])[^;\r\n]+", _guard_part, cell) for cell in safe.to_pylist()]
        safe = pa.array(parts, pa.string())
    safe = pc.if_else(runs, pc.binary_join_element_wise("'", safe, ""), safe)
    count = pc.not_equal(safe, suspects).true_count
    return (pc.replace_with_mask(cells, risky, safe) if count else cells), count


def _guard_part(part: re.Match[str]) -> str:
    bare = part[0].replace('"', "")
    return "'" + part[0] if re.match(FORMULA, bare) and not re.match(HARMLESS, bare) else part[0]


def _quote(cells: pa.Array, delimiter: str) -> pa.Array:
    needed = pc.match_substring_regex(cells, f'[{delimiter}"\r\n]')
    doubled = pc.replace_substring(cells.filter(needed), '"', '""')
    return pc.replace_with_mask(cells, needed, pc.binary_join_element_wise('"', doubled, '"', ""))
