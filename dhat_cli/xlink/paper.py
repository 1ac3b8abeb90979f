"""Song's method: a value is the sum of its word vectors, and a linear map joins two languages."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logit

from dhat_cli import vectors as word_vectors
from dhat_cli.arrays import joint
from dhat_cli.errors import InputError
from dhat_cli.stages import Labels, Pairs
from dhat_cli.xlink import candidates, japanese
from dhat_cli.xlink.channels import Arrays
from dhat_cli.xlink.decide import Scores, with_labels
from dhat_cli.xlink.encoder import unit
from dhat_cli.xlink.fields import Field
from dhat_cli.xlink.maps import Map
from dhat_cli.xlink.texts import SEPARATORS

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

SIDES = ("source", "target")
# Whitened vectors are nearly at right angles, so they need room to keep thousands of words apart.
DIMENSIONS = 600
# How firmly a map is held near the one before it: the first near zero, so that a few hundred
# sentences are not learned by heart, and the later ones loosely, since titles are what it is for.
FIRST_RIDGE, LATER_RIDGE = 0.1, 0.01


def words(text: str, language: str) -> list[str]:
    spaced = SEPARATORS.sub(" ", text.casefold())
    if language == "zh":
        spaced = japanese.KANJI.sub(r" \g<0> ", spaced)
    return japanese.words(spaced) if language == "ja" and not text.isascii() else spaced.split()


def summed(texts: Sequence[str], language: str, vectors: KeyedVectors) -> np.ndarray:
    """Of length 1, so that a long sentence weighs no more in the fit than a title."""
    sums = [word_vectors.look_up(vectors, words(text, language)).sum(0) for text in texts]
    return unit(np.reshape(sums, (len(texts), vectors.vector_size)))


def train(
    files: Sequence[Sequence[list[str]]],
    languages: Sequence[str],
    paths: Sequence[Path | None],
    corpora: Sequence[list[str]],
) -> tuple[Arrays, list[Any]]:
    """The map's arrays, and the vector files that it needs. Each file refines the one before."""
    arrays: Arrays = {}
    spaces, needs = [], []
    for at, path in enumerate(paths):
        if path:
            spaces.append(word_vectors.load_vectors(path))
        else:
            texts = [*corpora[at], *(text for sides in files for text in sides[at])]
            sentences = [words(text, languages[at]) for text in texts]
            if not any(sentences):
                raise InputError(f"the {SIDES[at]} texts hold no words to train vectors on")
            trained = word_vectors.train_vectors(sentences, "word2vec", DIMENSIONS)
            counts = np.array([trained.get_vecattr(word, "count") for word in trained.index_to_key])
            # A rare word gets a longer vector, as it says more about the sum that it is in.
            lengths = np.log1p(len(sentences) / counts)[:, None]
            arrays[f"words.{at}"] = np.array(trained.index_to_key)
            spread = (whitened(trained.vectors) * lengths).astype(np.float16)
            arrays[f"vectors.{at}"] = spread
            spaces.append(word_vectors.vectors_of(trained.index_to_key, spread))
        needs.append({"path": path, "checksum": _checksum(spaces[at])} if path else None)
    matrix = np.zeros((spaces[0].vector_size, spaces[1].vector_size), np.float32)
    for number, sides in enumerate(files):
        sources, targets = (summed(sides[at], languages[at], spaces[at]) for at in (0, 1))
        matrix = refined(matrix, sources, targets, LATER_RIDGE if number else FIRST_RIDGE)
    if not matrix.any():
        raise InputError("the vectors know no word of the pairs; are the two files swapped?")
    return arrays | {"matrix": matrix}, needs


def whitened(vectors: np.ndarray) -> np.ndarray:
    """Spread evenly over all directions. From a small corpus, Word2Vec's all point one way."""
    directions = unit(vectors)
    centred = directions - directions.sum(0) / (len(directions) + 1)
    return unit(np.linalg.svd(centred, full_matrices=False)[0])


def refined(
    matrix: np.ndarray, sources: np.ndarray, targets: np.ndarray, ridge: float
) -> np.ndarray:
    """The W with the lowest sum of |xW - z|², plus `ridge` times |W - matrix|²."""
    products = sources.T @ sources + ridge * np.eye(len(matrix))
    change = np.linalg.solve(products, sources.T @ (targets - sources @ matrix))
    return (matrix + change).astype(np.float32)


def _checksum(vectors: KeyedVectors) -> int:
    return zlib.crc32(vectors.vectors[:1000].tobytes())


def _space(learned: Map, at: int, moved_to: Path | None) -> KeyedVectors:
    need = learned.vector_files[at]
    if need is None and moved_to is None:
        known = learned.arrays[f"words.{at}"].tolist()
        return word_vectors.vectors_of(known, learned.arrays[f"vectors.{at}"])
    path = moved_to or Path(need["path"])
    if not path.exists():
        raise InputError(f"{path}: the map needs these vectors; pass --{SIDES[at]}-vectors")
    vectors = word_vectors.load_vectors(path)
    if need is None or _checksum(vectors) != need["checksum"]:
        raise InputError(f"{path}: the map was trained with other vectors; train it again")
    return vectors


def score(
    main: Field, learned: Map, paths: Sequence[Path | None], labels: Labels, top: int
) -> Scores:
    left, right = (
        summed(side.texts.values, side.texts.language, _space(learned, at, paths[at]))
        for at, side in enumerate(main.sides)
    )
    left = unit(left @ learned.arrays["matrix"])
    rows = [side.texts.of_row for side in main.sides]
    found = candidates.by_vectors(left[rows[0]], right[rows[1]], top)
    pairs = candidates.union([*found, Pairs(labels.left, labels.right)])
    cosines = np.zeros(len(pairs.left), np.float32)
    for part in found:
        places = np.searchsorted(joint(*pairs), joint(*part[:2]))
        cosines[places] = part.score
    cosines = with_labels(pairs, cosines, labels, sure=1.0)
    model = {"weights": {main.name: {"cosine": 1.0}}}
    return Scores(pairs, cosines, cosines, model, main.remember(meanings=[left, right]))


def mutual_best(scores: Scores) -> np.ndarray:
    """The paper only ranks; this is the plainest way from its ranking to links."""
    first = [candidates.ranks(ends, scores.score) == 0 for ends in scores.pairs]
    return first[0] & first[1] & (scores.score > 0)


def explain(main: Field, arrays: Arrays, pairs: Pairs) -> list[dict[str, float]]:
    """The cosine, written as the log-odds that `dhat explain` adds up."""
    (left, right), (i, j) = main.recall(arrays, "meanings"), main.values(*pairs)
    cosines = np.einsum("pd,pd->p", left[i], right[j]).clip(1e-6, 1 - 1e-6)
    return [{main.name: value} for value in logit(cosines).tolist()]
