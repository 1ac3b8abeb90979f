"""Any input file to a table of strings, and input files to records."""

from __future__ import annotations

import gzip
import io
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError
from dhat_cli.io import delimited, limits, typed
from dhat_cli.io.header import SAMPLE_ROWS, is_record, unique_names
from dhat_cli.io.ids import unique_ids
from dhat_cli.io.records import Records, Source
from dhat_cli.options import Options

PARQUET, GZIP, WORKBOOKS = b"PAR1", b"\x1f\x8b", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_records(paths: Sequence[Path | str], options: Options) -> Records:
    if sum(str(path) == "-" for path in paths) > 1:
        raise InputError("standard input (-) can be read only once; save the other input to a file")
    notes: list[str] = []
    tables = [read_table(path, options, notes) for path in paths]
    return as_records(dict(zip(source_names(paths), tables, strict=True)), options, notes)


def as_records(tables: dict[str, pa.Table], options: Options, notes: list[str]) -> Records:
    """Give tidy tables their ids."""
    wanted = options.id_column
    if wanted and not any(find_column(table, wanted) for table in tables.values()):
        name, table = next(iter(tables.items()))
        columns = ", ".join(table.column_names[:20])
        raise InputError(f"{name}: no column {wanted!r} for --id; its columns are {columns}")
    sources = []
    for name, table in tables.items():
        column = find_column(table, wanted or "id") or find_column(table, "id")
        if column is None:
            ids = pa.array(np.arange(1, table.num_rows + 1)).cast(pa.string())
        else:
            ids, repeated = unique_ids(table[column].combine_chunks())
            if repeated:
                notes.append(repeated_ids_note(name, len(repeated), repeated))
        sources.append(Source(name, table, column, ids))
    return Records(tuple(sources), tuple(notes))


def repeated_ids_note(name: str, count: int, examples: list[str]) -> str:
    return (
        f"warning: {name}: {count:,} id(s) are repeated ({', '.join(map(repr, examples[:5]))}); "
        f"later rows are named like {examples[0]}#2"
    )


def find_column(table: pa.Table, name: str) -> str | None:
    """The column of that name, whatever its case and spacing."""
    return next((c for c in table.column_names if name_key(c) == name_key(name)), None)


def name_key(name: str) -> str:
    return "_".join(name.casefold().split())


def read_table(
    path: Path | str, options: Options, notes: list[str] | None = None, data: bytes | None = None
) -> pa.Table:
    """Cells as read: strings, never null, under unique names. Remarks are added to `notes`.

    `data` is the file's content, if the caller has fetched it.
    """
    name = "standard input" if str(path) == "-" else str(path)
    remarks: list[str] = []
    try:
        table = tidy(_parse(_read_bytes(path, data), options, remarks), remarks)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name}: a damaged gzip file; compress it again") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}; check the path") from None
    if notes is not None:
        notes += [f"{name}: {remark}" for remark in remarks]
    return table


def tidy(table: pa.Table, notes: list[str]) -> pa.Table:
    """Name every column, and leave out the rows that are not records."""
    if table.num_rows > limits.ROWS or table.num_columns > limits.COLUMNS:
        raise InputError(f"over {limits.ROWS:,} rows or {limits.COLUMNS:,} columns; split it")
    header = table.column_names
    short = table.columns[-1].is_null()
    columns = [column.fill_null("") for column in table.columns]
    kept = [n for n, name in enumerate(header) if name.strip() or _longest(columns[n])]
    if not kept:
        raise InputError("the file is empty; it needs at least a header row")
    names = unique_names(" ".join(header[n].split()) or f"column_{n + 1}" for n in kept)
    table = pa.table([columns[n] for n in kept], names=names)
    for name, column in zip(names, table.columns, strict=True):
        if _longest(column) > limits.CELL_BYTES or column.nbytes > limits.COLUMN_BYTES:
            raise InputError(
                f"column {name!r} is over the limit of {limits.CELL_BYTES >> 20} MiB a cell or "
                "2 GiB in all; shorten or remove it"
            )
    empty = _rows_equal_to(table, [""] * len(kept))
    if len(empty):
        notes.append(f"skipped {len(empty):,} empty row(s)")
    # Files that were joined end to end repeat their header.
    repeats = _rows_equal_to(table, [header[n] for n in kept]) if len(kept) > 1 else empty[:0]
    if len(repeats):
        notes.append(f"skipped {len(repeats):,} repeat(s) of the header")
    if len(empty) or len(repeats):
        keep = np.ones(table.num_rows, bool)
        keep[empty] = keep[repeats] = False
        table, short = table.filter(keep), short.filter(keep)
    if kept[-1] == len(header) - 1 and (count := pc.sum(short).as_py()):
        notes.append(f"{count:,} row(s) end early; their last cells count as empty")
    return table.combine_chunks()


def _longest(column: pa.ChunkedArray) -> int:
    return pc.max(pc.binary_length(column)).as_py() or 0


def _rows_equal_to(table: pa.Table, cells: list[str]) -> np.ndarray:
    rows = None
    for column, cell in zip(table.columns, cells, strict=True):
        values = column if rows is None else column.take(rows)
        same = pc.equal(pc.utf8_trim(values, " \t\xa0\ufeff"), cell.strip())
        found = np.flatnonzero(same.to_numpy(zero_copy_only=False))
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.asarray(rows)


def _parse(data: bytes, options: Options, notes: list[str]) -> pa.Table:
    if data.startswith(PARQUET) and b"\0" in data[-8:]:
        return typed.parse_parquet(data)
    if data.startswith(WORKBOOKS):
        table = typed.parse_workbook(data, options.sheet, notes)
    else:
        table = delimited.parse(data, options, notes)
    first = [column[: SAMPLE_ROWS // 10].fill_null("").to_pylist() for column in table.columns]
    if is_record(table.column_names, [list(row) for row in zip(*first, strict=True)]):
        raise InputError("the first row looks like a record; add a header row above it")
    return table


def _read_bytes(path: Path | str, data: bytes | None) -> bytes:
    if str(path) == "-":
        data = _read_within_limits(sys.stdin.buffer)
    elif data is None:
        with open(path, "rb") as file:
            data = _read_within_limits(file)
    if data.startswith(GZIP):
        return _read_within_limits(gzip.GzipFile(fileobj=io.BytesIO(data)))
    return data


def _read_within_limits(file: BinaryIO | gzip.GzipFile) -> bytes:
    data = io.BytesIO()
    while block := file.read(limits.LINE_BYTES):
        if len(block) == limits.LINE_BYTES and b"\n" not in block and b"\r" not in block:
            raise InputError(f"a line is over the limit of {len(block) >> 20} MiB; is it a table?")
        data.write(block)
        if data.tell() > limits.FILE_BYTES:
            raise InputError(f"over the limit of {limits.FILE_BYTES >> 30} GiB; split the file")
    return data.getvalue()


def source_names(paths: Sequence[Path | str]) -> list[str]:
    """File names without their endings; with the folder's name if that tells them apart."""
    files = [Path(str(path).removesuffix(".gz")) for path in paths]
    names = ["stdin" if str(file) == "-" else file.stem for file in files]
    names = [
        f"{file.parent.name}/{name}".lstrip("/") if names.count(name) > 1 else name
        for file, name in zip(files, names, strict=True)
    ]
    return unique_names(name.encode(errors="replace").decode() for name in names)
