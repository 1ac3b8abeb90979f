"""The fast algorithms against plain ones."""

import itertools

import numpy as np
import pytest
from pytest import approx

from dhat_cli.resolve.compete import compete
from dhat_cli.resolve.linkage import agglomerate, cut


def plain_linkage(nodes, scores, floor):
    group = list(range(nodes))
    while True:
        between = {}
        for (a, b), score in scores.items():
            if group[a] != group[b]:
                between.setdefault(tuple(sorted([group[a], group[b]])), []).append(score)
        best = max(between, key=lambda pair: np.mean(between[pair]), default=None)
        if best is None or np.mean(between[best]) <= floor:
            return group
        group = [best[0] if own == best[1] else own for own in group]


@pytest.mark.parametrize("density", [0.15, 0.5, 1])
def test_agglomerate_is_average_linkage(density):
    rng = np.random.default_rng(0)
    for _ in range(40):
        pairs = np.array(
            [p for p in itertools.combinations(range(14), 2) if rng.random() < density], np.int32
        )
        scores = rng.normal(0, 3, len(pairs))
        merges = agglomerate(14, *pairs.T.copy(), scores, -1.0)
        for height in (-1, 1):
            plain = plain_linkage(14, dict(zip(map(tuple, pairs), scores, strict=True)), height)
            assert cut(14, merges, height).tolist() == plain


def test_compete_is_exact_on_trees():
    rng = np.random.default_rng(0)
    for _ in range(30):
        edges = [[0, 0]]
        for new in range(1, 8):
            edges.append(list(edges[rng.integers(new)]))
            edges[-1][rng.integers(2)] = new
        ends, log_odds = np.array(edges).T, rng.normal(0, 3, len(edges))
        choices = np.array(list(itertools.product([0, 1], repeat=len(edges))))
        weights = np.exp(choices @ log_odds)
        for end in ends:
            partners = choices @ (end[:, None] == np.arange(8))
            weights *= partners.max(axis=1) <= 1
        exact = np.log(weights @ choices / (weights @ (1 - choices)))
        assert compete(*ends, log_odds) == approx(exact, abs=0.01)
