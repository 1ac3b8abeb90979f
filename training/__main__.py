"""make train"""

from __future__ import annotations

import shutil
from pathlib import Path

import click

from dhat_cli.score.committee import WEIGHTS
from training.committee import train

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("data", type=FOLDER, required=False)
@click.option("-o", "--output", type=Path, help="The file of weights, if not the package's own.")
@click.option("--hold-out", type=click.IntRange(0, 2), help="Leave out this fold of DATA.")
@click.option("--short", is_flag=True, help="Few examples and steps, to try an idea.")
@click.option("--cache", type=Path, default="out/benchmarks/training", help="For the examples.")
@click.option("--seed", default=0)
def main(
    data: Path | None,
    output: Path | None,
    hold_out: int | None,
    short: bool,
    cache: Path,
    seed: int,
) -> None:
    """Fit the networks on simulated tables, and on the tables of DATA if it is given.

    DATA holds the labelled sets, targets.csv and clean-folds.csv; the folder `clean` is beside it.
    """
    if output is None and (short or hold_out is not None):
        raise click.UsageError("these weights are not for shipping; name a file with -o")
    [weights] = train(data, cache, [hold_out], short, seed)
    click.echo(shutil.copyfile(weights, output or WEIGHTS))


if __name__ == "__main__":
    main()
