import random

import numpy as np
import pytest

from dhat_cli.xlink import grams, weights
from dhat_cli.xlink.channels import Channels, Lessons, learn
from dhat_cli.xlink.fields import tidied
from dhat_cli.xlink.figures import read_size, read_span
from dhat_cli.xlink.language import romanise
from dhat_cli.xlink.texts import Texts
from dhat_cli.xlink.train import taught


@pytest.mark.parametrize(
    ("text", "western"),
    [
        ("天保四年頃", "1833"),
        ("安政元年（1854）", "1854"),
        ("天保２〜４年", "1831-1833"),
        ("明治二十三年", "1890"),
        ("昭和5年3月1日", "1930-03-01"),
        ("百年の孤独", "百年の孤独"),
        ("١٩٧١-٠٤-٠٣", "1971-04-03"),
    ],
)
def test_dates_become_western(text, western):
    assert tidied([text]) == [western]


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("ca. 1830–32", (1830, 1832)),
        ("1840s", (1840, 1849)),
        ("1899-1901", (1899, 1901)),
        ("1899–02", (1899, 1902)),
        ("1930-03", (1930, 1930)),
        ("4 Mar 1930", (1930, 1930)),
    ],
)
def test_spans_of_years(text, years):
    assert tuple(map(int, read_span(text))) == years


@pytest.mark.parametrize(
    "text",
    [
        "25.4×37.8cm",
        "378 x 254 mm",
        "10 x 14 7/8 in.",
        "H. 10 in. (25.4 cm); W. 14 7/8 in. (37.8 cm)",
        "Image: 9 x 14 in. (25.4 x 37.8 cm)",
        "縦25.4cm 横37.8cm",
        "25,4 x 37,8",
        "254 х 378 мм",
        "37.8×25.4厘米",
    ],
)
def test_sizes(text):
    assert read_size(text) == pytest.approx((0.254, 0.378), 0.001)


def test_japanese_readings():
    assert romanise("東京のチョコレート", "ja")[0] == "tokyo no chokoreto"
    assert {"chocolate", "53"} <= set(romanise("五十三のチョコレート", "ja")[1].split())


def test_no_text_breaks_a_parser_or_a_channel():
    dice = random.Random(0)
    pieces = [
        *"0123456789 x×./-–,年月日元十〇ッャー々й²٣\0\n\u0301",
        "天保",
        "cm",
        "1830",
        "𠮷",
        "😀",
    ]
    texts = tidied(["".join(dice.choices(pieces, k=dice.randrange(12))) for _ in range(1500)])
    for text in texts:
        read_size(text), read_span(text)
    left, right = Texts(texts, "ja"), Texts(texts[::-1], "")
    channels = Channels(left, right)
    channels.apply(taught(left, right))
    assert np.isfinite(channels.weighted(left.of_row, right.of_row, weights.load().channels)).all()


def test_grams_count_what_plain_sets_count():
    dice = random.Random(0)
    texts = ["".join(dice.choices("abя雪 ", k=dice.randrange(9))) for _ in range(60)]
    i, j = (part.ravel() for part in np.indices((60, 60)))
    triples = [{f" {text} "[at : at + 3] for at in range(len(text))} - {"   "} for text in texts]
    words = [set(text.split()) for text in texts]
    for rows, sets in ((grams.letter_grams(texts, [3]), triples), (grams.word_grams(texts), words)):
        assert grams.dots(rows, rows, i, j).tolist() == [len(a & b) for a in sets for b in sets]


def test_spelling_habits_are_learned_and_carry_over_to_new_words():
    dice = random.Random(0)
    words = ["".join(dice.choices("abdeikmnorst", k=8)) for _ in range(120)]
    left = Texts(words, "")
    right = Texts([word.translate(str.maketrans("kdm", "fzw")) for word in words], "")
    channels, alike = Channels(left, right), []
    for lessons in (Lessons.none(), *learn([(channels, left.of_row[:80], right.of_row[:80])], 1)):
        channels.apply(lessons)
        alike.append(
            channels.weighted(left.of_row[80:], right.of_row[80:], weights.load().channels).mean()
        )
    assert alike[1] > 1.5 * alike[0]
