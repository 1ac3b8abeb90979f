"""The same matcher on Apache Spark. Spark moves Arrow tables; the stages' functions do the work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from dhat_cli.errors import InputError
from dhat_cli.options import Options

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from dhat_cli.io.schema import Schema
    from dhat_cli.spark.shards import Shards


class Result(NamedTuple):
    clusters: DataFrame
    pairs: DataFrame
    schema: Schema
    model: dict[str, Any]
    notes: list[str]


def dedupe(frame: DataFrame, *, options: Options | None = None) -> Result:
    """Find the rows of one Spark data frame that describe the same thing."""
    return link({"records": frame}, options=options)


def link(frames: Mapping[str, DataFrame], *, options: Options | None = None) -> Result:
    """Link the rows of several Spark data frames, given by name."""
    from pyspark.sql import DataFrame

    from dhat_cli.spark import job, read, session

    given = list(frames.values()) if isinstance(frames, Mapping) else []
    classic = [f for f in given if isinstance(f, DataFrame) and ".connect." not in f.__module__]
    if not given or len(classic) < len(given) or not all(frame.columns for frame in given):
        raise InputError(
            "give Spark data frames with columns, not of Spark Connect: "
            'dedupe(frame) or link({"shop": left, "supplier": right})'
        )
    job.check(options := options or Options(), is_local=False)
    with session.plain_errors():
        found = job.resolve({name: read.read_frame(f) for name, f in frames.items()}, options)
        clusters, pairs = (_as_frame(given[0], found.tables, name) for name in job.TABLES)
    return Result(clusters, pairs, found.schema, found.model, found.notes)


def _as_frame(like: DataFrame, tables: Shards, name: str) -> DataFrame:
    from pyspark.sql.pandas.types import from_arrow_schema

    from dhat_cli.spark.shards import pack, unpack

    def unpacked(batches: Any) -> Iterator:
        for batch in batches:
            for packed in batch[0].to_pylist():
                yield from unpack(packed).to_batches()

    schema = from_arrow_schema(tables.map(lambda _, got: got[name].schema).first())
    packed = tables.map(lambda _, got: (pack(got[name]),))
    return like.sparkSession.createDataFrame(packed, "packed binary").mapInArrow(unpacked, schema)
