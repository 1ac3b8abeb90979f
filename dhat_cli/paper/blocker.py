"""The paper's step 3: the overlap blocker, and the choice of its key."""

from __future__ import annotations

import string
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from dhat_cli.arrays import distinct, joint, parted, spans
from dhat_cli.paper.profile import Values
from dhat_cli.parallel import in_parallel
from dhat_cli.stages import Pairs

SAMPLE_ROWS = 4096  # per file; up to this size the key is chosen on exact counts
BATCH_POSTINGS = 1 << 21
NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def words_of(text: str) -> list[str]:
    return text.translate(NO_PUNCTUATION).split()


@dataclass(frozen=True)
class Bags:
    """The distinct tokens of each value, with their counts. Value -1, the missing one, is empty."""

    vocabulary: list[str]
    keys: np.ndarray  # value * len(vocabulary) + token, sorted
    tokens: np.ndarray
    counts: np.ndarray
    starts: np.ndarray  # per value
    distinct: np.ndarray  # per value
    sizes: np.ndarray  # per value, with repeats

    @classmethod
    def of(cls, values: Iterable[Iterable[str]]) -> Bags:
        lists = [*map(list, values), []]
        flat = list(chain.from_iterable(lists))
        number = {token: at for at, token in enumerate(sorted(set(flat)))}
        sizes = np.fromiter(map(len, lists), np.int64)
        tokens = np.fromiter(map(number.__getitem__, flat), np.int64, len(flat))
        firsts = np.arange(len(lists)) * len(number)
        keys, counts = np.unique(np.repeat(firsts, sizes) + tokens, return_counts=True)
        starts = np.searchsorted(keys, firsts)
        distinct = np.diff(starts, append=len(keys))
        tokens = keys - np.repeat(firsts, distinct)
        return cls(list(number), keys, tokens, counts, starts, distinct, sizes)

    def entries(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For every token of these values: which of them holds it, and its place in the bags."""
        lengths = self.distinct[values]
        return np.repeat(np.arange(len(values)), lengths), spans(self.starts[values], lengths)


def row_tokens(values: Values, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blocking tokens of these rows, as (position among the rows, token)."""
    present, places = np.unique(values.of_row[rows], return_inverse=True)
    bags = Bags.of(words_of(values.texts[at]) if at >= 0 else () for at in present.tolist())
    owners, entries = bags.entries(places)
    return owners, bags.tokens[entries]


def first_partners(starts: np.ndarray) -> np.ndarray:
    """Per row, the first row that it may pair with: the next one, or the next file's first."""
    if len(starts) == 2:
        return np.arange(1, starts[-1] + 1)
    return np.repeat(starts[1:], np.diff(starts))


def possible_pairs(starts: np.ndarray) -> int:
    total, sizes = int(starts[-1]), np.diff(starts).tolist()
    return (total**2 - (total if len(sizes) == 1 else sum(size**2 for size in sizes))) // 2


def candidate_share(values: Values, starts: np.ndarray) -> float:
    """The share of all possible pairs that have a token in common: one minus the reduction ratio.

    Rows are taken 64 at a time as the bits of a word, so common tokens cost nothing extra.
    """
    random = np.random.default_rng(0)
    samples = [
        start + np.sort(random.choice(end - start, min(end - start, SAMPLE_ROWS), replace=False))
        for start, end in pairwise(starts)
    ]
    starts = np.cumsum([0, *map(len, samples)])
    owners, tokens = row_tokens(values, np.concatenate(samples))
    rows, row_starts = np.unique(owners, return_index=True)
    first, found = first_partners(starts), 0
    for low in range(0, int(np.searchsorted(first, starts[-1])) if len(rows) else 0, 64):
        own = slice(*np.searchsorted(owners, [low, low + 64]))
        holders = np.zeros(tokens.max() + 1, np.uint64)
        np.bitwise_or.at(holders, tokens[own], 1 << (owners[own] - low).astype(np.uint64))
        sharing = np.bitwise_or.reduceat(holders[tokens], row_starts)
        allowed = np.searchsorted(first[low : low + 64], rows, side="right").astype(np.uint64)
        found += int(np.bitwise_count(sharing & ((1 << allowed) - 1)).sum())
    return found / max(possible_pairs(starts), 1)


def choose_key(attributes: dict[str, Values], starts: np.ndarray) -> tuple[str, float]:
    """The attribute with the highest coverage times reduction ratio, and its candidate share."""
    shares = {name: candidate_share(values, starts) for name, values in attributes.items()}

    def score(name: str) -> tuple[bool, float]:
        coverage = float((attributes[name].of_row >= 0).mean())
        # By the formula alone, row numbers or other values that pair nothing would win.
        return shares[name] > 0, coverage * (1 - shares[name])

    key = max(sorted(attributes), key=score)
    return key, shares[key]


def overlap_pairs(values: Values, starts: np.ndarray) -> Pairs:
    """Every pair of rows that shares a token, sorted."""
    total = int(starts[-1])
    rows, tokens = row_tokens(values, np.arange(total))
    postings = np.sort(tokens * total + rows)
    begins = np.searchsorted(postings, tokens * total + first_partners(starts)[rows])
    lengths = np.searchsorted(postings, (tokens + 1) * total) - begins

    def pairs_of(part: slice) -> np.ndarray:
        partners = postings[spans(begins[part], lengths[part])] % total
        return distinct(joint(np.repeat(rows[part], lengths[part]), partners))

    full = np.flatnonzero(np.diff(np.cumsum(lengths) // BATCH_POSTINGS, prepend=0))
    cuts = [0, *np.searchsorted(rows, rows[full]), len(rows)]  # never within a row
    parts = [slice(low, high) for low, high in pairwise(cuts)]
    pairs = np.concatenate(list(in_parallel(pairs_of, parts, "blocking")))
    return Pairs(*parted(pairs))
