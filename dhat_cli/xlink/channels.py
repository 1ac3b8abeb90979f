"""How alike two columns' texts are: by sound, spelling, learned translation and meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dhat_cli.parallel import batches, in_parallel
from dhat_cli.xlink import grams, lexicon, spelling
from dhat_cli.xlink.texts import Texts

Arrays = dict[str, np.ndarray]

COUNTED = ("rarity", "surprise")
MOST_PAIRS = 20_000  # to learn from


class Lessons(NamedTuple):
    """What pairs of texts teach about two languages. This is the content of a map."""

    left_edits: np.ndarray  # which spell a left text from a right one
    right_edits: np.ndarray
    left_terms: np.ndarray  # the lexicon, entry by entry
    right_terms: np.ndarray
    chances: np.ndarray

    @classmethod
    def none(cls) -> Lessons:
        return cls(*(np.empty(0, np.int32) for _ in cls._fields))

    def are_whole(self) -> bool:
        limits = 2 * [spelling.SIZE**3 * spelling.EVENTS] + 2 * [grams.WIDTH] + [1]
        return len({part.shape for part in self[2:]}) == 1 and all(
            (part.ndim, part.dtype.kind) == (1, kind) and ((part >= 0) & (part < limit)).all()
            for part, kind, limit in zip(self, "iiiif", limits, strict=True)
        )

    def plus(self, other: Lessons) -> Lessons:
        return Lessons(*(np.concatenate(both) for both in zip(self, other, strict=True)))


class Channels:
    """Compares values by their positions in two `Texts`. `counted` describes the whole columns."""

    def __init__(self, left: Texts, right: Texts, counted: Arrays | None = None) -> None:
        self.sides = left, right
        self.counted = counted or {
            "rarity": grams.rarity(*(s.sound + s.skeleton + s.terms for s in self.sides)),
            "surprise": np.stack([spelling.usual_spelling(side.reading) for side in self.sides]),
        }
        self.sound = [self._unit(side.sound) for side in self.sides]
        self.skeleton = [self._unit(side.skeleton) for side in self.sides]
        self.terms = self._unit(right.terms)
        self.meanings: list[np.ndarray] = []
        self.surprise = [
            usual[side.reading.triples()]
            for usual, side in zip(self.counted["surprise"], self.sides, strict=True)
        ]
        self.information = [
            np.add.reduceat(surprise, side.reading.starts[:-1])
            for surprise, side in zip(self.surprise, self.sides, strict=True)
        ]

    def apply(self, lessons: Lessons) -> None:
        self.lessons = lessons
        self.translated = lexicon.translate(self.sides[0].terms, *lessons[2:])
        self.translated_unit = self._unit(self.translated)
        self.translated.data *= self.counted["rarity"][self.translated.indices]

    def weighted(self, i: np.ndarray, j: np.ndarray, weights: dict[str, float]) -> np.ndarray:
        """The sum of the channels, in log-odds."""
        chances = self.chances()

        def total(batch: slice) -> np.ndarray:
            found = self.measure(i[batch], j[batch], chances)
            return np.sum([weights.get(name, 0) * found[name] for name in found], axis=0)

        parts = in_parallel(total, batches(len(i), 1 << 15), "compare")
        return np.concatenate([np.empty(0, np.float32), *parts])

    def chances(self) -> list[np.ndarray]:
        return [spelling.log_chances(edits) for edits in self.lessons[:2]]

    def measure(self, i: np.ndarray, j: np.ndarray, chances: list[np.ndarray]) -> Arrays:
        left, right = self.sides
        spelt = [spelling.score(*self.spelt(s, i, j), chances[s]) for s in (0, 1)]
        needed = self.information[0][i], self.information[1][j]
        numbers = np.minimum(np.diff(left.numbers.indptr)[i], np.diff(right.numbers.indptr)[j])
        found = {
            "sound": grams.dots(self.sound[0], self.sound[1], i, j),
            "skeleton": grams.dots(self.skeleton[0], self.skeleton[1], i, j),
            "spelling": spelt[0] / np.sqrt(needed[0]) + spelt[1] / np.sqrt(needed[1]),
            "spelt_share": spelt[0] / needed[0] + spelt[1] / needed[1],
            "translated": grams.dots(self.translated, right.terms, i, j),
            "translated_share": grams.dots(self.translated_unit, self.terms, i, j),
            "other_numbers": np.float32(grams.dots(left.numbers, right.numbers, i, j) < numbers),
        }
        if self.meanings:
            found["meaning"] = np.einsum("pd,pd->p", self.meanings[0][i], self.meanings[1][j])
        return found

    def spelt(self, side: int, i: np.ndarray, j: np.ndarray) -> spelling.Task:
        """One side's likeliest reading, to be explained by any reading of the other."""
        given, spelt = self.sides[1 - side].all_readings, self.sides[side].reading
        return given, spelt, self.surprise[side], *((i, j) if side else (j, i))

    def _unit(self, matrix: sparse.csr_array) -> sparse.csr_array:
        return grams.unit_rows(matrix, self.counted["rarity"])


def learn(
    columns: Sequence[tuple[Channels, np.ndarray, np.ndarray]], support: int
) -> list[Lessons]:
    """From pairs of each column's values. Each has its own lexicon, and all share one spelling."""
    step = 1 + sum(len(i) for _, i, _ in columns) // MOST_PAIRS
    some = [(channels, i[::step], j[::step]) for channels, i, j in columns]
    distinct = [(channels, np.unique(np.stack([i, j]), axis=1)) for channels, i, j in some]
    one, other = in_parallel(
        lambda side: spelling.learn([own.spelt(side, *pairs) for own, pairs in distinct]), (0, 1)
    )
    return [
        Lessons(one, other, *lexicon.learn(own.sides[0].terms[i], own.sides[1].terms[j], support))
        for own, i, j in some
    ]
