"""Formats whose cells have types (Parquet, workbooks, data frames) to tables of strings."""

from __future__ import annotations

import datetime
import io
import zipfile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dhat_cli.errors import InputError
from dhat_cli.io import limits
from dhat_cli.io.header import SAMPLE_ROWS, find_header


def parse_parquet(data: bytes) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        if file.metadata.num_rows > limits.ROWS:
            raise InputError(f"more rows than the limit of {limits.ROWS:,}; split the file")
        table = file.read()
    except (pa.ArrowException, OSError):
        raise InputError("a damaged Parquet file; export it again") from None
    kept = [n for n, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    table = table.select(kept)
    return pa.table([as_text(column) for column in table.columns], names=table.column_names)


def as_text(column: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """Values as a CSV export would show them; missing ones are empty."""
    if pa.types.is_floating(column.type):
        # Whole numbers become floats when one is missing, and 5551234567 must not be 5.55e+9.
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 1e18))
        digits = pc.if_else(whole, column, 0).cast(pa.int64()).cast(pa.string())
        text = pc.if_else(whole, digits, column.cast(pa.string()))
        return pc.if_else(pc.is_nan(column), "", text).fill_null("")
    try:
        text = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structures and raw bytes
        text = pa.array([_cell_text(value) for value in column.to_pylist()], pa.string())
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    return text.fill_null("")


def parse_workbook(data: bytes, sheet: str | None, notes: list[str]) -> pa.Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if size > limits.FILE_BYTES:
                raise InputError(f"unpacks to over {limits.FILE_BYTES >> 30} GiB; split it")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile):
        raise InputError("not a readable workbook; unpack it, or save it as CSV") from None
    filled = [name for name in sheets if sheets[name].height]
    if not filled:
        raise InputError("the workbook is empty; it needs at least a header row")
    if len(filled) > 1 and sheet not in filled:
        raise InputError(f"choose one of its sheets with --sheet: {', '.join(filled)}")
    chosen = sheets[sheet if sheet in filled else filled[0]]
    if chosen.height * chosen.width > limits.ROWS:
        raise InputError(f"the sheet spans over {limits.ROWS:,} cells; save it as CSV")
    rows = [[_cell_text(value) for value in row] for row in chosen.to_python()]
    header = find_header(rows[:SAMPLE_ROWS])
    if header:
        notes.append(f"skipped {header} row(s) above the header")
    columns = [pa.array(cells[1:], pa.string()) for cells in zip(*rows[header:], strict=True)]
    return pa.table(columns, names=rows[header])


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
