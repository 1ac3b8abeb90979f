"""Candidates: each distinct record's nearest neighbours, in its own file and in the others."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dhat_cli.arrays import distinct, pair_numbers, parted
from dhat_cli.index.keys import Plan, record_keys
from dhat_cli.index.search import NO_POINTS, build_index, pack, search
from dhat_cli.index.texts import Field, Texts
from dhat_cli.index.tokens import STEPS, Rarity
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.stages import Pairs

LOPSIDED = 10  # times the size of another file
MOST_FILES = 8  # more are searched as one, or the work would grow with their square
NEIGHBOURHOOD = 8  # times the distance that a rule allows
# Relatives share everything else, so keys of two words start from the words in these.
NAMING = ("given name", "person", "birth date", "date")


class Nodes(NamedTuple):
    """Identical rows of a file are one node. Nodes are ordered by content, not by position."""

    rows: np.ndarray  # the first row of each node
    of_row: np.ndarray
    starts: np.ndarray  # the first node of each file, then the total

    @property
    def copies(self) -> np.ndarray:
        """Per node, its number of rows."""
        return np.bincount(self.of_row, minlength=len(self.rows)).astype(np.int32)

    @property
    def files(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int16), np.diff(self.starts))

    def rows_of(self, pairs: Pairs) -> Pairs:
        """Pairs of nodes as pairs of their first rows."""
        return Pairs(self.rows[pairs.left], self.rows[pairs.right])

    def pairs(self, rows: Pairs) -> Pairs:
        """Pairs of rows as distinct, sorted pairs of nodes."""
        return distinct_pairs(pair_numbers(self.of_row[rows.left], self.of_row[rows.right]))


class Effort(NamedTuple):
    """Per record. Small inputs can afford more; past a size it stays the same."""

    keys: int
    postings: int
    neighbours: int

    @staticmethod
    def for_size(nodes: int) -> Effort:
        def afford(total: float, least: int, most: int) -> int:
            return int(np.clip(total / max(nodes, 1), least, most))

        return Effort(afford(1e7, 30, 1200), afford(6e7, 150, 20_000), afford(8e5, 5, 16))

    def tops(self, starts: np.ndarray) -> np.ndarray:
        """The neighbours that a record of each file keeps in each: few in a far smaller one."""
        sizes = np.diff(starts).clip(1)
        across = max(3, self.neighbours // 2)
        tops = np.clip(LOPSIDED * across * sizes // sizes[:, None], 2, across)
        np.fill_diagonal(tops, self.neighbours if len(sizes) == 1 else 3)
        return tops


def distinct_rows(fingerprints: np.ndarray, starts: np.ndarray) -> Nodes:
    rows, of_row, node_starts = [], [], [0]
    for start, end in pairwise(starts):
        _, first, inverse = np.unique(
            fingerprints[start:end], return_index=True, return_inverse=True
        )
        rows.append(first + start)
        of_row.append(inverse + node_starts[-1])
        node_starts.append(node_starts[-1] + len(first))
    return Nodes(
        np.concatenate(rows, dtype=np.int32),
        np.concatenate(of_row, dtype=np.int32),
        np.array(node_starts),
    )


def keys_for(
    texts: Texts, fields: list[Field], rarity: Rarity, rows: np.ndarray, lone: bool = False
) -> tuple[np.ndarray, ...]:
    """The keys of some rows: see `record_keys`.

    A very common token costs more than it finds. A `lone` one, which a single row holds, can only
    be found by rows that come later.
    """
    effort, shared = Effort.for_size(rarity.nodes), np.array([f.is_shared for f in fields], bool)
    plan = Plan(
        most=effort.keys,
        rarest=float(not lone),
        commonest=np.log(max(effort.postings / 2, rarity.nodes / 200)) * STEPS,
        log_nodes=np.log(rarity.nodes + 10),
        is_shared=shared,
        is_naming=np.array([field.kind.role in NAMING for field in fields], bool),
        order=np.argsort(~shared, stable=True),
    )
    return record_keys(texts, rarity, plan, rows)


def packed_keys(
    texts: Texts, fields: list[Field], rarity: Rarity, rows: np.ndarray, lone: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The keys of all nodes, each with its node (see `pack`), and the nodes' norms."""

    def keys_of(batch: slice) -> tuple[np.ndarray, np.ndarray]:
        keys, sizes, norms = keys_for(texts, fields, rarity, rows[batch], lone)
        return pack(keys, sizes, batch.start, len(rows)), norms

    keyed = in_parallel(keys_of, batches(len(rows), 1 << 13) or [slice(0, 0)], "index")
    packed, norms = zip(*keyed, strict=True)
    return np.concatenate(packed), np.concatenate(norms)


def candidates(
    texts: Texts,
    fields: list[Field],
    rarity: Rarity,
    nodes: Nodes,
    effort: Effort,
    points: np.ndarray = NO_POINTS,
) -> Pairs:
    """Pairs of rows: each node's first row with its neighbours', and with its own copies."""
    packed, norms = packed_keys(texts, fields, rarity, nodes.rows)
    keyings = [packed]
    if points.size and len(norms) > effort.postings // 4:
        # A search reads only so many holders of a key, and those might all be forbidden ones.
        # So it runs again with keys that only nodes of one neighbourhood share.
        bits = len(norms).bit_length()
        salts = neighbourhood_salts(points)
        keyings.append(packed ^ (salts >> bits << bits)[packed & (1 << bits) - 1])
    starts = searched_as(nodes.starts)
    files = [range(start, end) for start, end in pairwise(starts)]
    copies = np.flatnonzero(nodes.rows[nodes.of_row] != np.arange(len(nodes.of_row)))
    found = [pair_numbers(nodes.rows[nodes.of_row[copies]], copies)]
    for keys in keyings:
        index = build_index(keys, norms)
        for queries, tops in zip(files, effort.tops(starts).tolist(), strict=True):
            for targets, top in zip(files, tops, strict=True):
                left, right, _ = search(index, queries, targets, top, effort.postings, points)
                found.append(pair_numbers(nodes.rows[left], nodes.rows[right]))
    return distinct_pairs(np.concatenate(found))


def neighbourhood_salts(points: np.ndarray) -> np.ndarray:
    return hashed(np.zeros(len(points), np.int64), np.floor(points / NEIGHBOURHOOD))


def searched_as(starts: np.ndarray) -> np.ndarray:
    """The starts of the files, as the search divides them."""
    return starts if len(starts) - 1 <= MOST_FILES else starts[[0, -1]]


def hashed(fingerprints: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Fingerprints that also tell rows of different points apart."""
    if not points.size:
        return fingerprints
    mixed = fingerprints.view(np.uint64)
    for bits in np.nan_to_num(points, nan=np.inf).reshape(len(points), -1).view(np.uint64).T:
        mixed = (mixed ^ bits ^ bits >> 32) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 29
    return (mixed >> 1).view(np.int64)


def distinct_pairs(numbers: np.ndarray) -> Pairs:
    """From `pair_numbers`, sorted."""
    return Pairs(*parted(distinct(numbers)))
