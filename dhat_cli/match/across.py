"""Several files: how many partners a record may have, and which rivals win."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from dhat_cli.match.compete import compete
from dhat_cli.match.graph import Graph
from dhat_cli.match.model import probability

FREE_AT = 0.6  # when this share of records are someone's second suitor, nobody competes
HOPELESS = -12.0
UNLINKED = -np.inf


def judge(graph: Graph) -> np.ndarray:
    """Each pair's log-odds in view of its rivals. Pairs within a file can only speak for a merge."""
    model, log_odds = graph.model, np.full(len(graph.left), UNLINKED, np.float32)
    pinned = graph.log_odds.copy()
    pinned[graph.labelled] = np.where(graph.answers, 50, -50)
    for a, b, pairs in _file_pairs(graph):
        if a != b:
            shifted = pinned[pairs] + model.shifts[a, b]
            sharing = model.sharing[a, b], model.sharing[b, a]
            log_odds[pairs] = _compete(graph, pairs, shifted, *sharing)
        elif model.has_duplicates[a]:
            own = pinned[pairs] + model.own_bias
            log_odds[pairs] = np.where(own > 0, own, UNLINKED)
    return np.where(np.isinf(log_odds) & ~_marked(graph), UNLINKED, graph.pinned(log_odds))


def beliefs(graph: Graph, core: np.ndarray, exclusive: list[bool | None]) -> np.ndarray:
    """For each pair across files, from 0 to 1; NaN within a file. Also sets the model's counts.

    `exclusive` says for each file whether it is free of duplicates, if the user has said so.
    """
    model, favourite = graph.model, np.full((len(exclusive), graph.nodes), -1)
    for a, b, pairs in _file_pairs(graph):
        if a == b:
            continue
        log_odds, ends = graph.log_odds[pairs], (graph.left[pairs], graph.right[pairs])
        best = [log_odds == _best(end, log_odds, graph.nodes)[end] for end in ends]
        for side, (own, other) in enumerate(((a, b), (b, a))):
            keen = probability(log_odds + model.shifts[a, b] - 1) * best[side] * core[ends[side]]
            second_suitors = keen[~best[1 - side]].sum() / (keen.sum() + 3)
            sharing = min(1, second_suitors / FREE_AT) ** 3
            model.sharing[other, own] = sharing if exclusive[own] is None else not exclusive[own]
            favourite[other, ends[side][keen > 0.5]] = ends[1 - side][keen > 0.5]
        model.shifts[a, b] = _shift(graph, pairs, core, a, b)
    for a, b, pairs in _file_pairs(graph):
        if a == b:
            inferred = _has_duplicates(graph, pairs, favourite)
            model.has_duplicates[a] = inferred if exclusive[a] is None else not exclusive[a]
    within = graph.file_of(graph.left) == graph.file_of(graph.right)
    return np.where(within, np.nan, probability(2 * judge(graph)))


def _shift(graph: Graph, pairs: np.ndarray, core: np.ndarray, a: int, b: int) -> float:
    """Where most records have a partner, a fair best candidate probably is that partner."""
    sharing, shift = (graph.model.sharing[a, b], graph.model.sharing[b, a]), 0.0
    for _ in range(3):
        chances = probability(_compete(graph, pairs, graph.log_odds[pairs] + shift, *sharing))
        shares = []
        for file, ends in ((a, graph.left[pairs]), (b, graph.right[pairs])):
            own = slice(graph.starts[file], graph.starts[file + 1])
            partnered = np.minimum(1, np.bincount(ends, chances, graph.nodes))[own][core[own]]
            shares.append((partnered.sum() + 1) / (len(partnered) + 2))
        share = shares[0] if sharing[1] > 0.3 else shares[1] if sharing[0] > 0.3 else max(shares)
        shift = 0.5 * np.log((share + 0.005) / (1.005 - share))
    return float(shift)


def _has_duplicates(graph: Graph, pairs: np.ndarray, favourite: np.ndarray) -> bool:
    """Look-alikes within a file are duplicates unless they tend to have different partners."""
    alike = pairs[graph.log_odds[pairs] + graph.model.own_bias > 0]
    one, other = favourite[:, graph.left[alike]], favourite[:, graph.right[alike]]
    known = (one >= 0) & (other >= 0)
    return bool(len(alike)) and (one == other)[known].sum() >= 2 * (one != other)[known].sum()


def _compete(graph: Graph, pairs: np.ndarray, log_odds: np.ndarray, *sharing: float) -> np.ndarray:
    live, log_odds = log_odds > HOPELESS, log_odds.copy()
    ends = graph.left[pairs[live]], graph.right[pairs[live]]
    log_odds[live] = compete(*ends, log_odds[live], *sharing)
    return log_odds


def _best(nodes: np.ndarray, log_odds: np.ndarray, count: int) -> np.ndarray:
    best = np.full(count, -np.inf, log_odds.dtype)
    np.maximum.at(best, nodes, log_odds)
    return best


def _marked(graph: Graph) -> np.ndarray:
    marked = np.zeros(len(graph.left), bool)
    marked[graph.labelled] = True
    return marked


def _file_pairs(graph: Graph) -> Iterator[tuple[int, int, np.ndarray]]:
    files = len(graph.starts) - 1
    both = graph.file_of(graph.left) * files + graph.file_of(graph.right)
    for a in range(files):
        for b in range(a, files):
            yield a, b, np.flatnonzero(both == a * files + b)
