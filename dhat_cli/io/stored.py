"""The binary files between the stages."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dhat_cli.io.documents import VERSION, check_version
from dhat_cli.io.header import unique_names
from dhat_cli.io.pairs import pair_table
from dhat_cli.io.records import Records, Source
from dhat_cli.parallel import batches
from dhat_cli.stages import Pairs

ROW_GROUP = 2**16  # small, so that a few rows can be read quickly
FEWEST_PAIRS = 2000  # of a row group, each of which describes every column again
PAIR_COLUMNS = ("left_id", "right_id", "left_row", "right_row", "left_source", "right_source")


def _writer(path: Path, schema: pa.Schema, **about: object) -> pq.ParquetWriter:
    metadata = {"dhat": json.dumps({"format_version": VERSION, **about})}
    return pq.ParquetWriter(
        path, schema.with_metadata(metadata), use_dictionary=False, write_statistics=False
    )


def _open(path: Path) -> tuple[pq.ParquetFile, dict[str, Any]]:
    file = pq.ParquetFile(path)
    about = json.loads((file.schema_arrow.metadata or {}).get(b"dhat", "{}"))
    check_version(about, path)
    return file, about


def write_records(path: Path, records: Records) -> None:
    """The sources one below the other, with their unique ids in the first column."""
    names = dict.fromkeys(name for source in records.sources for name in source.table.column_names)
    key = unique_names(["record_id"], names)[0]
    tables = [source.table.add_column(0, key, source.ids) for source in records.sources]
    table = pa.concat_tables(tables, promote_options="default")
    sources = [
        {"name": s.name, "id": s.id_column, "rows": len(s.ids), "columns": s.table.column_names}
        for s in records.sources
    ]
    with _writer(path, table.schema, sources=sources) as writer:
        writer.write_table(table, ROW_GROUP)


class StoredRecords:
    """records.parquet, read only as far as needed."""

    def __init__(self, path: Path) -> None:
        self.file, about = _open(path)
        self.sources: list[dict[str, Any]] = about["sources"]
        self.columns = {source["name"]: source["columns"] for source in self.sources}
        self.starts = np.cumsum([0, *(source["rows"] for source in self.sources)])

    def all(self) -> Records:
        return self._split(self.file.read(), self.starts)

    def ids(self) -> Records:
        """All records, without their cells."""
        ids = self.file.read(self.file.schema_arrow.names[:1])[0]
        parts = [
            ids[a:b].combine_chunks() for a, b in zip(self.starts, self.starts[1:], strict=False)
        ]
        return Records(
            tuple(
                Source(source["name"], pa.table({"id": part}), source["id"], part)
                for source, part in zip(self.sources, parts, strict=True)
            )
        )

    def some(self, rows: np.ndarray) -> Records:
        """The records in these rows, which are distinct and in order."""
        parts = [
            self.file.read_row_group(group).take(rows[rows // ROW_GROUP == group] % ROW_GROUP)
            for group in np.unique(rows // ROW_GROUP).tolist()
        ]
        table = pa.concat_tables(parts or [self.file.schema_arrow.empty_table()])
        return self._split(table, np.searchsorted(rows, self.starts))

    def _split(self, table: pa.Table, starts: np.ndarray) -> Records:
        sources = []
        for source, start, stop in zip(self.sources, starts, starts[1:], strict=False):
            part = table[start:stop]
            cells = part.select(source["columns"]).replace_schema_metadata().combine_chunks()
            sources.append(Source(source["name"], cells, source["id"], part[0].combine_chunks()))
        return Records(tuple(sources))


def _pair_columns(records: Records, pairs: Pairs, rows: slice, **more: pa.Array) -> pa.Table:
    left, right = pairs.left[rows], pairs.right[rows]
    return pair_table(records, left, right, left_row=left, right_row=right, **more)


def write_candidates(path: Path, records: Records, pairs: Pairs) -> None:
    with _writer(path, _pair_columns(records, pairs, slice(0)).schema) as writer:
        for rows in batches(len(pairs.left), 2**20):
            writer.write_table(_pair_columns(records, pairs, rows))


def read_candidates(path: Path) -> Pairs:
    table = _open(path)[0].read(["left_row", "right_row"])
    return Pairs(*(np.array(column.to_numpy()) for column in table.columns))


def tee_features(
    path: Path, records: Records, pairs: Pairs, names: list[str], features: Iterable[np.ndarray]
) -> Iterator[np.ndarray]:
    """Write the batches as they pass."""
    names = unique_names(names, PAIR_COLUMNS)

    def table(start: int, batch: np.ndarray) -> pa.Table:
        result = _pair_columns(records, pairs, slice(start, start + len(batch)))
        columns = [pa.array(values, mask=np.isnan(values)) for values in batch.T.copy()]
        return pa.table(result.columns + columns, names=result.column_names + names)

    start, waiting = 0, list[np.ndarray]()
    with _writer(path, table(0, np.empty((0, len(names)), np.float32)).schema) as writer:
        for batch in features:
            waiting.append(batch)
            end = start + sum(map(len, waiting))
            if end >= min(start + FEWEST_PAIRS, len(pairs.left)):
                writer.write_table(table(start, np.concatenate(waiting)))
                start, waiting = end, []
            yield batch


def read_features(path: Path) -> Iterator[np.ndarray]:
    file = _open(path)[0]
    for group in range(file.num_row_groups):
        table = file.read_row_group(group)
        names = [name for name in table.column_names if name not in PAIR_COLUMNS]
        batch = np.empty((table.num_rows, len(names)), np.float32)
        for n, name in enumerate(names):
            batch[:, n] = table[name].to_numpy()
        yield batch


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """One line of JSON that says where each array is, then their bytes."""
    layout, offset = {}, 0
    for name, array in arrays.items():
        layout[name] = (array.dtype.str, array.shape, offset)
        offset += array.nbytes + -array.nbytes % 64
    line = json.dumps({"format_version": VERSION, "arrays": layout}).encode()
    with path.open("wb") as file:
        file.write(line + b" " * (-(len(line) + 1) % 64) + b"\n")
        for array in arrays.values():
            file.write(array.ravel().view(np.uint8).data)
            file.write(bytes(-array.nbytes % 64))


def copy_arrays(path: Path, prefix: str = "") -> dict[str, np.ndarray]:
    """Some arrays, with the file let go: Windows cannot replace one that is still mapped."""
    arrays = read_arrays(path)
    return {name: array.copy() for name, array in arrays.items() if name.startswith(prefix)}


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays, mapped into memory rather than read."""
    with path.open("rb") as file:
        line = file.readline()
    about = json.loads(line)
    check_version(about, path)
    data = np.memmap(path, mode="c")
    return {
        name: np.frombuffer(data, dtype, int(np.prod(shape)), len(line) + offset).reshape(shape)
        for name, (dtype, shape, offset) in about["arrays"].items()
    }
