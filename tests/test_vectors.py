import gzip
import pickle

import numpy as np
import pytest

from dhat_cli.errors import InputError
from dhat_cli.vectors import FASTTEXT_MAGIC, load_vectors, look_up, train_vectors

pytestmark = pytest.mark.gensim


def test_every_plain_format_gives_the_same_vectors(tmp_path, datapath):
    glove = load_vectors(datapath("test_glove.txt"))
    assert glove["the"][0] == pytest.approx(0.418)
    glove.save_word2vec_format(str(tmp_path / "text"))
    glove.save_word2vec_format(str(tmp_path / "binary"), binary=True)
    (tmp_path / "glove.gz").write_bytes(gzip.compress(datapath("test_glove.txt").read_bytes()))
    for name in ("text", "binary", "glove.gz"):
        again = load_vectors(tmp_path / name)
        assert again.index_to_key == glove.index_to_key
        assert np.array_equal(again.vectors, glove.vectors)


def test_only_fasttext_has_vectors_for_unseen_words(datapath):
    fasttext = load_vectors(datapath("lee_fasttext_new.bin"))
    assert look_up(fasttext, ["governmentish"]).any()
    glove = load_vectors(datapath("test_glove.txt"))
    assert look_up(glove, ["the", "governmentish"]).any(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"name,city\nAda,Corvale\n",
        pickle.dumps({"the": [0.1, 0.2]}),
        b"3 2\nthe 0.1 0.2\n",
        b"the 0.1 0.2\nof 0.1 0.2 0.3\n",
        FASTTEXT_MAGIC + bytes([12, *[0] * 55]),
        None,
    ],
    ids=["empty", "csv", "pickle", "cut short", "ragged", "fasttext cut short", "absent"],
)
def test_other_files_are_refused_by_name(content, tmp_path):
    if content is not None:
        (tmp_path / "odd.vec").write_bytes(content)
    with pytest.raises(InputError, match=r"odd\.vec"):
        load_vectors(tmp_path / "odd.vec")


@pytest.mark.parametrize("kind", ["word2vec", "fasttext"])
def test_training_repeats_whatever_the_order(kind):
    sentences = [[f"w{(n * step) % 40}" for step in (1, 3, 7)] for n in range(60)]
    first, second = train_vectors(sentences, kind), train_vectors(sentences[::-1], kind)
    assert np.array_equal(look_up(first, ["w1", "w7"]), look_up(second, ["w1", "w7"]))
    assert look_up(first, ["w1"]).any()
