"""A whole run on Spark, from the pieces of the input to the files of the result."""

from __future__ import annotations

import dataclasses
import io
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from dhat_cli import pipeline
from dhat_cli.errors import InputError
from dhat_cli.index.search import NO_POINTS
from dhat_cli.io.documents import as_json
from dhat_cli.io.export import export
from dhat_cli.io.folder import Draft, writing
from dhat_cli.io.layout import check_files_named
from dhat_cli.io.read import source_names
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.io.write import guard_note, write_csv
from dhat_cli.options import Options
from dhat_cli.resolve.cardinality import describe
from dhat_cli.resolve.judge import Known
from dhat_cli.resolve.rules import Rules
from dhat_cli.results.memory import Memory, updated
from dhat_cli.results.summary import deciding_line
from dhat_cli.results.tables import Outcome
from dhat_cli.spark import auto, driver, paper
from dhat_cli.spark.profile import profile
from dhat_cli.spark.read import URL, hadoop_path, read_path
from dhat_cli.spark.results import conclude
from dhat_cli.spark.rows import Layout, deal_rows
from dhat_cli.spark.session import session
from dhat_cli.spark.shards import Shards, Tables

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import SparkSession

UNSUPPORTED = ("features", "vectors")
TABLES = ("clusters", "pairs")
FILES = ("schema.json", "model.json", *(f"{name}.csv" for name in TABLES))


@dataclasses.dataclass
class Job:
    """A run that has been decided, with its rows and decisions still in the shards."""

    rows: Shards
    layout: Layout
    decisions: Shards
    schema: Schema
    model: dict[str, Any]
    arrays: dict[str, np.ndarray]
    notes: list[str]
    records: Records | None  # if the driver holds them
    memory: Memory

    @cached_property
    def tables(self) -> Shards:
        """See `conclude`."""
        self.notes += deciding_line(self.model["weights"]) * (self.schema.method == "auto")
        return conclude(self.decisions, self.rows, self.layout, self.notes)

    def outcome(self, options: Options) -> Outcome:
        """As the local engine would have it."""
        assert self.records is not None
        decision = driver.whole_decision(self.decisions, self.model)
        decision.arrays = self.arrays
        if self.schema.method == "auto":
            decision.notes = describe(self.records, decision.cluster, self.model["exclusive"])
        parts = self.records, self.schema, decision, options
        return pipeline.conclude(*parts, notes=self.notes, memory=self.memory)

    def documents(self) -> dict[str, bytes]:
        schema = dataclasses.asdict(self.schema)
        return {"schema.json": as_json(schema), "model.json": as_json(self.model)}


def check(options: Options, is_local: bool) -> None:
    """`is_local`: the result goes through the driver."""
    options.check()
    for name in UNSUPPORTED:
        if getattr(options, name) != getattr(Options, name):
            raise InputError(f"--{name} does not work on Spark; leave it out, or run locally")
    if options.previous and not is_local:
        raise InputError("on Spark, --previous needs a result folder on this machine: use -o DIR")


def resolve(pieces: dict[str, RDD], options: Options, wants_records: bool = False) -> Job:
    notes: list[str] = []
    rows, layout = deal_rows(pieces, options, notes)
    records = driver.all_records(rows, layout, options, wants_records)
    schema, sample = profile(rows, layout, options)
    memory, points, arrays = Memory(), NO_POINTS, dict[str, np.ndarray]()
    if records is not None:
        memory = updated(memory, records, options, notes)
        rules = Rules.of(records, schema, options, notes)
        rules.check(memory.labels, records)
        points = rules.points
    if schema.method != "paper":
        known = Known(memory.labels, np.zeros(0, bool), points)
        decisions, model, arrays = auto.match(rows, layout, schema, options, notes, known)
    elif len(memory.labels.left) or points.size:
        raise InputError("on Spark, the paper's method takes no labels or rules; run it locally")
    else:
        decisions, model = paper.match(rows, layout, schema, options, notes, sample)
    notes = list(dict.fromkeys(notes))
    return Job(rows, layout, decisions, schema, model, arrays, notes, records, memory)


