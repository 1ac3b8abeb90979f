"""The paper's steps 1 and 2: the type of each attribute, and which ones are kept."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema, field_cells
from dhat_cli.options import Options
from dhat_cli.schema import requests

TEXT_TYPES = ("short_text", "long_text")
TYPES = ("boolean", "categorical", "numeric", *TEXT_TYPES)
FEW_VALUES = 10
LONG_TEXT_WORDS = 5
NUMERIC_SHARE = 0.9  # the rest are incorrect values, which count as missing
MISSING = ("n/a", "na", "nan", "null")
QUANTITY = re.compile(
    r"([$€£¥]?) ?([-+]?(?:\d{1,3}(?:,\d{3})+|\d{1,30})?(?:\.\d+)?)(?<=\d)"
    r" ?((?:[^\W\d_]|[%°\"'$€£¥])[^\s\d]{0,7}[23]?)?"
)


class Values(NamedTuple):
    """A field as its distinct values, lower-cased, and each row's place among them."""

    texts: list[str]
    of_row: np.ndarray  # -1 where the value is missing

    def counts(self) -> np.ndarray:
        return np.bincount(self.of_row + 1, minlength=len(self.texts) + 1)[1:]


def distinct_values(cells: Sequence[pa.Array], fillers: Sequence[str]) -> Values:
    lowered = pc.utf8_lower(pc.utf8_normalize(pa.concat_arrays(cells), "NFKC"))
    spaced = pc.replace_substring_regex(lowered, r"\s\s+|[^\S ]", " ")
    encoded = pc.utf8_trim_whitespace(spaced).dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    missing = {"", *(filler.lower() for filler in fillers)}
    kept = np.array([text not in missing for text in texts], bool)
    places = np.where(kept, np.cumsum(kept) - 1, -1)
    of_row = places[encoded.indices.to_numpy()]
    return Values([text for text in texts if text not in missing], of_row)


def field_values(records: Records, columns: list[Column]) -> Values:
    cells = [field_cells(source, columns).cast(pa.large_string()) for source in records.sources]
    return distinct_values(cells, [filler for column in columns for filler in column.fillers])


def quantities(texts: list[str], unit: str | None) -> np.ndarray:
    """The numbers; NaN for text, and for another unit, which the paper cannot convert."""
    numbers = np.full(len(texts), np.nan)
    for at, found in enumerate(map(QUANTITY.fullmatch, texts)):
        if found and _unit(found) in ("", unit):
            numbers[at] = float(found[2].replace(",", ""))
    return numbers


def _unit(quantity: re.Match[str]) -> str:
    return (quantity[1] or quantity[3] or "").rstrip(".")


def detect_type(values: Values) -> tuple[str, str | None]:
    """The type, and the commonest unit of a numeric attribute."""
    counts = values.counts()
    filled = int(counts.sum())
    # In a file of a few rows every column has few values, so they must repeat more than
    # duplicates would make them.
    if len(counts) < FEW_VALUES and 2 * len(counts) < filled:
        return "boolean" if len(counts) == 2 else "categorical", None
    units: Counter[str] = Counter()
    for found, count in zip(map(QUANTITY.fullmatch, values.texts), counts.tolist(), strict=True):
        if found:
            units[_unit(found)] += count
    # Many different "units" are the words of an address or a name.
    if units.total() >= NUMERIC_SHARE * filled and len(units) < FEW_VALUES:
        return "numeric", max(sorted(set(units) - {""}), key=units.__getitem__, default=None)
    words = counts @ np.array([text.count(" ") + 1 for text in values.texts])
    return "short_text" if words < LONG_TEXT_WORDS * filled else "long_text", None


def profile(records: Records, options: Options) -> Schema:
    columns = _paired_columns(records, options)
    for members in Schema("paper", columns).fields().values():
        kind, unit = detect_type(values := field_values(records, members))
        reason = _reason_to_drop(members, values, len(records.sources), options.min_coverage)
        for column in members:
            column.type, column.unit, column.used, column.reason = kind, unit, not reason, reason
    return Schema("paper", columns)


def _reason_to_drop(members: list[Column], values: Values, files: int, min_coverage: float) -> str:
    needed = min(files, 2)
    if len({column.source for column in members}) < needed:
        return "no counterpart in another file"
    if not values.texts:
        return "empty"
    # A column that one of two files leaves empty compares nothing, however full the other is.
    if len({column.source for column in members if column.coverage >= min_coverage}) < needed:
        return f"coverage below {min_coverage:g}"
    return "constant" if len(values.texts) == 1 and values.counts()[0] > 2 else ""


def _header_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def _paired_columns(records: Records, options: Options) -> list[Column]:
    """Every column with its own statistics, in a field with those of the same header."""
    names = [name for source in records.sources for name in source.table.column_names]
    fields = {_header_key(name): name for name in reversed(names)}

    headers = [
        Column(s.name, name, "", "") for s in records.sources for name in s.table.column_names
    ]
    for pair in requests.sides(options.alignments):
        left, right = (
            fields[_header_key(requests.named(n, headers, "--align")[0].name)] for n in pair
        )
        fields = {key: left if field == right else field for key, field in fields.items()}
    requests.leave_out(options, headers)
    ignored = {_header_key(header.name) for header in headers if header.reason == "ignored"}

    columns = []
    for source in records.sources:
        for name in source.table.column_names:
            values = distinct_values([source.table[name].combine_chunks()], ())
            fillers = [text for text in MISSING if text in values.texts]
            counts = np.delete(values.counts(), [values.texts.index(text) for text in fillers])
            column = Column(source.name, name, fields[_header_key(name)], "", fillers=fillers)
            column.coverage = float(counts.sum() / max(source.table.num_rows, 1))
            column.distinct = len(counts)
            if name == source.id_column or _header_key(name) in ignored:
                column.type, column.used = detect_type(values)[0], False
                column.reason = "the id column" if name == source.id_column else "ignored"
            columns.append(column)
    return columns
