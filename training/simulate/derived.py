"""Columns that follow from others, and so add no evidence of their own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from training.simulate import extras
from training.simulate.world import World
from training.task import File, Task

PARTS: tuple[Callable[[list[str]], list[str]], ...] = (
    lambda words: words,
    lambda words: words[:1],
    lambda words: words[-1:],
    lambda words: words[:1] + words[1:][-1:],
    lambda words: words[::-1],
)
LOOKED_UP = "category|place|volume|score|code|count"


def with_derived_columns(task: Task, world: World) -> Task:
    """A name beside its parts, a display label, or the population of each row's town."""
    shared = [h for h in task.files[0].headers if all(h in file.headers for file in task.files)]
    if not shared:
        return task
    # A table most often repeats the names that it starts with.
    sources = shared[:2] if world.chance(0.6) else world.choices(shared, k=2)
    for _ in range(world.choice([1, 1, 2, 3, 4])):
        if world.chance(0.7):
            used = world.choice([sources, sources[:1], sources[-1:]])
            header, derive = f"{used[0]} {world.pick('full|short|sort|display|key')}", _part(world)
        else:
            [(key, make)] = extras.extra_columns(world, 1, LOOKED_UP).items()
            used, header = [world.choice(shared)], world.pick(extras.HEADERS[key.split()[0]])
            derive = defaultdict(make, {"": ""}).__getitem__
        task = task._replace(files=[_with(file, used, header, derive) for file in task.files])
    return task


def _part(world: World) -> Callable[[str], str]:
    part = world.choice(PARTS)
    return lambda text: " ".join(part(text.split()))


def _with(file: File, used: list[str], header: str, derive: Callable[[str], str]) -> File:
    cells = file.cells[:, [file.headers.index(name) for name in used]]
    column = np.array([derive(" ".join(row).strip()) for row in cells.tolist()], object)
    return File.of([*file.headers, header], np.column_stack([file.cells, column]), file.entities)
