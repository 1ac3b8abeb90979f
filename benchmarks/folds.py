"""Weights that never saw a fold of the data, and the commands on such weights.

Usage: python -m benchmarks.folds WEIGHTS ARGUMENT...
"""

from __future__ import annotations

import sys
from pathlib import Path

FOLDS = range(3)


def weights_by_source(data: Path, output: Path, short: bool = False) -> dict[str, Path]:
    """For each set and clean table; none if the data has no folds."""
    if not (data / "clean-folds.csv").exists():
        return {}
    from training.committee import train
    from training.examples import sources

    paths = train(data, output / "training", FOLDS, short)
    return {source.name: paths[source.fold] for source in sources(data)}


def dhat_with(weights: Path) -> tuple[object, ...]:
    return sys.executable, "-m", "benchmarks.folds", weights


if __name__ == "__main__":
    from dhat_cli.cli import main
    from dhat_cli.score import committee

    committee.WEIGHTS = Path(sys.argv[1])
    main(sys.argv[2:])
