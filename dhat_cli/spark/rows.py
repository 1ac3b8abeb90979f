"""The input's rows: numbered through all files, given unique ids, and dealt to the shards."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from dhat_cli.errors import InputError
from dhat_cli.io.ids import unique_ids
from dhat_cli.io.read import as_records, repeated_ids_note
from dhat_cli.io.records import Records, Source
from dhat_cli.options import Options
from dhat_cli.spark.shards import Mail, Ranges, Shards, Tables, arrays, as_table, unpack

if TYPE_CHECKING:
    from pyspark import RDD

ROWS_PER_SHARD = 2**16


@dataclass(frozen=True)
class Layout:
    """A table of rows holds the row's number, its id, and its cells, padded to the widest file."""

    sources: tuple[Source, ...]  # without their rows
    ranges: Ranges
    sizes: np.ndarray  # of each source, in bytes

    def records(self, table: pa.Table) -> Records:
        """Of rows in order. A table that ends at the ids gives records without cells."""
        starts, sources = np.searchsorted(table[0], self.ranges.starts), []
        for source, start, end in zip(self.sources, starts, starts[1:], strict=False):
            _, ids, *cells = table[start:end].combine_chunks().columns
            names = source.table.column_names if cells else ["id"]
            own = pa.table((cells or [ids])[: len(names)], names=names)
            sources.append(Source(source.name, own, source.id_column, ids.combine_chunks()))
        return Records(tuple(sources))


def deal_rows(pieces: dict[str, RDD], options: Options, notes: list[str]) -> tuple[Shards, Layout]:
    """Shards with the table `rows`."""
    from pyspark import StorageLevel

    def marked(file: int, rdd: RDD) -> RDD:
        return rdd.map(lambda piece: (file, piece))

    own = [marked(*source) for source in enumerate(pieces.values())]
    both = own[0].context.union(own).persist(StorageLevel.DISK_ONLY)

    def outline(found: tuple) -> tuple:
        file, piece = found
        table = unpack(piece.packed)
        return file, piece.place, len(table), table.nbytes, table.column_names, piece.notes

    names, headers, firsts = list(pieces), dict[int, list[str]](), {}
    counts, sizes = np.zeros((2, len(names)), np.int64)
    for file, place, rows, size, header, remarks in sorted(both.map(outline).collect()):
        if headers.setdefault(file, header) != header:
            raise InputError(
                f"{place[0] or names[file]}: its parts differ in their columns; give each part the "
                "same header on its first line, with a name for every column"
            )
        firsts[file, place] = counts.sum()
        counts[file] += rows
        sizes[file] += size
        notes += remarks
    if empty := [name for at, name in enumerate(names) if at not in headers]:
        raise InputError(f"{empty[0]}: it has no rows; leave it out")
    if counts.sum() >= 2**31:
        raise InputError("over the limit of 2,147,483,647 rows; split the input")
    blank = {
        names[at]: pa.schema((name, pa.string()) for name in header).empty_table()
        for at, header in headers.items()
    }
    sources, width = as_records(blank, options, []).sources, max(map(len, headers.values()))
    shards = max(2, -(-int(counts.sum()) // ROWS_PER_SHARD))
    ranges = Ranges(np.diff(counts[:, None] * np.arange(shards + 1) // shards))
    notes += [f"{names[at]}: {counts[at]:,} rows, {len(h):,} columns" for at, h in headers.items()]

    def number(_: int, found: Iterable[tuple]) -> Mail:
        yield "rows", as_table(np.zeros(0, np.int32), *[pa.array([], pa.string())] * (width + 1)), 0
        for file, piece in found:
            table, column = unpack(piece.packed), sources[file].id_column
            rows = (firsts[file, piece.place] + np.arange(len(table))).astype(np.int32)
            ids = table[column] if column else pc.cast(rows + 1 - ranges.starts[file], pa.string())
            padding = [pa.nulls(len(table), pa.string())] * (width - table.num_columns)
            yield "rows", as_table(rows, ids, *table.columns, *padding), ranges.owner(rows)

    layout = Layout(sources, ranges, sizes)
    dealt = _with_unique_ids(Shards.deal(both, shards, number), layout, notes)
    both.unpersist()
    return dealt, layout


def _with_unique_ids(dealt: Shards, layout: Layout, notes: list[str]) -> Shards:
    shards, ranges = len(dealt), layout.ranges

    def by_id(_: int, got: Tables) -> Mail:
        # ID and ID#2 must meet, so that a new name is not one that is taken.
        stems = pc.replace_substring_regex(got["rows"][1], r"(#\d+)+$", "")
        yield "ids", got["rows"].select([0, 1]), shard_of_texts(stems, shards)

    def rename(shard: int, got: Tables) -> Mail:
        table = got["ids"].sort_by("0")
        renamed = [unique_ids(source.ids) for source in layout.records(table).sources]
        rows, ids = np.array(table[0]), pa.concat_arrays([ids for ids, _ in renamed])
        new = np.flatnonzero(pc.not_equal(ids, table[1]))
        yield "renamed", as_table(rows[new], ids.take(new)), ranges.owner(rows[new])
        for file, (_, repeated) in enumerate(renamed):
            yield f"repeated {file}", as_table(pa.array(repeated, pa.string())), shard

    def apply(shard: int, got: Tables) -> Mail:
        table, (rows, ids) = got["rows"].sort_by("0"), arrays(got["renamed"].sort_by("0"))
        mask, new = np.isin(table[0], rows), pa.array(ids, pa.string())
        yield "rows", table.set_column(1, "1", pc.replace_with_mask(table[1], mask, new)), shard

    def repeats(_: int, got: Tables) -> list[tuple[int, list[str]]]:
        found = [got[f"repeated {file}"][0] for file in range(len(layout.sources))]
        return [(len(ids), ids[:5].to_pylist()) for ids in found]

    renames = dealt.send(by_id).send(rename)
    for source, *found in zip(layout.sources, *renames.collect(repeats), strict=True):
        if count := sum(count for count, _ in found):
            notes.append(repeated_ids_note(source.name, count, [i for _, s in found for i in s]))
    return (dealt + renames).send(apply)


def shard_of_texts(texts: pa.Array, shards: int) -> np.ndarray:
    return (hash_array(np.array(texts, object), categorize=False) % shards).astype(np.int64)
