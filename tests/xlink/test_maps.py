from pathlib import Path

import numpy as np
import pytest

from dhat_cli.xlink import paper

WORDS = {"собака": "dog", "хлеб": "bread", "зима": "winter", "корабль": "ship", "ключ": "key"}
PAIRS = [["source", "target"], *map(list, WORDS.items())]
PHRASES = {"собака зима": "winter dog", "хлеб ключ": "bread key", "корабль": "ship"}
LINK = "xlink", "link", "left.csv", "right.csv", "-o", "out"


@pytest.fixture
def train(dhat, write):
    write("pairs.csv", PAIRS)
    return lambda *options: dhat("xlink", "train-map", "pairs.csv", "-o", "map.npz", *options)


@pytest.fixture
def vectors(write):
    """Two unrelated spaces, in GloVe's format."""
    random = np.random.default_rng(0)
    for name, words, size in (("ru.txt", WORDS, 8), ("en.txt", WORDS.values(), 6)):
        write(name, "".join(f"{w} {' '.join(map(str, random.normal(size=size)))}\n" for w in words))
    return "--method", "paper", "--source-vectors", "ru.txt", "--target-vectors", "en.txt"


def test_a_map_teaches_translations_for_either_order_of_files(train, link):
    russian, english = [*PHRASES], sorted(PHRASES.values())
    assert link(russian, english) != PHRASES
    train()
    assert link(russian, english, "--map", "map.npz") == PHRASES
    assert link(english, russian, "--map", "map.npz") == {v: k for k, v in PHRASES.items()}


def test_a_map_of_format_1_still_opens_and_links(link):
    """Made by `xlink train-map sample_data/prints/train.csv`. Users keep maps: never remake it."""
    subjects = {
        "花火": "Fireworks",
        "茶屋": "Teahouse",
        "夕立": "Sudden Shower",
        "渡し舟": "Ferry Boat",
    }
    titles = [*subjects], sorted(subjects.values())
    assert link(*titles, "--language", "ja") != subjects
    assert link(*titles, "--map", Path(__file__).with_name("map-format-1.npz")) == subjects


def test_untidy_pairs_give_the_same_map(train, write):
    train()
    clean = Path("map.npz").read_bytes()
    rows = "".join(f"{target};{source}\r\n" for source, target in reversed(WORDS.items()))
    write("pairs.csv", f" Target ;SOURCE\r\n{rows}lonely;\r\n;\r\n".encode("utf-16"))
    assert "skipped 1 row(s) with an empty side" in train().stderr
    assert Path("map.npz").read_bytes() == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b,c\nя,i,x\n", "source and target"), ("source,target\n", "no row has both")],
)
def test_unusable_pairs_are_refused(refused, write, content, cause):
    assert cause in refused("xlink", "train-map", write("pairs.csv", content), "-o", "map.npz")
    assert not Path("map.npz").exists()


def test_a_map_replaces_only_a_map(train, refused, write):
    np.savez("mine.npz", numbers=[1])
    for name in ("pairs.csv", "mine.npz"):
        before = Path(name).read_bytes()
        assert "not a map" in refused("xlink", "train-map", "pairs.csv", "-o", name)
        assert Path(name).read_bytes() == before


