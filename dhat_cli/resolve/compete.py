"""Rival pairs compete for a record, which has one partner at most."""

from __future__ import annotations

import numpy as np

ROUNDS = 12
LIMIT = 60.0  # log-odds beyond this would overflow, and say no more
SECOND_PARTNER = 1e-12  # the factor on its odds; at 0, sure rivals would be lost in rounding


def compete(left: np.ndarray, right: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Each pair's log-odds given its rivals, by belief propagation."""
    odds = np.exp(np.clip(log_odds, -LIMIT, LIMIT, dtype=np.float64))
    from_left = from_right = np.ones(len(odds))
    for _ in range(ROUNDS):
        from_left = _room(left, odds * from_right)
        from_right = _room(right, odds * from_left)
    return np.log(odds * from_left * from_right)


def _room(records: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The factor by which the other pairs of its record lower each pair's odds."""
    claims = np.log1p(SECOND_PARTNER * odds)
    rivals = np.maximum(np.bincount(records, claims)[records] - claims, 0)
    return SECOND_PARTNER / (SECOND_PARTNER * np.exp(-rivals) - np.expm1(-rivals))
