"""The operations that the network needs beyond `+` and `@`. Training swaps in its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dhat_cli.compare.features import Features
from dhat_cli.kernel import inlined, kernel, lean_kernel

Array = Any  # a NumPy array, or a tensor in training
NEWTON_STEPS = 8


class Arithmetic:
    def array(self, values: np.ndarray) -> Array:
        return np.asarray(values, np.float32)

    def plain(self, values: Array) -> np.ndarray:
        """As NumPy, where no gradient follows."""
        return values

    def relu(self, values: Array, offsets: Array) -> Array:
        """Of their sum. The offsets are for each row, or for all. It uses up `values`."""
        _relu(np.atleast_2d(values), np.atleast_2d(offsets))
        return values

    def sigmoid(self, values: Array) -> Array:
        return probability(values)

    def highest(self, values: Array) -> Array:
        """Of each column."""
        return values.max(axis=0)

    def join(self, parts: Sequence[Array], axis: int = -1) -> Array:
        return np.concatenate(parts, axis)

    def take(self, values: Array, rows: np.ndarray) -> Array:
        return values.take(rows, axis=0)

    def dropout(self, values: Array) -> Array:
        return values

    def pool(self, hidden: Array, features: Features, offsets: Array, gains: Array) -> Array:
        return pool(hidden, features.starts, features.fields, offsets, gains)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2


def logistic_regression(
    inputs: np.ndarray, successes: np.ndarray, trials: Any = 1, offsets: Any = 0.0
) -> np.ndarray:
    """The weights, by Newton's method, under a standard normal prior."""

    def loss(weights: np.ndarray) -> float:
        log_odds = offsets + inputs @ weights
        errors = trials * np.logaddexp(0, log_odds) - successes * log_odds
        return errors.sum() + weights @ weights / 2

    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = probability(offsets + inputs @ weights)
        scaled = inputs * np.sqrt(trials * chances * (1 - chances))[:, None]
        slopes = (successes - trials * chances) @ inputs - weights
        step = np.linalg.solve(scaled.T @ scaled + np.eye(len(weights)), slopes)
        while loss(weights + step) > loss(weights):  # far from the answer, a step can overshoot
            step /= 2
        weights += step
    return weights


@lean_kernel
def _relu(values: np.ndarray, offsets: np.ndarray) -> None:
    # NumPy is several times slower with rows as short as these.
    for row in range(len(values)):
        own, added = values[row], offsets[min(row, len(offsets) - 1)]
        for unit in range(len(own)):
            value = own[unit] + added[unit]
            own[unit] = value if value > 0 else np.float32(0)


@inlined
def sum_scale(entries: int) -> np.float32:
    """Many columns repeat each other, so their sum grows ever more slowly, and then not at all."""
    return np.float32(min(0.5, 1 / np.sqrt(entries + 1e-9), 5 / (entries + 1e-9)))


@kernel
def pool(
    hidden: np.ndarray,
    starts: np.ndarray,
    fields: np.ndarray,
    offsets: np.ndarray,
    gains: np.ndarray,
) -> np.ndarray:
    """Per pair, the sum and then the maximum of its fields' hidden units.

    The maximum lets one decisive conflict outweigh much agreement.
    """
    width = hidden.shape[1]
    pooled = np.zeros((len(starts) - 1, 2 * width), np.float32)
    for pair in range(len(starts) - 1):
        sums, peaks = pooled[pair, :width], pooled[pair, width:]
        scale = sum_scale(starts[pair + 1] - starts[pair])
        for entry in range(starts[pair], starts[pair + 1]):
            field = fields[entry]
            for unit in range(width):
                value = hidden[entry, unit] + offsets[field, unit]
                value = (value if value > 0 else np.float32(0)) * gains[field, unit]
                sums[unit] += value * scale
                peaks[unit] = value if value > peaks[unit] else peaks[unit]
    return pooled
