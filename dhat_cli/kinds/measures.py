"""How alike two unequal values are, from 0 (no more than strangers) to 1."""

from __future__ import annotations

import numpy as np

from dhat_cli.kernel import inlined, lean_kernel
from dhat_cli.kinds.kind import CODE, DATE, GIVEN, PERSON, SPELLING

SPACE = 32
LONGEST_SPELT = 64  # letters that fit the bit-parallel edit distance


@lean_kernel
def edits(text: np.ndarray, a: int, a_end: int, b: int, b_end: int, letters: np.ndarray) -> int:
    """Edits between two spans, a swap of neighbours counting as one (Hyyrö's algorithm).

    `letters` is scratch space: 256 zeros. The first span holds 1 to 64 letters.
    """
    for at in range(a, a_end):
        letters[text[at]] |= 1 << (at - a)
    distance, last = a_end - a, 1 << (a_end - a - 1)
    rises, falls, diagonal, before = -1, 0, 0, 0
    for at in range(b, b_end):
        here = letters[text[at]]
        swapped = ((~diagonal & here) << 1) & before
        diagonal = (((here & rises) + rises) ^ rises) | here | falls | swapped
        gains, losses = falls | ~(diagonal | rises), diagonal & rises
        distance += ((gains & last) != 0) - ((losses & last) != 0)
        gains = (gains << 1) | 1
        rises, falls, before = (losses << 1) | ~(diagonal | gains), gains & diagonal, here
    for at in range(a, a_end):
        letters[text[at]] = 0
    return distance


@inlined
def same(text: np.ndarray, a: int, b: int, length: int) -> bool:
    at = 0
    while at < length and text[a + at] == text[b + at]:
        at += 1
    return at == length


@lean_kernel
def spelling(
    text: np.ndarray, a: int, a_end: int, b: int, b_end: int, letters: np.ndarray
) -> float:
    """Falls with each slip of the keyboard, the faster the shorter the word."""
    longer = max(a_end - a, b_end - b)
    if longer > LONGEST_SPELT or a == a_end:
        return 0.0
    return max(0.0, 1 - edits(text, a, a_end, b, b_end, letters) / min(longer * 0.6, 5.0))


@lean_kernel
def given(
    text: np.ndarray, a: int, a_end: int, b: int, b_end: int, letters: np.ndarray, kin: bool
) -> float:
    shorter = min(a_end - a, b_end - b)
    shortened = 0.0
    if same(text, a, b, shorter):
        shortened = 0.6 if shorter < 3 else 0.8
    return max(0.85 * kin, shortened, spelling(text, a, a_end, b, b_end, letters))


@inlined
def outer_words(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Where the first word ends and the last one starts."""
    first, last = start, end
    while first < end and text[first] != SPACE:
        first += 1
    while last > start and text[last - 1] != SPACE:
        last -= 1
    return first, last


@inlined
def generation(text: np.ndarray, start: int, end: int) -> int:
    """The j or s of a closing `jr` or `sr`; otherwise 0."""
    closes = end - start > 3 and text[end - 3] == SPACE and text[end - 1] == ord("r")
    return text[end - 2] if closes and text[end - 2] in (ord("j"), ord("s")) else 0


@lean_kernel
def spelt_alike(
    measure: int,
    text: np.ndarray,
    a: int,
    a_end: int,
    b: int,
    b_end: int,
    letters: np.ndarray,
    kin: bool,
    overlap: float,
) -> float:
    """`overlap` is the weighted share of letter triples in common; `kin` marks a nickname.

    Below zero for values that rule each other out, however alike they look.
    """
    shorter, longer = min(a_end - a, b_end - b), max(a_end - a, b_end - b)
    if measure in (CODE, DATE):
        if shorter >= 4 and (same(text, a, b, shorter) and shorter < longer):
            return 0.6
        if (
            measure == CODE
            and shorter >= 6
            and same(text, a_end - shorter, b_end - shorter, shorter)
        ):
            return 0.85
        turned = shorter == longer == 8 and same(text, a, b, 4) and same(text, a + 4, b + 6, 2)
        if measure == DATE and turned and same(text, a + 6, b + 4, 2):
            return 0.85
        if longer > LONGEST_SPELT:
            return 0.0
        slips = edits(text, a, a_end, b, b_end, letters)
        return max(0.0, 1 - slips / min(0.5 + longer * 0.3, 2.5))
    if measure == GIVEN:
        return max(overlap * overlap, given(text, a, a_end, b, b_end, letters, kin))
    if measure == PERSON:
        a_mark, b_mark = generation(text, a, a_end), generation(text, b, b_end)
        if a_mark and b_mark and a_mark != b_mark:
            return -1.0
        a_end, b_end = a_end - 3 * (a_mark > 0), b_end - 3 * (b_mark > 0)
        a_first, a_last = outer_words(text, a, a_end)
        b_first, b_last = outer_words(text, b, b_end)
        if a_first == a_end or b_first == b_end:
            return max(overlap, spelling(text, a, a_end, b, b_end, letters))
        family = spelling(text, a_last, a_end, b_last, b_end, letters)
        straight = given(text, a, a_first, b, b_first, letters, kin) * (0.4 + 0.6 * family)
        turned_round = spelling(text, a, a_first, b_last, b_end, letters)
        turned_round *= spelling(text, a_last, a_end, b, b_first, letters)
        return 0.95 * max(straight, turned_round)
    slips_only = spelling(text, a, a_end, b, b_end, letters)
    return max(slips_only, overlap * overlap if measure == SPELLING else overlap)


@lean_kernel
def swapped(text: np.ndarray, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Equal but for a word or two, as neighbours in a catalogue are: `red M6 bolt`, `red M8 bolt`.

    Words that start alike may be an abbreviation or a typo, so they are no swap.
    """
    shorter, head, tail = min(a_end - a, b_end - b), 0, 0
    while head < shorter and text[a + head] == text[b + head]:
        head += 1
    while head and text[a + head - 1] != SPACE:
        head -= 1
    while tail < shorter - head and text[a_end - tail - 1] == text[b_end - tail - 1]:
        tail += 1
    while tail and text[a_end - tail] != SPACE:
        tail -= 1
    a_words, a_digits = words_and_digits(text, a + head, a_end - tail)
    b_words, b_digits = words_and_digits(text, b + head, b_end - tail)
    if not 0 < head + tail < shorter or a_words != b_words or a_words > 2:
        return False
    return a_digits != b_digits if a_digits and b_digits else text[a + head] != text[b + head]


@inlined
def words_and_digits(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The number of words, and a hash of the digits that is 0 if there are none."""
    words, digits = 1, 0
    for at in range(start, end):
        words += text[at] == SPACE
        if SPACE < text[at] <= ord("9"):
            digits = digits * 61 + text[at]
    return words, digits


@inlined
def ratio(a: float, b: float) -> float:
    """Nothing is left at a factor of two; rounding in another unit costs little."""
    return max(0.0, 1 - np.sqrt(2 * abs(a - b) / max(abs(a), abs(b), 1e-300)))


@inlined
def nearness(a: float, b: float) -> float:
    """Of two coordinates: all within about a kilometre, nothing past about two hundred."""
    return min(1.0, max(0.0, 1 - np.log(abs(a - b) / 0.01 + 1e-9) / np.log(200.0)))


@inlined
def are_kin(a: float, b: float, nicknames: np.ndarray) -> bool:
    """Whether one given name, by its number, is a nickname of the other."""
    if not (a >= 0 and b >= 0):
        return False
    pair = int(min(a, b)) << 16 | int(max(a, b))
    return nicknames[np.searchsorted(nicknames[:-1], pair)] == pair
