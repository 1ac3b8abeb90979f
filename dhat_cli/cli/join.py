"""The command that looks a file's rows up in a reference."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from dhat_cli.cli.common import MEANING, PATH, READING, given, reporting, table_option, with_options
from dhat_cli.options import Options

top_option = click.option(
    "--top", type=click.IntRange(1), metavar="N", help="Up to N lines a row, matches or not."
)


@click.command()
@click.argument("file", type=PATH)
@click.argument("reference", type=PATH)
@table_option("The file to write, in place of standard output.")
@top_option
@with_options(*MEANING, "align", "ignore", *READING, "schema", "threshold", "labels", "model")
@with_options("verbatim")
@reporting
def join(
    file: Path, reference: Path, output: Path | None, top: int | None, **values: Any
) -> list[str]:
    """Put each row's match from a reference beside it.

    Every row of FILE comes out, in its order, and many may share one match. A FILE of - is
    standard input.

    \b
    Example:
      dhat join orders.csv customers.csv > joined.csv
      dhat join invoices.xlsx vendors.csv --on supplier=name --top 3 -o checked.xlsx
    """
    from dhat_cli import pipeline
    from dhat_cli.io.export import check_output, export
    from dhat_cli.io.read import read_records
    from dhat_cli.results.join import side_by_side

    options = Options(**given(values))
    check_output(output, [file, reference, *options.files()])
    records = read_records([file, reference], options)
    lines, notes = pipeline.join(records, options, top)
    own, theirs = records.sources
    table = side_by_side(own.table, lines, {"match_id": theirs.ids}, theirs.table, top is not None)
    return notes + export(table, output, options.verbatim)
