"""The paper's steps 5 and 6: votes, and MutMax clustering."""

from __future__ import annotations

import numpy as np

from dhat_cli.stages import Pairs


def vote_shares(features: np.ndarray, theta: float) -> np.ndarray:
    """What each feature adds to its pair's score. A missing feature does not vote."""
    voters = (~np.isnan(features)).sum(axis=1, keepdims=True)
    return (features >= np.float32(theta)) / np.maximum(voters, 1)


def score_batch(features: np.ndarray, theta: float) -> np.ndarray:
    """Two rows: the share of votes for a match, and the mean similarity that breaks its ties."""
    # One memory layout, so that the sums do not depend on where the features came from.
    features = np.ascontiguousarray(features)
    voters = np.maximum((~np.isnan(features)).sum(axis=1), 1)
    votes = (features >= np.float32(theta)).sum(axis=1)
    return (np.stack([votes, np.nansum(features, axis=1, dtype=float)]) / voters).astype(np.float32)


def mutual_best(pairs: Pairs, scores: np.ndarray, source_of: np.ndarray) -> np.ndarray:
    """The places of the pairs that both their records rank first, within each pair of files."""
    files, voted = np.int64(source_of.max(initial=0) + 1), np.flatnonzero(scores[0] > 0)
    # A record holds one contest per file. Each pair enters two, and stays while it leads.
    leaders = [(row * files + source_of[other], voted) for row, other in (pairs, pairs[::-1])]
    # The pairs come sorted, so the last ties go to the earlier row.
    for measure in (*scores, -np.arange(len(pairs.left))):
        best = np.full(len(source_of) * files, measure.min(initial=0))
        for contest, places in leaders:
            np.maximum.at(best, contest[places], measure[places])
        leaders = [(contest, at[measure[at] == best[contest[at]]]) for contest, at in leaders]
    return np.intersect1d(leaders[0][1], leaders[1][1])
