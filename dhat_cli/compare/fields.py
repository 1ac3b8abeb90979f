"""The features of one field of a pair. They are the same for every kind of field."""

from __future__ import annotations

from typing import Any

import numpy as np

from dhat_cli.compare import align as fates
from dhat_cli.compare.align import EQUAL, LEFT_OVER
from dhat_cli.compare.spelling import (
    LONGEST_SPELT,
    common_prefix,
    common_suffix,
    edits,
    is_anagram,
)
from dhat_cli.kernel import inlined, part
from dhat_cli.kinds import words as sorts
from dhat_cli.kinds.words import CODE, LEGAL, NUMBER, STOP

TINY = np.float32(1e-6)
SLIGHT = 0.2  # the weight of `the` or `Ltd`, even in a file too small to show that it is common
MARKERS = sum(1 << sort for sort in range(sorts.GENERATION, sorts.SORTS))
GIVEN_NAME = 1 << sorts.SORTS  # a further bit among the sorts

# One cell's words, summed up. Shares are of the cell's weight, which is the sum of their IDFs.
TALLY = np.dtype(
    [
        *((name, "f4") for name in ("weight", "equal", "aligned", "slipped", "found")),
        *((name, "f4") for name in ("leftover_idf", "leftover_count")),
        *((name, "f4") for name in ("shared_idf", "shared_count", "code_shared", "code_lacked")),
        *((name, "f4") for name in ("found_idf", "code_found")),
        # Sets, as bits.
        *((name, "i4") for name in ("fates", "sorts_equal", "sorts_left")),
    ]
)


@inlined
def saturated(value: float, half: float) -> float:
    return value / (value + half)


@part
def tally(words: np.ndarray, sums: Any) -> None:
    weight = equal = aligned = slipped = found = np.float32(0)
    sums.leftover_idf = sums.leftover_count = sums.shared_idf = sums.found_idf = 0
    sums.code_shared = sums.code_lacked = sums.code_found = 0
    sums.fates = sums.sorts_equal = sums.sorts_left = 0
    sums.shared_count = np.inf
    for word in words:
        is_slight = word.sort == STOP or word.sort == LEGAL
        own = word.idf * np.float32(SLIGHT if is_slight else 1)
        has_counterpart = np.float32(word.fate != LEFT_OVER)
        weight, aligned = weight + own, aligned + own * has_counterpart
        found += own * max(word.found, has_counterpart)
        sums.fates |= 1 << word.fate
        sums.found_idf = max(sums.found_idf, own * word.found)
        is_code = word.sort == CODE or word.sort == NUMBER
        if is_code and word.end - word.start > 3:
            sums.code_found = max(sums.code_found, own * word.found)
            sums.code_lacked = max(sums.code_lacked, own * (1 - word.found))
        if word.fate == EQUAL:
            equal += own
            sums.sorts_equal |= 1 << word.sort
            sums.shared_idf = max(sums.shared_idf, own)
            sums.shared_count = min(sums.shared_count, word.log_count)
        elif word.fate == LEFT_OVER:
            sums.sorts_left |= 1 << word.sort | GIVEN_NAME * (word.given_name >= 0)
            sums.leftover_idf = max(sums.leftover_idf, own)
            sums.leftover_count += not is_slight
        elif word.fate == fates.SLIP:
            slipped += own
        if word.sort == CODE and (word.fate == EQUAL or word.fate == fates.JOINED):
            sums.code_shared = max(sums.code_shared, own)
    sums.weight, share = weight, 1 / (weight + TINY)
    sums.equal, sums.aligned, sums.slipped = equal * share, aligned * share, slipped * share
    sums.found = found * share


@inlined
def _ordered(one: float, other: float) -> tuple[float, float]:
    return min(one, other), max(one, other)


@inlined
def shared_weight(a: Any, b: Any) -> float:
    """The IDFs of the words that two cells have in common, from their tallies."""
    return min(a.weight * a.aligned, b.weight * b.aligned)


