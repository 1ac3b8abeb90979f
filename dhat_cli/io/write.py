"""CSV output: UTF-8, commas, quotes only where needed, and no cell that runs as a formula."""

from __future__ import annotations

from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.parallel import batches, in_parallel

FORMULA = r"^\s*[-=+@]"
# Signed numbers, amounts, phone numbers and a lone dash call no function and name no cell.
HARMLESS = r"^\s*[-+][-+\d\s.,()/%$€£¥]*(\d[eE][-+]?\d+|\d ?(x|ext\.?) ?\d+)?$"
CELLS_PER_BATCH = 2**19


def write_csv(table: pa.Table, file: BinaryIO, verbatim: bool = False) -> int:
    """Write the table, and count the cells that were guarded against running as formulas."""
    header = pa.table([[name] for name in table.column_names], names=table.column_names)
    size = max(CELLS_PER_BATCH // table.num_columns, 1)
    parts = [header, *(table[rows] for rows in batches(table.num_rows, size))]
    guarded = 0
    for lines, count in in_parallel(partial(csv_lines, verbatim=verbatim, end="\n"), parts):
        file.write(_text(lines))
        guarded += count
    return guarded


def guard_note(count: int) -> list[str]:
    note = f"{count:,} cell(s) would run as formulas and got a leading '; --verbatim turns that off"
    return [note] if count else []


def csv_lines(table: pa.Table, verbatim: bool = False, end: str = "") -> tuple[pa.Array, int]:
    """Each row as a line, and the number of guarded cells."""
    columns, guarded = [], 0
    for column in table.columns:
        cells = column.combine_chunks()
        if pa.types.is_string(cells.type):
            cells = cells.fill_null("")
            text = bytes(_text(cells))
            if not verbatim and any(sign in text for sign in b"-=+@"):
                cells, count = _guard(cells, text)
                guarded += count
            if any(special in text for special in b',"\r\n'):
                cells = _quote(cells)
        columns.append(cells.cast(pa.large_string()).fill_null(""))
    comma, newline, nothing = pa.array([",", end, ""], pa.large_string())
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
    first = np.frombuffer(text, np.uint8).take(starts, mode="clip")
    risky = (first <= ord(" ")) | np.isin(first, list(b"-=+@"))
    suspects = cells.filter(risky)
    runs = pc.and_not(
        pc.match_substring_regex(suspects, FORMULA), pc.match_substring_regex(suspects, HARMLESS)
    )
    if not runs.true_count:
        return cells, 0
    safe = pc.if_else(runs, pc.binary_join_element_wise("'", suspects, ""), suspects)
    return pc.replace_with_mask(cells, risky, safe), runs.true_count


def _quote(cells: pa.Array) -> pa.Array:
    needed = pc.match_substring_regex(cells, '[,"\r\n]')
    doubled = pc.replace_substring(cells.filter(needed), '"', '""')
    return pc.replace_with_mask(cells, needed, pc.binary_join_element_wise('"', doubled, '"', ""))
