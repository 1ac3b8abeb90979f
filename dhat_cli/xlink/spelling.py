"""How one language spells the sounds of another: an edit model, learned from pairs.

A text is explained piece by piece, each piece copied with changes from anywhere in the other
text, so word order is free and translated words cost nothing. The score is the log of how much
likelier that makes the text than the usual spelling of its own column does.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dhat_cli.kernel import kernel

ALPHABET = " abcdefghijklmnopqrstuvwxyz0123456789"
SIZE = len(ALPHABET)
# The events at a letter: it becomes some letter, some letter is added after it, or it is dropped.
ADDS, DROPS, EVENTS = SIZE, 2 * SIZE, 2 * SIZE + 1
VOWELS = "aeiouy"
ALIKE = (VOWELS, "bpfv", "vwu", "ckqg", "csz", "xsk", "jgzy", "dt", "lr", "mn", "hfk", "sj", "tc")
PIECE, SPLIT_WORD = 1.5, 2.0  # the cost of a piece, and of each of its ends inside a word
CAUTION = 15.0  # how many observations weigh as much as what was believed before
ROUNDS = 3


class Letters(NamedTuple):
    """Texts end to end, each between spaces."""

    codes: np.ndarray  # positions in ALPHABET
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Letters:
        table = np.zeros(256, np.int32)
        table[list(ALPHABET.encode())] = np.arange(SIZE)
        joined = "".join(f" {text} " for text in texts).encode()
        starts = np.cumsum([0, *(len(text) + 2 for text in texts)])
        return cls(table[np.frombuffer(joined, np.uint8)], starts)

    def triples(self) -> np.ndarray:
        """Each letter with the two before it in its text."""
        before = np.roll(self.codes, 1)
        earlier = np.roll(self.codes, 2)
        earlier[self.starts[:-1]] = 0
        return (earlier * SIZE + before) * SIZE + self.codes


# The given texts, the spelt ones, the surprise of each spelt letter, and the pairs of them.
Task = tuple[Letters, Letters, np.ndarray, np.ndarray, np.ndarray]


def usual_spelling(letters: Letters) -> np.ndarray:
    """For each triple, the surprise of its last letter. No text counts as its own precedent."""
    counts = np.bincount(letters.triples(), minlength=SIZE**3).reshape(SIZE, SIZE, SIZE)
    chances = np.full(SIZE, 1 / SIZE)
    for seen in (counts.sum((0, 1)), counts.sum(0), counts):
        others = np.maximum(seen.sum(-1, keepdims=True) - 1, 0)
        chances = (np.maximum(seen - 1, 0) + 2 * CAUTION * chances) / (others + 2 * CAUTION)
    return -np.log(np.minimum(chances, 0.99)).astype(np.float32).ravel()


def _prior() -> np.ndarray:
    """Before any pair is seen: letters stay or become similar ones, and vowels come and go."""
    odds = np.full((SIZE, EVENTS), 0.002)
    for group in ALIKE:
        members = [ALPHABET.index(letter) for letter in group]
        odds[np.ix_(members, members)] = 0.06
    weak = np.array([ALPHABET.index(letter) for letter in VOWELS + "h "])
    odds[:, ADDS:DROPS] = 0.004
    odds[:, ADDS + weak] = 0.02
    odds[:, DROPS] = 0.04
    odds[weak, DROPS] = 0.2
    np.fill_diagonal(odds, 1.0)
    return odds / odds.sum(1, keepdims=True)


def log_chances(edits: np.ndarray) -> np.ndarray:
    """Of each event at a letter between two others. Rare contexts lean on shorter ones."""
    return _log_chances(edits.astype(np.int32).tobytes())


@lru_cache(maxsize=2)  # one for each direction, which all the columns share
def _log_chances(edits: bytes) -> np.ndarray:
    def smoothed(seen: np.ndarray, belief: np.ndarray) -> np.ndarray:
        return (seen + CAUTION * belief) / (seen.sum(-1, keepdims=True) + CAUTION)

    counts = np.zeros((SIZE, SIZE, SIZE, EVENTS), np.float32)
    np.add.at(counts.ravel(), np.frombuffer(edits, np.int32), np.float32(1))
    alone = smoothed(counts.sum((0, 2), keepdims=True), _prior().astype(np.float32)[:, None])
    sides = [smoothed(counts.sum(axis, keepdims=True), alone) / 2 for axis in (0, 2)]
    return np.log(smoothed(counts, sides[0] + sides[1])).ravel()


def learn(tasks: Sequence[Task]) -> np.ndarray:
    """The edits that best turn the given texts into the spelt ones, as places in `log_chances`."""
    edits = np.empty(0, np.int32)
    for _ in range(ROUNDS if any(len(task[-1]) for task in tasks) else 0):
        edits = np.concatenate([_edits(*task, log_chances(edits)) for task in tasks])
    return np.sort(edits)


def _edits(
    given: Letters,
    spelt: Letters,
    surprise: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    chances: np.ndarray,
) -> np.ndarray:
    room = np.empty(2 * (np.diff(given.starts)[i] + np.diff(spelt.starts)[j]).sum(), np.int32)
    return room[: _align(given, spelt, surprise, i, j, chances, room)[1]]


def score(
    given: Letters,
    spelt: Letters,
    surprise: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    chances: np.ndarray,
) -> np.ndarray:
    return _align(given, spelt, surprise, i, j, chances, np.empty(0, np.int32))[0]


@kernel
def _align(
    given: Letters,
    spelt: Letters,
    surprise: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
    chances: np.ndarray,
    edits: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Viterbi scores of repeated local alignment. Fills `edits` as far as it has room."""
    scores, written = np.zeros(len(lefts), np.float32), 0
    width, height = np.diff(given.starts).max(), np.diff(spelt.starts).max()
    # By letter of the spelt text and then of the given one, the best score of a piece that has
    # come so far; and the same where a new piece may also begin there.
    inside, best = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    totals = np.zeros(height, np.float32)  # the best score with no piece left open
    context, split = np.empty(width, np.uint32), np.empty(width, np.float32)
    dropped = np.empty(width, np.float32)  # the cost of dropping every letter up to this one
    for pair in range(len(lefts)):
        a = given.codes[given.starts[lefts[pair]] : given.starts[lefts[pair] + 1]]
        start = spelt.starts[rights[pair]]
        b = spelt.codes[start : spelt.starts[rights[pair] + 1]]
        for i in range(len(a) - 1):
            context[i] = ((a[max(i - 1, 0)] * SIZE + a[i]) * SIZE + a[i + 1]) * EVENTS
            split[i] = SPLIT_WORD * (a[i] > 0 and a[i + 1] > 0)
            dropped[i] = dropped[i - 1] + chances[context[i] + DROPS] if i else 0
            best[0, i] = -PIECE - split[i]
        for j in range(1, len(b) - 1):
            changes, adds, gain = chances[b[j] :], chances[ADDS + b[j] :], surprise[start + j]
            above, row = best[j - 1], inside[j]
            # Measured from `dropped`, a run of dropped letters is a running maximum. That keeps
            # the loop free of branches.
            diagonal = running = closed = np.float32(-1e9)
            for i in range(len(a) - 1):
                step = max(diagonal + changes[context[i]], above[i] + adds[context[i]])
                running, diagonal = max(running, step + gain - dropped[i]), above[i]
                row[i] = running + dropped[i]
                closed = max(closed, row[i] - split[i])
            mid_word = np.float32(SPLIT_WORD * (b[j] > 0 and b[j + 1] > 0))
            totals[j] = max(totals[j - 1], closed - mid_word)
            opened = totals[j] - np.float32(PIECE) - mid_word
            for i in range(len(a) - 1):
                best[j, i] = max(row[i], opened - split[i])
        scores[pair] = totals[len(b) - 2]

        j, i = len(b) - 2, -1  # going back, i is -1 between pieces
        while j > 0 and written < len(edits):
            if i < 0 and totals[j] == totals[j - 1]:
                j -= 1
                continue
            if i < 0:
                i = int(np.argmax(inside[j, : len(a) - 1] - split[: len(a) - 1]))
            event, gain = ADDS + b[j], surprise[start + j]
            value = best[j - 1, i] + chances[context[i] + event] + gain
            if i and best[j - 1, i - 1] + chances[context[i] + b[j]] + gain > value:
                event, value = b[j], best[j - 1, i - 1] + chances[context[i] + b[j]] + gain
            if i and inside[j, i - 1] + chances[context[i] + DROPS] > value:
                event = DROPS
            edits[written] = context[i] + event
            written += 1
            i, j = i - (event < ADDS or event == DROPS), j - (event != DROPS)
            if event != DROPS and best[j, i] > inside[j, i]:
                i = -1
    return scores, written
