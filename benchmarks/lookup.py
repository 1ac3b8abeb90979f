"""make bench-lookup"""

from __future__ import annotations

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import urlopen

import click
import numpy as np
import pandas as pd

import dhat_cli
from benchmarks import folds, harness
from benchmarks.harness import DHAT, DataSet
from benchmarks.join import f1, read, run
from benchmarks.speed import install, make_people
from dhat_cli.resolve.linkage import components

ONE_FILE = ("cora", "febrl3", "rldata10000", "chicago-childcare", "musicbrainz-20k", "census")
REFERENCES = ("fodors-zagats", "dblp-acm", "febrl4", "abt-buy", "whirl-parks", "autofj-artwork")
HELD_OUT, CLIENTS, BATCH = 1000, 8, 10


def entities(data: DataSet) -> np.ndarray:
    """Per row of a one-file set, a number that its true duplicates share."""
    ids, truth = pd.Index(read(data.files[0])["id"]), read(data.truth)
    if "cluster" in truth:
        names = truth.set_index("id")["cluster"].reindex(ids)
        return pd.factorize(names.fillna(("alone " + ids).to_series(index=ids)))[0]
    ends = (ids.get_indexer(truth[side]).astype(np.int32) for side in ("left_id", "right_id"))
    return components(len(ids), *ends)


