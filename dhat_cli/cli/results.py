"""The commands that work on a finished result."""

from __future__ import annotations

from pathlib import Path

import click

from dhat_cli.cli.common import reporting, with_options
from dhat_cli.cli.stages import folder_argument


@click.command()
@folder_argument
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="[COLUMN=]RULE",
    help="frequent (the default), longest, all, source:FILE or newest:DATE_COLUMN. Repeatable.",
)
@with_options("verbatim")
@reporting
def merge(directory: Path, rules: tuple[str, ...], verbatim: bool) -> list[str]:
    """Make one clean row of each cluster.

    Writes merged.csv. A rule without a column holds for all the other columns.

    \b
    Example:
      dhat merge out --rule email=all --rule price=source:shop
    """
    from dhat_cli.results.merge import write_merged

    return write_merged(directory, rules, verbatim)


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

    Writes report.html, where you can label the least certain pairs for --labels.

    \b
    Example:
      dhat report out
    """
    from dhat_cli.results.report import write_report

    return write_report(directory)
