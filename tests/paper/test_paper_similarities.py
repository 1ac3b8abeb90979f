"""Each fast similarity against textdistance, or against its formula written plainly."""

from itertools import product
from random import Random

import numpy as np
import pytest
import textdistance as reference

from dhat_cli.paper import semantic as paper_semantic
from dhat_cli.paper import similarity as paper
from dhat_cli.paper.blocker import Bags
from dhat_cli.vectors import load_vectors


def random_texts(seed, words):
    random = Random(seed)
    return [" ".join(random.choices(words, k=random.randint(1, 7))) for _ in range(25)]


def check(fast, values, plain, tolerance=1e-6):
    left, right = np.array(list(product(range(len(values)), repeat=2))).T
    expected = [plain(values[a], values[b]) for a, b in zip(left, right, strict=True)]
    np.testing.assert_allclose(np.transpose(fast(left, right)), expected, atol=tolerance)


@pytest.fixture(params=range(3))
def texts(request, monkeypatch):
    monkeypatch.setattr(paper, "BATCH_TOKENS", 500)
    return random_texts(request.param, ["a", "ab", "ba", "abc", "né", "東京", "42", "𝒳"])


def test_token_similarities(texts):
    def plain(a, b):
        a, b = a.split(), b.split()
        return [
            reference.Jaccard(external=False)(set(a), set(b)),
            reference.Jaccard(external=False)(a, b),
            reference.Overlap(external=False)(set(a), set(b)),
            reference.Sorensen(external=False)(set(a), set(b)),
        ]

    words = Bags.of(text.split() for text in texts)
    check(lambda *pairs: paper.tokens(words, *pairs), texts, plain)


def test_character_similarities(texts):
    kinds = [reference.Bag, reference.Levenshtein, reference.Hamming]
    check(
        lambda *pairs: (
            paper.bag(Bags.of(texts), *pairs) + paper.edits(np.array(texts, object), *pairs)
        ),
        texts,
        lambda a, b: [kind(external=False).normalized_similarity(a, b) for kind in kinds],
    )


def test_numeric_similarities():
    numbers = np.array([-5, -5, 0, 0.5, 14, 14, 95])

    def plain(a, b):
        a, b = (a + 5) / 100, (b + 5) / 100
        relative = 1 if a == b else 1 - abs(a - b) / max(a, b)
        return [a == b, 1 - abs(a - b), relative, relative]

    check(lambda *pairs: paper.numeric(paper.min_max(numbers, -5, 95), *pairs), numbers, plain)


@pytest.mark.gensim
def test_semantic_similarities_on_pretrained_glove(monkeypatch, datapath):
    monkeypatch.setattr(paper_semantic, "BATCH", 7)
    path = datapath("test_glove.txt")
    glove = load_vectors(path)
    words = [word for word in glove.index_to_key if word.isalpha()][:20]
    texts = [f"{text} unheardof" for text in random_texts(0, words)]

    def plain(*pair):
        a, b = (np.array([glove.get_vector(w, norm=True) for w in t.split()[:-1]]) for t in pair)
        costs = np.linalg.norm(a[:, None] - b[None], axis=2)
        mover = max(costs.min(axis=0).mean(), costs.min(axis=1).mean())
        a, b = a.mean(axis=0), b.mean(axis=0)
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        return [max(cosine, 0), 1 / (1 + np.linalg.norm(a - b)), 1 / (1 + mover)]

    (vectors,) = paper_semantic.fit_vectors(texts, [path]).values()
    embedded = paper_semantic.Embedded.of(texts, vectors)
    check(lambda *pairs: paper_semantic.semantic(embedded, *pairs), texts, plain, 1e-5)
