"""From each candidate's log-odds to a ranking, links and clusters."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from dhat_cli.arrays import joint
from dhat_cli.io.pairs import pair_table
from dhat_cli.io.records import Records
from dhat_cli.resolve.compete import compete
from dhat_cli.resolve.links import decide_links
from dhat_cli.resolve.rules import Rules
from dhat_cli.stages import Decision, Labels, Pairs, Scored
from dhat_cli.xlink.candidates import ranks

CERTAIN = 25.0  # log-odds
SHIFTS = (-4.0, 5.0)  # how far the share of records with a partner may move the odds


class Scores(NamedTuple):
    """What a method makes of two tables. Each table's rows are numbered from 0."""

    pairs: Pairs
    strength: np.ndarray  # orders the pairs, also where their scores round to 0 or 1
    score: np.ndarray
    model: dict[str, Any]
    arrays: dict[str, np.ndarray]


def with_labels(
    pairs: Pairs, odds: np.ndarray, labels: Labels, sure: float = CERTAIN
) -> np.ndarray:
    """A record that is labelled as someone's partner has no other."""
    listed, (left, right, match) = joint(*pairs), labels
    odds = odds.copy()
    odds[np.isin(pairs.left, left[match]) | np.isin(pairs.right, right[match])] = -sure
    odds[np.searchsorted(listed, joint(left, right))] = np.where(match, sure, -sure)
    return odds


def overlap_shift(
    pairs: Pairs, odds: np.ndarray, sizes: np.ndarray, shift: float, rounds: int = 4
) -> float:
    """The change of the log-odds that fits the number of partners found; 0 where half have one."""
    live = odds > -12
    rivals = Pairs(pairs.left[live], pairs.right[live])
    for _ in range(rounds):
        matches = expit(contest(rivals, odds[live] + shift)).sum() + 0.5
        alone = np.maximum(sizes - matches, 0) + 1
        shift = float(np.clip(np.log(matches * np.sqrt(sizes.prod()) / alone.prod() / 2), *SHIFTS))
    return shift


def contest(pairs: Pairs, odds: np.ndarray) -> np.ndarray:
    """Very strong pairs keep their order, but within the range that `compete` can tell apart."""
    return compete(*pairs, np.minimum(odds, 15 + 10 * np.tanh((odds - 15).clip(0) / 20)))


def decide(scores: Scores, accepted: np.ndarray, labels: Labels, rules: Rules) -> Decision:
    """From here on, rows are numbered through both tables."""
    order = np.argsort(joint(*scores.pairs))
    scored = Scored(*(part[order] for part in (*scores.pairs, scores.score)))
    clarity = abs(logit(scored.score.clip(0, 1)) - logit(max(scores.model["threshold"], 0.5)))
    clarity[(scored.score < 0.02) | (scored.score > 0.999)] = np.inf
    decision = decide_links(scored, accepted[order], clarity, labels, rules, scores.model)
    decision.arrays = scores.arrays
    return decision


def _among(pairs: Pairs, others: Scored) -> np.ndarray:
    return np.isin(joint(*pairs), joint(others.left, others.right))


def ranking(records: Records, scores: Scores, links: Scored, top: int) -> pa.Table:
    """Links come first, and no candidate shows a higher score than one above it."""
    rank = 1 + ranks(scores.pairs.left, scores.strength + 1e3 * _among(scores.pairs, links))
    kept = np.flatnonzero(rank <= top)
    kept = kept[np.lexsort((rank[kept], scores.pairs.left[kept]))]
    left, right, score = (part[kept] for part in (*scores.pairs, scores.score))
    steps = left.astype(np.int64) * 4_000_000  # so that one running minimum restarts at each record
    millionths = np.minimum.accumulate(np.rint(score * 1e6).astype(np.int64) - steps) + steps
    return pair_table(records, left, right, rank=rank[kept], score=millionths / 1e6)
