"""Arrow tables spread over a fixed number of shards: the one way in which data moves."""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import distinct, joint, parted
from dhat_cli.parallel import settings

if TYPE_CHECKING:
    from pyspark import RDD

Tables = dict[str, pa.Table]
Mail = Iterator[tuple[str, pa.Table, Any]]  # a name, a table, and the shard for each row or all


@dataclass(frozen=True)
class Shards:
    """The result of a shuffle. Spark keeps it on disk, and makes it again if an executor dies.

    A shard gets each table in the order of the senders, so a step always gives the same result.
    """

    rdd: RDD

    @staticmethod
    def deal(rdd: RDD, count: int, work: Callable[[int, Any], Mail]) -> Shards:
        senders = rdd.getNumPartitions()

        def post(sender: int, items: Iterable) -> Iterator:
            _start_task()
            for name, table, to in work(sender, items):
                for shard, part in enumerate(_split(table, to, count)):
                    # One sender writes even if it has no rows, so that every table has its columns.
                    if len(part) or shard % senders == sender:
                        yield shard, (name, sender, pack(part))

        return Shards(rdd.mapPartitionsWithIndex(post).partitionBy(count, int))

    def __len__(self) -> int:
        return self.rdd.getNumPartitions()

    def __add__(self, other: Shards) -> Shards:
        """Both sets of tables, side by side. Nothing moves."""
        return Shards(self.rdd.union(other.rdd))

    def send(self, work: Callable[[int, Tables], Mail], count: int = 0) -> Shards:
        return self.deal(self.rdd, count or len(self), lambda at, mail: work(at, _opened(mail)))

    def map(self, work: Callable[[int, Tables], Any]) -> RDD:
        return self.rdd.mapPartitionsWithIndex(lambda at, mail: [work(at, _opened(mail))])

    def collect(self, work: Callable[[int, Tables], Any]) -> list:
        """One small result per shard, on the driver."""
        return self.map(work).collect()

    def gather(self, name: str) -> pa.Table:
        """One whole table on the driver. It passes through Java a shard at a time."""
        parts = self.map(lambda _, got: pack(got[name])).toLocalIterator(True)
        return pa.concat_tables(map(unpack, parts))


def _split(table: pa.Table, to: Any, count: int) -> list[pa.Table]:
    """The rows for each shard, in their order."""
    to = np.broadcast_to(to, len(table))
    if np.any(to[1:] < to[:-1]):
        # NumPy sorts narrow numbers by their digits, which is many times quicker.
        table = table.take(np.argsort(to.astype(np.min_scalar_type(count)), stable=True))
    sizes = np.bincount(to, minlength=count)
    return list(map(table.slice, np.cumsum(sizes) - sizes, sizes))


def _start_task() -> None:
    settings.jobs = 1  # Spark runs a task per core
    # Spark collects garbage after each task, and would search all that our libraries hold.
    gc.freeze()


def _opened(mail: Iterable) -> Tables:
    _start_task()
    parts = defaultdict(list)
    for _, (name, _, packed) in sorted(mail, key=lambda letter: letter[1][1]):
        parts[name].append(unpack(packed))
    return {name: pa.concat_tables(tables) for name, tables in parts.items()}


def pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def unpack(packed: bytes) -> pa.Table:
    return pa.ipc.open_stream(packed).read_all()


def as_table(*columns: Any) -> pa.Table:
    return pa.table(list(columns), names=[str(at) for at in range(len(columns))])


def arrays(table: pa.Table) -> list[np.ndarray]:
    return [np.asarray(column).copy() for column in table.columns]


def once_each(items: np.ndarray, to: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs of an item and a shard that wants it."""
    return parted(distinct(joint(to, items)))[::-1]


@dataclass(frozen=True)
class Ranges:
    """Which shard owns which rows or nodes: each owns one run of every file."""

    sizes: np.ndarray  # by file, then by shard

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *self.sizes.sum(axis=1)])

    @property
    def total(self) -> int:
        return int(self.sizes.sum())

    def file_of(self, items: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts[1:], items, side="right")

    def owner(self, items: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.sizes.cumsum(), items, side="right") % self.sizes.shape[1]

    def of(self, shard: int) -> np.ndarray:
        ends = self.sizes.cumsum().reshape(self.sizes.shape)[:, shard]
        runs = map(np.arange, ends - self.sizes[:, shard], ends)
        return np.concatenate(list(runs)).astype(np.int32)
