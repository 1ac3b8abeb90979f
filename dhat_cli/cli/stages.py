"""The commands of the pipeline."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from dhat_cli.cli.common import MEANING, PATH, READING, given, reporting, with_options
from dhat_cli.cli.tables import PLACE, TablesCommand, places, reads_databases
from dhat_cli.options import Options

PROFILING = (
    *MEANING,
    "align",
    "ignore",
    *READING,
    "schema",
    "method",
    "min_coverage",
    "features",
    "vectors",
)
DECIDING = ("threshold", "cardinality", "labels", "model", "previous", "theta", "verbatim")
files_argument = click.argument("files", nargs=-1, required=True, type=PLACE, metavar="FILE...")
folder_argument = click.argument("directory", type=PATH, metavar="DIR")


@click.command(cls=TablesCommand)
@files_argument
@click.option(
    "-o", "--output", type=PLACE, metavar="OUT", help="A result folder, or a file such as out.xlsx."
)
@click.option("--keep-stages", is_flag=True, help="Also write the candidates and their features.")
@click.option("--spark", metavar="MASTER", help="Run on Apache Spark, such as local[*] or yarn.")
@with_options(*PROFILING, *DECIDING)
@reads_databases
@reporting
def run(
    files: tuple[str], output: str | None, keep_stages: bool, spark: str | None, **values: Any
) -> list[str]:
    """Find duplicates in one file, or link several.

    Without a folder, only the table of clusters.csv is written: to the file that -o names, or to
    standard output. A FILE of - is standard input.

    \b
    Example:
      dhat run contacts.csv > clusters.csv
      dhat run shop.csv supplier.xlsx -o out
    """
    from dhat_cli import pipeline
    from dhat_cli.io.export import check_output, export, names_a_table
    from dhat_cli.io.read import read_records
    from dhat_cli.results.summary import next_line

    options = Options(**given(values))
    output = None if output == "-" else output
    table = Path(output) if output and names_a_table(output) else None
    inputs, _ = places(files)
    if spark is not None:
        if inputs != list(files):
            raise click.UsageError("--spark does not read databases; export the table first")
        if table:
            raise click.UsageError("with --spark, -o takes a folder")
        if keep_stages:
            raise click.UsageError("--keep-stages does not work with --spark")
        if click.get_current_context().params["jobs"]:
            raise click.UsageError("--jobs does not work with --spark; use a master like local[4]")
        from dhat_cli.spark import job

        return job.run(files, output, options, spark)
    if output and not table:
        return pipeline.run(inputs, Path(output), options, keep_stages)
    if keep_stages:
        raise click.UsageError("--keep-stages needs a folder: add -o DIR")
    check_output(table, [*inputs, *options.files()])
    outcome = pipeline.resolve(read_records(inputs, options), options)
    notes = export(outcome.clusters(), table, options.verbatim)
    return outcome.notes + notes + next_line(None, outcome.decision)


@click.command(cls=TablesCommand)
@files_argument
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="The new folder.")
@with_options(*PROFILING)
@reads_databases
@reporting
def profile(files: tuple[str], output: Path, **values: Any) -> list[str]:
    """Stage 1: work out what each column holds.

    Writes schema.json, which you may edit, and records.parquet.

    \b
    Example:
      dhat profile shop.csv supplier.csv -o out --align title=name
    """
    from dhat_cli import pipeline

    return pipeline.profile(places(files)[0], output, Options(**given(values)))


@click.command()
@folder_argument
@reporting
def block(directory: Path) -> list[str]:
    """Stage 2: choose the pairs worth comparing.

    Writes candidates.parquet.

    \b
    Example:
      dhat block out
    """
    from dhat_cli import pipeline

    return pipeline.block(directory, {})


@click.command()
@folder_argument
@with_options("features", "vectors")
@reporting
def featurize(directory: Path, **values: Any) -> list[str]:
    """Stage 3: compare each candidate pair.

    Writes features.parquet.

    \b
    Example:
      dhat featurize out
    """
    from dhat_cli import pipeline

    return pipeline.featurize(directory, given(values))


@click.command()
@folder_argument
@with_options("same", "within", *DECIDING)
@click.option(
    "--forget",
    multiple=True,
    type=click.Choice(["labels", "ids", "model", "options"]),
    help="Drop something that the folder remembers. Repeatable.",
)
@reporting
def match(directory: Path, forget: tuple[str, ...], **values: Any) -> list[str]:
    """Stage 4: decide which pairs match.

    Writes pairs.csv, clusters.csv and model.json. Use it also to decide again after `run`.
    The folder remembers its labels, cluster ids, model and options; new labels add to the old.

    \b
    Example:
      dhat match out --threshold 0.9 --labels labels.csv
    """
    from dhat_cli import pipeline

    # A flag that is left out must not undo the one that the folder remembers.
    values["verbatim"] = values["verbatim"] or None
    return pipeline.match(directory, given(values), forget)


@click.command()
@folder_argument
@click.option("--truth", type=PATH, required=True, help="left_id,right_id or id,cluster.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@reporting
def evaluate(directory: Path, truth: Path, as_json: bool) -> None:
    """Score a result against the truth.

    \b
    Example:
      dhat evaluate out --truth truth.csv --json
    """
    from dhat_cli.io.documents import VERSION
    from dhat_cli.results.evaluate import evaluate

    scores = evaluate(directory, truth)
    if as_json:
        click.echo(json.dumps(scores | {"format_version": VERSION}))
        return
    for name, value in scores.items():
        click.echo(f"{name:<17} {value:,}" if isinstance(value, int) else f"{name:<17} {value:.4f}")
