"""Any input file to a table of strings, and input files to records."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError
from dhat_cli.io import database, delimited, limits, objects, references, text, typed
from dhat_cli.io.database import Place
from dhat_cli.io.header import SAMPLE_ROWS, check_header, unique_names
from dhat_cli.io.ids import unique_ids
from dhat_cli.io.layout import Layout, check_files_named, layout_of, stem
from dhat_cli.io.records import Records, Source
from dhat_cli.io.unpack import ZIP, read_bytes
from dhat_cli.options import Options

PARQUET, WORKBOOKS = b"PAR1", (ZIP, b"\xd0\xcf\x11\xe0")


def read_records(paths: Sequence[Place], options: Options) -> Records:
    if sum(str(path) == "-" for path in paths) > 1:
        raise InputError("standard input (-) can be read only once; save the other input to a file")
    check_files_named(paths, options)
    notes: list[str] = []
    tables = [read_table(path, options, notes) for path in paths]
    # A workbook with one sheet may lack the sheet, as long as another input has it.
    if options.sheet and not any(n.endswith(f"read the sheet {options.sheet!r}") for n in notes):
        offers = (n.partition("; --sheet takes ")[2] for n in notes)
        choice = ", ".join(filter(None, offers))
        fix = f"--sheet takes {choice}" if choice else "leave out --sheet"
        raise InputError(f"{', '.join(map(str, paths[:5]))}: no sheet {options.sheet!r}; {fix}")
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
    path: Place, options: Options, notes: list[str] | None = None, data: bytes | None = None
) -> pa.Table:
    """Cells as read: strings, never null, under unique names. Remarks are added to `notes`.

    `data` is the file's content, if the caller has fetched it.
    """
    name = "standard input" if str(path) == "-" else str(path)
    remarks: list[str] = []
    try:
        if isinstance(path, database.Table):
            table = database.read(path)
        else:
            table = _parse(read_bytes(path, data), layout_of(path, options), remarks)
        table = tidy(table, remarks)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}; check the path") from None
    if notes is not None:
        notes += about(name, remarks)
    return table


def about(name: str, remarks: list[str]) -> list[str]:
    """Put the file's name in each remark. Warnings keep the start that lets them pass --quiet."""
    return [
        f"warning: {name}: {remark.removeprefix('warning: ')}"
        if remark.startswith("warning: ")
        else f"{name}: {remark}"
        for remark in remarks
    ]


def tidy(table: pa.Table, notes: list[str], every_row: bool = False) -> pa.Table:
    """Name every column, and leave out the rows that are not records unless told to keep them."""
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
    if every_row or len(kept) == 1:  # with its blank rows, so that the result fits beside it
        return table.combine_chunks()
    empty = _rows_equal_to(table, [""] * len(kept))
    if len(empty):
        notes.append(f"warning: skipped {len(empty):,} empty row(s)")
    # Files that were joined end to end repeat their header.
    repeats = _rows_equal_to(table, [header[n] for n in kept]) if any(header) else empty[:0]
    if len(repeats):
        notes.append(f"warning: skipped {len(repeats):,} repeat(s) of the header")
    if len(empty) or len(repeats):
        keep = np.ones(table.num_rows, bool)
        keep[empty] = keep[repeats] = False
        table, short = table.filter(keep), short.filter(keep)
    if kept[-1] == len(header) - 1 and (count := pc.sum(short).as_py()):
        notes.append(f"warning: {count:,} row(s) end early; their last cells count as empty")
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


def _parse(data: bytes, layout: Layout, notes: list[str]) -> pa.Table:
    if data.startswith(PARQUET) and b"\0" in data[-8:]:
        return typed.parse_parquet(data)
    if data.startswith(WORKBOOKS):
        from dhat_cli.io import workbook

        table = workbook.parse(data, layout, notes)
    else:
        data = text.as_utf8(data, layout.encoding, notes)
        if objects.START.match(data):
            return objects.parse(data, notes)
        if references.RIS.match(data):
            return references.parse_ris(data)
        if references.BIBTEX.match(data):
            return references.parse_bibtex(data)
        text.refuse_other_formats(data)
        table = delimited.parse(data, layout, notes)
    if layout.header_row is None:
        first = [column[: SAMPLE_ROWS // 10].fill_null("").to_pylist() for column in table.columns]
        check_header(table.column_names, [list(row) for row in zip(*first, strict=True)], notes)
    return table


def source_names(paths: Sequence[Place]) -> list[str]:
    """File names without their endings; with the folder's name if that tells them apart."""
    names = list(map(stem, paths))
    names = [
        f"{Path(path).parent.name}/{name}".lstrip("/")
        if names.count(name) > 1 and not isinstance(path, database.Table)
        else name
        for path, name in zip(paths, names, strict=True)
    ]
    return unique_names(name.encode(errors="replace").decode() for name in names)