def hold_out(data: DataSet, scratch: Path) -> tuple[DataSet, Path, np.ndarray]:
    """The set without some rows, a file of those, and a mark on them."""
    rows = read(data.files[0])
    is_held = np.random.default_rng(0).permutation(len(rows)) < min(HELD_OUT, len(rows) // 8)
    rows[~is_held].to_csv(scratch / "records.csv", index=False)
    rows[is_held].to_csv(scratch / "new.csv", index=False)
    return DataSet(scratch), scratch / "new.csv", is_held


def placement_f1(
    placed: pd.Series, clusters: pd.Series, entity: np.ndarray, is_held: np.ndarray
) -> float:
    """A held row is rightly placed in a cluster whose other rows are mostly of its entity."""
    counts = pd.DataFrame(
        {"cluster": clusters.to_numpy(), "entity": entity[~is_held]}
    ).value_counts()
    owner = counts.reset_index().drop_duplicates("cluster").set_index("cluster")["entity"]
    found = owner.reindex(placed.to_numpy()).to_numpy()
    belong = np.isin(entity[is_held], entity[~is_held]).sum()
    return float(2 * (found == entity[is_held]).sum() / (np.isfinite(found).sum() + belong))


def held_out(data: DataSet, dhat: tuple, scratch: Path) -> list[object]:
    (rest, new, is_held), entity = hold_out(data, scratch), entities(data)
    out, table = scratch / "out", scratch / "table.csv"
    run(*dhat, "run", *data.files, "-o", table)
    all_rows = read(table)["cluster_id"]
    together = placement_f1(all_rows[is_held], all_rows[~is_held], entity, is_held)
    run(*dhat, "run", *rest.files, "-o", out)
    run(*dhat, "lookup", out, "--from", new, "-o", table)
    placed, clusters = read(table)["cluster_id"], read(out / "clusters.csv")["cluster_id"]
    return [data.name, placement_f1(placed, clusters, entity, is_held), together]


def against_reference(data: DataSet, dhat: tuple, scratch: Path) -> list[object]:
    (reference, new), out, table = data.files, scratch / "out", scratch / "table.csv"
    run(*dhat, "run", reference, "-o", out)
    scores = []
    for command in (("lookup", out, "--from", new), ("join", new, reference)):
        run(*dhat, *command, "-o", table)
        scores.append(f1(read(table), data))
    return [data.name, *scores]


def speed(people: DataSet, splink: Path, seconds: float, scratch: Path) -> None:
    (rest, new, _), out = hold_out(people, scratch), scratch / "out"
    run(*DHAT, "run", *rest.files, "-o", out)
    rows, ids = read(new).drop(columns="id"), read(out / "pairs.csv").iloc[0, :2]
    lookup = (*DHAT, "lookup", out, *(f"{name}={cell}" for name, cell in rows.iloc[0].items()))
    table = [["dhat lookup, building the index", *run(*lookup).cells()]]
    for name, command in (("dhat lookup", lookup), ("dhat explain", (*DHAT, "explain", out, *ids))):
        table.append([name, *sorted(run(*command) for _ in range(5))[2].cells()])
    harness.print_table(f"Whole processes, {people.name}", ["", *harness.COST_HEADER], table)

    result, times = dhat_cli.load(out), []
    for row in rows.to_dict("records")[:300]:
        start = time.perf_counter()
        result.lookup(row)
        times.append(1000 * (time.perf_counter() - start))
    runner = Path(__file__).with_name("peers") / "run_splink_lookup.py"
    theirs = float(subprocess.check_output([splink / "bin/python", runner, rest.folder, new]))
    table = [
        ["dhat, Result.lookup", median(times), 1.0],
        ["Splink", theirs, theirs / median(times)],
    ]
    harness.print_table("One query, once loaded", ["", "Median ms", "Times dhat's"], table)
    run(*DHAT, "lookup", out, "--from", new, "--top", 1, "-o", scratch / "table.csv")
    under_load(out, rows, read(scratch / "table.csv"), seconds)


def under_load(out: Path, rows: pd.DataFrame, expected: pd.DataFrame, seconds: float) -> None:
    queries = [
        {"limit": 1, "properties": [{"pid": name, "v": cell} for name, cell in row.items()]}
        for row in rows.to_dict("records")
    ]
    lines = expected[["match_id", "matched"]].to_numpy().tolist()

    def client(first: int) -> tuple[int, int]:
        asked = differing = 0
        while time.monotonic() < end:
            batch = {at % len(rows): queries[at % len(rows)] for at in range(first, first + BATCH)}
            with urlopen(url, urlencode({"queries": json.dumps(batch)}).encode()) as response:
                for at, answer in json.load(response).items():
                    best = (answer["result"] or [{"id": "", "match": False}])[0]
                    differing += [best["id"], json.dumps(best["match"])] != lines[int(at)]
            first, asked = first + BATCH, asked + BATCH
        return asked, differing

    def megabytes_after(wait: float) -> int:
        time.sleep(wait)
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) // 1024

    command = [*DHAT, "serve", out, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            end = time.monotonic() + seconds
            with ThreadPoolExecutor(CLIENTS) as pool:
                counts = pool.map(client, range(0, len(rows), len(rows) // CLIENTS)[:CLIENTS])
                memory = [megabytes_after(seconds / 3) for _ in range(3)]
                totals = np.sum(
                    list(counts), axis=0
                ).tolist()  # an error of a client is raised here
        finally:
            server.terminate()
    header = ["Queries", "Unlike the command's", "MB at a third", "At two thirds", "At the end"]
    harness.print_table(f"{CLIENTS} clients for {seconds:.0f} s", header, [[*totals, *memory]])


@click.command(context_settings={"show_default": True})
@click.argument("data", type=harness.FOLDER, required=False)
@click.option("--rows", default=1_000_000, help="People for the timings; 0 for none.")
@click.option("--splink", type=harness.FOLDER, help="A venv with Splink; installed if left out.")
@click.option("--seconds", default=60.0, help="For which the server is kept busy.")
@click.option("--seed", default=1, help="For the people.")
@harness.output_option
def main(
    data: Path | None, rows: int, splink: Path | None, seconds: float, seed: int, output: Path
) -> None:
    """Look-ups: their accuracy if DATA is given, and their speed."""
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if data:
            unseen = {
                name: folds.dhat_with(path)
                for name, path in folds.weights_by_source(data, output).items()
            }
            sets = [make_people(100_000, seed, output), *harness.find_sets(data, ONE_FILE)]
            table = [held_out(each, unseen.get(each.name, DHAT), scratch) for each in sets]
            harness.print_table(
                "F1 of held-out rows", ["Set", "lookup", "All rows together"], table
            )
            sets = harness.find_sets(data, REFERENCES)
            table = [against_reference(each, unseen[each.name], scratch) for each in sets]
            harness.print_table(
                "F1 of one file in the other's result", ["Set", "lookup", "join"], table
            )
        if rows:
            speed(
                make_people(rows, seed, output),
                splink or install("splink", output),
                seconds,
                scratch,
            )


if __name__ == "__main__":
    main()
