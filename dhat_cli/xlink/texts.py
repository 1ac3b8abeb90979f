"""One column of text, made ready for every channel."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from dhat_cli.xlink.grams import letter_grams, word_grams
from dhat_cli.xlink.language import romanise
from dhat_cli.xlink.spelling import Letters

LONGEST = 200  # letters of a cell that count; a longer one is prose
PROSE_SPELT = 40  # aligning two texts costs the product of their lengths
UNSPACED = 0x0E00  # from Thai on, most scripts write several words or syllables as one run
SPELLINGS = (("ph", "f"), ("x", "ks"), ("c(?=[eiy])", "s"), ("c(?!h)", "k"), ("ou", "o"))
ONE_SOUND = str.maketrans("lvqyw", "rbkiu", " ")
CONSONANTS = str.maketrans("bdfgjkmnprstzc", "PTPKSKNNPRSTSC", "aeiouh")
SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~«»،।\u2000-\u206f\u3000-\u3004\u3008-\u301f・]+")


class Texts:
    """Each distinct value is prepared once; `of_row` leads from a row to its value."""

    def __init__(self, cells: Sequence[str], language: str) -> None:
        self.language = language
        self.values = sorted(set(cells))
        position = {value: at for at, value in enumerate(self.values)}
        self.of_row = np.array([position[cell] for cell in cells], np.int32)
        self.filled = np.array([bool(value) for value in self.values], bool)

    @cached_property
    def _readings(self) -> tuple[list[str], list[str]]:
        found = [romanise(value[:LONGEST], self.language) for value in self.values]
        return (
            [likeliest[:LONGEST] for likeliest, _ in found],
            [" ".join(both).strip()[:LONGEST] for both in found],
        )

    @cached_property
    def reading(self) -> Letters:
        return self._spelt(self._readings[0])

    @cached_property
    def all_readings(self) -> Letters:
        return self._spelt(self._readings[1])

    @property
    def mean_length(self) -> float:
        return sum(map(len, self._readings[0])) / len(self.values) + 2

    def _spelt(self, readings: list[str]) -> Letters:
        both = zip(readings, self.values, strict=True)
        return Letters.of([r[:PROSE_SPELT] if len(value) > LONGEST else r for r, value in both])

    @cached_property
    def sound(self) -> sparse.csr_array:
        return letter_grams(_folded(self._readings[1]), (2, 3, 4))

    @cached_property
    def skeleton(self) -> sparse.csr_array:
        """Vowels are what transcription changes most, and some scripts do not write them."""
        consonants = "\n".join(_folded(self._readings[0])).translate(CONSONANTS)
        return letter_grams(self._lines(_undoubled(consonants)), (1, 2, 3))

    @cached_property
    def terms(self) -> sparse.csr_array:
        """What a lexicon can translate: words, and single and paired signs of unspaced scripts."""
        words = [SEPARATORS.sub(" ", value[:LONGEST]).casefold() for value in self.values]
        return word_grams(words).maximum(letter_grams(words, (1, 2), UNSPACED))

    @cached_property
    def numbers(self) -> sparse.csr_array:
        return word_grams([re.sub(r"\D+|\b0+", " ", text) for text in self._readings[0]])

    @cached_property
    def fingerprints(self) -> np.ndarray:
        digests = (hashlib.blake2b(v.encode(), digest_size=8).digest() for v in self.values)
        return np.frombuffer(b"".join(digests), np.int64)

    def _lines(self, text: str) -> list[str]:
        return text.split("\n")[: len(self.values)]


def _folded(readings: list[str]) -> list[str]:
    """Spellings that stand for one sound become one, and spaces go."""
    text = "\n".join(readings)
    for pattern, sound in SPELLINGS:
        text = re.sub(pattern, sound, text)
    return _undoubled(text.translate(ONE_SOUND)).split("\n")[: len(readings)]


def _undoubled(text: str) -> str:
    return re.sub(r"([A-Za-z])\1+", r"\1", text)
