"""A cheap first look that spares most pairs of a large input their features.

It sees only how many pairs of letters each field's two cells share. It is fitted to the network's
own scores on the sample, and lets through practically all that could be a match.
"""

from __future__ import annotations

import numpy as np

from dhat_cli.index.texts import Texts
from dhat_cli.index.tidy import END
from dhat_cli.index.tokens import fetch_ahead, mix
from dhat_cli.kernel import lean_kernel
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.score.arithmetic import logistic_regression
from dhat_cli.stages import Pairs

# A field's state is 0 if a cell is blank, and 1 if the two are equal. Then come these shares of
# their pairs of letters that only one cell has.
DISTANCES = (0, 0.25, 0.45, 0.65, 0.85)
STATES, BITS = len(DISTANCES) + 2, 64
STATE_BY_COUNTS = 1 + np.digitize(
    np.arange(BITS + 1)[:, None] / np.arange(BITS + 1).clip(1), DISTANCES, right=True
).astype(np.uint8)
POSSIBLE = -2.0  # log-odds of the pairs that must get through
LOST = 0.004  # the share of those that may not; few of them are matches
PROMISING = -3.0  # the log-odds of being one of those, from which any pair gets through
FEWEST_POSSIBLE = 2000  # in the sample, to know where that share lies
MOST_FIELDS = 50
CELLS_PER_BATCH = 1 << 17


def fit_screen(texts: Texts, fields: int, rows: Pairs, log_odds: np.ndarray) -> np.ndarray:
    """A weight for each field and state. A pair gets through if its sum is not negative."""
    possible = log_odds > POSSIBLE
    if np.count_nonzero(possible) < FEWEST_POSSIBLE or fields > MOST_FIELDS:
        return np.zeros((fields, STATES), np.float32)
    states = _states(*(_signatures(texts, end, fields) for end in rows))
    # Few patterns of states occur, so each is weighed once, by its number of pairs.
    _, first, pattern = np.unique(states.view(f"V{fields}").ravel(), True, True)
    marks = np.eye(STATES)[states[first]].reshape(len(first), -1)
    weights = logistic_regression(marks, np.bincount(pattern, possible), np.bincount(pattern))
    # The margin keeps the pairs that tie with the lowest, which rounding would otherwise split.
    lowest = min(np.quantile((marks @ weights)[pattern[possible]], LOST) - 0.01, PROMISING)
    return (weights - lowest / fields).reshape(fields, STATES)


def gets_through(screen: np.ndarray, texts: Texts, rows: Pairs) -> np.ndarray:
    """A mark on the pairs of rows that are worth their features."""
    if not (screen.any() and len(rows.left)):
        return np.ones(len(rows.left), bool)
    signatures = _signatures(texts, np.arange(len(texts.files), dtype=np.int32), len(screen))

    def through(batch: slice) -> np.ndarray:
        states = _states(*(signatures.take(end[batch], axis=0) for end in rows))
        sums = np.zeros(len(states), np.float32)
        for weights, own in zip(screen, states.T, strict=True):
            sums += weights.take(own)
        return sums >= 0

    parts = in_parallel(through, batches(len(rows.left), CELLS_PER_BATCH // len(screen)))
    return np.concatenate(list(parts)) | (rows.left == rows.right)


def _states(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Per pair and field, from their signatures."""
    unshared, held = np.bitwise_count(ours ^ theirs), np.bitwise_count(ours | theirs)
    states = STATE_BY_COUNTS.take(unshared * np.int16(BITS + 1) + held)
    return states * ((ours != 0) & (theirs != 0))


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
