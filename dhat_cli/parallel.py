"""Batches on threads. Arrow, NumPy and our kernels all release the interpreter lock."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def usable_cores(root: Path = Path("/")) -> int:
    """A container sees all of its host's cores, and is throttled if it works on too many."""
    return min([os.process_cpu_count() or 1, *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """The CPU limits, in cores, of our Linux control group and of the groups above it."""
    try:
        lines = (root / "proc/self/cgroup").read_bytes().splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, group = os.fsdecode(line).partition(":")[2].partition(":")
        if not controllers:  # version 2
            mount, files = "", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may have its own group mounted as the top one, which the parents reach.
        own = PurePosixPath(group.lstrip("/"))
        for level in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            with suppress(OSError, ValueError):  # no limit is written as "max" or -1
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                if quota > 0 and period > 0:
                    yield math.ceil(quota / period)


@dataclass
class Settings:
    jobs: int = field(default_factory=usable_cores)
    progress: bool = False
    quiet: bool = False
    is_program: bool = False  # the process is ours, and not a caller's


settings = Settings()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads would change the order of sums, and with it the last digits of the scores.

    The commands turn them off before NumPy starts, but a caller's process has started it already.
    """
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


def batches(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> Iterator[Result]:
    """Results in the order of the items, with only a few held at any time."""
    results = _ordered(work, items) if min(len(items), settings.jobs) > 1 else map(work, items)
    if label and settings.progress:
        from tqdm import tqdm

        return iter(tqdm(results, label, len(items), leave=False, delay=1, unit="batch"))
    return results


def sort_in_place(numbers: np.ndarray) -> None:
    halves = [numbers]
    if settings.jobs > 1 and len(numbers) > 1 << 20:
        numbers.partition(len(numbers) // 2)
        halves = [numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]]
    list(in_parallel(lambda half: half.sort(), halves))


def _ordered[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    with ThreadPoolExecutor(settings.jobs) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > settings.jobs + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
