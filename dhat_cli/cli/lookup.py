"""The commands that look new rows up in a finished result."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from dhat_cli.cli.common import READING, given, reporting, say, with_options
from dhat_cli.cli.stages import folder_argument
from dhat_cli.cli.tables import (
    PLACE,
    TablesCommand,
    places,
    reads_databases,
    top_option,
    writes_table,
)
from dhat_cli.errors import needs_extra
from dhat_cli.options import Options


def _cells(ctx: click.Context, param: click.Parameter, values: tuple[str]) -> dict[str, list[str]]:
    cells = {}
    for text in values:
        name, sign, value = text.encode(errors="replace").decode().partition("=")
        if not sign or name in cells:
            raise click.BadParameter(f"{text!r}: write COLUMN=VALUE, once for each column")
        cells[name] = [value]
    return cells


@click.command(cls=TablesCommand)
@folder_argument
@click.argument("cells", nargs=-1, metavar="[COLUMN=VALUE]...", callback=_cells)
@click.option("--from", "file", type=PLACE, metavar="FILE", help="Look up every row of this file.")
@top_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array, an object a line.")
@writes_table("The file to write, in place of standard output.")
@with_options("align", *READING[1:], "verbatim")
@reads_databases
@reporting
def lookup(
    directory: Path,
    cells: dict[str, list[str]],
    file: str | None,
    top: int | None,
    as_json: bool,
    output: str | None,
    replace: bool,
    **values: Any,
) -> list[str]:
    """Ask whether new rows are already in a result.

    A query may give only some of the columns. The result stays as it is.

    \b
    Example:
      dhat lookup out name="Marisol Quintero" city=Leeds
      dhat lookup out --from signups.csv --align mail=email > checked.csv
    """
    if bool(cells) == bool(file):
        raise click.UsageError("give either COLUMN=VALUE or --from FILE")
    if as_json and output:
        raise click.UsageError("--json prints; for a file, use -o with a name that ends in .jsonl")
    import pyarrow as pa

    from dhat_cli.io.export import check_output, export
    from dhat_cli.io.folder import Folder
    from dhat_cli.io.read import read_table
    from dhat_cli.lookup.finder import Finder
    from dhat_cli.lookup.queries import Queries
    from dhat_cli.results.summary import matched_line

    options, notes = Options(**given(values)), list[str]()
    inputs, target = places([file] if file else [], output, replace)
    if len(inputs) > 1:
        raise click.UsageError("--from reads one table")
    check_output(target, inputs)
    asked = read_table(inputs[0], options, notes) if inputs else pa.table(cells)
    finder = Finder.open(Folder(directory))
    queries = Queries.of(asked, finder.schema, options.align, strict=not file)
    if queries.unknown:
        names = ", ".join(queries.unknown[:10])
        notes.append(f"warning: the result has no column {names}; to compare one, add --align")
    lines = finder.find(queries, top)
    table, matched = finder.table(asked, lines, top is not None), int(lines.is_match.sum())
    if as_json:
        objects = (json.dumps(row, ensure_ascii=False) for row in table.to_pylist())
        click.echo(("[" + ",\n".join(objects) + "]").encode())
    else:
        notes += export(table, target, options.verbatim)
    return notes + ([matched_line(matched, len(asked))] if file else ["no match"] * (not matched))


@click.command()
@folder_argument
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--name", metavar="COLUMN", help="The column that a query's text is compared with.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Whoever reaches it can read every row.",
)
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="A further name by which clients call it."
)
@reporting
def serve(directory: Path, port: int, name: str | None, host: str, allow_host: tuple[str]) -> None:
    """Let OpenRefine reconcile a column against a result.

    It speaks the Reconciliation Service API 0.2, and needs the extra `serve`.

    \b
    Example:
      dhat serve out --port 8000
    """
    with needs_extra("serve", "dhat serve"):
        from dhat_cli.lookup.server import application, listen
    from dhat_cli.io.folder import Folder
    from dhat_cli.lookup.finder import Finder
    from dhat_cli.lookup.reconcile import Service

    folder = Folder(directory)
    records = folder.records.all()
    service = Service(Finder.open(folder, records), records, name)
    service.suggestions("")  # so that the first client does not wait for the tuning
    title = f"dhat: {directory.resolve().name}"
    listen(application(service, title, [host, *allow_host]), host, port, say)