def run(paths: Sequence[str], output: str | None, options: Options, master: str) -> list[str]:
    check(options, not URL.match(output or ""))
    check_files_named(paths, options)
    if "-" in paths:
        raise InputError("Spark cannot read standard input; save it to a file")
    with session(master) as spark:
        pieces = {
            n: read_path(spark, p, options) for n, p in zip(source_names(paths), paths, strict=True)
        }
        if output is None:
            job = resolve(pieces, options)
            if job.records is None:
                guarded = _stream(job, "clusters", sys.stdout.buffer, options)
                return job.notes + guard_note(guarded)
            outcome = job.outcome(options)
            return outcome.notes + export(outcome.clusters(), None, options.verbatim)
        if URL.match(output):
            return _run_into_parts(spark, pieces, output, options)
        inputs = [re.sub(r"^file:(//[^/]*)?", "", path) for path in paths]
        with writing(output, "profile", [*inputs, *options.files()]) as draft:
            draft.check(FILES)
            job = resolve(pieces, options, wants_records=True)
            if job.records is None:
                notes = _write_tables(job, draft, options)
            else:
                pipeline.save(draft, outcome := job.outcome(options), options)
                notes = outcome.notes
        return notes + draft.notes


def _write_tables(job: Job, draft: Draft, options: Options) -> list[str]:
    """For an input that the driver cannot hold."""
    draft.remembered |= _manifest(options)
    for name, content in job.documents().items():
        draft.path(name).write_bytes(content)
    guarded = 0
    for name in TABLES:
        with draft.path(f"{name}.csv").open("wb") as file:
            guarded += _stream(job, name, file, options)
    return job.notes + guard_note(guarded)


def _manifest(options: Options) -> dict[str, Any]:
    return {"engine": "spark", "id_column": options.id_column}


def _parts(job: Job, name: str, options: Options) -> RDD:
    """Per shard: CSV text with its header, and the number of guarded cells."""

    def part(_: int, got: Tables) -> tuple[bytes, int]:
        guarded = write_csv(got[name], text := io.BytesIO(), options.verbatim)
        return text.getvalue(), guarded

    return job.tables.map(part)


def _stream(job: Job, name: str, file: BinaryIO, options: Options) -> int:
    """One file, through the driver, a shard at a time."""
    total = 0
    for at, (text, guarded) in enumerate(_parts(job, name, options).toLocalIterator(True)):
        file.write(text.partition(b"\n")[2] if at else text)
        total += guarded
    return total


def _run_into_parts(
    spark: SparkSession, pieces: dict[str, RDD], output: str, options: Options
) -> list[str]:
    """The executors write. The folder gets its name only when it is whole."""
    system, folder = hadoop_path(spark, output)
    if system.exists(folder):
        raise InputError(f"{output} exists; a folder that is given as a URL must be new")
    job, guarded = resolve(pieces, options), 0
    draft = folder.suffix(f".draft-{spark.sparkContext.applicationId}")
    try:
        for name in TABLES:
            parts, place = _parts(job, name, options), draft.suffix(f"/{name}.csv")
            guarded += parts.values().sum()
            parts.map(lambda part: part[0][:-1]).saveAsTextFile(place.toString())
            for status in system.listStatus(place):
                if status.getPath().getName().startswith("part-"):
                    system.rename(status.getPath(), status.getPath().suffix(".csv"))
        manifest = as_json({"files": {}} | _manifest(options))
        for name, content in (job.documents() | {"dhat.json": manifest}).items():
            file = system.create(draft.suffix(f"/{name}"))
            file.write(content)
            file.close()
        if system.exists(folder) or not system.rename(draft, folder):
            raise InputError(f"{output} could not be made; choose another folder")
    finally:
        system.delete(draft, True)
    return job.notes + guard_note(guarded)
