"""Tasks, put through the product's own stages, and kept on disk with their answers."""

from __future__ import annotations

import csv
import pickle
import zlib
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from tqdm import tqdm

import dhat_cli
from dhat_cli.arrays import pair_numbers
from dhat_cli.compare.comparer import Comparer
from dhat_cli.compare.names import RECORD_FEATURES
from dhat_cli.index.candidates import (
    Effort,
    candidates,
    distinct_pairs,
    distinct_rows,
)
from dhat_cli.index.texts import encode, fields_of
from dhat_cli.io.read import as_records
from dhat_cli.options import Options
from dhat_cli.parallel import settings
from dhat_cli.schema.profile import profile
from dhat_cli.score.sample import Sample, take_sample
from dhat_cli.stages import Pairs
from training import cuts
from training.neighbourhoods import neighbourhoods
from training.simulate import people, things
from training.simulate.derived import with_derived_columns
from training.simulate.tables import simulate
from training.simulate.world import World
from training.task import File, Task, load

SIMULATED = "simulated"
# Kinds of table that are too rare among the simulated ones to be learned well, with their numbers.
HOUSEHOLDS, CAREERS, SERIES = "rare-households", "rare-careers", "rare-series"
RARE = {HOUSEHOLDS: 900, CAREERS: 300, SERIES: 300}
SIMULATIONS, CUTS_OF_A_SET, CUTS_OF_A_CLEAN_TABLE = 8400, 34, 22
MOST_PAIRS, MOST_ENTRIES = 15_000, 110_000  # of one example
ANONYMOUS = 0.2  # the share of tasks whose headers say nothing
DERIVED = 0.12  # and of those with columns that follow from others
UNLISTED_SAY = 0.1  # of a pair within one file, where the truth lists only pairs across
# Merging twins is worse than missing a pair. In a real set, such a pair is often mislabelled.
LOOK_ALIKE, LOOK_ALIKE_SAY, RELATIVE_SAY = 0.6, 2.5, 3.5


class Source(NamedTuple):
    name: str
    path: Path
    fold: int


class Example(NamedTuple):
    sample: Sample
    answers: np.ndarray  # per pair, from 0 to 1
    say: np.ndarray  # per pair
    is_surrounded: np.ndarray  # per pair: the sample holds all the pairs of both its ends


def sources(data: Path | None) -> list[Source]:
    """The labelled sets in DATA, and the tables without duplicates in `clean` beside it."""
    if data is None:
        return []

    def folds(name: str) -> list[tuple[str, int]]:
        with (data / name).open(newline="", encoding="utf-8") as file:
            return [(row[0], int(row[1])) for row in list(csv.reader(file))[1:]]

    clean = data.resolve().parent / "clean"
    return [Source(name, data / name, fold) for name, fold in folds("targets.csv")] + [
        Source(f"clean-{name}", clean / f"{name}.csv", fold)
        for name, fold in folds("clean-folds.csv")
    ]


def cache_folder(root: Path) -> Path:
    """One for each state of the code that makes examples."""
    package, here = Path(dhat_cli.__file__).parent, Path(__file__).parent
    files = [
        f for name in ("kinds", "schema", "index", "compare") for f in (package / name).glob("*.py")
    ]
    files += [
        package / "score/sample.py",
        package / "score/rivals.py",
        *(here / "simulate").glob("*.py"),
    ]
    files += [here / f"{name}.py" for name in ("cuts", "examples", "neighbourhoods", "task")]
    return root / f"examples-{checksum(files)}"


def checksum(files: list[Path]) -> str:
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, sorted(files)))):08x}"


def prepare(folder: Path, real: list[Source], share: float) -> dict[str, list[Path]]:
    """By source, the files of its examples. Those that are missing are made."""
    folder.mkdir(parents=True, exist_ok=True)
    counts = {s: CUTS_OF_A_CLEAN_TABLE if s.path.is_file() else CUTS_OF_A_SET for s in real}
    counts |= {Source(name, Path(), -1): n for name, n in ({SIMULATED: SIMULATIONS} | RARE).items()}
    jobs = [
        (source, number, folder / f"{source.name}.{number}.pickle")
        for source, count in counts.items()
        for number in range(max(1, round(count * share)))
    ]
    missing = [job for job in jobs if not job[2].exists()]
    if missing:
        _make(missing[0])  # compiles the kernels once, for all the processes
        with get_context("spawn").Pool(settings.jobs) as pool:
            made = pool.imap_unordered(_make, missing[1:], chunksize=4)
            for _ in tqdm(made, "Examples", len(missing) - 1, mininterval=10):
                pass
    found: dict[str, list[Path]] = {}
    for source, _, path in jobs:
        found.setdefault(source.name, []).extend([path] * (path.stat().st_size > 0))
    return found


_load = cache(load)


