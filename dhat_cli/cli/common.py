"""What all commands share: options, the summary, and errors as exit statuses."""

from __future__ import annotations

import atexit
import functools
import gc
import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from dhat_cli.errors import InputError
from dhat_cli.options import CHOICES, Options

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# A missing or unreadable file is bad input (status 1), so click must not report it as bad usage.
PATH = click.Path(path_type=Path, readable=False, allow_dash=True)
FRACTION = click.FloatRange(0, 1)


def _delimiter(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    value = "\t" if value in ("tab", r"\t") else value
    if value is not None and (len(value) != 1 or not value.isascii() or value in '"\r\n'):
        raise click.BadParameter("give one ASCII character, or the word tab")
    return value


def _header_rows(ctx: click.Context, param: click.Parameter, values: tuple[str]) -> tuple[str]:
    if not all(value.rpartition("=")[2].isdecimal() for value in values):
        raise click.BadParameter("give a row number, such as 3 or FILE=3")
    return values


def _option(
    name: str, text: str, flag: str | None = None, **settings: Any
) -> tuple[str, Decorator]:
    """The option for a field of `Options`. It passes None unless it is given."""
    default = getattr(Options, name)
    if name in CHOICES:
        settings["type"] = click.Choice(CHOICES[name])
    text += f"  [default: {default}]" if default else ""
    return name, click.option(flag or f"--{name.replace('_', '-')}", name, help=text, **settings)


OPTIONS = dict(
    [
        _option("method", "auto learns from the data; paper follows the published method."),
        _option("id_column", "The column that labels the rows.", "--id", metavar="COLUMN"),
        _option(
            "encoding",
            "The encoding of all files, or of one. Repeatable.",
            metavar="[FILE=]NAME",
            multiple=True,
        ),
        _option("delimiter", "What separates the cells.", metavar="CHAR", callback=_delimiter),
        _option("sheet", "The sheet to read from a workbook with several.", metavar="NAME"),
        _option(
            "header_row",
            "The line or sheet row with the column names; 0 for none. Repeatable.",
            metavar="[FILE=]N",
            multiple=True,
            callback=_header_rows,
        ),
        _option("no_header", "The first row is a record, not column names.", is_flag=True),
        _option("verbatim", "Do not put ' before cells that would run as formulas.", is_flag=True),
        _option("on", "Match by these columns alone. Repeatable.", metavar="COLUMN", multiple=True),
        _option(
            "same",
            "Rows whose values differ never match. Repeatable.",
            metavar="COLUMN",
            multiple=True,
        ),
        _option(
            "within",
            "Nor those further apart than 5, 10%, 30d or lat,lon=2km. Repeatable.",
            metavar="COLUMN=AMOUNT",
            multiple=True,
        ),
        _option("align", "Compare these columns. Repeatable.", metavar="LEFT=RIGHT", multiple=True),
        _option("ignore", "Leave a column out. Repeatable.", metavar="COLUMN", multiple=True),
        _option("schema", "Use this schema.json instead of profiling.", type=PATH),
        _option("threshold", "The lowest score of a match.  [default: 0.5]", type=FRACTION),
        _option("cardinality", "How many partners a row may have in the other file."),
        _option("labels", "Pairs to obey and learn from: left_id,right_id,match.", type=PATH),
        _option("model", "Apply this model.json instead of learning.", type=PATH),
        _option("previous", "Keep the cluster ids of this result folder.", type=PATH),
        _option("theta", "Paper method: the similarity that earns a vote.", type=FRACTION),
        _option("min_coverage", "Paper method: drop emptier columns.", type=FRACTION),
        _option("features", "Paper method: the group of features."),
        _option("vectors", "Paper method: word vectors. Repeatable.", type=PATH, multiple=True),
    ]
)
READING = ("id_column", "encoding", "delimiter", "sheet", "header_row", "no_header")
MEANING = ("on", "same", "within")


def with_options(*names: str) -> Decorator:
    """Add the options for these fields of `Options`; `given` turns them into its arguments."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            function = OPTIONS[name](function)
        return function

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ()}


def reporting(function: Callable[..., Iterable[str] | None]) -> Callable[..., None]:
    """Add --jobs and --quiet, print the lines that the command returns, and report its errors."""

    @click.option("-j", "--jobs", type=click.IntRange(1), help="Threads.  [default: all cores]")
    @click.option("-q", "--quiet", is_flag=True, help="Print only data, warnings and errors.")
    @functools.wraps(function)
    def command(jobs: int | None, quiet: bool, **arguments: Any) -> None:
        _prepare(jobs, quiet)
        from dhat_cli.results.summary import printable

        try:
            lines = function(**arguments) or ()
            sys.stdout.flush()
        except InputError as error:
            raise click.ClickException(printable(str(error))) from None
        except BrokenPipeError:  # the reader has all it wants, as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{place}{error.strerror or error}")) from None
        except MemoryError:
            raise click.ClickException("out of memory; use fewer rows or columns") from None
        for line in lines:
            say(line)

    return command


def say(line: str) -> None:
    from dhat_cli.results.summary import printable

    if not click.get_current_context().params["quiet"] or line.startswith("warning:"):
        click.echo(printable(line), err=True)


def _prepare(jobs: int | None, quiet: bool) -> None:
    # Redirected output on Windows is in a code page, which lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage, and searching them is a tenth of a small run.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    # We spread batches over threads ourselves. BLAS threads would change the order of sums.
    for library in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[library] = "1"
    import pyarrow as pa

    from dhat_cli.parallel import Settings, settings

    settings.jobs, settings.quiet = jobs or Settings().jobs, quiet
    settings.progress = not quiet and sys.stderr.isatty()
    pa.set_cpu_count(settings.jobs)
    # Arrow looks for pandas once, and importing it takes longer than a small run. Hidden during
    # that look, pandas is left alone by Arrow and can still be imported later.
    sys.meta_path.insert(0, hidden := _NoPandas())
    pa.array([])
    sys.meta_path.remove(hidden)


class _NoPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _skip_last_collection() -> None:
    # Triton, which comes with PyTorch, would list each of its uncollected objects as a leak.
    if "triton" not in sys.modules:
        gc.freeze()
