"""make bench-parts"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import click
import numpy as np

from benchmarks import folds, harness
from benchmarks.stress import Case
from dhat_cli.compare.comparer import Comparer
from dhat_cli.compare.features import Features
from dhat_cli.compare.names import FIELD_FEATURES, FIELD_GROUPS
from dhat_cli.options import Options
from dhat_cli.score import committee


def shuffled(group: str) -> AbstractContextManager:
    """Within each field, every pair gets these features from another pair, so they say nothing."""
    compare, places = (
        Comparer.__call__,
        [FIELD_FEATURES.index(name) for name in FIELD_GROUPS[group]],
    )

    def without(*arguments: object) -> Features:
        features = compare(*arguments)
        rows = np.flatnonzero(features.entries[:, FIELD_FEATURES.index("compared")])
        fields, draws = features.fields[rows], np.random.default_rng(0).random(len(rows))
        own, others = rows[np.argsort(fields, kind="stable")], rows[np.lexsort((draws, fields))]
        features.entries[np.ix_(own, places)] = features.entries[np.ix_(others, places)]
        return features

    return patch.object(Comparer, "__call__", without)


PARTS = {
    "nothing": nullcontext,
    "tuning to the table": lambda: patch("dhat_cli.score.adapt.TUNINGS", 0),
    "rivals and partners": lambda: patch(
        "dhat_cli.score.model.Model.reconsider", lambda _, graph, verdicts, *rest: verdicts[:, 0]
    ),
    "pairs that test a group": lambda: patch("dhat_cli.resolve.judge.STRIDES", (10**9,)),
    **{f"features: {group}": lambda group=group: shuffled(group) for group in FIELD_GROUPS},
}


@click.command()
@click.argument("data", type=harness.FOLDER)
@harness.sets_option
@harness.choices_option("-p", "--part", "parts", choices=PARTS)
@harness.output_option
def main(data: Path, names: list[str], parts: list[str], output: Path) -> None:
    """Take each part of the default method away in turn, on sets that the weights never saw.

    The network is not trained again, so a fall shows how much it relies on a part, and not how
    much of that the other parts could make up for.
    """
    weights, parts = folds.weights_by_source(data, output), [*dict.fromkeys(["nothing", *parts])]
    sets = harness.find_sets(data, names or list(harness.read_targets(data)))
    f1 = np.zeros((len(parts), len(sets)))
    for column, each in enumerate(sets):
        harness.progress(each.name)
        case, committee.WEIGHTS = (
            Case.read(each, Options()),
            weights.get(each.name, committee.WEIGHTS),
        )
        for row, part in enumerate(parts):
            with PARTS[part]():
                f1[row, column] = replace(case).f1
    rows = [
        [part, fmean(own), f"{change.min():+.3f} {sets[change.argmin()].name}" * bool(change.any())]
        for part, own, change in zip(parts, f1, f1 - f1[0], strict=True)
    ]
    harness.print_table("What each part contributes", ["Without", "Mean F1", "Largest fall"], rows)


if __name__ == "__main__":
    main()
