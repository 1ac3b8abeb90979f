"""A whole run on Spark, from the pieces of the input to the files of the result."""

from __future__ import annotations

import dataclasses
import io
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from dhat_cli.errors import InputError
from dhat_cli.io.documents import as_json
from dhat_cli.io.folder import writing
from dhat_cli.io.layout import check_files_named
from dhat_cli.io.read import source_names
from dhat_cli.io.schema import Schema
from dhat_cli.io.write import guard_note, write_csv
from dhat_cli.options import Options
from dhat_cli.spark import auto, paper
from dhat_cli.spark.profile import profile
from dhat_cli.spark.read import URL, hadoop_path, read_path
from dhat_cli.spark.results import conclude
from dhat_cli.spark.rows import deal_rows
from dhat_cli.spark.session import session
from dhat_cli.spark.shards import Shards, Tables

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import SparkSession

UNSUPPORTED = ("labels", "previous", "cardinality", "features", "vectors", "same", "within")
TABLES = ("clusters", "pairs")
FILES = ("schema.json", "model.json", *(f"{name}.csv" for name in TABLES))


@dataclasses.dataclass
class Outcome:
    tables: Shards
    schema: Schema
    model: dict[str, Any]
    notes: list[str]

    def documents(self) -> dict[str, bytes]:
        schema = dataclasses.asdict(self.schema)
        return {"schema.json": as_json(schema), "model.json": as_json(self.model)}


def check(options: Options) -> None:
    options.check()
    for name in UNSUPPORTED:
        if getattr(options, name) != getattr(Options, name):
            raise InputError(f"--{name} does not work on Spark; leave it out, or run locally")


def resolve(pieces: dict[str, RDD], options: Options) -> Outcome:
    notes: list[str] = []
    rows, layout = deal_rows(pieces, options, notes)
    schema, sample = profile(rows, layout, options)
    if schema.method == "paper":
        decisions, model = paper.match(rows, layout, schema, options, notes, sample)
    else:
        decisions, model = auto.match(rows, layout, schema, options, notes)
    tables = conclude(decisions, rows, layout, notes)
    return Outcome(tables, schema, model, list(dict.fromkeys(notes)))


def run(paths: Sequence[str], output: str | None, options: Options, master: str) -> list[str]:
    check(options)
    check_files_named(paths, options)
    if "-" in paths:
        raise InputError("Spark cannot read standard input; save it to a file")
    with session(master) as spark:
        pieces = {
            n: read_path(spark, p, options) for n, p in zip(source_names(paths), paths, strict=True)
        }
        if output is None:
            outcome = resolve(pieces, options)
            return outcome.notes + guard_note(
                _stream(outcome, "clusters", sys.stdout.buffer, options)
            )
        if URL.match(output):
            return _run_into_parts(spark, pieces, output, options)
        inputs = [re.sub(r"^file:(//[^/]*)?", "", path) for path in paths]
        with writing(output, "profile", inputs) as draft:
            draft.check(FILES)
            outcome, guarded = resolve(pieces, options), 0
            draft.remembered |= _manifest(options)
            for name, content in outcome.documents().items():
                draft.path(name).write_bytes(content)
            for name in TABLES:
                with draft.path(f"{name}.csv").open("wb") as file:
                    guarded += _stream(outcome, name, file, options)
        return outcome.notes + guard_note(guarded) + draft.notes


def _manifest(options: Options) -> dict[str, Any]:
    return {"engine": "spark", "id_column": options.id_column}


def _parts(outcome: Outcome, name: str, options: Options) -> RDD:
    """Per shard: CSV text with its header, and the number of guarded cells."""

    def part(_: int, got: Tables) -> tuple[bytes, int]:
        guarded = write_csv(got[name], text := io.BytesIO(), options.verbatim)
        return text.getvalue(), guarded

    return outcome.tables.map(part)


def _stream(outcome: Outcome, name: str, file: BinaryIO, options: Options) -> int:
    """One file, through the driver, a shard at a time."""
    total = 0
    for at, (text, guarded) in enumerate(_parts(outcome, name, options).toLocalIterator(True)):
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
    outcome, guarded = resolve(pieces, options), 0
    draft = folder.suffix(f".draft-{spark.sparkContext.applicationId}")
    try:
        for name in TABLES:
            parts, place = _parts(outcome, name, options), draft.suffix(f"/{name}.csv")
            guarded += parts.values().sum()
            parts.map(lambda part: part[0][:-1]).saveAsTextFile(place.toString())
            for status in system.listStatus(place):
                if status.getPath().getName().startswith("part-"):
                    system.rename(status.getPath(), status.getPath().suffix(".csv"))
        manifest = as_json({"files": {}} | _manifest(options))
        for name, content in (outcome.documents() | {"dhat.json": manifest}).items():
            file = system.create(draft.suffix(f"/{name}"))
            file.write(content)
            file.close()
        if system.exists(folder) or not system.rename(draft, folder):
            raise InputError(f"{output} could not be made; choose another folder")
    finally:
        system.delete(draft, True)
    return outcome.notes + guard_note(guarded)
