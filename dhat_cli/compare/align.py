"""What becomes of each word of two cells: it finds a counterpart, or it is left over."""

from __future__ import annotations

from typing import Any

import numpy as np

from dhat_cli.compare.spelling import LONGEST_SPELT, common_prefix, edits, is_subsequence
from dhat_cli.kernel import inlined, part
from dhat_cli.kinds.words import CODE, GENERATION, NUMBER, STOP

LEFT_OVER, EQUAL, JOINED, ACRONYM, NICKNAME, SLIP, CLIPPED, INITIAL, FATES = range(9)
MOST_ALIGNED = 24  # words of a cell; later ones are only equal or left over


@part
def align(
    text: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    nicknames: np.ndarray,
    letters: np.ndarray,
    features: Any,
) -> None:
    """Give a fate to words that are still left over, and note how close the slips are."""
    ours, theirs = ours[:MOST_ALIGNED], theirs[:MOST_ALIGNED]
    _find_runs(text, ours, theirs)
    _find_runs(text, theirs, ours)
    for a in ours:
        if a.fate != LEFT_OVER:
            continue
        best, best_fate, best_likeness = 0, LEFT_OVER, 0.0
        for at, b in enumerate(theirs):
            if b.fate == LEFT_OVER:
                fate, likeness = _relation(text, a, b, nicknames, letters)
                if fate != LEFT_OVER and likeness > best_likeness:
                    best, best_fate, best_likeness = at, fate, likeness
                elif fate == LEFT_OVER and _has_digits(a) and _has_digits(b):
                    features.number_likeness = max(features.number_likeness, likeness)
                elif fate == LEFT_OVER:
                    features.leftover_likeness = max(features.leftover_likeness, likeness)
        if best_fate == LEFT_OVER:
            continue
        b = theirs[best]
        a.fate = b.fate = best_fate
        if best_fate == SLIP:
            features.worst_slip = max(features.worst_slip, 2 - 2 * best_likeness)
        if best_fate in (SLIP, CLIPPED):
            # A slip of the keyboard makes a word that no other row has. Mario and Maria are both
            # common, and both are known names.
            usual = 1 - np.exp(-0.5 * min(a.log_count, b.log_count))
            features.slip_is_usual = max(features.slip_is_usual, usual)
            features.slip_of_names = max(features.slip_of_names, _are_names(a, b))
            features.slip_at_start = max(
                features.slip_at_start, 1.0 * (text[a.start] != text[b.start])
            )


@inlined
def _has_digits(word: Any) -> bool:
    return word.sort == NUMBER or word.sort == CODE


@inlined
def _are_names(a: Any, b: Any) -> float:
    return 1.0 * (a.given_name >= 0 and b.given_name >= 0)


@part
def _relation(
    text: np.ndarray, a: Any, b: Any, nicknames: np.ndarray, letters: np.ndarray
) -> tuple[int, float]:
    """How two unequal words may be the same one, and how alike they are from 0 to 1."""
    if a.end - a.start > b.end - b.start:
        a, b = b, a
    shorter, longer = a.end - a.start, b.end - b.start
    if (a.sort == b.sort and a.sort >= GENERATION) or longer > LONGEST_SPELT:
        return LEFT_OVER, 0.0
    if _are_names(a, b):
        pair = min(a.given_name, b.given_name) << 16 | max(a.given_name, b.given_name)
        if _holds(nicknames, pair):
            return NICKNAME, 0.9
    opens_alike = text[a.start] == text[b.start]
    if not opens_alike and 2 * shorter <= longer:
        return LEFT_OVER, 0.0
    slips = edits(text, a.start, a.end, b.start, b.end, letters)
    likeness, prefix = 1 - slips / longer, common_prefix(text, a.start, b.start, shorter)
    if _has_digits(a) and _has_digits(b):
        extends = prefix == shorter >= 4 and b.sort == CODE
        return CLIPPED if extends else LEFT_OVER, likeness
    if shorter == 1:
        return INITIAL if opens_alike and not _has_digits(a) else LEFT_OVER, 0.3
    if longer > 2 and likeness >= (0.59 if opens_alike else 0.66):
        return SLIP, likeness
    if opens_alike and is_subsequence(text, a.start, a.end, b.start, b.end):
        return CLIPPED, 0.55 if prefix == shorter else 0.4
    return LEFT_OVER, likeness


@inlined
def _holds(ordered: np.ndarray, value: int) -> bool:
    low, high = 0, len(ordered) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return ordered[low] == value


@part
def _find_runs(text: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> None:
    """Find our words that are several of theirs: written as one, or as their initials."""
    for word in ours:
        for first in range(len(theirs) - 1):
            if word.fate != LEFT_OVER or text[theirs[first].start] != text[word.start]:
                continue
            fate = JOINED
            last = _spelt_by(text, word, theirs, first, fate)
            if last <= first and theirs[first].fate == LEFT_OVER:
                fate = ACRONYM
                last = _spelt_by(text, word, theirs, first, fate)
            if last > first:
                word.fate = fate
                for piece in theirs[first : last + 1]:
                    piece.fate = fate if piece.fate == LEFT_OVER else piece.fate


@part
def _spelt_by(text: np.ndarray, word: Any, pieces: np.ndarray, first: int, fate: int) -> int:
    """The last of the pieces that spell the word from `first` on, or -1 if they do not."""
    at, initials = word.start, fate == ACRONYM
    for place in range(first, len(pieces)):
        piece = pieces[place]
        length = 1 if initials else piece.end - piece.start
        if at + length <= word.end and common_prefix(text, at, piece.start, length) == length:
            at += length
        elif not (initials and piece.sort == STOP):
            break
        if at == word.end:
            return place
    return -1
