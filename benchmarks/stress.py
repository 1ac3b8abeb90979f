"""make bench-stress"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import click
import numpy as np
import pyarrow as pa
from faker import Faker

from benchmarks import folds, harness
from benchmarks.harness import DataSet
from dhat_cli import pipeline
from dhat_cli.arrays import pair_numbers, parted
from dhat_cli.io.read import as_records, read_records, read_table
from dhat_cli.io.records import Records
from dhat_cli.options import Options
from dhat_cli.results import metrics
from dhat_cli.results.evaluate import Truth, as_truth, score_decision
from dhat_cli.score import committee
from dhat_cli.stages import Decision, Labels, Pairs

LABELS = 50
SURE = 0.9


@dataclass
class Case:
    records: Records
    truth: Truth
    options: Options

    @classmethod
    def read(cls, data: DataSet, options: Options) -> Case:
        records = read_records(data.files, options)
        truth = as_truth(records, read_table(data.truth, options), str(data.truth))
        return cls(records, truth, options)

    @cached_property
    def decision(self) -> Decision:
        return pipeline.resolve(self.records, self.options).decision

    @property
    def tables(self) -> list[pa.Table]:
        return [source.table for source in self.records.sources]

    @property
    def f1(self) -> float:
        return self.scores(self.decision)["f1"]

    def scores(self, decision: Decision) -> dict[str, float]:
        links = Pairs(*decision.links[:2]) if len(self.tables) == 2 else None
        return score_decision(self.records, self.truth, decision.cluster, links)

    def with_tables(self, tables: Iterable[pa.Table], truth: Truth | None = None) -> Case:
        named = dict(zip((source.name for source in self.records.sources), tables, strict=True))
        return Case(as_records(named, self.options, []), truth or self.truth, self.options)

    def with_rows(self, kept: np.ndarray) -> Case:
        keys = self.truth.keys
        if keys is not None:
            ends = np.array(parted(keys))
            keys = pair_numbers(*(np.cumsum(kept) - 1)[ends[:, kept[ends].all(axis=0)]])
        parts = np.split(kept, self.records.starts[1:-1])
        truth = Truth(self.truth.label[kept], self.truth.known[kept], keys)
        return self.with_tables(map(pa.Table.filter, self.tables, parts), truth)


Random = np.random.Generator
Figures = dict[str, float | int] | None  # None where a check does not apply


def no_duplicates(case: Case, random: Random) -> Figures:
    """One random row of each thing is kept"""
    order = random.permutation(len(case.records))
    kept = order[np.unique(case.truth.label[order], return_index=True)[1]]
    cluster = case.with_rows(np.isin(np.arange(len(order)), kept)).decision.cluster
    linked = int((np.bincount(cluster)[cluster] > 1).sum())
    return {"Rows": len(cluster), "Linked": linked, "Share linked": linked / len(cluster)}


def anonymous(case: Case, random: Random) -> Figures:
    """Headers replaced by c1, c2, ..., alike in both files"""
    names = dict.fromkeys(name for table in case.tables for name in table.column_names)
    alias = {name: name if name == "id" else f"c{at}" for at, name in enumerate(names)}
    tables = [table.rename_columns([alias[n] for n in table.column_names]) for table in case.tables]
    return _change(case.f1, case.with_tables(tables).f1)


def irrelevant(case: Case, random: Random) -> Figures:
    """The change in F1 when each file gets one column that is drawn anew for every row"""
    fake, before, changes = Faker(), case.f1, {}
    fake.seed_instance(int(random.integers(2**31)))
    makers = {
        "manager": fake.name,
        "updated": fake.date,
        "ref": fake.swift8,
        "notes": fake.sentence,
    }
    for header, make in makers.items():
        tables = [
            table.append_column(f"{header} 2", [[make() for _ in range(len(table))]])
            for table in case.tables
        ]
        changes[header] = case.with_tables(tables).f1 - before
    return {"F1 before": before, **changes, "Worst": min(changes.values())}


def fewer_rows(case: Case, random: Random) -> Figures:
    """F1 on a random half of the rows, and on a tenth"""
    draw = random.random(len(case.records))
    half, tenth = case.with_rows(draw < 0.5), case.with_rows(draw < 0.1)
    pairs = tenth.scores(tenth.decision)["true_pairs"]
    return {"All": case.f1, "Half": half.f1, "Tenth": tenth.f1, "True pairs in the tenth": pairs}


def scored_pairs(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the links and of the doubtful pairs, and whether each is a true pair."""
    parts = filter(None, (case.decision.links, case.decision.doubtful))
    left, right, score = map(np.concatenate, zip(*parts, strict=True))
    once = np.unique(pair_numbers(left, right), return_index=True)[1]
    if len(case.tables) == 2:  # the truth says nothing of pairs within a file
        once = once[case.records.source_of[left[once]] != case.records.source_of[right[once]]]
    return score[once], case.truth.holds(left[once], right[once])


def calibration(case: Case, random: Random) -> Figures:
    """Pairs scored 0.9 or more"""
    score, true = scored_pairs(case)
    sure = true[score >= SURE]
    return {"Pairs": len(sure), "Share right": float(sure.mean())} if len(sure) else {"Pairs": 0}


