"""Delimited text to a table of strings, with the header's cells as column names."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import chardet
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dhat_cli.errors import InputError
from dhat_cli.io import limits
from dhat_cli.io.header import SAMPLE_ROWS, Rows, extent, find_header, usual_width
from dhat_cli.options import Options

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"  # in a file of one column, each line is one cell
SAMPLE_BYTES = 2**20


def parse(data: bytes, options: Options, notes: list[str]) -> pa.Table:
    """Cells that a short row lacks are null."""
    csv.field_size_limit(limits.CELL_BYTES)
    data = _as_utf8(data, options.encoding, notes)
    declared = re.match(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', data, re.IGNORECASE)
    if declared:
        data = data[declared.end() :]
    head = data[:SAMPLE_BYTES].decode(errors="ignore")
    delimiter = options.delimiter or (declared[1].decode() if declared else _find_delimiter(head))
    rows, lines = _sample(head, delimiter)
    if not any(map(extent, rows)):
        raise InputError("the file is empty; it needs at least a header row")
    header = find_header(rows)
    if titles := sum(1 for row in rows[:header] if extent(row)):
        notes.append(f"skipped {titles} title line(s) above the header")
    skipped = lines[header]
    start = len("".join(islice(io.StringIO(head, newline=""), skipped)).encode())
    body = pa.py_buffer(data).slice(start)

    quoted = b'"' in data
    cell = f'[^"{re.escape(delimiter)}\r\n]'
    rest = f"[^{re.escape(delimiter)}\r\n]"
    plain = f' *([^" {re.escape(delimiter)}\r\n]{rest}*)?'
    try:
        # Arrow lets an unclosed quote swallow rows, so it only gets files with sound quoting.
        if not quoted or _all_cells_match(body, f'"([^"]|"")*"|{plain}', delimiter):
            return _parse_quickly(body, delimiter, '"')
        # A file written without any quoting may hold cells such as: "Weird Al" Yankovic
        if _all_cells_match(body, f' *"{cell}+" *[^" {rest[2:]}{rest}*|{plain}', delimiter):
            return _parse_quickly(body, delimiter, False)
    except pa.ArrowInvalid:
        pass  # the strict reader says where and why
    return _parse_strictly(body, delimiter, skipped)


def _as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    encoding = encoding or chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True).get(
        "encoding"
    )
    if encoding is None:
        raise InputError("not a text file; save it as CSV, or name its encoding with --encoding")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or windows-1252") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text; name the right encoding with --encoding"
        ) from None
    if not codecs.lookup(encoding).name.startswith("utf") and not text.isascii():
        notes.append(f"read as {encoding}; if letters look wrong, use --encoding")
    return text.removeprefix("\ufeff").encode()


def _sample(head: str, delimiter: str) -> tuple[Rows, list[int]]:
    """The first rows, and the number of lines above each."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: Rows = []
    lines, line = [], 0
    for row in reader:
        if rows or extent(row):
            rows.append(row)
            lines.append(line)
        line = reader.line_num
        if len(rows) == SAMPLE_ROWS:
            break
    return rows, lines


def _find_delimiter(head: str) -> str:
    """The one that splits the header, and splits the rows most evenly."""
    merits = {}
    for delimiter in filter(head.__contains__, DELIMITERS):
        rows, lines = _sample(head, delimiter)
        if not rows:
            continue
        header = find_header(rows)
        width, evenness = usual_width(rows[header:])
        # Below a lone word, "Smith, Ann" is a value in one column and not a second header.
        line = next(islice(io.StringIO(head, newline=""), lines[header], None))
        prose = header == 1 and line.count(delimiter) == line.count(delimiter + " ")
        one_column = len(rows[0]) == 1 and (prose or usual_width(rows)[0] == 1)
        if len(rows[header]) > 1 and not one_column:
            merits[delimiter] = (width == len(rows[header]), evenness, -header, len(rows[header]))
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    if len(ranked) > 1 and merits[ranked[0]] == merits[ranked[1]]:
        raise InputError(f"cells may end at {ranked[0]!r} or {ranked[1]!r}; use --delimiter")
    return ranked[0] if ranked else NO_DELIMITER


def _all_cells_match(body: pa.Buffer, cell: str, delimiter: str) -> bool:
    offsets = pa.array([0, body.size], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    pattern = f"^(({cell})[{re.escape(delimiter)}\r\n])*({cell})$"
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def _parse_quickly(body: pa.Buffer, delimiter: str, quote: str | bool) -> pa.Table:
    start = body[: min(body.size, SAMPLE_BYTES)].to_pybytes().decode(errors="ignore")
    quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    header = next(csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, quoting=quoting))
    _check_size(header, body)
    names = [str(n) for n in range(len(header))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, quote_char=quote, newlines_in_values=True, pad_short_rows=True
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return table.slice(1).rename_columns(header)


def _parse_strictly(body: pa.Buffer, delimiter: str, skipped: int) -> pa.Table:
    rows = _strict_rows(body, delimiter, skipped)
    header = next(rows)
    _check_size(header, body)
    schema = pa.schema([(name or "", pa.string()) for name in header])
    batches = []
    while batch := list(islice(rows, 2**16)):
        columns = [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]
        batches.append(pa.record_batch(columns, schema=schema))
    return pa.Table.from_batches(batches, schema)


def _strict_rows(body: pa.Buffer, delimiter: str, skipped: int) -> Iterator[list]:
    text = io.TextIOWrapper(pa.BufferReader(body), "utf-8", newline="")
    # Spaces are dropped only if they come before a quote, where they cannot be part of a cell.
    padded = re.search(rf'(?m)(^|{re.escape(delimiter)}) +"'.encode(), memoryview(body)) is not None
    reader = csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=padded)
    width, line = 0, skipped + 1
    try:
        for row in reader:
            width = width or len(row)
            if len(row) > width and extent(row) > width:
                raise InputError(
                    f"line {line} has {len(row)} cells but the header has {width}; put quotes "
                    f"around cells that hold {delimiter!r}, or use --delimiter"
                )
            if row:
                yield row[:width] + [None] * (width - len(row))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise InputError(
                f"line {line} has an unclosed quote, or a cell over the limit of "
                f"{limits.CELL_BYTES >> 20} MiB; close or shorten it"
            ) from None
        raise InputError(
            f'line {line} has an unclosed or stray quote; close it, and write "" for a quote '
            "inside a quoted cell"
        ) from None


def _check_size(header: list, body: pa.Buffer) -> None:
    if len(header) > limits.COLUMNS:
        raise InputError(
            f"more columns than the limit of {limits.COLUMNS:,}; keep those that matter"
        )
    # Short rows are filled up, so a small file with a wide header could fill the memory.
    if len(header) > 100:
        text = body.to_pybytes()
        if len(header) * max(text.count(b"\n"), text.count(b"\r")) > limits.CELLS:
            raise InputError(f"more cells than the limit of {limits.CELLS:,}; split the file")
