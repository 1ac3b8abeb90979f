"""The networks that are shipped together. Each learns from the simulator, then from real tables
too, and last with the rare kinds of table added. The first stage is the same for every fold, so it
is done once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dhat_cli
from dhat_cli.parallel import settings
from training import examples

MEMBERS = 3
TASKS = (15_000, 10_500, 3000)  # by stage
SHORT_TASKS, SHORT_EXAMPLES = 0.15, 0.2  # shares of those, and of the examples


class Job(NamedTuple):
    examples: dict[str, list[Path]]
    tasks: int
    seed: int
    stage: int
    start: Path | None  # the weights to go on from
    output: Path


def train(
    data: Path | None, cache: Path, hold_outs: Sequence[int | None], short: bool, seed: int = 0
) -> list[Path]:
    """A file of weights for each fold to leave out. What today's code has made before is kept."""
    sources, folder = examples.sources(data), examples.cache_folder(cache)
    found = examples.prepare(folder, sources, SHORT_EXAMPLES if short else 1)
    score, here = Path(dhat_cli.__file__).with_name("score"), Path(__file__).parent
    code = [score / f"{name}.py" for name in ("adapt", "arithmetic", "levels", "network")]
    code += [here / f"{name}.py" for name in ("committee", "fit", "gradients", "optimiser")]
    folder /= f"weights-{examples.checksum(code)}{'-short' * short}-{seed}"
    folder.mkdir(exist_ok=True)

    share, seeds = SHORT_TASKS if short else 1, range(MEMBERS * seed, MEMBERS * (seed + 1))
    first = {examples.SIMULATED: found[examples.SIMULATED]}
    stages: list[list[Job]] = [[], [], []]

    def add(stage: int, seen: dict, seed: int, start: Path | None, name: str) -> Path:
        output = folder / f"{name}-{seed}.npz"
        stages[stage].append(Job(seen, int(share * TASKS[stage]), seed, stage, start, output))
        return output

    starts = {seed: add(0, first, seed, None, "first") for seed in seeds}
    members: dict[Path, list[Path]] = {}
    for fold in hold_outs:
        held = {source.name for source in sources if source.fold == fold}
        seen = {name: files for name, files in found.items() if name not in held}
        usual = {name: files for name, files in seen.items() if name not in examples.RARE}
        name = f"without-{fold}" if sources else "simulated"
        members[folder / f"{name}.npz"] = [
            add(2, seen, seed, add(1, usual, seed, start, name), f"{name}-last")
            for seed, start in starts.items()
        ]

    # The products are small, so threads would only wait for each other, and reorder sums.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    with get_context("spawn").Pool(settings.jobs) as pool:
        for jobs in stages:
            pool.map(_run, jobs, chunksize=1)
    for path, parts in members.items():
        each = [np.load(part) for part in parts]
        np.savez(path, **{name: np.stack([own[name] for own in each]) for name in each[0]})
    return list(members)


def _run(job: Job) -> None:
    if job.output.exists():
        return
    import torch

    from training.fit import fit

    settings.jobs = 1
    torch.set_flush_denormal(True)  # the tiny slopes of sure pairs would slow every product
    start = job.start and dict(np.load(job.start))
    weights = fit(job.examples, job.tasks, job.seed, job.stage, start)
    np.savez(draft := job.output.with_suffix(".draft.npz"), **weights)
    draft.replace(job.output)
