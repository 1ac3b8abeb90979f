"""From judged pairs of nodes to the clusters, links and doubts of rows."""

from __future__ import annotations

import numpy as np

from dhat_cli.arrays import pair_numbers, spans
from dhat_cli.index.candidates import Nodes
from dhat_cli.resolve.judge import VOTE, Known
from dhat_cli.resolve.linkage import agglomerate, components, cut, permitted
from dhat_cli.resolve.links import doubts, histogram
from dhat_cli.score.arithmetic import probability
from dhat_cli.stages import Decision, Pairs, Scored

HIGHEST_SHOWN = 12.0  # log-odds; scores have six decimals, and show no more
SAME, DIFFERENT = 1e9, -1e18  # a label outvotes all pairs, and a "no" any number of other labels
DOUBTED = 5.0  # log-odds from the cut, beyond which a pair is not worth a person's look
MOST_LINKS = 250_000  # of one cluster across two files; past this, only enough to connect it


def decide(scored: Scored, nodes: Nodes, known: Known, threshold: float) -> Decision:
    """From the log-odds of sorted pairs of nodes."""
    bar, count, files = bar_of(threshold), len(nodes.rows), nodes.files
    left, right, log_odds = (
        scored.left,
        scored.right,
        np.clip(scored.score, -HIGHEST_SHOWN, HIGHEST_SHOWN),
    )
    answers = known.answers(Pairs(left, right))
    # A node's pair with itself tells whether its identical rows are one thing.
    own_log_odds = np.where(nodes.copies > 1, -HIGHEST_SHOWN, np.inf).astype(np.float32)
    own_log_odds[left[left == right]] = log_odds[left == right]
    vague = own_log_odds <= bar
    is_ruled_out = known.forbids(Pairs(left, right), files) & (answers == 0)
    kept = (left != right) & ~vague[left] & ~vague[right] & ~is_ruled_out
    left, right, log_odds, answers = left[kept], right[kept], log_odds[kept], answers[kept]

    reach = max(VOTE, abs(bar) + 1)
    votes = np.choose(answers + 1, [DIFFERENT, np.clip(log_odds, -reach, reach), SAME])
    log_odds[answers != 0] = HIGHEST_SHOWN * answers[answers != 0]
    group = cut(count, agglomerate(count, left, right, votes, bar), bar)
    linked = (group[left] == group[right]) & (votes > bar)
    if known.exclusive.any() or known.points.size:
        strengths = np.where(answers > 0, np.inf, log_odds)
        links = Scored(left[linked], right[linked], strengths[linked])
        seats = np.where(known.exclusive[files], files, -1)
        linked[linked] = permitted(links, known.points, seats)
        group = components(count, left[linked], right[linked])
    inside = group[left] == group[right]

    rows = np.arange(len(nodes.of_row), dtype=np.int32)
    copies = rows[(nodes.rows[nodes.of_row] != rows) & ~vague[nodes.of_row]]
    ends = np.append(nodes.rows[left[linked]], nodes.rows[nodes.of_row[copies]])
    other_ends = np.append(nodes.rows[right[linked]], copies)
    cluster = components(len(rows), ends, other_ends)
    sureness = _sureness(count, left, right, log_odds, inside, own_log_odds, bar)
    scores = np.append(log_odds[linked], own_log_odds[nodes.of_row[copies]])
    if len(nodes.starts) == 3:
        direct = pair_numbers(left[linked], right[linked]), log_odds[linked]
        ends, other_ends, scores = _across_two(cluster, nodes, direct, np.maximum(sureness, bar))
    order = np.argsort(pair_numbers(ends, other_ends))
    clarity = np.abs(log_odds - bar)
    unclear = doubts(Pairs(left, right), np.where(clarity < DOUBTED, clarity, np.inf))
    return Decision(
        links=_scored(ends[order], other_ends[order], scores[order]),
        cluster=cluster,
        confidence=probability(sureness)[nodes.of_row].astype(np.float32),
        model={},
        doubtful=_scored(nodes.rows[left[unclear]], nodes.rows[right[unclear]], log_odds[unclear]),
        histogram=histogram(probability(log_odds)),
    )


def bar_of(threshold: float) -> float:
    with np.errstate(divide="ignore"):
        return float(
            np.clip(np.log(threshold) - np.log1p(-threshold), -HIGHEST_SHOWN, HIGHEST_SHOWN)
        )


def _scored(one: np.ndarray, other: np.ndarray, log_odds: np.ndarray) -> Scored:
    rows = np.minimum(one, other).astype(np.int32), np.maximum(one, other).astype(np.int32)
    return Scored(*rows, probability(log_odds.astype(np.float64)))


def _sureness(
    count: int,
    left: np.ndarray,
    right: np.ndarray,
    log_odds: np.ndarray,
    inside: np.ndarray,
    own_log_odds: np.ndarray,
    bar: float,
) -> np.ndarray:
    """Per node, the mean log-odds within its cluster; if alone, those against its best rival."""
    ends, values = np.append(left[inside], right[inside]), np.tile(log_odds[inside], 2)
    pairs, rival = (
        np.bincount(ends, minlength=count),
        np.full(count, -HIGHEST_SHOWN, log_odds.dtype),
    )
    for nodes in (left, right):
        np.maximum.at(rival, nodes, log_odds)
    alone = np.where(np.isfinite(own_log_odds), own_log_odds * np.sign(own_log_odds - bar), -rival)
    return np.where(pairs > 0, np.bincount(ends, values, count) / np.maximum(pairs, 1), alone)


def _across_two(
    cluster: np.ndarray, nodes: Nodes, known: tuple[np.ndarray, np.ndarray], sureness: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every pair of a left and a right row in one cluster, with its log-odds."""
    on_left = nodes.of_row < nodes.starts[1]
    lefts, rights = np.flatnonzero(on_left), np.flatnonzero(~on_left)
    rights = rights[np.argsort(cluster[rights], kind="stable")]
    widths = np.bincount(cluster[rights], minlength=len(cluster))
    too_many = np.bincount(cluster[lefts], minlength=len(cluster)) * widths > MOST_LINKS
    partners = np.where(
        too_many[cluster[lefts]] & (cluster[lefts] != lefts), 1, widths[cluster[lefts]]
    )
    first = (np.cumsum(widths) - widths)[cluster[lefts]]
    left, right = np.repeat(lefts, partners), rights[spans(first, partners)]

    one, other = nodes.of_row[left], nodes.of_row[right]
    log_odds = np.minimum(sureness[one], sureness[other])
    order, wanted = np.argsort(known[0]), pair_numbers(one, other)
    if len(order):
        places = order[np.minimum(np.searchsorted(known[0][order], wanted), len(order) - 1)]
        log_odds = np.where(known[0][places] == wanted, known[1][places], log_odds)
    return left, right, log_odds
