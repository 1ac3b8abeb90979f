"""From each candidate's log-odds to a ranking, links and clusters."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from dhat_cli.io.pairs import pair_table
from dhat_cli.io.records import Records
from dhat_cli.resolve.compete import compete
from dhat_cli.resolve.linkage import components
from dhat_cli.resolve.rules import Rules
from dhat_cli.stages import Decision, Labels, Pairs, Scored
from dhat_cli.xlink.candidates import numbers, ranks

CERTAIN = 25.0  # log-odds
SHIFTS = (-4.0, 5.0)  # how far the share of records with a partner may move the odds
DOUBTFUL = 200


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
    listed, (left, right, match) = numbers(*pairs), labels
    odds = odds.copy()
    odds[np.isin(pairs.left, left[match]) | np.isin(pairs.right, right[match])] = -sure
    odds[np.searchsorted(listed, numbers(left, right))] = np.where(match, sure, -sure)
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


def decide(
    rows: int, scores: Scores, accepted: np.ndarray, labels: Labels, rules: Rules
) -> Decision:
    """Every label is obeyed. From here on, rows are numbered through both tables."""
    scored = Scored(*scores.pairs, scores.score)
    unlabelled = ~_among(scores.pairs, labels)
    same = Scored(
        labels.left[labels.match], labels.right[labels.match], np.ones(labels.match.sum())
    )
    chosen = accepted & unlabelled
    # Links can chain through labels to join two rows that are labelled different.
    cluster = components(rows, *_joined(scored, chosen, same)[:2])
    broken = ~labels.match & (cluster[labels.left] == cluster[labels.right])
    links = _joined(
        scored, chosen & ~np.isin(cluster[scored.left], cluster[labels.left[broken]]), same
    )
    links = rules.obeyed(links, labels)

    strongest = np.zeros(rows)
    for ends in scores.pairs:
        np.maximum.at(strongest, ends[unlabelled], scored.score[unlabelled])
    confidence = 1 - strongest
    confidence[links.left] = confidence[links.right] = links.score
    open_pairs = np.flatnonzero(unlabelled & (scored.score > 0.02) & (scored.score < 0.999))
    doubt = abs(logit(scored.score[open_pairs]) - logit(max(scores.model["threshold"], 0.5)))
    doubtful = open_pairs[np.argsort(doubt, kind="stable")[:DOUBTFUL]]
    return Decision(
        links,
        components(rows, links.left, links.right),
        confidence.clip(0, 1),
        scores.model,
        doubtful=Scored(*(part[doubtful] for part in scored)),
        histogram=np.histogram(scored.score.clip(0, 1), 20, (0, 1))[0].tolist(),
        arrays=scores.arrays,
    )


def _joined(scored: Scored, chosen: np.ndarray, more: Scored) -> Scored:
    left, right, score = (np.append(a[chosen], b) for a, b in zip(scored, more, strict=True))
    order = np.lexsort((right, left))
    return Scored(left[order].astype(np.int32), right[order].astype(np.int32), score[order])


def _among(pairs: Pairs, others: Scored | Labels) -> np.ndarray:
    return np.isin(numbers(*pairs), numbers(others.left, others.right))


def ranking(records: Records, scores: Scores, links: Scored, top: int) -> pa.Table:
    """Links come first, and no candidate shows a higher score than one above it."""
    rank = 1 + ranks(scores.pairs.left, scores.strength + 1e3 * _among(scores.pairs, links))
    kept = np.flatnonzero(rank <= top)
    kept = kept[np.lexsort((rank[kept], scores.pairs.left[kept]))]
    left, right, score = (part[kept] for part in (*scores.pairs, scores.score))
    steps = left.astype(np.int64) * 4_000_000  # so that one running minimum restarts at each record
    millionths = np.minimum.accumulate(np.rint(score * 1e6).astype(np.int64) - steps) + steps
    return pair_table(records, left, right, rank=rank[kept], score=millionths / 1e6)
