"""From accepted links to a decision, for the methods that settle each link on its own."""

from __future__ import annotations

from typing import Any

import numpy as np

from dhat_cli.arrays import pair_numbers
from dhat_cli.resolve.linkage import components
from dhat_cli.resolve.rules import Rules
from dhat_cli.stages import Decision, Labels, Pairs, Scored

DOUBTS = 200


def decide_links(
    scored: Scored,
    accepted: np.ndarray,
    clarity: np.ndarray,
    labels: Labels,
    rules: Rules,
    model: dict[str, Any],
) -> Decision:
    """From sorted pairs of rows, with a mark on those to link. Every label and rule is obeyed.

    See `doubts` for `clarity`.
    """
    rows, is_open = len(rules.points), np.ones(len(accepted), bool)
    is_open[find_labels(scored, labels)[0]] = False
    links = Scored(*(part[accepted & is_open] for part in scored))
    links = rules.obeyed(with_labels(links, labels, rows), labels)
    doubtful = doubts(scored, np.where(is_open, clarity, np.inf))
    return Decision(
        links,
        components(rows, links.left, links.right),
        confidence(scored, links, rows),
        model,
        doubtful=Scored(*(part[doubtful] for part in scored)),
        histogram=histogram(scored.score),
    )


def doubts(pairs: Pairs | Scored, clarity: np.ndarray) -> list[int]:
    """The places of the least clear pairs, each record in one at most. Infinity means no doubt."""
    unclear = np.flatnonzero(np.isfinite(clarity))
    if len(unclear) > 20 * DOUBTS:
        unclear = np.flatnonzero(clarity <= np.partition(clarity, 20 * DOUBTS)[20 * DOUBTS])
    chosen, seen = list[int](), set[int]()
    for pair in unclear[np.argsort(clarity[unclear], kind="stable")[: 20 * DOUBTS]].tolist():
        ends = {pairs.left[pair], pairs.right[pair]}
        if len(chosen) < DOUBTS and not ends & seen:
            chosen.append(pair)
            seen |= ends
    return chosen


def histogram(scores: np.ndarray) -> list[int]:
    return np.histogram(scores.clip(0, 1), 20, (0, 1))[0].tolist()


def find_labels(pairs: Pairs | Scored, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The places of the labelled pairs among the candidates, and their labels."""
    keys, wanted = pair_numbers(*pairs[:2]), pair_numbers(*labels[:2])
    places = np.searchsorted(keys, wanted)
    found = np.searchsorted(keys, wanted, side="right") > places
    return places[found], labels.match[found]


def with_labels(links: Scored, labels: Labels, rows: int) -> Scored:
    """Add the pairs labelled as matches; drop the weakest links that join a pair labelled apart."""
    same = np.sort([labels.left[labels.match], labels.right[labels.match]], axis=0)
    same = np.unique(same.astype(np.int32), axis=1)
    left, right = np.concatenate([same, [links.left, links.right]], axis=1, dtype=np.int32)
    score = np.concatenate([np.ones(same.shape[1], np.float32), links.score])
    apart = labels.left[~labels.match], labels.right[~labels.match]

    cluster = components(rows, left, right)
    torn = np.isin(cluster[left], cluster[apart[0]][cluster[apart[0]] == cluster[apart[1]]])
    kept = ~torn
    for link in sorted(np.flatnonzero(torn), key=lambda at: -score[at]):
        kept[link] = True
        cluster = components(rows, left[kept & torn], right[kept & torn])
        kept[link] = (cluster[apart[0]] != cluster[apart[1]]).all()
    order = np.flatnonzero(kept)[np.lexsort((right[kept], left[kept]))]
    return Scored(left[order], right[order], score[order])


def confidence(scored: Scored, links: Scored, rows: int) -> np.ndarray:
    """A linked row's best link; for a lone row, what its best candidate lacks of 1."""
    best, linked = np.zeros((2, rows), np.float32)
    for scores, pairs in ((best, scored), (linked, links)):
        for side in (pairs.left, pairs.right):
            np.maximum.at(scores, side, pairs.score)
    return np.where(linked > 0, linked, 1 - best)