def test_a_failed_write_keeps_the_earlier_map(train, refused, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    train()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(np, "savez_compressed", full_disk)
    assert "No space" in refused("xlink", "train-map", "pairs.csv", "-o", "map.npz")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_map_that_does_not_fit_is_refused(train, link, refused, write):
    train()
    link(["런던"], ["London"])
    assert "for Cyrillic script, but the records are in Korean" in refused(
        *LINK, "--map", "map.npz"
    )

    link(["Лондон"], ["London"])
    arrays = dict(np.load("map.npz"))
    later = arrays["xlink"].tobytes().replace(b'version": 1', b'version": 2')
    np.savez("later.npz", **arrays | {"xlink": np.frombuffer(later, np.uint8)})
    assert "format version is 2" in refused(*LINK, "--map", "later.npz")
    np.savez("pickled.npz", **arrays | {"chances": np.array([{}], object)})
    np.savez("wild.npz", **arrays | {"left_terms": arrays["left_terms"] + 2**21})
    np.savez("real.npz", **arrays | {"left_edits": arrays["left_edits"] / 2})
    hollow = arrays["xlink"].tobytes().replace(b'"auto"', b'"paper"')
    np.savez("hollow.npz", **arrays | {"xlink": np.frombuffer(hollow, np.uint8)})
    write("cut.npz", Path("map.npz").read_bytes()[:300])
    for name in ("pickled.npz", "wild.npz", "real.npz", "hollow.npz", "cut.npz", "pairs.csv"):
        assert "not a map" in refused(*LINK, "--map", name)


def test_a_map_remembers_its_language(dhat, write, link):
    write("pairs.csv", "source,target\n山田,Yamada\n")
    dhat("xlink", "train-map", "pairs.csv", "-o", "map.npz", "--language", "ja")
    assert link(["中山"], ["Zhongshan", "Nakayama"], "--map", "map.npz") == {"中山": "Nakayama"}


@pytest.mark.gensim
def test_the_papers_method_ranks_by_cosine(train, vectors, link, dhat, read):
    train(*vectors)
    assert link([*PHRASES], sorted(PHRASES.values()), "--map", "map.npz") == PHRASES
    assert [float(row["score"]) for row in read("out/pairs.csv")] == pytest.approx([1] * 3, 0.05)
    assert "A match" in dhat("explain", "out", "1", "3").stdout


@pytest.mark.gensim
def test_the_papers_method_obeys_labels(train, vectors, link, write, links):
    train(*vectors)
    write("labels.csv", "left_id,right_id,match\n1,2,1\n3,3,0\n")
    link([*PHRASES], [*PHRASES.values()], "--map", "map.npz", "--labels", "labels.csv")
    assert links("out") & {("1", "1"), ("1", "2"), ("2", "2"), ("3", "3")} == {("1", "2")}


@pytest.mark.gensim
def test_the_papers_map_needs_its_own_vectors(train, vectors, link, refused):
    train(*vectors)
    Path("ru.txt").rename("moved.txt")
    titles = [*PHRASES], [*PHRASES.values()]
    assert link(*titles, "--map", "map.npz", "--source-vectors", "moved.txt") == PHRASES
    assert "--source-vectors" in refused(*LINK, "--map", "map.npz")
    assert "other vectors" in refused(*LINK, "--map", "map.npz", "--source-vectors", "en.txt")


@pytest.mark.gensim
def test_the_papers_method_can_train_its_vectors(train, link, write):
    train("--method", "paper", "--source-corpus", write("corpus.txt", "собака и ключ\nзима\n"))
    assert link([*WORDS], sorted(WORDS.values()), "--map", "map.npz") == WORDS


def test_refining_fits_the_new_pairs_and_keeps_what_they_do_not_touch():
    random = np.random.default_rng(0)
    sources, (before, wanted) = random.normal(size=(200, 6)), random.normal(size=(2, 6, 4))
    sources[:, 5] = 0
    after = paper.refined(before, sources, sources @ wanted, ridge=0.01)
    assert after[:5] == pytest.approx(wanted[:5], abs=1e-3)
    assert after[5] == pytest.approx(before[5])


def test_vectors_that_point_one_way_are_spread_out():
    huddled = 1 + 0.1 * np.random.default_rng(0).normal(size=(300, 50))
    spread = paper.whitened(huddled)
    assert abs((spread @ spread.T)[np.triu_indices(300, 1)].mean()) < 0.02


def test_japanese_is_split_into_words():
    assert paper.words("「東海道の雪」", "ja") == ["東海道", "の", "雪"]
