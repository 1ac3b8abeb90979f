"""Batches on threads. Arrow, NumPy and our kernels all release the interpreter lock."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Settings:
    jobs: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    progress: bool = False

    def __post_init__(self) -> None:
        self.jobs = self.jobs or os.cpu_count() or 1


settings = Settings()


def batches(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> Iterator[Result]:
    """Results in the order of the items, with only a few held at any time."""
    results = _ordered(work, items) if len(items) > 1 else map(work, items)
    if label and settings.progress:
        from tqdm import tqdm

        return iter(tqdm(results, label, len(items), leave=False, delay=1, unit="batch"))
    return results


def _ordered(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    with ThreadPoolExecutor(settings.jobs) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > settings.jobs + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
