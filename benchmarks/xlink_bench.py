"""Measure xlink on the cross-language sets: ranking, deciding and scale."""

from __future__ import annotations

import csv
import json
import random
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import click

from benchmarks import harness
from benchmarks.harness import DataSet
from dhat_cli.cli.xlink import xlink
from dhat_cli.results.evaluate import evaluate
from dhat_cli.xlink import encoder, weights

HEADLINE = ("ukiyoe-plain", "kyoto", "dbp15k-ja", "people-ko")
WITH_ENCODER = (*HEADLINE, "paintings-zh")
SHARES = (0.5, 0.1, 0.0)  # of each side's records that keep their partner


def sets_folder(data: Path) -> Path:
    return data / "xlink" if (data / "xlink").is_dir() else data


def run(*arguments: object) -> None:
    xlink([*map(str, arguments), "--quiet"], standalone_mode=False)


def unseen_weights(sets: list[DataSet], work: Path) -> dict[str, Path]:
    """For each set, a file of weights that were fitted on the other languages."""
    from training import xlink as training

    examples = [example for data in sets for example in training.examples(data.folder)]
    languages = {data.name: training.language_of(data.folder) for data in sets}
    work.mkdir(parents=True, exist_ok=True)
    for language in sorted(set(languages.values())):
        harness.progress("fitting without", language)
        fitted = training.fit([example for example in examples if example.language != language])
        (work / f"{language}.json").write_text(json.dumps(fitted._asdict()))
    return {name: work / f"{language}.json" for name, language in languages.items()}


def link(
    data: DataSet, work: Path, train: Path | None, *options: object, fitted: Path = weights.FILE
) -> dict[str, float]:
    """The scores of one run. The options go to `train-map`; the map remembers them."""
    harness.progress(data.name, *options)
    if train:
        run("train-map", train, "-o", work / "map.npz", *options)
    with patch.object(weights, "FILE", fitted):
        with_map = ["--map", work / "map.npz"] if train else []
        run("link", *data.files, "-o", work / "result", *with_map)
    return evaluate(work / "result", data.truth)


def read(path: Path) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def true_titles(data: DataSet) -> list[tuple[str, str]]:
    left, right = (dict(read(path)) for path in data.files)
    return [(left[one], right[other]) for one, other in read(data.truth)]


