"""make bench-wide"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import harness
from benchmarks.harness import DHAT, DataSet, measure
from benchmarks.shapes import SHAPES
from dhat_cli.options import CHOICES
from dhat_cli.results.evaluate import evaluate

VARIANTS = {
    "auto": [],
    **{group: ["--method=paper", f"--features={group}"] for group in CHOICES["features"]},
    "xlink": [],
}
QUERIES = "queries.tsv"  # a hundred of the rows
# What `run` and `merge` do, from data frames.
IN_PYTHON = """
import sys, dhat, pandas
frames = [pandas.read_csv(path, dtype=str) for path in sys.argv[2:]]
(dhat.link(dict(zip("ab", frames))) if frames[1:] else dhat.dedupe(*frames)).merge()
"""


def chains(variant: str, data: DataSet, ids: list[str]) -> list[list[list[object]]]:
    """Lists of commands. Each needs the one before it, whose folder is `{}`."""
    score = ["evaluate", "{}", "--truth", data.truth]
    if variant == "xlink":
        return [[["xlink", "link", *data.files, "-o", "{}"], score]] if len(data.files) == 2 else []
    inputs = [*data.files, "-o", "{}", *VARIANTS[variant]]
    stages = [["profile", *inputs], ["block", "{}"], ["featurize", "{}"], ["match", "{}"]]
    later = [score, ["merge", "{}"], ["explain", "{}", *ids], ["report", "{}"]]
    if variant != "auto":
        return [stages, [["run", *inputs], *later]]
    later.append(["lookup", "{}", "--from", data.folder / QUERIES])
    joins = [[["join", *data.files]]] * (len(data.files) == 2)
    return [stages, [["run", *inputs], *later], *joins, [["python", *data.files]]]


def time_chain(chain: list[list[object]], truth: Path, timeout: float) -> Iterator[list[object]]:
    with TemporaryDirectory() as folder:
        for command in chain:
            words = [folder if word == "{}" else word for word in command]
            program = (sys.executable, "-c", IN_PYTHON) if command[0] == "python" else DHAT
            cost = measure(*program, *words, timeout=timeout)
            note = cost.error
            if command[0] == "evaluate" and not note:
                note = f"F1 {evaluate(Path(folder), truth)['f1']:.3f}"
            yield [command[0], *cost.cells(), note]
            if cost.error:
                return


@click.command(context_settings={"show_default": True})
@click.option(
    "--rows",
    "sizes",
    type=click.IntRange(20),
    multiple=True,
    default=[2000, 100_000],
    help="A size of input. Repeatable.",
)
@harness.choices_option("--shape", "shapes", choices=SHAPES)
@harness.choices_option("--variant", "variants", choices=VARIANTS)
@click.option("--seed", default=1)
@click.option("--timeout", default=600.0, help="Seconds after which a command is stopped.")
def main(
    sizes: list[int], shapes: list[str], variants: list[str], seed: int, timeout: float
) -> None:
    """Time every command on inputs of many shapes.

    The variants syntactic, semantic and hybrid are the paper's method.
    """
    for rows in sizes:
        for shape in shapes:
            with TemporaryDirectory() as folder:
                data, tables = DataSet(Path(folder)), SHAPES[shape](rows, seed)
                for name, table in tables.items():
                    table.to_csv(data.folder / f"{name}.csv", index=False)
                queries = tables[data.files[0].stem][:100]
                queries.to_csv(data.folder / QUERIES, sep="\t", index=False)
                ends = zip((data.files[0], data.files[-1]), (0, -1), strict=True)
                ids = [str(tables[file.stem]["id"].iloc[at]) for file, at in ends]
                lines = [
                    [variant, *line]
                    for variant in variants
                    for chain in chains(variant, data, ids)
                    for line in time_chain(chain, data.truth, timeout)
                ]
            header = ["Variant", "Command", *harness.COST_HEADER, "Note"]
            harness.print_table(f"{shape}, {rows:,} rows", header, lines)


if __name__ == "__main__":
    main()
