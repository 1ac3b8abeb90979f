"""What the other pairs say about a pair: its rivals, its shared partners, and its files' habits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dhat_cli.kernel import inlined, kernel, lean_kernel, prefetch
from dhat_cli.score.arithmetic import probability
from dhat_cli.score.network import LOG_ODDS_UNIT

SUREST = 10.0  # log-odds beyond this say no more to other pairs
LEVELS = (-5.0, -2.0, 0.0, 2.0, 5.0)  # of log-odds, at which a file's habits are counted
END_FEATURES, HABITS = 16, 2 * (len(LEVELS) + 3) + 3
STANDING = np.dtype([(name, "f4") for name in ("best", "second", "third", "partners", "odds")])
UNOPPOSED = np.array([(-SUREST, -SUREST, -SUREST, 0, 0)], STANDING)
AHEAD = 12  # pairs, whose right ends are fetched from memory meanwhile


class Graph(NamedTuple):
    """Pairs of nodes, sorted, with left <= right. A node paired with itself has identical rows."""

    left: np.ndarray
    right: np.ndarray
    files: np.ndarray  # per node
    copies: np.ndarray  # per node, its number of rows
    starts: np.ndarray  # per node, where its neighbours start
    neighbours: np.ndarray  # in order
    pair_of: np.ndarray  # beside each neighbour
    # Per end and pair. A node's pairs with one file are a contest, in which they are rivals.
    contests: np.ndarray

    @staticmethod
    def of(left: np.ndarray, right: np.ndarray, files: np.ndarray, copies: np.ndarray) -> Graph:
        return Graph(left, right, files, copies, *_adjacency(left, right, files))

    def habit_of(self, pairs: np.ndarray) -> np.ndarray:
        """For each end of these pairs, its row in `habits`."""
        files = self.files[np.stack([self.left[pairs], self.right[pairs]])].astype(np.int64)
        return 2 * files + (files[0] != files[1])


class Standings(NamedTuple):
    log_odds: np.ndarray  # per pair
    beliefs: np.ndarray  # the same as probabilities
    contests: np.ndarray  # a STANDING for each
    nodes: np.ndarray  # a STANDING for each node: in its own file, and across files


def standings(graph: Graph, log_odds: np.ndarray) -> Standings:
    clipped = np.clip(log_odds, -SUREST, SUREST, dtype=np.float32)
    beliefs = probability(clipped)
    contests = UNOPPOSED.repeat(graph.contests.max(initial=0) + 1)
    nodes = UNOPPOSED.repeat(2 * len(graph.files)).reshape(-1, 2)
    found = Standings(clipped, beliefs, contests, nodes)
    _enter_all(graph, found, np.exp(clipped))
    return found


def habits(graph: Graph, now: Standings, core: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each file, within itself and then across: how many of its nodes have partners."""
    files, nodes = graph.files[core], now.nodes[core]
    counts = np.bincount(files, minlength=len(sizes))
    found = np.empty((len(sizes), 2, len(LEVELS) + 3))
    for across in (0, 1):
        best, second, partners = (nodes[name][:, across] for name in ("best", "second", "partners"))
        marks = [*(best > level for level in LEVELS), second > 0, second > best - 2, partners]
        sums = np.stack([np.bincount(files, mark, len(sizes)) for mark in marks], axis=1)
        found[:, across] = sums / (counts[:, None] + 2)
        found[:, across, -3] = sums[:, -3] / (sums[:, LEVELS.index(0)] + 3)
    found = np.concatenate([np.sqrt(found[..., :-1]), np.log1p(found[..., -1:])], axis=2)
    about = np.empty((len(sizes), 2, 3))
    about[..., 0] = 0, 1
    about[..., 1] = np.sqrt(sizes / sizes.sum())[:, None]
    about[..., 2] = (3 / np.sqrt(sizes + 9))[:, None]
    return np.concatenate([found, found[:, ::-1], about], axis=2).reshape(-1, HABITS).round(4)


