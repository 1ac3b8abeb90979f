"""Which pairs and rows of a result the page holds."""

from __future__ import annotations

import numpy as np

from dhat_cli.arrays import places_in_groups
from dhat_cli.resolve.decide import bar_of
from dhat_cli.stages import Decision, Pairs, Scored

MOST_DOUBTFUL, SAMPLED = 200, 100
DOUBT = 3.0  # log-odds from the threshold; at even odds, the scores from 0.05 to 0.95
EVERY_ROW = 50_000
# Of a larger result: the cells of the page, and the rows of any one cluster.
MOST_CELLS, MOST_MEMBERS = 300_000, 200


def doubtful_pairs(decision: Decision, is_probability: bool) -> Scored:
    """The decisions that were close, the closest first."""
    offered = decision.doubtful
    if offered is None or not len(offered.left):
        weakest = np.argsort(decision.links.score, kind="stable")
        offered = Scored(*(column[weakest] for column in decision.links))
    bar = bar_of(decision.model.get("threshold") or 0.5)
    low, high = 1 / (1 + np.exp(-(bar + np.array([-DOUBT, DOUBT]))))
    is_close = (
        (offered.score >= low) & (offered.score <= high) if is_probability else offered.score < 1
    )
    return Scored(*(column[is_close][:MOST_DOUBTFUL] for column in offered))


def random_matches(decision: Decision, files: int) -> tuple[Pairs, int]:
    """A fair sample of the pairs that `dhat evaluate` counts as found, and their number."""
    random = np.random.default_rng(0)
    if files == 2:
        total = len(decision.links.left)
        chosen = random.choice(total, min(SAMPLED, total), replace=False)
        return Pairs(decision.links.left[chosen], decision.links.right[chosen]), total
    # In the order of their clusters, each row makes a pair with each of the mates before it.
    order = np.argsort(decision.cluster, kind="stable")
    ends = np.cumsum(places_in_groups(decision.cluster[order]))
    total = int(ends[-1]) if len(ends) else 0
    chosen = random.choice(total, min(SAMPLED, total), replace=False)
    later = np.searchsorted(ends, chosen, "right")
    return Pairs(order[later - (ends[later] - chosen)], order[later]), total


def shown_rows(decision: Decision, columns: int, needed: np.ndarray) -> np.ndarray:
    """All rows; or the needed ones with their clusters, and the largest and least sure clusters."""
    cluster = decision.cluster
    if len(cluster) <= EVERY_ROW:
        return np.arange(len(cluster))
    sizes, sureness = np.bincount(cluster), np.ones(cluster.max() + 1, np.float32)
    np.minimum.at(sureness, cluster, decision.confidence)
    several, room = np.flatnonzero(sizes > 1), min(MOST_CELLS // columns, EVERY_ROW) // 2
    chosen = [cluster[needed]]
    for merit in (-sizes, sureness):
        ranked = several[np.argsort(merit[several], kind="stable")]
        chosen.append(ranked[np.cumsum(sizes[ranked].clip(max=MOST_MEMBERS)) <= room])
    rows = np.flatnonzero(np.isin(cluster, np.concatenate(chosen)))
    rows = rows[np.lexsort((decision.confidence[rows], cluster[rows]))]
    return np.union1d(rows[places_in_groups(cluster[rows]) < MOST_MEMBERS], needed)