def task_for(source: Source, number: int) -> tuple[Task, World]:
    seed = zlib.crc32(f"{source.name} {number}".encode())
    world = World(seed + 1, 0)
    if source.name == HOUSEHOLDS:
        return simulate(seed, int(world.spread(10, 700)), people.HOUSEHOLDS), world
    if source.name == CAREERS:  # without headers, only the look of the names shows what they are
        domain = world.choice([people.PEOPLE, people.PEOPLE, people.ORGANISATIONS])
        return _anonymous(simulate(seed, int(world.spread(60, 1500)), domain, events=1)), world
    if source.name == SERIES:  # they look much like careers, but each row is another thing
        domain = world.choice([things.TERMS, things.TERMS, things.PLACES, things.PRODUCTS])
        task = simulate(seed, int(world.spread(60, 1500)), domain, events=1)
        return _anonymous(task) if world.chance(0.4) else task, world
    if source.name != SIMULATED:
        whole = _load(source.path)
        if number < 2:
            return whole, world
        size = world.spread(8, 60) if world.chance(0.06) else world.spread(100, 3000)
        if world.chance(0.04):
            size = world.spread(4000, 20_000)
        return cuts.cut(whole, seed, int(size)), world
    low, high = world.choices(
        [(2, 8), (8, 30), (30, 300), (300, 2500), (2500, 20_000)], [3, 17, 52, 25, 3]
    )[0]
    if number % 120 == 0:  # lists of people are the ones that grow to millions
        low, high = (40_000, 250_000) if number % 720 == 0 else (4000, 40_000)
        return simulate(seed, int(world.spread(low, high)), people.PEOPLE), world
    return simulate(seed, int(world.spread(low, high))), world


def _make(job: tuple[Source, int, Path]) -> None:
    source, number, path = job
    jobs, settings.jobs = settings.jobs, 1
    pa.set_cpu_count(1)
    example = as_example(*task_for(source, number), source.name in (SIMULATED, *RARE))
    settings.jobs = jobs
    draft = path.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(example, pickle.HIGHEST_PROTOCOL) if example else b"")
    draft.replace(path)


def as_example(task: Task, world: World, is_simulated: bool = False) -> Example | None:
    """None if the task has no pair to judge."""
    if not all(len(file.cells) for file in task.files):
        return None
    if world.chance(DERIVED):
        task = with_derived_columns(task, world)
    if world.chance(ANONYMOUS):
        task = _anonymous(task)
    options = Options()
    records = as_records({str(at): _table(f) for at, f in enumerate(task.files)}, options, [])
    fields = fields_of(profile(records, options))
    if not fields:
        return None
    texts = encode(records, fields)
    nodes = distinct_rows(texts.fingerprints, records.starts)
    comparer, effort = Comparer.fit(texts, fields, nodes.rows), Effort.for_size(len(nodes.rows))
    most = min(MOST_PAIRS, MOST_ENTRIES // min(len(fields), 40))
    # Fewer neighbours let a larger table be seen whole, and teach that their number says nothing.
    affordable = most * 1.1 / len(nodes.rows) * world.uniform(0.5, 1)
    effort = effort._replace(neighbours=int(np.clip(affordable, 5, effort.neighbours)))
    pairs = nodes.pairs(candidates(texts, fields, comparer.rarity, nodes, effort))
    if not len(pairs.left):
        return None
    pairs = _with_second_neighbours(pairs, world)
    core, chosen = neighbourhoods(nodes.starts, pairs, most)
    is_cut_off = np.zeros(len(core), bool)
    is_cut_off[pairs.left[~chosen]] = is_cut_off[pairs.right[~chosen]] = True
    left, right = pairs.left[chosen], pairs.right[chosen]
    sample = take_sample(comparer, nodes, Pairs(left, right), core, np.diff(nodes.starts))

    entities = task.entities[nodes.rows]
    alike = np.bincount(nodes.of_row, task.entities == entities[nodes.of_row])
    answers = np.where(
        left == right,
        (alike[left] - 1) / (nodes.copies[left] - 1).clip(1),
        entities[left] == entities[right],
    )
    files = task.file_of[nodes.rows]
    is_known = task.is_complete | (files[left] != files[right]) | (answers > 0)
    say = np.where(is_known, 1, UNLISTED_SAY)
    if is_simulated:
        likeness = sample.features.records[:, RECORD_FEATURES.index("likeness")] / 255
        of_people = any(field.kind.role in ("given name", "person") for field in fields)
        look_alikes = (answers == 0) & (likeness > LOOK_ALIKE) & (len(fields) > 2)
        say[look_alikes] = RELATIVE_SAY if of_people else LOOK_ALIKE_SAY
    is_surrounded = ~is_cut_off[left] & ~is_cut_off[right]
    return Example(sample, answers.astype(np.float32), say.astype(np.float32), is_surrounded)


def _anonymous(task: Task) -> Task:
    headers = dict.fromkeys(header for file in task.files for header in file.headers)
    names = {header: f"c{at}" for at, header in enumerate(headers)}
    files = [file._replace(headers=[names[h] for h in file.headers]) for file in task.files]
    return task._replace(files=files)


def _with_second_neighbours(pairs: Pairs, world: World) -> Pairs:
    """Some pairs that no search proposes, like those with which a run tests its groups."""
    rng = np.random.default_rng(world.getrandbits(32))
    ends, others = np.append(*pairs), np.append(*pairs[::-1])
    order = np.lexsort((rng.random(len(ends)), ends))
    first = np.flatnonzero(np.diff(ends[order]) == 0)
    first = first[rng.random(len(first)) < world.uniform(0, 0.12)]
    one, other = others[order[first]], others[order[first + 1]]
    return distinct_pairs(np.append(pair_numbers(*pairs), pair_numbers(one, other)[one != other]))


def _table(file: File) -> pa.Table:
    return pa.table([pa.array(column, pa.string()) for column in file.cells.T], file.headers)
