"""Levels of agreement, and how usual each one is in a field of this table.

These are Fellegi and Sunter's m and u probabilities. Two given names that differ wholly weigh
little where a fifth of the matches have such names, and much where no other match has.
"""

from __future__ import annotations

import numpy as np

from dhat_cli.compare.features import Features
from dhat_cli.compare.names import FIELD_FEATURES
from dhat_cli.kernel import kernel

ONE_SIDED, EQUAL, SLIP, CONTAINED, PARTLY, DIFFERENT, LEVELS = range(7)
MOST, SOME = 0.85 * 255, 0.45 * 255  # of a cell, as a feature's byte
COMPARED, SAME_WORDS, ONE_EDIT, SPELLING, ALIGNED_LOW, ALIGNED_HIGH = map(
    FIELD_FEATURES.index,
    ("compared", "same_words", "one_edit", "spelling", "aligned_share_low", "aligned_share_high"),
)
RATES = 5  # numbers for each field and level


@kernel
def slots(features: Features) -> np.ndarray:
    """Per entry, its field and its level as one number."""
    found = np.empty(len(features.fields), np.int32)
    for at, entry in enumerate(features.entries):
        if not entry[COMPARED]:
            level = ONE_SIDED
        elif entry[SAME_WORDS]:
            level = EQUAL
        elif entry[ALIGNED_LOW] > MOST or (entry[ONE_EDIT] and entry[SPELLING] > SOME):
            level = SLIP
        elif entry[ALIGNED_HIGH] > MOST:
            level = CONTAINED
        else:
            level = PARTLY if max(entry[ALIGNED_HIGH], entry[SPELLING]) > SOME else DIFFERENT
        found[at] = features.fields[at] * LEVELS + level
    return found


def rates(counts: np.ndarray) -> np.ndarray:
    """From the pairs by field, level and group (closest, matches, near misses): on a log scale,
    each group's share at each level, and the matches' share and number at that level or a worse.

    One pair is taken off each count, so that a pair cannot vouch for itself.
    """
    matches = counts[..., 1:2]
    as_bad = np.cumsum(matches[:, ::-1], axis=1)[:, ::-1]
    as_bad[:, ONE_SIDED] = matches[:, ONE_SIDED]
    counts = np.concatenate([counts, as_bad], axis=2)
    others = (counts - 1).clip(0)
    totals = counts.sum(axis=1, keepdims=True)[..., [0, 1, 2, 1]]
    shares = np.log((others + 0.2) / (totals + 1.2) + 0.001) / 3 + 0.6
    return np.concatenate([shares, others[..., 3:] / (others[..., 3:] + 3)], axis=2)
