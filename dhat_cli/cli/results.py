"""The commands that work on a finished result."""

from __future__ import annotations

from pathlib import Path

import click

from dhat_cli.cli.common import reporting, with_options
from dhat_cli.cli.stages import folder_argument
from dhat_cli.cli.tables import TablesCommand, new_table_option, places, writes_table


@click.command(cls=TablesCommand)
@folder_argument
@writes_table("The file to write, in place of merged.csv in DIR.")
@new_table_option
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="[COLUMN=]RULE",
    help="frequent (the default), longest, all, source:FILE, newest:DATE_COLUMN, sum, min, max or "
    "count. Repeatable.",
)
@click.option(
    "--keep", metavar="ROW", help="Take one whole row: first, fullest or newest:DATE_COLUMN."
)
@click.option("--each-row", is_flag=True, help="Every row, with its cluster's values beside it.")
@with_options("verbatim")
@reporting
def merge(
    directory: Path,
    output: str | None,
    replace: bool,
    rules: tuple[str, ...],
    keep: str | None,
    each_row: bool,
    verbatim: bool,
) -> list[str]:
    """Make one clean row of each cluster.

    A rule without a column holds for all the other columns.

    \b
    Example:
      dhat merge out --rule email=all --rule price=source:shop
      dhat merge out --keep newest:date --rule amount=sum -o donors.xlsx
    """
    from dhat_cli.results.merge import Plan, write_merged

    _, target = places([], output, replace)
    return write_merged(directory, Plan(rules, keep, each_row), target, verbatim)


@click.command()
@folder_argument
@click.argument("first", metavar="ID")
@click.argument("second", metavar="[ID]", required=False)
@reporting
def explain(directory: Path, first: str, second: str | None) -> None:
    """Show why two records match or not.

    With one id, show its cluster. Where files share ids, write FILE:ID.

    \b
    Example:
      dhat explain out shop:17 supplier:204
    """
    from dhat_cli.results.explain import explanation

    for line in explanation(directory, [first] if second is None else [first, second]):
        click.echo(line)


@click.command()
@folder_argument
@reporting
def report(directory: Path) -> list[str]:
    """Write a page for checking the result.

    Writes report.html, where you can browse the clusters and give answers for --labels.

    \b
    Example:
      dhat report out
    """
    from dhat_cli.report.page import write_report

    return write_report(directory)
