"""make bench-join"""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from faker import Faker

from benchmarks import folds, harness
from benchmarks.harness import DataSet

PEERS, RUNNER = ("string_grouper", "skrub"), Path(__file__).with_name("peers") / "run_fuzzy_join.py"
SETS = ("autofj-", "sec-nasdaq", "sp500-nasdaq", "whirl-")  # left.csv has one row per entity
THRESHOLDS = np.linspace(-0.2, 1, 121)


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def f1(found: pd.DataFrame, each: DataSet, lowest: float = -np.inf) -> float:
    found = found[pd.to_numeric(found["match_score"]) >= lowest]
    truth = read(each.truth)
    true = set(zip(truth["right_id"], truth["left_id"], strict=True))
    right = sum(pair in true for pair in zip(found["id"], found["match_id"], strict=True))
    return 2 * right / (len(found) + len(true))


def run(*command: object, timeout: float = 7200) -> harness.Cost:
    cost = harness.measure(*command, timeout=timeout)
    if cost.error and cost.wall < timeout:
        raise click.ClickException(cost.error)
    return cost


def accuracy(data: Path, python: Path, output: Path, scratch: Path) -> None:
    sets = [each for each in harness.find_sets(data) if each.name.startswith(SETS)]
    weights, out = folds.weights_by_source(data, output), scratch / "out.csv"
    scores: dict[str, list] = {"dhat, unseen": [], **{peer: [] for peer in PEERS}}
    for each in sets:
        harness.progress(each.name)
        files = each.files[::-1]
        run(*folds.dhat_with(weights[each.name]), "join", *files, "-o", out)
        scores["dhat, unseen"].append(f1(read(out), each))
        for peer in PEERS:
            run(python, RUNNER, peer, *files, out, 0.1)
            scores[peer].append([f1(found, each, t) for found in [read(out)] for t in THRESHOLDS])
    for peer in PEERS:
        table = np.array(scores.pop(peer))
        best = table.mean(axis=0).argmax()
        scores[f"{peer}, at {THRESHOLDS[best]:.2f}"] = table[:, best].tolist()
    rows = [[each.name, *own] for each, *own in zip(sets, *scores.values(), strict=True)]
    rows.append(["Mean", *map(fmean, scores.values())])
    harness.print_table("F1, with each peer's best single threshold", ["Set", *scores], rows)


def write_names(rows: int, folder: Path) -> DataSet:
    """Synthetic firms. Seven in ten of the rows to look up are in the reference, with a slip."""
    fake, names = Faker(), dict[str, None]()
    fake.seed_instance(14)
    while len(names) < rows * 1.3:
        names[f"{fake.company()} {fake.city()}"] = None

    def slip(name: str) -> str:
        at = fake.random.randrange(1, len(name) - 1)
        return fake.random.choice([name[:at] + name[at + 1 :], name[:at] + name[at - 1 :], name])

    ids, texts = np.arange(len(names)), list(names)
    pd.DataFrame({"id": ids[:rows], "name": texts[:rows]}).to_csv(folder / "left.csv", index=False)
    asked = pd.DataFrame({"id": ids[-rows:], "name": map(slip, texts[-rows:])})
    asked.to_csv(folder / "right.csv", index=False)
    shared = ids[-rows:rows]
    pd.DataFrame({"left_id": shared, "right_id": shared}).to_csv(folder / "truth.csv", index=False)
    return DataSet(folder)


def speed(rows: int, python: Path, timeout: float, scratch: Path) -> None:
    names, out = write_names(rows, scratch), scratch / "out.csv"
    files = names.files[::-1]
    commands = {"dhat": (*harness.DHAT, "join", *files, "-o", out)}
    commands |= {peer: (python, RUNNER, peer, *files, out) for peer in PEERS}
    table, ours = [], None
    for name, command in commands.items():
        cost = run(*command, timeout=timeout)
        ours = ours or cost.wall
        score = "stopped" if cost.error else f1(read(out), names)
        table.append([name, *cost.cells(), f"{cost.wall / ours:.1f}", score])
    header = ["Tool", *harness.COST_HEADER, "Times dhat's", "F1, default settings"]
    harness.print_table(f"{rows:,} names against {rows:,}", header, table)


@click.command()
@click.argument("data", type=harness.FOLDER, required=False)
@click.option("--peers", type=harness.FOLDER, required=True, help="A venv with both peers.")
@click.option("--rows", default=100_000, show_default=True, help="Of the timed join; 0 for none.")
@click.option("--timeout", default=600.0, show_default=True, help="Seconds for each timed tool.")
@harness.output_option
def main(data: Path | None, peers: Path, rows: int, timeout: float, output: Path) -> None:
    """dhat join against string_grouper and skrub's fuzzy_join."""
    with TemporaryDirectory() as scratch:
        if data:
            accuracy(data, peers / "bin/python", output, Path(scratch))
        if rows:
            speed(rows, peers / "bin/python", timeout, Path(scratch))


if __name__ == "__main__":
    main()
