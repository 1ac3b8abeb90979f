"""From each candidate's log-odds to a ranking, links and clusters."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

from dhat_cli.io.pairs import pair_table
from dhat_cli.io.records import Records
from dhat_cli.match.compete import compete
from dhat_cli.match.linkage import components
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


def with_labels(pairs: Pairs, odds: np.ndarray, labels: Labels) -> np.ndarray:
    """A record that is labelled as someone's partner has no other."""
    listed, (left, right, match) = numbers(*pairs), labels
    odds = odds.copy()
    odds[np.isin(pairs.left, left[match]) | np.isin(pairs.right, right[match])] = -CERTAIN
    odds[np.searchsorted(listed, numbers(left, right))] = np.where(match, CERTAIN, -2 * CERTAIN)
    return odds


def weigh_rivals(
    pairs: Pairs, odds: np.ndarray, sizes: np.ndarray, shift: float
) -> tuple[np.ndarray, float]:
    """Log-odds given the rivals, and the prior that fits the number of partners found.

    The weights were set for tables in which half of the records have a partner.
    """
    live = odds > -12
    rivals = Pairs(pairs.left[live], pairs.right[live])
    for _ in range(4):
        matches = expit(contest(rivals, odds[live] + shift)).sum() + 0.5
        alone = np.maximum(sizes - matches, 0) + 1
        shift = float(np.clip(np.log(matches * np.sqrt(sizes.prod()) / alone.prod() / 2), *SHIFTS))
    return contest(pairs, odds + shift), shift


def contest(pairs: Pairs, odds: np.ndarray) -> np.ndarray:
    """Very strong pairs keep their order, but within the range that `compete` can tell apart."""
    return compete(*pairs, np.minimum(odds, 15 + 10 * np.tanh((odds - 15).clip(0) / 20)))


def ranking(records: Records, scored: Scored, strength: np.ndarray, top: int) -> pa.Table:
    """No candidate shows a higher score than one that is ranked above it."""
    rank = ranks(scored.left, strength) + 1
    kept = np.flatnonzero(rank <= top)
    kept = kept[np.lexsort((rank[kept], scored.left[kept]))]
    left, right, score = (part[kept] for part in scored)
    steps = left.astype(np.int64) * 4_000_000  # so that one running minimum restarts at each record
    millionths = np.minimum.accumulate(np.rint(score * 1e6).astype(np.int64) - steps) + steps
    return pair_table(records, left, right, rank=rank[kept], score=millionths / 1e6)


def decision(
    rows: int, scored: Scored, accepted: np.ndarray, labels: Labels, model: dict[str, Any]
) -> Decision:
    """Rows are numbered through both tables here. Every label is obeyed."""
    same = Pairs(labels.left[labels.match], labels.right[labels.match])
    unlabelled = ~np.isin(numbers(scored.left, scored.right), numbers(labels.left, labels.right))
    chosen = accepted & unlabelled
    group = components(rows, *same)
    # A link between groups that labels have formed could join two rows labelled different.
    apart = np.sort(group[np.stack([labels.left, labels.right])[:, ~labels.match]], axis=0)
    joined = np.sort(group[np.stack([scored.left, scored.right])], axis=0)
    chosen &= ~np.isin(numbers(*joined), numbers(*apart))
    left, right, score = (
        np.concatenate([ours[chosen], theirs])
        for ours, theirs in zip(scored, (*same, np.ones(len(same.left))), strict=True)
    )
    order = np.lexsort((right, left))
    links = Scored(left[order].astype(np.int32), right[order].astype(np.int32), score[order])

    strongest = np.zeros(rows)
    for ends in (scored.left, scored.right):
        np.maximum.at(strongest, ends[unlabelled], scored.score[unlabelled])
    confidence = 1 - strongest
    confidence[links.left] = confidence[links.right] = links.score
    open_pairs = np.flatnonzero(unlabelled & (scored.score > 0.02))
    doubt = abs(scored.score[open_pairs] - model["threshold"])
    doubtful = open_pairs[np.argsort(doubt, kind="stable")[:DOUBTFUL]]
    return Decision(
        links,
        components(rows, links.left, links.right),
        confidence,
        model,
        doubtful=Scored(*(part[doubtful] for part in scored)),
        histogram=np.histogram(scored.score.clip(0, 1), 20, (0, 1))[0].tolist(),
    )
