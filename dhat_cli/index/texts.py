"""Records as plain, comparable text: one row after another in one array of bytes."""

from __future__ import annotations

import html
import unicodedata
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from dhat_cli.arrays import spans
from dhat_cli.errors import InputError
from dhat_cli.index.tidy import END, LONGEST_CELL, tidy
from dhat_cli.io.records import Records, Source
from dhat_cli.io.schema import Column, Schema
from dhat_cli.kinds import KINDS
from dhat_cli.kinds.kind import Kind, Parsed
from dhat_cli.parallel import batches, in_parallel

IDEOGRAPHS = 0x3400  # from here on, each character is a word
LATIN_SPELT = 0x530  # Greek and Cyrillic, below this, are transliterated like accented Latin
REPEATED = 3  # rows to a value, from which it pays to read each value once
FEW_ROWS = 100  # are read in less time than threads take to start


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    columns: list[Column]
    is_shared: bool  # false for a column with no counterpart, if others have one


class Texts(NamedTuple):
    letters: np.ndarray  # uint8
    starts: np.ndarray  # of each row, then the end
    numbers: np.ndarray  # per row, one for each field whose kind has numbers
    files: np.ndarray  # per row
    fingerprints: np.ndarray  # equal for rows of equal text


def fields_of(schema: Schema) -> list[Field]:
    """In the order of their names, so that the order of the columns does not matter."""
    for column in schema.columns:
        if column.used and column.role not in KINDS:
            raise InputError(
                f"schema.json: column {column.name!r} has the role {column.role!r}; "
                f"the roles are {', '.join(KINDS)}"
            )
    fields = sorted(schema.fields().items())
    shared = {name for name, columns in fields if len({c.source for c in columns}) > 1}
    return [
        Field(name, KINDS[columns[0].role], columns, name in shared or not shared)
        for name, columns in fields
    ]


def encode(records: Records, fields: list[Field]) -> Texts:
    rows, numeric = len(records), sum(field.kind.has_numbers for field in fields)
    if not (rows and fields):
        starts, fingerprints = np.zeros(rows + 1, np.int64), np.zeros(rows, np.int64)
        letters, numbers = np.zeros(0, np.uint8), np.zeros((rows, numeric))
        return Texts(letters, starts, numbers, records.source_of, fingerprints)
    filled = [source for source in records.sources if source.table.num_rows]
    parts = [part for source in filled for part in _encode_source(source, fields)]
    return stacked(parts)._replace(files=records.source_of)


def stacked(parts: list[Texts]) -> Texts:
    """Each part becomes a file."""
    return Texts(
        np.concatenate([part.letters for part in parts]),
        np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)])),
        np.concatenate([part.numbers for part in parts]),
        np.repeat(np.arange(len(parts), dtype=np.int16), [len(p.fingerprints) for p in parts]),
        np.concatenate([part.fingerprints for part in parts]),
    )


def rows_of(texts: Texts, rows: np.ndarray) -> Texts:
    sizes = texts.starts[rows + 1] - texts.starts[rows]
    starts, letters = np.append(0, np.cumsum(sizes)), spans(texts.starts[rows], sizes)
    return Texts(texts.letters[letters], starts, *(per_row[rows] for per_row in texts[2:]))


def _encode_source(source: Source, fields: list[Field]) -> list[Texts]:
    rows = source.table.num_rows
    parse = partial(_parse, source)
    parsed = list(
        in_parallel(parse, fields, "read values") if rows > FEW_ROWS else map(parse, fields)
    )
    kept = [
        np.asarray(numbers, float)
        for field, (_, numbers) in zip(fields, parsed, strict=True)
        if field.kind.has_numbers
    ]
    numbers = np.stack(kept, axis=1) if kept else np.zeros((rows, 0))
    is_code = np.array([field.kind.is_code for field in fields])
    end = pa.scalar(bytes([END]), pa.large_binary())

    def encode_batch(batch: slice) -> Texts:
        joined = pc.binary_join_element_wise(*(text[batch] for text, _ in parsed), end)
        _, offsets, data = joined.buffers()
        starts = np.frombuffer(offsets, np.int64, len(joined) + 1)
        letters, starts, prints = tidy(np.frombuffer(data, np.uint8), starts, is_code)
        return Texts(letters, starts, numbers[batch], np.zeros(0), prints)

    return list(in_parallel(encode_batch, batches(rows, 1 << 16)))


def _parse(source: Source, field: Field) -> Parsed:
    columns = [column for column in field.columns if column.source == source.name]
    parts = [source.table[column.name].combine_chunks() for column in columns]
    if len(columns) == 1 and columns[0].distinct * REPEATED < len(parts[0]):
        encoded = parts[0].dictionary_encode()
        text, numbers = _parse_cells([encoded.dictionary], columns, field.kind)
        places = np.asarray(encoded.indices)
        return Parsed(text.take(places), None if numbers is None else numbers[places])
    return _parse_cells(parts or [pa.repeat("", source.table.num_rows)], columns, field.kind)


def _parse_cells(parts: list[pa.Array], columns: list[Column], kind: Kind) -> Parsed:
    parts = list(map(_present, parts, columns)) or parts
    cells = pc.binary_join_element_wise(*parts, " ") if len(parts) > 1 else parts[0]
    parsing = {**columns[0].parsing, "unit": columns[0].unit} if columns else {}
    text, numbers = kind.parse(pc.ascii_trim_whitespace(cells), parsing)
    return Parsed(fold(text), numbers)


def _present(cells: pa.Array, column: Column) -> pa.Array:
    cells = cells.cast(pa.string())
    if not column.fillers:
        return cells
    return pc.if_else(pc.is_in(cells, pa.array(column.fillers, pa.string())), "", cells)


class _Letters(dict[int, str]):
    """Any character as bytes: ASCII where it can, else one byte, and an ideograph two."""

    def __missing__(self, point: int) -> str:
        self[point] = "".join(map(self._one, unicodedata.normalize("NFKD", chr(point)).casefold()))
        return self[point]

    @staticmethod
    def _one(letter: str) -> str:
        point, category = ord(letter), unicodedata.category(letter)
        if category == "Cf" or (category == "Mn" and point < 0x900):  # accents, vowel points
            return ""
        if category == "Nd":
            return str(unicodedata.digit(letter))
        if category[0] not in "LM":
            return anyascii(letter) if category[0] == "P" or letter == "+" else " "
        if point < LATIN_SPELT:
            return anyascii(letter)
        if point < IDEOGRAPHS:
            return chr(128 + point % 128)
        return f" {chr(128 + point % 128)}{chr(128 + point // 128 % 128)} "


LETTERS = _Letters()


def fold(cells: pa.Array) -> pa.Array:
    """One byte per letter, whatever the script. Plain cells pass untouched."""
    unusual = pc.invert(pc.ascii_is_printable(cells))
    unusual = pc.or_(unusual, pc.match_substring(cells, "&"))
    folded = cells.cast(pa.large_binary())
    if not unusual.true_count:
        return folded
    encoded = cells.filter(unusual).dictionary_encode()
    distinct = [
        html.unescape(text[: 4 * LONGEST_CELL]).translate(LETTERS).encode("latin-1")
        for text in encoded.dictionary.to_pylist()
    ]
    replacements = pa.array(distinct, pa.large_binary()).take(encoded.indices)
    return pc.replace_with_mask(folded, unusual, replacements)