def renamed(case: Case, random: Random) -> Figures:
    """The second file's headers renamed and its columns shuffled"""
    if len(case.tables) != 2:
        return None
    left, right = case.tables
    right = right.select(random.permutation(right.num_columns).tolist())
    names = [name if name == "id" else f"x{at}" for at, name in enumerate(right.column_names)]
    return _change(case.f1, case.with_tables([left, right.rename_columns(names)]).f1)


def previous(case: Case, random: Random) -> Figures:
    """A tenth more rows, with --previous"""
    old = random.random(len(case.records)) < 1 / 1.1
    before = pipeline.resolve(case.with_rows(old).records, case.options)
    with TemporaryDirectory() as folder:
        pipeline.write_outcome(Path(folder), before, case.options)
        options = Options(previous=Path(folder))
        after = pipeline.conclude(case.records, before.schema, case.decision, options)
    return {
        "Old rows that keep their id": float(np.mean(after.cluster_id[old] == before.cluster_id))
    }


def labels(case: Case, random: Random) -> Figures:
    """F1 with true labels on the first 50 pairs that the report offers, which are not scored"""
    if case.decision.doubtful is None:
        return None
    left, right = (side[:LABELS] for side in case.decision.doubtful[:2])
    across = case.records.source_of[left] != case.records.source_of[right]
    # A list of true links says nothing of pairs within a file.
    known = across | (len(case.tables) != 2)
    order = np.lexsort((right[known], left[known]))
    left, right = left[known][order], right[known][order]
    given = Labels(left, right, case.truth.holds(left, right))

    def f1_of_the_rest(decision: Decision) -> float:
        found = decision.cluster[left] == decision.cluster[right]
        if len(case.tables) == 2:
            found = np.isin(pair_numbers(left, right), pair_numbers(*decision.links[:2]))
        counts = case.scores(decision)
        return metrics.pairwise(
            counts["correct_pairs"] - int((found & given.match).sum()),
            counts["found_pairs"] - int(found.sum()),
            counts["true_pairs"] - int(given.match.sum()),
        )["f1"]

    taught = pipeline.resolve(case.records, case.options, given).decision
    return {"Labels": len(left), **_change(f1_of_the_rest(case.decision), f1_of_the_rest(taught))}


def _change(before: float, after: float) -> dict[str, float]:
    return {"F1 before": before, "F1 after": after, "Change": after - before}


CHECKS: dict[str, Callable[[Case, Random], Figures]] = {
    check.__name__.replace("_", "-"): check
    for check in (
        no_duplicates,
        anonymous,
        irrelevant,
        fewer_rows,
        calibration,
        renamed,
        previous,
        labels,
    )
}


def plot_reliability(curves: dict[str, tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    axes = harness.new_plot(width=8)
    axes.plot([0, 1], [0, 1], color="black", linewidth=0.7)
    for score, true in curves.values():
        bins = [(score >= a) & (score < b) for a, b in pairwise([*np.arange(10) / 10, 2])]
        points = [(score[one].mean(), true[one].mean()) for one in bins if one.sum() >= 10]
        axes.plot(*np.reshape(points, (-1, 2)).T, color="tab:blue", alpha=0.4, marker="o", ms=3)
    axes.set(xlabel="mean score of links and doubtful pairs, in bins of 10 pairs or more")
    axes.set(ylabel="share that is right; one line for each set")
    harness.save_plot(axes, path)


def print_check(check: str, results: dict[str, dict[str, float]]) -> None:
    header = list(dict.fromkeys(name for figures in results.values() for name in figures))
    rows = [[name, *figures.values()] for name, figures in results.items()]
    columns = ([each[name] for each in results.values() if name in each] for name in header)
    rows.append(["mean", *(fmean(c) if isinstance(c[0], float) else "" for c in columns)])
    harness.print_table(f"{check}: {CHECKS[check].__doc__}", ["Set", *header], rows)


@click.command()
@click.argument("data", type=harness.FOLDER)
@harness.choices_option("-c", "--check", "checks", choices=CHECKS)
@harness.sets_option
@click.option("--seed", default=0, show_default=True)
@harness.output_option
def main(data: Path, checks: list[str], names: list[str], seed: int, output: Path) -> None:
    """See how the default method holds up when the sets in DATA are altered.

    If DATA has a targets.csv, only the sets in it are used, each with weights that never saw it.
    """
    weights = folds.weights_by_source(data, output)
    results: dict[str, dict] = {check: {} for check in checks}
    curves = {}
    for each in harness.find_sets(data, names or list(harness.read_targets(data))):
        case, committee.WEIGHTS = (
            Case.read(each, Options()),
            weights.get(each.name, committee.WEIGHTS),
        )
        for check in checks:
            if figures := CHECKS[check](case, np.random.default_rng(seed)):
                results[check][each.name] = figures
                harness.progress(each.name, check, {k: round(v, 3) for k, v in figures.items()})
        if "calibration" in checks:
            curves[each.name] = scored_pairs(case)
    for check in checks:
        print_check(check, results[check])
    if curves:
        plot_reliability(curves, output / "reliability.png")


if __name__ == "__main__":
    main()
