"""The pairs from which a table teaches: all of them, or whole neighbourhoods of a large input."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dhat_cli.compare.comparer import Comparer, joined
from dhat_cli.compare.features import Features
from dhat_cli.compare.traits import field_traits, table_traits
from dhat_cli.index.candidates import Nodes
from dhat_cli.score.rivals import Graph
from dhat_cli.stages import Pairs

MOST_PAIRS, MOST_ENTRIES = 150_000, 2_000_000
HUB = 200  # candidates of one node; a small file against a huge one is all hubs


class Sample(NamedTuple):
    graph: Graph
    features: Features
    core: np.ndarray  # per node: it is in a fair sample, with the pairs of all its neighbours
    sizes: np.ndarray  # nodes of each whole file
    field_traits: np.ndarray
    table_traits: np.ndarray


def room(fields: int) -> int:
    """The number of pairs whose features can be held while adapting."""
    return min(MOST_PAIRS, MOST_ENTRIES // fields)


def take_sample(
    comparer: Comparer, nodes: Nodes, pairs: Pairs, core: np.ndarray, sizes: np.ndarray
) -> Sample:
    """From sorted pairs of nodes. Only the nodes that they touch and the core are kept."""
    used = core.copy()
    used[pairs.left] = used[pairs.right] = True
    number, rows = (np.cumsum(used) - 1).astype(np.int32), nodes.rows[used]
    left, right, copies = number[pairs.left], number[pairs.right], nodes.copies[used]
    parts = comparer.in_batches(nodes.rows_of(pairs), lambda features: features)
    traits = field_traits(comparer, nodes.rows[core])
    repeated = np.sqrt(np.count_nonzero(nodes.copies[core] > 1) / (core.sum() + 2))
    table = np.append(
        table_traits(traits, int(sizes.sum()), int(np.count_nonzero(sizes))), repeated
    )
    graph = Graph.of(left, right, comparer.texts.files[rows], copies)
    return Sample(graph, joined(parts), core[used], sizes, traits, table)


def neighbourhoods(starts: np.ndarray, pairs: Pairs, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A mark on some nodes of each file, and one on the pairs of those and of their neighbours.

    Nodes are in the order of their hashes, so the first ones are a fair sample.
    """
    if len(pairs.left) <= most:
        return np.ones(starts[-1], bool), np.ones(len(pairs.left), bool)
    return shrink(starts, *pairs, most, first_guess(int(starts[-1]), len(pairs.left), most))


def first_guess(nodes: int, pairs: int, most: int) -> float:
    """How many nodes' neighbourhoods may fit."""
    return most * (nodes / pairs) ** 2 / 2


def shrink(
    starts: np.ndarray, left: np.ndarray, right: np.ndarray, most: int, wanted: float
) -> tuple[np.ndarray, np.ndarray]:
    hub = np.bincount(left, minlength=starts[-1]) + np.bincount(right, minlength=starts[-1]) > HUB
    ordinary = ~(hub[left] | hub[right])
    while True:
        core = np.zeros(starts[-1], bool)
        for start, end in pairwise(starts):
            core[start:end][: int(wanted / (len(starts) - 1)) + 1] = True
        near, touching = core.copy(), core[left] | core[right]
        near[left[touching & ordinary]] = near[right[touching & ordinary]] = True
        chosen = near[left] | near[right]
        if chosen.sum() <= most:
            return core, chosen
        if wanted < 20:
            return core, touching & (np.cumsum(touching) <= most)
        wanted *= 0.8 * most / chosen.sum()
