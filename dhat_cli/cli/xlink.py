"""The commands that link across languages."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from dhat_cli import __version__
from dhat_cli.cli.common import (
    FRACTION,
    MEANING,
    PATH,
    READING,
    Decorator,
    given,
    reporting,
    with_options,
)
from dhat_cli.options import Options
from dhat_cli.xlink.options import THRESHOLD, Choices

language_option = click.option(
    "--language", metavar="CODE", help="Of the side that is not English, such as ja or zh."
)
encoder_option = click.option(
    "--encoder", metavar="NAME", help="A multilingual sentence encoder: a hub name or a folder."
)


def paper_file(name: str, text: str) -> Decorator:
    return click.option(f"--{name}", type=PATH, help=f"Paper method: {text}")


def split(values: dict[str, Any]) -> tuple[Options, Choices]:
    ours = {field.name: values.pop(field.name, None) for field in fields(Choices)}
    return Options(**given(values)), Choices(**given(ours))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="xlink")
def xlink() -> None:
    """Link two tables that describe the same things in different languages.

    \b
    Example:
      xlink link japanese.csv english.csv -o out
      dhat merge out
    """


@xlink.command("train-map")
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="PAIRS.csv...")
@click.option("-o", "--output", type=PATH, metavar="MAP.npz", required=True, help="The new map.")
@language_option
@encoder_option
@with_options("method", "encoding", "delimiter", "sheet", "header_row", "no_header")
@paper_file("source-vectors", "word vectors for the source column.")
@paper_file("target-vectors", "word vectors for the target column.")
@paper_file("source-corpus", "more text to train source vectors on, a sentence a line.")
@paper_file("target-corpus", "the same for the target.")
@reporting
def train_map(files: tuple[Path], output: Path, **values: Any) -> list[str]:
    """Learn spellings and translations from known pairs.

    Each file has the columns source and target. A few dozen pairs already help.

    \b
    Example:
      xlink train-map titles.csv -o map.npz
      xlink train-map sentences.csv titles.csv -o map.npz --method paper
    """
    for_paper = [name for name in given(values) if name.startswith(("source_", "target_"))]
    if for_paper and values["method"] != "paper":
        raise click.UsageError(f"--{for_paper[0].replace('_', '-')} needs --method paper")
    if values["encoder"] and values["method"] == "paper":
        raise click.UsageError("--method paper uses word vectors, not --encoder")
    from dhat_cli.io.layout import check_files_named
    from dhat_cli.xlink.train import train_map

    options, choices = split(values)
    check_files_named(files, options)
    return train_map(files, output, options, choices)


@xlink.command()
@click.argument("left", type=PATH)
@click.argument("right", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="The result folder.")
@click.option("--map", type=PATH, metavar="MAP.npz", help="A map from train-map.")
@language_option
@encoder_option
@click.option(
    "--top",
    type=click.IntRange(1, 1000),
    default=Choices.top,
    show_default=True,
    help="Candidates per left record in ranking.csv.",
)
@click.option(
    "--threshold",
    type=FRACTION,
    default=THRESHOLD,
    show_default=True,
    help="The lowest probability of a link in pairs.csv.",
)
@with_options(*READING, *MEANING, "align", "ignore", "labels", "previous", "verbatim")
@paper_file("source-vectors", "where the map's vectors are now, for the side that is not English.")
@paper_file("target-vectors", "the same for the other side.")
@reporting
def link(left: Path, right: Path, output: Path, **values: Any) -> list[str]:
    """Rank each left record's candidates, and link those worth trusting.

    Writes ranking.csv, pairs.csv and clusters.csv.

    \b
    Example:
      xlink link japanese.csv english.csv -o out --map map.npz
      xlink link chinese.csv english.csv -o out --encoder sentence-transformers/LaBSE
    """
    from dhat_cli.xlink.link import link

    return link([left, right], output, *split(values), _as_typed(click.get_current_context()))


def _as_typed(ctx: click.Context) -> list[str]:
    """The command without its folder and its labels, for the report to offer again."""
    words = ["xlink", "link"]
    for option in ctx.command.params:
        name, flag = option.name or "", option.opts[-1:] * isinstance(option, click.Option)
        is_typed = ctx.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
        if is_typed and name not in ("output", "labels", "jobs", "quiet"):
            for value in ctx.params[name] if option.multiple else [ctx.params[name]]:
                words += flag if value is True else [*flag, str(value)]
    return [word.encode(errors="replace").decode() for word in words]
