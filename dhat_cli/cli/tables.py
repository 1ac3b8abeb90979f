"""Where tables come from and go to: files, or with --table and --query a database."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from dhat_cli.io.database import Table

PLACE = click.Path(readable=False, allow_dash=True)  # as typed, since it may be a URL
SELECTIONS = "dhat.selections"


class TablesCommand(click.Command):
    """It notes --table and --query in the order in which they were typed, which click forgets."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        kinds = [option.name for option in order if option.name in ("table", "query")]
        ctx.meta[SELECTIONS] = [(kind, values[kind].pop(0)) for kind in kinds]
        return super().parse_args(ctx, args)


def _selection(name: str, metavar: str, text: str) -> Any:
    return click.option(name, metavar=metavar, help=text, multiple=True, expose_value=False)


def reads_databases(command: Callable[..., Any]) -> Callable[..., Any]:
    command = _selection("--query", "SQL", "Read these rows of a database. Repeatable.")(command)
    text = "A table of a SQLite file or of a postgresql:// URL. Repeatable."
    return _selection("--table", "NAME", text)(command)


def writes_table(text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    text += (
        " It ends in .csv, .tsv, .xlsx, .parquet, .jsonl or .ris; - is standard output."
        " For a database, the last --table names the new table."
    )
    output = click.option("-o", "--output", type=PLACE, metavar="OUT", help=text)
    replace = click.option("--replace", is_flag=True, help="The new table may replace one.")
    return lambda command: output(replace(command))


new_table_option = _selection("--table", "NAME", "The new table, if -o is a database.")
top_option = click.option(
    "--top", type=click.IntRange(1), metavar="N", help="Up to N lines a row, matches or not."
)


def places(
    files: Sequence[str], output: str | None = None, replace: bool = False
) -> tuple[list[str | Table], Path | Table | None]:
    """The inputs and the output of the running command."""
    from dhat_cli.io import database

    selections = list(click.get_current_context().meta[SELECTIONS])
    target: Path | Table | None = None if output is None else Path(output)
    if output and database.may_hold_tables(output):
        named = [at for at, (kind, _) in enumerate(selections) if kind == "table"]
        if not named:
            raise click.UsageError("-o is a database, so add --table with the new table's name")
        target = database.Table(output, selections.pop(named[-1])[1], replace=replace)
    elif replace:
        raise click.UsageError("--replace is for a database: add -o DATABASE --table NAME")
    return database.inputs(files, selections), target
