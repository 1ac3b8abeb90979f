"""Word vectors through gensim: read from plain files, or trained on the input itself.

gensim's own `load` unpickles and its downloader runs fetched code, so neither is used.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from dhat_cli.errors import InputError

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
LONGEST_LINE = 1 << 20
# Small inputs need many passes to learn anything; large ones cannot afford them.
TRAINING_WORDS = 1_000_000
MOST_EPOCHS = 30


def _require_gensim() -> None:
    if find_spec("gensim") is None:
        raise InputError(
            "word vectors need gensim, which is built only up to Python 3.13; "
            "use --method auto, or install dhat on Python 3.13, where gensim comes with it"
        )


def vectors_of(words: list[str], matrix: np.ndarray) -> KeyedVectors:
    _require_gensim()
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    return vectors


def load_vectors(path: Path) -> KeyedVectors:
    """Read word2vec text or binary, GloVe text, or a fastText .bin."""
    _require_gensim()
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_unzipped

    local = str(Path(path).resolve())  # gensim would fetch anything that looks like an address
    try:
        with open_unzipped(local, "rb") as file:
            first, second = file.readline(LONGEST_LINE), file.readline(LONGEST_LINE)
        if first.startswith(FASTTEXT_MAGIC):
            return load_facebook_vectors(local)
        if len(header := first.split()) == 2 and all(word.isdigit() for word in header):
            binary = _numbers_in(second) != int(header[1])
            return KeyedVectors.load_word2vec_format(local, binary=binary, unicode_errors="replace")
        if not _numbers_in(first):
            raise ValueError("the first line is neither a header nor a word with its numbers")
        return KeyedVectors.load_word2vec_format(local, no_header=True, unicode_errors="replace")
    except OSError as error:
        raise InputError(f"{path}: cannot read the vectors: {error.strerror or error}") from error
    except (ValueError, EOFError, AssertionError, NotImplementedError, struct.error) as error:
        raise InputError(
            f"{path}: not readable as word vectors ({str(error)[:80]}); give a whole file of "
            "word2vec text or binary, GloVe text, or fastText .bin"
        ) from error


def _numbers_in(line: bytes) -> int:
    """How many numbers follow the word on a line of text; 0 if it is not such a line."""
    try:
        return len([float(part) for part in line.split()[1:]])
    except ValueError:
        return 0


def train_vectors(
    sentences: Iterable[Sequence[str]], kind: Literal["word2vec", "fasttext"], dimensions: int = 50
) -> KeyedVectors:
    """The same sentences, in any order, give the same vectors. At least one must hold a word."""
    _require_gensim()
    from gensim.models import FastText, Word2Vec

    corpus = sorted(list(sentence) for sentence in sentences if sentence)
    corpus = [corpus[at] for at in np.random.default_rng(0).permutation(len(corpus))]
    epochs = min(max(TRAINING_WORDS // sum(map(len, corpus)), 1), MOST_EPOCHS)
    # A second worker would make the result depend on thread timing.
    settings = dict(vector_size=dimensions, min_count=1, sg=1, epochs=epochs, workers=1)
    if kind == "fasttext":
        return FastText(corpus, bucket=100_000, max_n=5, seed=0, **settings).wv
    return Word2Vec(corpus, seed=0, **settings).wv


def look_up(vectors: KeyedVectors, words: Sequence[str]) -> np.ndarray:
    """One row per word; zeros for a word that the vectors do not know."""
    matrix = np.zeros((len(words), vectors.vector_size), np.float32)
    for row, word in enumerate(words):
        if word in vectors:
            matrix[row] = vectors[word]
    return matrix