@part
def word_features(a: Any, b: Any, out: Any) -> None:
    """From the tallies of the two cells."""
    out.equal_share_low, out.equal_share_high = _ordered(a.equal, b.equal)
    out.aligned_share_low, out.aligned_share_high = _ordered(a.aligned, b.aligned)
    out.found_share_low, out.found_share_high = _ordered(a.found, b.found)
    out.leftover_idf_low, out.leftover_idf_high = _ordered(a.leftover_idf, b.leftover_idf)
    out.leftover_count_low, out.leftover_count_high = _ordered(
        saturated(a.leftover_count, 1.5), saturated(b.leftover_count, 1.5)
    )
    out.leftover_weight_low, out.leftover_weight_high = _ordered(
        saturated(a.weight * (1 - a.aligned), 1.5), saturated(b.weight * (1 - b.aligned), 1.5)
    )
    out.shared_weight = saturated(shared_weight(a, b), 2)
    out.shared_idf = min(a.shared_idf, b.shared_idf)
    out.shared_scarcity = 1 / (1 + max(a.shared_count, b.shared_count))
    out.slip_share = max(a.slipped, b.slipped)
    out.code_shared = max(a.code_shared, b.code_shared)

    met = a.fates | b.fates
    out.same_words = met & ~(1 << EQUAL | 1 << fates.JOINED) == 0
    out.initial, out.clipped = met >> fates.INITIAL & 1, met >> fates.CLIPPED & 1
    out.nickname, out.joined = met >> fates.NICKNAME & 1, met >> fates.JOINED & 1
    out.acronym = met >> fates.ACRONYM & 1

    conflicts, extras = a.sorts_left & b.sorts_left, a.sorts_left ^ b.sorts_left
    digits = 1 << NUMBER | 1 << CODE
    out.numbers_agree = a.sorts_equal & digits != 0
    out.number_conflict = a.sorts_left & digits != 0 and b.sorts_left & digits != 0
    out.number_extra, out.code_extra = extras >> NUMBER & 1, extras >> CODE & 1
    out.code_conflict, out.letter_conflict = conflicts >> CODE & 1, conflicts >> sorts.LETTER & 1
    out.name_conflict, out.marker_conflict = conflicts & GIVEN_NAME != 0, conflicts & MARKERS != 0
    out.variant_extra = extras >> sorts.VARIANT & 1
    out.generation_extra, out.legal_conflict = (
        extras >> sorts.GENERATION & 1,
        conflicts >> LEGAL & 1,
    )


@part
def value_features(
    text: np.ndarray, a: Any, b: Any, log_nodes: float, letters: np.ndarray, out: Any
) -> None:
    """From the two cells as wholes."""
    shorter, longer = _ordered(a.end - a.start, b.end - b.start)
    rarer, commoner = _ordered(a.log_count, b.log_count)
    out.compared, out.length, out.length_ratio = 1, saturated(shorter, 12), shorter / longer
    out.value_count_low, out.value_count_high = saturated(rarer, 4), saturated(commoner, 4)
    out.value_idf, out.value_scarcity = 1 - rarer / log_nodes, 1 / (1 + commoner * commoner)
    out.word_count = saturated(min(a.words_end - a.words_start, b.words_end - b.words_start), 3)
    if a.key == b.key:
        out.equal = out.spelling = out.prefix = out.suffix = 1
        out.triple_cosine = out.triples_contained = 1
        return
    ours, theirs = a.triples_here / (a.triples + TINY), b.triples_here / (b.triples + TINY)
    out.triple_cosine, out.triples_contained = np.sqrt(ours * theirs), max(ours, theirs)
    prefix = common_prefix(text, a.start, b.start, int(shorter))
    suffix = common_suffix(text, a.end, b.end, int(shorter) - prefix)
    out.prefix, out.suffix = prefix / shorter, suffix / shorter
    out.anagram = shorter == longer and is_anagram(text, a.start, b.start, int(shorter))
    # Only the part that differs needs to fit the edit distance.
    slips = longer - prefix - suffix
    if shorter > prefix + suffix and slips <= LONGEST_SPELT:
        slips = edits(
            text, a.start + prefix, a.end - suffix, b.start + prefix, b.end - suffix, letters
        )
    out.spelling, out.one_edit, out.two_edits = 1 - slips / longer, slips <= 1, slips <= 2


@inlined
def distance_features(x: float, y: float, out: Any) -> None:
    """On log scales from a ten-thousandth to 1 for the ratio, and to 100,000 for the gap."""
    gap = abs(x - y)
    relative = gap / (max(abs(x), abs(y)) + 1e-300)
    out.measured, out.ratio = 1, 1 - relative
    out.log_ratio = -np.log10(relative + 1e-4) / 4 if gap else 1.0
    out.log_gap = (5 - np.log10(gap + 1e-4)) / 9 if gap else 1.0
