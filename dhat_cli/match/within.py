"""One file: groups grow by average linkage, and are checked on pairs that no search proposed."""

from __future__ import annotations

import numpy as np

from dhat_cli.block.auto import pair_numbers
from dhat_cli.match.graph import Graph
from dhat_cli.match.linkage import Merges, agglomerate, cut, leaf_order

FLOOR = -2.0  # merges below this are of no interest
PLAUSIBLE = -1.0
STRIDES = (1, 2, 3, 4, 6, 9, 14, 22, 35, 60, 100, 180, 300, 1000, 3000)
LARGE, LARGE_BONUS = 8, 0.3  # a group past this size makes its own values look common
USUAL_SHARE = 0.3  # of records with a duplicate; where there are fewer, the bar rises


def judge(graph: Graph, rounds: int) -> tuple[np.ndarray, Merges]:
    """Each pair's log-odds in view of its group, and the merges that follow."""
    bonus = np.zeros(graph.nodes, np.float32)
    for remaining in range(rounds, -1, -1):
        log_odds = graph.log_odds + graph.model.shifts[0, 0].astype(np.float32)
        log_odds = graph.pinned(log_odds + bonus[graph.left] + bonus[graph.right])
        merges = agglomerate(graph.nodes, graph.left, graph.right, log_odds, FLOOR)
        if not remaining:
            break
        graph.add(_across_groups(graph.nodes, merges))
        if remaining < rounds:  # only groups that were checked earn it
            group = cut(graph.nodes, merges, 0.0)
            sizes = np.bincount(group)[group]
            bonus = (LARGE_BONUS * np.log(np.maximum(1, sizes / LARGE))).astype(np.float32)
        if remaining < rounds and len(graph.left) <= 1.01 * len(log_odds) and not bonus.any():
            return judge(graph, 0)
    return log_odds, merges


def _across_groups(nodes: int, merges: Merges) -> np.ndarray:
    """Pairs at every distance within each group, so that each merge is tested by a few."""
    plausible = merges.height > PLAUSIBLE
    order = leaf_order(nodes, merges.one[plausible], merges.other[plausible])
    group = cut(nodes, merges, PLAUSIBLE)[order]
    found, first = [], np.arange(nodes)
    for stride in STRIDES:
        first = first[first + stride < nodes]
        first = first[group[first] == group[first + stride]]
        found.append(pair_numbers(order[first], order[first + stride]))
    return np.concatenate(found)


def beliefs(graph: Graph, core: np.ndarray) -> np.ndarray:
    """How far the groups bear out each pair, from 0 to 1. Also sets the model's shift."""
    _, merges = judge(graph, 2)
    groups = [cut(graph.nodes, merges, height) for height in (-1.5, -0.9, -0.4, 0.1, 0.7)]
    grouped = (np.bincount(groups[2])[groups[2]] > 1)[core].sum()
    graph.model.shifts[0, 0] = min(0, np.log((grouped + 2) / (core.sum() + 2) / USUAL_SHARE))
    return np.mean([group[graph.left] == group[graph.right] for group in groups], axis=0)