@kernel
def _adjacency(
    left: np.ndarray, right: np.ndarray, files: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(len(files) + 2, np.int64)
    for pair in range(len(left)):
        starts[left[pair] + 2] += left[pair] != right[pair]
        starts[right[pair] + 2] += left[pair] != right[pair]
    for node in range(len(files)):
        starts[node + 2] += starts[node + 1]
    neighbours, pair_of = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    contests, count = np.zeros((2, len(left)), np.int32), 0
    latest, latest_file = np.zeros(len(files), np.int32), np.full(len(files), -1, np.int32)
    # The pairs are sorted, so each node meets its neighbours in order, and so file by file.
    for pair in range(len(left)):
        for end in range(2 * (left[pair] != right[pair])):
            node, other = (right[pair], left[pair]) if end else (left[pair], right[pair])
            neighbours[starts[node + 1]], pair_of[starts[node + 1]] = other, pair
            starts[node + 1] += 1
            if latest_file[node] != files[other]:
                latest[node], latest_file[node], count = count, files[other], count + 1
            contests[end, pair] = latest[node]
    return starts[:-1], neighbours, pair_of, contests


@lean_kernel
def _enter_all(graph: Graph, found: Standings, odds: np.ndarray) -> None:
    for pair in range(len(odds)):
        ahead = min(pair + AHEAD, len(odds) - 1)
        prefetch(found.contests, graph.contests[1, ahead])
        prefetch(found.nodes, graph.right[ahead])
        left, right = graph.left[pair], graph.right[pair]
        across = int(graph.files[left] != graph.files[right])
        score = found.log_odds[pair], found.beliefs[pair], odds[pair]
        for end in range(2 * (left != right)):
            _enter(found.contests[graph.contests[end, pair]], score)
            _enter(found.nodes[right if end else left, across], score)


@inlined
def _enter(standing: Any, score: tuple[float, float, float]) -> None:
    log_odds, belief, odds = score
    standing.third = max(standing.third, min(standing.second, log_odds))
    standing.second = max(standing.second, min(standing.best, log_odds))
    standing.best = max(standing.best, log_odds)
    standing.partners += belief
    standing.odds += odds


@inlined
def _squashed(value: float) -> float:
    return value / (abs(value) + 2)


@inlined
def _fetch_ahead(
    graph: Graph, own: Standings, now: Standings, pairs: np.ndarray, place: int
) -> None:
    far, near = pairs[min(place + AHEAD, len(pairs) - 1)], pairs[min(place + 2, len(pairs) - 1)]
    prefetch(graph.starts, graph.right[far])
    prefetch(graph.copies, graph.right[far])
    prefetch(graph.files, graph.right[far])
    prefetch(now.nodes, graph.right[far])
    for end in range(2):
        prefetch(now.contests, graph.contests[end, far])
        prefetch(own.contests, graph.contests[end, far])
    prefetch(graph.neighbours, graph.starts[graph.right[near]])
    prefetch(graph.pair_of, graph.starts[graph.right[near]])


@kernel
def end_features(graph: Graph, own: Standings, now: Standings, pairs: np.ndarray) -> np.ndarray:
    """For each end of these pairs. `own` is from the pairs alone, and `now` from the last round."""
    features = np.zeros((2, len(pairs), END_FEATURES), np.float32)
    seen, vouched = np.empty(2, np.float32), np.empty(2, np.float32)
    for place, pair in enumerate(pairs):
        _fetch_ahead(graph, own, now, pairs, place)
        nodes = graph.left[pair], graph.right[pair]
        log_odds, alone = now.log_odds[pair], own.log_odds[pair]
        for end in range(2):
            features[end, place, 0] = log_odds / LOG_ODDS_UNIT
            features[end, place, 1] = 1 - 1 / graph.copies[nodes[end]]
        if nodes[0] == nodes[1]:
            continue

        # Walk the neighbours of the end that has fewer, and seek them among the other's.
        degree = graph.starts[nodes[0] + 1] - graph.starts[nodes[0]]
        few = int(graph.starts[nodes[1] + 1] - graph.starts[nodes[1]] < degree)
        low, last = graph.starts[nodes[1 - few]], graph.starts[nodes[1 - few] + 1] - 1
        shared, detour = 0.0, -SUREST
        seen[:], vouched[:] = 0, 0
        for at in range(graph.starts[nodes[few]], graph.starts[nodes[few] + 1]):
            third, high = graph.neighbours[at], last
            while low < high:
                middle = (low + high) >> 1
                low, high = (
                    (middle + 1, high) if graph.neighbours[middle] < third else (low, middle)
                )
            if graph.neighbours[low] == third:
                near, far = graph.pair_of[at], graph.pair_of[low]
                shared += now.beliefs[near] * now.beliefs[far]
                detour = max(detour, min(now.log_odds[near], now.log_odds[far]))
                seen[few] += now.beliefs[near]
                seen[1 - few] += now.beliefs[far]
                vouched[few] += now.beliefs[near] * now.log_odds[far]
                vouched[1 - few] += now.beliefs[far] * now.log_odds[near]

        across = int(graph.files[nodes[0]] != graph.files[nodes[1]])
        for end in range(2):
            contest, first = (
                now.contests[graph.contests[end, pair]],
                own.contests[graph.contests[end, pair]],
            )
            here, elsewhere = now.nodes[nodes[end], across], now.nodes[nodes[end], 1 - across]
            rival = contest.second if log_odds >= contest.best else contest.best
            next_rival = contest.third if log_odds >= contest.second else contest.second
            first_rival = first.second if alone >= first.best else first.best
            others = max(0.0, here.partners + elsewhere.partners - now.beliefs[pair])
            out = features[end, place]
            out[2], out[3] = rival / LOG_ODDS_UNIT, next_rival / LOG_ODDS_UNIT
            out[4], out[5] = _squashed(log_odds - rival), _squashed(2 * (alone - first_rival))
            out[6] = first_rival / LOG_ODDS_UNIT
            out[7] = np.exp(alone) / first.odds
            out[8] = np.log(1 + max(0.0, contest.partners - now.beliefs[pair]))
            out[9], out[10] = elsewhere.best / LOG_ODDS_UNIT, _squashed(elsewhere.partners)
            out[11], out[12] = shared / (others + 0.3), _squashed(shared)
            # How the other end fares with this end's partners, as far as they were compared.
            out[13] = vouched[end] / (seen[end] + 0.3) / LOG_ODDS_UNIT
            out[14], out[15] = seen[end] / (others + 0.3), detour / LOG_ODDS_UNIT
    return features
