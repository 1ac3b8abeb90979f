"""Which words translate which, learned from pairs of texts (IBM Model 1)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from dhat_cli.xlink.grams import WIDTH, frequency

ROUNDS = 5
UNTRANSLATED = 0.02  # the chance that a word answers to nothing in the other text
NEGLIGIBLE = 0.02


def learn(
    source: sparse.csr_array, target: sparse.csr_array, support: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Source terms, target terms met with them in `support` pairs, and the chance of each."""
    terms = source.tocoo()
    met = target[terms.row].tocoo()
    pair, term = terms.row[met.row].astype(np.int64), terms.col[met.row].astype(np.int64)
    entries, entry, times = np.unique(
        term * WIDTH + met.col, return_inverse=True, return_counts=True
    )
    slot = np.unique(pair * WIDTH + met.col, return_inverse=True)[1]
    rows, columns = np.divmod(entries, WIDTH)
    anyway = frequency(target)[met.col] / max(target.shape[0], 1) + UNTRANSLATED
    chances, occasions = np.full(len(entries), 0.1), frequency(source)[rows] + 1
    for _ in range(ROUNDS):
        claims = chances[entry]
        shares = claims / (np.bincount(slot, claims)[slot] + anyway)
        chances = np.bincount(entry, shares) / occasions
    keep = (chances > NEGLIGIBLE) & (times >= support)
    return rows[keep].astype(np.int32), columns[keep].astype(np.int32), chances[keep]


def translate(
    source: sparse.csr_array, rows: np.ndarray, columns: np.ndarray, chances: np.ndarray
) -> sparse.csr_array:
    """For each text, how strongly each target term is expected."""
    table = sparse.csr_array((chances.astype(np.float32), (rows, columns)), (WIDTH, WIDTH))
    return (source @ table).minimum(1)
