"""A cheap first look that spares most pairs of a large input their features.

It sees only how many pairs of letters each field's two cells share, and whether a cell has moved to
another field. It is fitted to the network's own scores on the sample, and lets through practically
all that could be a match.
"""

from __future__ import annotations

import numpy as np

from dhat_cli.index.texts import Texts
from dhat_cli.index.tidy import END
from dhat_cli.index.tokens import fetch_ahead, mix
from dhat_cli.kernel import count_bits, lean_kernel, prefetch
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.score.arithmetic import logistic_regression
from dhat_cli.stages import Pairs

# A field's state. MOVED is for a cell that the other record holds in another field.
BLANK, EQUAL, MOVED, UNLIKE = range(4)
# From UNLIKE on come these shares of the pairs of letters that only one of the cells has, and then
# the same again where one cell lies within the other.
DISTANCES = (0.25, 0.45, 0.65, 0.85, 1.0)
STATES, BITS = UNLIKE + 2 * len(DISTANCES), 64
DISTANCE_BY_COUNTS = np.digitize(
    np.arange(BITS + 1)[:, None] / np.arange(BITS + 1).clip(1), DISTANCES, right=True
).astype(np.uint8)
AHEAD = 8  # pairs, whose signatures are fetched from memory meanwhile
POSSIBLE = -2.0  # log-odds of the pairs that must get through
LOST = 0.004  # the share of those that may not; few of them are matches
PROMISING = -3.0  # the log-odds of being one of those, from which any pair gets through
FEWEST_POSSIBLE = 250  # to fit the screen to
MOST_FITTED = 15_000  # pairs of each kind
MOST_FIELDS = 50
CELLS_PER_BATCH = 1 << 17


def fit_screen(texts: Texts, fields: int, rows: Pairs, log_odds: np.ndarray) -> np.ndarray:
    """A weight for each field and state. A pair gets through if its sum is not negative."""
    apart = rows.left != rows.right
    if np.count_nonzero(apart) < 10 * FEWEST_POSSIBLE or fields > MOST_FIELDS:
        return np.zeros((fields, STATES), np.float32)
    signatures = _signatures(texts, np.append(rows.left[apart], rows.right[apart]), fields)
    ends, log_odds = np.arange(len(signatures), dtype=np.int32).reshape(2, -1), log_odds[apart]
    states = _states(signatures, *ends)
    # Where matches are rare, the nearest misses make up the number.
    best = log_odds >= min(POSSIBLE, np.sort(log_odds)[-FEWEST_POSSIBLE])
    weights = _never_less_for_closer(_regression(states, best))
    sums = weights[np.arange(fields), states[log_odds >= POSSIBLE]].sum(axis=1)
    # The margin keeps the pairs that tie with the lowest, which rounding would otherwise split.
    lowest = np.quantile(np.append(sums, PROMISING), LOST, method="lower") - 0.01
    return weights - min(lowest, PROMISING) / fields


def _regression(states: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """From an even part of the possible pairs, and of the others."""
    chosen, counts = [], []
    for pairs in (np.flatnonzero(possible), np.flatnonzero(~possible)):
        step = len(pairs) // MOST_FITTED + 1
        chosen.append(pairs[::step])
        counts.append(np.full(len(chosen[-1]), step))
    pairs, trials = np.concatenate(chosen), np.concatenate(counts)
    marks = np.eye(STATES)[states[pairs]].reshape(len(pairs), -1)
    return logistic_regression(marks, trials * possible[pairs], trials).reshape(-1, STATES)


def _never_less_for_closer(weights: np.ndarray) -> np.ndarray:
    """A sample with few matches says little about the states that matches are in."""
    apart, within = np.hsplit(weights[:, UNLIKE:], 2)
    apart[:, ::-1] = np.maximum.accumulate(apart[:, ::-1], axis=1)
    np.maximum(within, apart, out=within)
    np.maximum(weights[:, EQUAL], apart[:, 0], out=weights[:, EQUAL])
    return weights


def gets_through(screen: np.ndarray, texts: Texts, rows: Pairs) -> np.ndarray:
    """A mark on the pairs of rows that are worth their features."""
    if not (screen.any() and len(rows.left)):
        return np.ones(len(rows.left), bool)
    signatures = _signatures(texts, np.arange(len(texts.files), dtype=np.int32), len(screen))

    def through(batch: slice) -> np.ndarray:
        states = _states(signatures, rows.left[batch], rows.right[batch])
        sums = np.zeros(len(states), np.float32)
        for weights, own in zip(screen, states.T, strict=True):
            sums += weights.take(own)
        return sums >= 0

    parts = in_parallel(through, batches(len(rows.left), CELLS_PER_BATCH // len(screen)))
    return np.concatenate(list(parts)) | (rows.left == rows.right)


def _states(signatures: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Per pair of these signatures, and field."""
    states = np.empty((len(left), signatures.shape[1]), np.uint8)
    _find_states(signatures, left.astype(np.int32), right.astype(np.int32), states)
    return states


@lean_kernel
def _find_states(
    signatures: np.ndarray, left: np.ndarray, right: np.ndarray, states: np.ndarray
) -> None:
    for pair in range(len(left)):
        ahead = min(pair + AHEAD, len(left) - 1)
        prefetch(signatures, left[ahead])
        prefetch(signatures, right[ahead])
        ours, theirs = signatures[left[pair]], signatures[right[pair]]
        for field in range(len(ours)):
            one, other = ours[field], theirs[field]
            is_moved = False
            for place in range(len(ours)):
                is_moved |= (theirs[place] == one) & (one != 0)
                is_moved |= (ours[place] == other) & (other != 0)
            if one == other:
                state = EQUAL if one else BLANK
            elif is_moved or not (one and other):
                state = MOVED if is_moved else BLANK
            else:
                only_ours, only_theirs = count_bits(one & ~other), count_bits(other & ~one)
                state = (
                    UNLIKE + DISTANCE_BY_COUNTS[only_ours + only_theirs, count_bits(one | other)]
                )
                # A cell that was cut short still has a pair of its own, with the cell's end.
                state += len(DISTANCES) * (min(only_ours, only_theirs) <= 1)
            states[pair, field] = state


def _signatures(texts: Texts, rows: np.ndarray, fields: int) -> np.ndarray:
    """Per row and field, a bit for each pair of letters in the cell."""
    signatures = np.zeros((len(rows), fields), np.uint64)

    def sign(batch: slice) -> None:
        _sign(texts, rows[batch], signatures[batch].ravel())

    list(in_parallel(sign, batches(len(rows), CELLS_PER_BATCH // fields)))
    return signatures


@lean_kernel
def _sign(texts: Texts, rows: np.ndarray, signatures: np.ndarray) -> None:
    cell, before, bits = 0, np.uint8(END), 0
    for place, row in enumerate(rows):
        fetch_ahead(texts, rows, place)
        for letter in texts.letters[texts.starts[row] : texts.starts[row + 1]]:
            bit = 1 << (mix(before * 256 + letter) >> 57)
            if letter != END:
                bits |= bit
            else:
                signatures[cell] = bits and bits | bit
                cell, bits = cell + 1, 0
            before = letter
