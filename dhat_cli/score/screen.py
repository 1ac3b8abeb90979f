"""A cheap first look that spares most pairs of a large input their features.

It sees only whether each field's cells are equal, start or end alike, or differ. It is fitted to
the network's own scores on the sample, and lets through practically all that could be a match.
"""

from __future__ import annotations

import numpy as np

from dhat_cli.index.texts import Texts
from dhat_cli.index.tidy import END
from dhat_cli.kernel import kernel
from dhat_cli.score.arithmetic import probability
from dhat_cli.stages import Pairs

MISSING, EQUAL, ALIKE, DIFFERENT, STATES = range(5)
ALIKE_LETTERS = 4  # in common at the start and the end together
POSSIBLE = -2.0  # log-odds of the pairs that must get through
LOST = 0.004  # the share of those that may not; few of them are matches
FEWEST_POSSIBLE = 2000  # in the sample, to know where that share lies
MOST_FIELDS = 50
NEWTON_STEPS = 8


def fit_screen(texts: Texts, fields: int, rows: Pairs, log_odds: np.ndarray) -> np.ndarray:
    """A weight for each field and state. A pair gets through if its sum is not negative."""
    possible = log_odds > POSSIBLE
    if np.count_nonzero(possible) < FEWEST_POSSIBLE or fields > MOST_FIELDS:
        return np.zeros((fields, STATES), np.float32)
    states = _states(texts, fields, *rows)
    # Few patterns of states occur, so each is weighed once, by its number of pairs.
    _, first, pattern = np.unique(states.view(f"V{fields}").ravel(), True, True)
    marks = np.eye(STATES)[states[first]].reshape(len(first), -1)
    weights = _logistic(marks, np.bincount(pattern, possible), np.bincount(pattern))
    # The margin keeps the pairs that tie with the lowest, which rounding would otherwise split.
    lowest = np.quantile((marks @ weights)[pattern[possible]], LOST) - 0.01
    return (weights - lowest / fields).reshape(fields, STATES)


def _logistic(inputs: np.ndarray, successes: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Regression by Newton's method, held near zero."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = probability(inputs @ weights)
        curvature = inputs.T * (trials * chances * (1 - chances)) @ inputs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, (successes - trials * chances) @ inputs - weights)
    return weights


def gets_through(screen: np.ndarray, texts: Texts, rows: Pairs) -> np.ndarray:
    if not screen.any():
        return np.ones(len(rows.left), bool)
    left, right = (np.array(end, np.int32) for end in rows)
    states = _states(texts, len(screen), left, right) + STATES * np.arange(len(screen))
    return (screen.take(states).sum(axis=1) >= 0) | (rows.left == rows.right)


@kernel
def _states(texts: Texts, fields: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    text, states = texts.letters, np.empty((len(left), fields), np.uint8)
    for pair in range(len(left)):
        a, b = texts.starts[left[pair]], texts.starts[right[pair]]
        for field in range(fields):
            start = 0
            while text[a + start] == text[b + start] and text[a + start] != END:
                start += 1
            a_end, b_end = a + start, b + start
            while text[a_end] != END:
                a_end += 1
            while text[b_end] != END:
                b_end += 1
            shorter, end = min(a_end - a, b_end - b), 0
            while start + end < shorter and text[a_end - end - 1] == text[b_end - end - 1]:
                end += 1
            if shorter == 0:
                states[pair, field] = MISSING
            elif start == a_end - a == b_end - b:
                states[pair, field] = EQUAL
            else:
                is_alike = start + end >= min(shorter, max(ALIKE_LETTERS, 2 * shorter // 3))
                states[pair, field] = ALIKE if is_alike else DIFFERENT
            a, b = a_end + 1, b_end + 1
    return states
