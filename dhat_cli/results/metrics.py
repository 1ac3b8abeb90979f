"""The measures, over row numbers and cluster labels."""

from __future__ import annotations

import numpy as np

from dhat_cli.arrays import joint

RANKS = (1, 5, 10, 15)


def pairs_within(labels: np.ndarray) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def pairwise(correct: int, found: int, true: int) -> dict[str, float]:
    """Finding nothing is precise, and where there is nothing to find, recall is full."""
    counts = {"true_pairs": true, "found_pairs": found, "correct_pairs": correct}
    return _with_f1(correct / found if found else 1.0, correct / true if true else 1.0) | counts


def b_cubed(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    if not len(found):
        return {}
    overlap = _group_sizes(joint(found, true))
    precision, recall = (float(np.mean(overlap / _group_sizes(side))) for side in (found, true))
    return {f"bcubed_{name}": value for name, value in _with_f1(precision, recall).items()}


def precision_at(
    left: np.ndarray, rank: np.ndarray, correct: np.ndarray, queries: int
) -> dict[str, float]:
    """Of the rows that have a partner, the share with one among their first k."""
    return {
        f"precision_at_{k}": len(np.unique(left[correct & (rank <= k)])) / max(queries, 1)
        for k in RANKS
    }


def _group_sizes(labels: np.ndarray) -> np.ndarray:
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return sizes[group]


def _with_f1(precision: float, recall: float) -> dict[str, float]:
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"precision": precision, "recall": recall, "f1": f1}
