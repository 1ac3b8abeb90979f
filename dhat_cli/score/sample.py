"""The pairs from which a table teaches: all of them, or those of some rows of a large input."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dhat_cli.compare.comparer import Comparer, joined
from dhat_cli.compare.features import Features
from dhat_cli.compare.traits import field_traits, table_traits
from dhat_cli.index.candidates import Nodes
from dhat_cli.score.rivals import Graph
from dhat_cli.stages import Pairs

MOST_PAIRS, MOST_ENTRIES = 150_000, 2_000_000
# One file that is too large to be seen whole gains little from more. Several files still do.
SHARE_FOR_ONE_FILE = 0.4


class Sample(NamedTuple):
    graph: Graph
    features: Features
    core: np.ndarray  # per node: it is in a fair sample, with all its pairs
    sizes: np.ndarray  # nodes of each whole file
    field_traits: np.ndarray
    table_traits: np.ndarray


def room(pairs: int, fields: int, files: int) -> int:
    """How many of these pairs to learn from. Their features are all held while adapting."""
    most = min(MOST_PAIRS, MOST_ENTRIES // fields)
    return min(most, int(SHARE_FOR_ONE_FILE * MOST_PAIRS)) if pairs > most and files == 1 else most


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


def draw(starts: np.ndarray, pairs: Pairs, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A mark on the core, and one on its pairs. Each file has an equal share of the `most` pairs.

    Nodes are in the order of their hashes, so the first ones are a fair sample.
    """
    if len(pairs.left) <= most:
        return np.ones(starts[-1], bool), np.ones(len(pairs.left), bool)
    degrees = sum(np.bincount(end, minlength=starts[-1]) for end in pairs)
    before = np.cumsum(degrees) - degrees
    before -= np.repeat(np.append(before, 0)[starts[:-1]], np.diff(starts))
    core = before < most / np.count_nonzero(np.diff(starts))
    chosen = core[pairs.left] | core[pairs.right]
    # In a small file against a huge one, a single node can have more pairs than there is room for.
    return core, chosen & (np.cumsum(chosen) <= 2 * most)
