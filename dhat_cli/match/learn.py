"""The file teaches the model: groups and rivals say which pairs match, and the weights follow."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dhat_cli.featurize.compare import FIELD_FEATURES, PER_FIELD
from dhat_cli.featurize.texts import Field
from dhat_cli.match import across, within
from dhat_cli.match.graph import Graph
from dhat_cli.match.model import Model, probability
from dhat_cli.match.prior import PERSONAL, prior_bias, prior_weights

NEAR_MISS = -4.0  # pairs below this teach nothing about the hard ones
MOST_TRUST, HALF_TRUST = 0.5, 30  # in the file over the prior, and the matches that earn half
MOST_PAIRS, MOST_FEATURES = 30_000, 160
RIDGE = 0.003
VETO = 16.0


def fit(graph: Graph, fields: list[Field], core: np.ndarray, exclusive: list[bool | None]) -> Model:
    """`graph` holds features, and all the pairs around the nodes marked in `core`."""
    assert graph.features is not None
    files = len(exclusive)
    prior = Model(
        prior_weights(fields, graph.features[:: 1 + len(graph.features) // MOST_PAIRS]),
        prior_bias(fields, files),
        np.zeros((files, files)),
        np.zeros((files, files)),
        np.ones(files, bool),
        prior_bias(fields, 1) - prior_bias(fields, files),
    )

    def beliefs() -> np.ndarray:
        found = (
            within.beliefs(graph, core) if files == 1 else across.beliefs(graph, core, exclusive)
        )
        return np.where(core[graph.left] | core[graph.right], found, np.nan)

    graph.rescore(prior)
    for _ in range(2 if files == 1 else 1):
        believed = beliefs()
        known = ~np.isnan(believed)
        graph.rescore(_refit(prior, graph.features, believed, known, keeps_count=files == 1))
    graph.rescore(_with_vetoes(graph.model, fields, graph.features, believed > 0.5))
    beliefs()
    if len(graph.labelled):
        judged = (
            within.judge(replace(graph, labelled=graph.labelled[:0], answers=graph.answers[:0]), 0)[
                0
            ]
            if files == 1
            else across.judge(
                replace(graph, labelled=graph.labelled[:0], answers=graph.answers[:0])
            )
        )
        graph.rescore(
            _taught(
                graph.model, graph.features[graph.labelled], judged[graph.labelled], graph.answers
            )
        )
    return graph.model.round()


def _refit(
    prior: Model, features: np.ndarray, believed: np.ndarray, known: np.ndarray, keeps_count: bool
) -> Model:
    """Move towards the direction that best separates matches from near misses (a discriminant).

    Unlike a classifier fitted to the same beliefs, it learns from clear cases too, so it does
    more than repeat the scores that the beliefs came from.
    """
    before = prior.log_odds(features)
    near = NEAR_MISS - 2 * (not keeps_count) + prior.own_bias * 0
    pairs = np.flatnonzero(known & ((before > near) | (believed > 0.2)))
    pairs = pairs[:: 1 + len(pairs) // MOST_PAIRS]
    features, believed, before = features[pairs], believed[pairs], before[pairs]
    matches, misses = believed.sum(), (1 - believed).sum()
    if min(matches, misses) < 3:
        return prior
    used = np.sort(np.argsort(-np.count_nonzero(features, axis=0), kind="stable")[:MOST_FEATURES])
    balance = (believed / matches + (1 - believed) / misses) / 2
    centred = features[:, used] - balance @ features[:, used]
    covariance = (centred * balance[:, None]).T @ centred + RIDGE * np.eye(len(used))
    direction = _non_negative(covariance, (balance * believed) @ centred)
    spread = (
        balance @ (before - balance @ before) ** 2 / (balance @ (centred @ direction) ** 2 + 1e-12)
    )

    trust, weights = MOST_TRUST * matches / (matches + HALF_TRUST), prior.weights.copy()
    weights[used] += trust * (direction * np.sqrt(spread) - weights[used])
    scores = features @ weights
    bias = believed @ (before - scores) / matches
    for _ in range(10 * keeps_count):  # as many matches as were believed
        chances = probability(scores + bias)
        bias -= np.clip((chances.sum() - matches) / (chances @ (1 - chances) + 1e-9), -1, 1)
    return replace(prior, weights=weights, bias=float(bias))


def _non_negative(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Least squares by an active set. SciPy has one, but takes longer to import than most runs."""
    free = target > 0
    for _ in range(50):
        solution = np.zeros(len(target))
        solution[free] = np.linalg.solve(matrix[np.ix_(free, free)], target[free])
        pull = np.where(free, 0, target - matrix @ solution)
        if (solution < 0).any():
            free &= solution > 0
        elif pull.max() > 1e-6:
            free[pull.argmax()] = True
        else:
            break
    return np.maximum(solution, 0)


def _with_vetoes(
    model: Model, fields: list[Field], features: np.ndarray, match: np.ndarray
) -> Model:
    """Twins, or a father and son, agree on everything but one personal column.

    They are a percent or two of apparent matches. Where such clashes are commoner, yet far from
    the rule, the column itself is unreliable, and keeps its learned weight.
    """
    weights = model.weights.copy()
    for place, field in enumerate(fields):
        if field.kind.role in PERSONAL and min(column.coverage for column in field.columns) > 0.5:
            clash = place * PER_FIELD + FIELD_FEATURES.index("clash")
            clashes = int((features[match, clash] < -0.5).sum())
            if clashes < 10 or not 0.02 < clashes / match.sum() < 0.4:
                weights[clash] = max(weights[clash], VETO)
    return replace(model, weights=weights)


def _taught(model: Model, features: np.ndarray, judged: np.ndarray, answers: np.ndarray) -> Model:
    """Logistic regression on the user's answers, held close to the model by a Gaussian prior."""
    design = np.column_stack([features, np.ones(len(answers))]).astype(np.float64)
    variance = np.append(np.full(len(model.weights), 0.3), 0.3)
    judged, change = np.clip(judged, -6, 6), np.zeros(len(variance))
    step = 1 / (1 + 0.25 * (design**2 @ variance).sum())
    for _ in range(300):
        errors = answers - probability(judged + design @ change)
        change += step * (variance * (errors @ design) - change)
        change[:-1] = np.maximum(change[:-1], -model.weights)
    return replace(model, weights=model.weights + change[:-1], bias=model.bias + change[-1])