def make_set(folder: Path, titles: Sequence[tuple[str, str]], share: float = 1.0) -> DataSet:
    """Two equal tables, shuffled, in which this share of the records has a partner."""
    size = int(len(titles) / (2 - share))
    left, right = list(range(size)), list(range(len(titles) - size, len(titles)))
    random.Random(0).shuffle(right)
    files: dict[str, Iterable[Sequence[str]]] = {
        "left": [("id", "title"), *((f"L{n}", titles[n][0]) for n in left)],
        "right": [("id", "title"), *((f"R{n}", titles[n][1]) for n in right)],
        "truth": [("left_id", "right_id"), *((f"L{n}", f"R{n}") for n in right if n < size)],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return DataSet(folder)


def with_mean(rows: list[list], names: Sequence[str]) -> list[list]:
    chosen = [row[1:] for row in rows if row[0] in names]
    if len(chosen) < len(names):
        return rows
    rows = [[f"{name} *" if name in names else name, *cells] for name, *cells in rows]
    return [*rows, ["mean of *", *map(mean, zip(*chosen, strict=True))]]


def ranking(sets: list[DataSet], work: Path, fitted: dict[str, Path]) -> None:
    rows = []
    for data in sets:
        maps = None, data.folder / "train.csv"
        alone, taught = (link(data, work, train, fitted=fitted[data.name]) for train in maps)
        ranks = [taught[f"precision_at_{n}"] for n in (1, 5, 10, 15)]
        rows.append([data.name, alone["precision_at_1"], *ranks])
    header = ["Set", "No map, top 1", "Top 1", "Top 5", "Top 10", "Top 15"]
    harness.print_table("No encoder", header, with_mean(rows, HEADLINE))


def neural(sets: list[DataSet], work: Path, name: str) -> None:
    if not find_spec("sentence_transformers"):
        print("\nThe encoder was not measured: it needs `pip install '.[neural]'`.")
        return
    rows = []
    for data in (data for data in sets if data.name in WITH_ENCODER):
        sides = zip(*true_titles(data), strict=True)
        left, right = (encoder.encode(encoder.load(name), side) for side in sides)
        plain = mean(float(best == n) for n, best in enumerate((left @ right.T).argmax(1)))
        scores = link(data, work, data.folder / "train.csv", "--encoder", name)
        rows.append([data.name, plain, scores["precision_at_1"]])
    header = ["Set", "Plain cosine, top 1", "xlink, top 1"]
    harness.print_table(f"With {name}", header, with_mean(rows, WITH_ENCODER))


def deciding(sets: list[DataSet], work: Path, fitted: dict[str, Path]) -> None:
    rows = []
    for data in sets:
        rows.append(row := [data.name])
        for share in SHARES:
            partial = make_set(work / data.name, true_titles(data), share)
            scores = link(partial, work, data.folder / "train.csv", fitted=fitted[data.name])
            links = f"{scores['found_pairs']:,} of {len(read(partial.files[0])):,}"
            row.append(f"{scores['precision']:.3f} / {scores['recall']:.3f}" if share else links)
    header = ["Set", *(f"{share:.0%}: precision / recall" for share in SHARES[:-1]), "0%: links"]
    harness.print_table("pairs.csv, by the share of records with a partner", header, rows)


def wide_set(folder: Path, titles: Sequence[tuple[str, str]], rows: int, columns: int) -> DataSet:
    """A title, and columns that each draw on 3 to 3,000 values: other titles, or numbers."""
    dice, numbers = random.Random(0), [(str(n), str(n)) for n in range(10_000)]
    sizes = [int(3 * 1000 ** dice.random() ** 4) for _ in range(columns - 1)]
    stocks = [dice.sample(numbers if at % 2 else titles, size) for at, size in enumerate(sizes)]
    records = [[title, *map(dice.choice, stocks)] for title in dice.sample(titles, rows)]
    data = make_set(folder, [record[0] for record in records])
    for at, path in enumerate(data.files):
        lines = [["id", *(f"{'ab'[at]}{n}" for n in range(columns))]]
        lines += [[id_, *(cell[at] for cell in records[int(id_[1:])])] for id_, _ in read(path)]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(lines)
    return data


def scale(data: DataSet, work: Path, sizes: Sequence[int], against: Path | None) -> None:
    """Each title is two real ones joined, so every half recurs in other titles."""
    titles, dice, rows = true_titles(data), random.Random(0), []
    sets = {"5,000 rows, 200 columns": wide_set(work / "wide", titles, 5000, 200)}
    for size in sizes:
        halves = (dice.sample(titles, 2) for _ in range(size))
        joined = [(f"{a} {c}", f"{b} {d}") for (a, b), (c, d) in halves]
        sets[f"{size:,} titles"] = make_set(work / f"titles-{size}", joined)
    programs = {"this": (*harness.DHAT, "xlink")} | ({"other": (against,)} if against else {})
    for (name, given), (version, program) in product(sets.items(), programs.items()):
        learned = work / f"{version}.npz"
        harness.measure(*program, "train-map", data.folder / "train.csv", "-o", learned)
        options = ["-o", work / version, "--map", learned]
        harness.measure(*program, "link", *make_set(work / "warm", titles[:50]).files, *options)
        cost = harness.measure(*program, "link", *given.files, *options)
        if cost.error:
            raise click.ClickException(cost.error)
        top = evaluate(work / version, given.truth)["precision_at_1"]
        rows.append([name, version, top, *cost.cells()])
    harness.print_table("Scale", ["A side", "Version", "Top 1", *harness.COST_HEADER], rows)


@click.command()
@click.argument("data", type=harness.FOLDER)
@harness.choices_option("--part", "parts", choices=("ranking", "deciding", "encoder", "scale"))
@harness.sets_option
@click.option("--encoder", "name", default="sentence-transformers/LaBSE", show_default=True)
@click.option("--size", "sizes", multiple=True, default=(100_000,), show_default=True)
@click.option("--against", type=Path, help="Another xlink program, to time beside this one.")
@click.option("--seen", is_flag=True, help="The shipped weights, which have seen every language.")
@harness.output_option
def main(
    data: Path,
    parts: list[str],
    names: list[str],
    name: str,
    sizes: list[int],
    against: Path | None,
    seen: bool,
    output: Path,
) -> None:
    """DATA holds one folder per set, each with left, right, truth and train.csv."""
    data, work = sets_folder(data), output / "xlink"
    sets = harness.find_sets(data, names)
    fitted = {data.name: weights.FILE for data in sets}
    if not seen and {"ranking", "deciding"} & set(parts):
        fitted = unseen_weights(harness.find_sets(data), work)
    if "ranking" in parts:
        ranking(sets, work, fitted)
    if "deciding" in parts:
        deciding(sets, work, fitted)
    if "encoder" in parts:
        neural(sets, work, name)
    if "scale" in parts:
        scale(max(sets, key=lambda data: data.truth.stat().st_size), work, sizes, against)


if __name__ == "__main__":
    main()
