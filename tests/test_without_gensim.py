"""As on Python 3.14 and later, where gensim is not installed."""

import sys

import pytest

TRAIN = "xlink", "train-map", "pairs.csv", "-o", "map.npz", "--method", "paper"


@pytest.fixture
def remove_gensim(monkeypatch):
    def remove():
        for name in {"gensim", *(name for name in sys.modules if name.startswith("gensim."))}:
            monkeypatch.setitem(sys.modules, name, None)

    return remove


def test_only_the_papers_semantic_features_need_it(dhat, refused, people, write, remove_gensim):
    remove_gensim()
    paper = "run", people, "--method", "paper"
    dhat(*paper)
    assert "need gensim" in refused(*paper, "--features", "semantic")
    vectors = write("vectors.txt", "row 0.1 0.2\n")
    assert "need gensim" in refused(*paper, "--features", "hybrid", "--vectors", vectors)


@pytest.mark.gensim
def test_the_papers_maps_need_it(dhat, refused, write, remove_gensim):
    write("pairs.csv", "source,target\nзима,winter\nключ,key\n")
    dhat(*TRAIN)
    remove_gensim()
    assert "need gensim" in refused(*TRAIN)
    files = write("ru.csv", "title\nзима\nключ\n"), write("en.csv", "title\nkey\nwinter\n")
    assert "need gensim" in refused("xlink", "link", *files, "-o", "out", "--map", "map.npz")
