"""One table to one file, in the format that the file's ending names, or to another output."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dhat_cli.errors import InputError
from dhat_cli.io import database
from dhat_cli.io.database import Place, Table
from dhat_cli.io.folder import MANIFEST, STAGE_OF
from dhat_cli.io.write import guard_note, write_csv

SHEET_ROWS, SHEET_COLUMNS, SHEET_LETTERS = 1_048_575, 16_384, 32_767  # Excel's limits


def _xlsx(table: pa.Table, file: BinaryIO) -> None:
    """Text cells are typed as text, so Excel neither converts nor runs them."""
    import xlsxwriter

    if table.num_rows > SHEET_ROWS or table.num_columns > SHEET_COLUMNS:
        raise InputError(
            f"a sheet holds at most {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns; use .csv"
        )
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if (
            cells.type == pa.string()
            and (pc.max(pc.utf8_length(cells)).as_py() or 0) > SHEET_LETTERS
        ):
            raise InputError(f"a cell of {name!r} has over {SHEET_LETTERS:,} characters; use .csv")
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet, text = book.add_worksheet(), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate([table.column_names, *_rows(table)]):
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and cell.startswith("<r>"):
                    # The library takes such a cell for its own markup, unless it comes in parts.
                    sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], text)
                elif isinstance(cell, str) and cell:
                    sheet.write_string(row, column, cell, text)
                elif cell not in (None, ""):
                    sheet.write(row, column, cell)


def _jsonl(table: pa.Table, file: BinaryIO) -> None:
    for cells in _rows(table):
        record = dict(zip(table.column_names, cells, strict=True))
        file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")


def _ris(table: pa.Table, file: BinaryIO) -> None:
    from dhat_cli.io.references import as_ris

    file.write(as_ris(table).encode())


def _rows(table: pa.Table) -> Iterable[tuple]:
    for batch in table.to_batches(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


DELIMITERS = {".csv": ",", ".tsv": "\t"}
WRITERS: dict[str, Callable[[pa.Table, BinaryIO], None]] = {
    ".xlsx": _xlsx,
    ".parquet": pq.write_table,
    ".jsonl": _jsonl,
    ".ris": _ris,
}


def names_a_table(output: Path | str) -> bool:
    """Release 0.1.0 made folders of any name, and those stay folders."""
    return Path(output).suffix.lower() in {*DELIMITERS, *WRITERS} and not Path(output).is_dir()


def check_output(output: Path | Table | None, inputs: Iterable[Place] = ()) -> None:
    """Refuse a bad place before the work is done."""
    if isinstance(output, Table):
        return database.check_free(output)
    if output is None or str(output) == "-":
        return
    if not names_a_table(output):
        endings = ", ".join([*DELIMITERS, *WRITERS])
        raise InputError(f"{output}: -o takes a file that ends in one of {endings}")
    if output.exists() and any(Path(p).exists() and output.samefile(p) for p in inputs):
        raise InputError(f"{output} is an input and would be replaced; choose another name")
    if output.name in STAGE_OF and output.exists() and output.with_name(MANIFEST).exists():
        raise InputError(f"{output} is part of a result folder; choose another name")


def export(table: pa.Table, output: Path | Table | None, verbatim: bool) -> list[str]:
    """The file appears whole or not at all. Without one, CSV goes to standard output."""
    if isinstance(output, Table):
        database.write(table, output)
        return []
    if output is None or str(output) == "-":
        return guard_note(write_csv(table, sys.stdout.buffer, verbatim))
    ending, target, guarded = output.suffix.lower(), output.resolve(), 0
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".dhat-draft-{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            if ending in DELIMITERS:
                guarded = write_csv(table, file, verbatim, DELIMITERS[ending])
            else:
                WRITERS[ending](table, file)
        draft.replace(target)
    except InputError as error:
        raise InputError(f"{output}: {error}") from None
    finally:
        draft.unlink(missing_ok=True)
    return guard_note(guarded)
