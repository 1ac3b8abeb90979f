"""The command that looks a file's rows up in a reference."""

from __future__ import annotations

from typing import Any

import click

from dhat_cli.cli.common import MEANING, READING, given, reporting, with_options
from dhat_cli.cli.tables import (
    PLACE,
    TablesCommand,
    places,
    reads_databases,
    top_option,
    writes_table,
)
from dhat_cli.options import Options


@click.command(cls=TablesCommand)
@click.argument("files", nargs=-1, required=True, type=PLACE, metavar="FILE REFERENCE")
@writes_table("The file to write, in place of standard output.")
@top_option
@with_options(*MEANING, "align", "ignore", *READING, "schema", "threshold", "labels", "model")
@with_options("verbatim")
@reads_databases
@reporting
def join(
    files: tuple[str], output: str | None, replace: bool, top: int | None, **values: Any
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
    inputs, target = places(files, output, replace)
    if len(inputs) != 2:
        raise click.UsageError("give two tables: yours, and then the reference")
    check_output(target, [*inputs, *options.files()])
    records = read_records(inputs, options)
    lines, notes = pipeline.join(records, options, top)
    own, theirs = records.sources
    table = side_by_side(own.table, lines, {"match_id": theirs.ids}, theirs.table, top is not None)
    return notes + export(table, target, options.verbatim)
