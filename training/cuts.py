"""Many different tasks, cut from one real table."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from training.simulate import extras
from training.simulate.tables import HEADERS, row_counts
from training.simulate.world import World
from training.simulate.writer import Writer, changes_for, misplace
from training.task import File, Task

RUN = 30  # things that are neighbours in sorted order, and so keep their look-alikes


def cut(task: Task, seed: int, size: int) -> Task:
    world, rng = World(seed, size), np.random.default_rng(seed)
    world.locale, world.space = "en_US", " "
    is_clean = len(np.unique(task.entities)) == len(task.entities)
    task = sampled(task, size, rng)
    if world.chance(0.4 if is_clean else 0.08):
        task = with_duplicates(thinned(task, 1, rng), world)
    elif not is_clean and world.chance(0.42):
        task = thinned(
            task,
            world.choice(
                [1, world.uniform(0.9, 1), world.uniform(0.3, 0.9), world.uniform(0.3, 0.9)]
            ),
            rng,
        )
    if len(task.files) == 1 and world.chance(0.3):
        task = split(task, world, rng)
    elif len(task.files) == 2 and world.chance(0.25):
        task = pooled(task)
    if world.chance(0.35):
        task = narrowed(
            task, world, world.choice([0.15, 0.3, 0.3, 0.4 if is_clean else 1])
        ).decidable()
    # Where few cells of two matching rows agree, one more that never does weighs the most.
    cells = task.files[0].cells
    is_sparse = np.count_nonzero(cells == "") > 0.4 * cells.size
    if world.chance(0.5 if is_sparse else 0.12 if is_clean else 0.22):
        task = with_irrelevant_columns(task, world)
    if not is_clean and world.chance(0.1):
        task = untidied(task, world)
    return task._replace(files=task.files[:: world.choice([1, -1])])


def _main_text(file: File) -> int:
    """The place of a column of short, varied words."""
    columns = [[cell for cell in column[:300] if cell] for column in file.cells.T]
    worth = [
        len(
            {
                cell
                for cell in cells
                if sum(map(str.isalpha, cell)) > len(cell) / 2 and len(cell) < 150
            }
        )
        for cells in columns
    ]
    return int(np.argmax(np.array(worth) >= 0.85 * max(worth)))


def sampled(task: Task, size: int, rng: np.random.Generator) -> Task:
    """Whole things: at random, or in runs of sorted order."""
    entities = task.entities
    if len(entities) <= size:
        return task
    order = rng.permutation(np.unique(entities))
    if rng.random() < 0.7:
        keys = np.concatenate([file.cells[:, _main_text(file)] for file in task.files])
        order = pd.unique(entities[np.argsort([key[:30].lower() for key in keys], kind="stable")])
        runs = np.array_split(order, max(1, len(order) // RUN))
        order = np.concatenate([runs[at] for at in rng.permutation(len(runs))])
    counts, largest = np.bincount(entities), max(10, size // 5)
    chosen = order[: max(3, np.searchsorted(np.cumsum(counts[order].clip(0, largest)), size))]
    kept = np.isin(entities, chosen) & (rng.random(len(entities)) < largest / counts[entities])
    return task.rows(kept)


def thinned(task: Task, share: float, rng: np.random.Generator) -> Task:
    """This share of the things keep only one row, from a file chosen at random."""
    entities = task.entities
    favoured = rng.integers(len(task.files), size=entities.max() + 1)[entities] == task.file_of
    order = np.lexsort((rng.random(len(entities)), ~favoured))
    kept = (rng.random(entities.max() + 1) > share)[entities]
    kept[order[np.unique(entities[order], return_index=True)[1]]] = True
    return task.rows(kept)


def with_duplicates(task: Task, world: World) -> Task:
    """The distinct rows of the largest file, written again with simulated errors."""
    file = max(task.files, key=lambda file: len(file.cells))
    write = _writer(file, world, world.spread(0.05, 0.6))
    counts = row_counts(world, len(file.cells))
    files, seen = [], set()
    for at in range(len(counts[0])):
        rows, entities = [], []
        for entity, (cells, count) in enumerate(zip(file.cells.tolist(), counts, strict=False)):
            for _ in range(count[at]):
                rows.append(write(cells) if entity in seen else cells)
                entities.append(entity)
                seen.add(entity)
        files.append(File.of(file.headers, rows, entities))
    return Task(files).decidable()


def split(task: Task, world: World, rng: np.random.Generator) -> Task:
    """One file as two: at random, or as a reference list and rows to look up in it."""
    [file] = task.files
    on_left = rng.random(len(file.cells)) < 0.5
    on_right = ~on_left
    if world.chance(0.7):
        is_first = ~pd.Series(file.entities).duplicated().to_numpy()
        on_left = is_first & (rng.random(len(is_first)) < world.choice([1, world.uniform(0.5, 1)]))
        on_right = ~on_left
        if world.chance(0.5):
            on_right &= ~pd.Series(np.where(on_right, file.entities, -1)).duplicated().to_numpy()
    return Task([file.rows(on_left), file.rows(on_right)]) if on_right.sum() > 2 else task


def pooled(task: Task) -> Task:
    left, right = task.files
    if len(left.headers) > 1 or len(right.headers) > 1:
        if sorted(left.headers) != sorted(right.headers):
            return task
        right = right.columns([right.headers.index(header) for header in left.headers])
    return Task(
        [File(left.headers, np.vstack([left.cells, right.cells]), task.entities)]
    ).decidable()


def narrowed(task: Task, world: World, share: float) -> Task:
    """Without about this share of the columns, but with the main text."""
    dropped = {h for file in task.files for h in file.headers if world.chance(share)}
    files = []
    for file in task.files:
        main = _main_text(file)
        kept = [at for at, h in enumerate(file.headers) if at == main or h not in dropped]
        is_enough = len(kept) > 2 or np.mean([" " in cell for cell in file.cells[:, main]]) > 0.7
        files.append(file.columns(kept) if is_enough else file)
    return task._replace(files=files)


def untidied(task: Task, world: World) -> Task:
    """Every row with further errors, and some of its values in the wrong column."""
    files, disorder = [], world.choice([0, world.uniform(0.05, 0.5)])
    for file in task.files:
        write = _writer(file, world, world.spread(0.02, 0.2))
        rows = [misplace(write(cells), world, disorder) for cells in file.cells.tolist()]
        files.append(File.of(file.headers, rows, file.entities))
    return task._replace(files=files)


def _writer(file: File, world: World, level: float) -> Callable[[list[str]], list[str]]:
    keys = [f"column_{at}" for at in range(len(file.headers))]
    changes = dict(zip(keys, map(changes_for, file.cells.T), strict=True))
    writer = Writer(world, changes, level, False)
    writer.styles = {key: [] for key in keys}
    writer.missing[keys[_main_text(file)]] = 0
    return lambda cells: [*writer.write(dict(zip(keys, cells, strict=True)), dict, 1).values()]


def with_irrelevant_columns(task: Task, world: World) -> Task:
    makers = extras.extra_columns(world, world.choice([1, 1, 1, 2]), extras.IRRELEVANT)
    headers = [world.pick(HEADERS[key.split()[0]]) for key in makers]
    files = [
        File.of(
            [*file.headers, *headers],
            [[*row, *(make() for make in makers.values())] for row in file.cells],
            file.entities,
        )
        for file in task.files
    ]
    return task._replace(files=files)
