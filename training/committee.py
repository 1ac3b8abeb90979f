"""The networks that are shipped together. Each learns from the simulator, and then from real tables
too. The first stage is the same for every fold, so it is done once."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dhat_cli
from dhat_cli.parallel import settings
from training import examples

MEMBERS = 3
SIMULATED_TASKS, MIXED_TASKS = 15_000, 10_500
# The real tables are few, and the second stage learns their quirks too. So the weights are moved
# back towards the first stage by this share (Wortsman and others, 2022).
SIMULATED_SHARE = 0.35
SHORT_TASKS, SHORT_EXAMPLES = 0.15, 0.2  # shares of those, and of the examples


class Job(NamedTuple):
    examples: dict[str, list[Path]]
    tasks: int
    seed: int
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
    simulated = {examples.SIMULATED: found[examples.SIMULATED]}
    first = [
        Job(simulated, int(share * SIMULATED_TASKS), s, None, folder / f"first-{s}.npz")
        for s in seeds
    ]
    later: dict[Path, list[Job]] = {}
    for fold in hold_outs:
        held = {source.name for source in sources if source.fold == fold}
        seen = {name: files for name, files in found.items() if name not in held}
        name = f"without-{fold}" if sources else "simulated"
        later[folder / f"{name}.npz"] = [
            Job(
                seen,
                int(share * MIXED_TASKS),
                job.seed,
                job.output,
                folder / f"{name}-{job.seed}.npz",
            )
            for job in first
        ]

    # The products are small, so threads would only wait for each other, and reorder sums.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    with get_context("spawn").Pool(settings.jobs) as pool:
        begun, running = [pool.apply_async(_run, [job]) for job in first], []
        for member, first_stage in enumerate(begun):
            first_stage.get()
            running += [pool.apply_async(_run, [jobs[member]]) for jobs in later.values()]
        for result in running:
            result.get()
    for path, jobs in later.items():
        members = [
            _blended(np.load(a.output), np.load(b.output)) for a, b in zip(first, jobs, strict=True)
        ]
        np.savez(path, **{name: np.stack([own[name] for own in members]) for name in members[0]})
    return list(later)


def _blended(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> dict:
    return {n: SIMULATED_SHARE * first[n] + (1 - SIMULATED_SHARE) * second[n] for n in first}


def _run(job: Job) -> None:
    if job.output.exists():
        return
    import torch

    from training.fit import fit

    settings.jobs = 1
    torch.set_flush_denormal(True)  # the tiny slopes of sure pairs would slow every product
    weights = fit(job.examples, job.tasks, job.seed, job.start and dict(np.load(job.start)))
    np.savez(draft := job.output.with_suffix(".draft.npz"), **weights)
    draft.replace(job.output)
