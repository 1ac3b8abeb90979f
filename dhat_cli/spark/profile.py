"""The schema: from a bounded sample, with the counts that need every row."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli import pipeline
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.kinds.kind import Sample
from dhat_cli.options import Options
from dhat_cli.paper.profile import MISSING
from dhat_cli.schema.fillers import placeholders
from dhat_cli.schema.profile import SAMPLE_SIZE, counts_rows
from dhat_cli.spark.rows import Layout, shard_of_texts
from dhat_cli.spark.shards import Mail, Shards, Tables

SAMPLE_ROWS, SAMPLE_BYTES = 200_000, 32 * 2**20  # of each file


def profile(rows: Shards, layout: Layout, options: Options) -> tuple[Schema, Records]:
    """The schema, and the sample that it came from."""
    counts = np.diff(layout.ranges.starts)
    shares = np.minimum(SAMPLE_ROWS / counts.clip(1), SAMPLE_BYTES / layout.sizes.clip(1))

    def some(shard: int, got: Tables) -> pa.Table:
        share = shares[layout.ranges.file_of(layout.ranges.of(shard))]
        return got["rows"].filter(np.random.default_rng(shard).random(len(share)) < share)

    sample = layout.records(pa.concat_tables(rows.collect(some)).sort_by("0"))
    schema = pipeline.make_schema(sample, options)
    if len(sample) < layout.ranges.total and options.schema is None:
        _recount(schema, sample, rows, layout)
    return schema, sample


def _recount(schema: Schema, sample: Records, rows: Shards, layout: Layout) -> None:
    shards, files = len(rows), {source.name: at for at, source in enumerate(layout.sources)}

    def count(_: int, got: Tables) -> Mail:
        sources = layout.records(got["rows"]).sources
        for at, column in enumerate(schema.columns):
            table = pa.table(pc.value_counts(sources[files[column.source]].table[column.name]))
            yield str(at), table, shard_of_texts(table["values"], shards)

    def add_up(got: Tables) -> Iterator[tuple[list[str], int, int]]:
        for at, column in enumerate(schema.columns):
            table = got[str(at)].group_by("values", False).aggregate([("counts", "sum")])
            values, counts = table["values"].combine_chunks(), np.array(table["counts_sum"])
            fillers = placeholders(values, counts) if schema.method == "auto" else list(MISSING)
            real = ~np.array(pc.is_in(values, pa.array(["", *column.fillers, *fillers])))
            yield fillers, int(counts[real].sum()), int(real.sum())

    found = rows.send(count).collect(lambda _, got: list(add_up(got)))
    for column, *parts in zip(schema.columns, *found, strict=True):
        fillers, filled, values = zip(*parts, strict=True)
        total = int(np.diff(layout.ranges.starts)[files[column.source]])
        column.fillers = sorted(set(column.fillers).union(*fillers))
        column.coverage, column.distinct = round(sum(filled) / max(total, 1), 4), sum(values)
        if schema.method == "auto" and column.used and column.distinct == total >= 5:
            cells = sample.sources[files[column.source]].table[column.name]
            shown = cells.take(np.arange(0, len(cells), 1 + len(cells) // SAMPLE_SIZE))
            if counts_rows(total, Sample("", shown.to_pylist())):
                column.used, column.reason = False, "row counter"
