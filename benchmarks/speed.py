"""make bench-speed"""

from __future__ import annotations

import compileall
import subprocess
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import click

import dhat_cli
from benchmarks import harness
from benchmarks.accuracy import run_and_score
from benchmarks.harness import Cost, DataSet, measure
from dhat_cli.io.pairs import pair_rows
from dhat_cli.io.read import read_records, read_table
from dhat_cli.options import Options
from dhat_cli.resolve.linkage import components
from dhat_cli.results.evaluate import as_truth, score_decision
from dhat_cli.stages import Pairs

PEERS = {
    "splink": ["splink==5.0.0"],
    "goldenmatch": ["goldenmatch==3.22.0", "polars<2"],
    "pyjedai": ["pyjedai==0.3.6"],
}
# Those for which peers/splink_models.py holds a model.
SETS = [
    *("fodors-zagats", "abt-buy", "dblp-acm", "febrl3", "febrl4"),
    *("rldata10000", "musicbrainz-20k", "historical-50k"),
]
Result = tuple[Cost, dict]


def install(peer: str, output: Path) -> Path:
    venv = output / "peers" / peer
    if not (venv / "installed").exists():
        harness.progress("installing", *PEERS[peer])
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", *PEERS[peer]], check=True)
        (venv / "installed").touch()
    return venv


def make_people(rows: int, seed: int, output: Path) -> DataSet:
    data = DataSet(output / f"seed-{seed}-faker-{version('faker')}" / f"people-{rows}")
    if not data.truth.exists():
        command = [sys.executable, "-m", "benchmarks.people", rows, data.folder, seed]
        subprocess.run(list(map(str, command)), check=True)
    return data


def score_pairs(data: DataSet, path: Path) -> dict[str, float]:
    """Score a peer's pairs as `dhat evaluate` scores ours."""
    options = Options(encoding="utf-8", delimiter=",")
    records = read_records(data.files, options)
    truth = as_truth(records, read_table(data.truth, options), str(data.truth))
    links = Pairs(*pair_rows(records, read_table(path, options), str(path)))
    clusters = components(len(records), *links)
    return score_decision(records, truth, clusters, links if len(data.files) == 2 else None)


def run_peer(peer: str, venv: Path, data: DataSet) -> Result:
    with TemporaryDirectory() as folder:
        runner, pairs = Path(__file__).parent / f"peers/run_{peer}.py", Path(folder) / "pairs.csv"
        cost = measure(venv / "bin/python", runner, data.folder, pairs)
        return cost, {} if cost.error else score_pairs(data, pairs)


def table_rows(name: str, results: dict[str, Result]) -> list[list[object]]:
    ours = results["dhat"][0]
    rows = []
    for tool, (cost, scores) in results.items():
        compared = tool != "dhat" and not (cost.error or ours.error)
        ratios = [
            f"{a / b:.2f}" if compared else "" for a, b in zip(cost[:3], ours[:3], strict=True)
        ]
        rows.append([name, tool, *cost.cells(), cost.error or scores["f1"], *ratios])
    return rows


def plot(people: dict[int, dict[str, Result]], path: Path) -> None:
    axes = harness.new_plot()
    for tool in next(iter(people.values())):
        done = {rows: each[tool][0].wall for rows, each in people.items() if each[tool][1]}
        axes.loglog(list(done), list(done.values()), marker="o", label=tool)
    axes.set(xlabel="rows of synthetic people", ylabel="seconds, whole process")
    axes.grid(alpha=0.3)
    axes.legend()
    harness.save_plot(axes, path)


@click.command(context_settings={"show_default": True})
@click.argument("data", type=harness.FOLDER, required=False)
@harness.sets_option
@click.option(
    "--rows",
    "sizes",
    type=click.IntRange(0),
    multiple=True,
    default=[1000, 10_000, 100_000, 1_000_000],
    help="A size of people file; 0 for none. Repeatable.",
)
@click.option("--seed", default=1, help="For the people.")
@click.option(
    "--peer",
    "peers",
    multiple=True,
    default=["splink"],
    metavar="NAME[=VENV]",
    help=f"{', '.join(PEERS)} or none, installed unless VENV has it. Repeatable.",
)
@click.option("--repeats", type=click.IntRange(1), default=1, help="Report the median run.")
@harness.output_option
def main(
    data: Path | None,
    names: list[str],
    sizes: list[int],
    seed: int,
    peers: list[str],
    repeats: int,
    output: Path,
) -> None:
    """Time dhat and its peers in turn, on synthetic people and on the sets in DATA."""
    sets = harness.find_sets(data, names or SETS) if data else []
    people = {rows: make_people(rows, seed, output) for rows in sorted(sizes) if rows}
    if not (everything := [*people.values(), *sets]):
        raise click.UsageError("nothing to time: give DATA or --rows")
    # As pip does for the peers; an editable installation leaves it undone.
    compileall.compile_dir(Path(dhat_cli.__file__).parent, quiet=1)
    with TemporaryDirectory() as kernels:  # empty, as after an installation
        tools = {"dhat": partial(run_and_score, NUMBA_CACHE_DIR=kernels)}
        for peer, _, venv in (peer.partition("=") for peer in peers if peer != "none"):
            if peer not in PEERS:
                raise click.UsageError(f"--peer must be one of {', '.join(PEERS)} or none")
            tools[peer] = partial(run_peer, peer, Path(venv) if venv else install(peer, output))
        first = {tool: run(everything[0]) for tool, run in tools.items()}
        results = {}
        for each in everything:
            harness.progress(each.name)
            rounds = [{tool: run(each) for tool, run in tools.items()} for _ in range(repeats)]
            results[each] = {
                tool: sorted((runs[tool] for runs in rounds), key=lambda r: r[0])[repeats // 2]
                for tool in tools
            }

    header = ["Set", "Tool", *harness.COST_HEADER, "F1", "Wall / dhat", "CPU / dhat", "MB / dhat"]
    title = "First run: dhat compiles its kernels"
    harness.print_table(title, header, table_rows(everything[0].name, first))
    rows = [row for each in everything for row in table_rows(each.name, results[each])]
    harness.print_table(f"Later runs: median of {repeats}, people from seed {seed}", header, rows)
    for peer in list(tools)[1:]:
        both = [r for r in map(results.get, sets) if r[peer][1] and r["dhat"][1]]
        if ratios := [r[peer][0].wall / r["dhat"][0].wall for r in both]:
            print(
                f"\n{peer}'s wall time over dhat's on {len(ratios)} set(s): geometric mean "
                f"{geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}"
            )
    if people:
        plot({rows: results[each] for rows, each in people.items()}, output / "speed.png")


if __name__ == "__main__":
    main()
