"""Japanese words, readings, numerals and era dates."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from anyascii import anyascii

from dhat_cli.errors import needs_extra

KANJI = re.compile("[\u3400-\u9fff\U00020000-\U0002ffff々]")
SEGMENTATIONS = 10  # names and old titles are often not read in the likeliest way
DIGITS, POWERS = "〇一二三四五六七八九", {"十": 10, "百": 100, "千": 1000}
NUMBER = re.compile(f"[{DIGITS}十百千]{{1,8}}")
FIRST_YEARS = """
    慶長1596 元和1615 寛永1624 正保1644 慶安1648 承応1652 明暦1655 万治1658 寛文1661 延宝1673
    天和1681 貞享1684 元禄1688 宝永1704 正徳1711 享保1716 元文1736 寛保1741 延享1744 寛延1748
    宝暦1751 明和1764 安永1772 天明1781 寛政1789 享和1801 文化1804 文政1818 天保1830 弘化1844
    嘉永1848 安政1854 万延1860 文久1861 元治1864 慶応1865 明治1868 大正1912 昭和1926 平成1989
    令和2019"""
ERAS = {entry[:2]: int(entry[2:]) for entry in FIRST_YEARS.split()}
COUNT = rf"元|\d{{1,4}}|{NUMBER.pattern}"
DATE = re.compile(
    rf"({'|'.join(ERAS)})? ?({COUNT})(?: ?[-~〜] ?({COUNT}))?年(?: ?\([\d\-~〜年 ]+\))?"
    rf"(?:({COUNT})月(?:({COUNT})日)?)?(?:頃|ごろ)?"
)


@cache
def _tagger() -> Any:
    with needs_extra("ja", "Japanese text"):
        import fugashi
        import unidic_lite
    dictionary = unidic_lite.DICDIR
    # A line for each word, with its pronunciation and its lemma. MeCab writes such lines several
    # times as fast as it makes Python objects.
    layout = r"""-O "" -F '%m\t%f[9]\t%f[7]\n' -U '%m\t\t\n' -E '\n' """
    return fugashi.GenericTagger(f'-r "{dictionary}/mecabrc" -d "{dictionary}" {layout}')


class Word(NamedTuple):
    written: str
    reading: str
    origin: str  # of a loanword
    has_kanji: bool


@lru_cache(maxsize=1 << 18)
def _word(line: str) -> Word:
    """Kanji that the dictionary lacks are left out, since their Chinese sound would mislead."""
    written, spoken, lemma, *_ = *line.split("\t"), "", ""
    has_kanji, origin = bool(KANJI.search(written)), lemma.partition("-")[2]
    reading = anyascii(_hepburn(KANJI.sub(" ", (has_kanji and spoken) or written)))
    return Word(written, reading, origin if origin.isascii() else "", has_kanji)


def _words(lines: Iterable[str]) -> list[Word]:
    return [_word(line) for line in lines if line]


def words(text: str) -> list[str]:
    return [word.written for word in _words(_tagger().parse(text).split("\n"))]


def read(text: str) -> tuple[str, str]:
    """The likeliest reading; then other readings, numerals, and the origins of loanwords."""
    parsed = _words(_tagger().parse(text).split("\n"))
    likeliest = [word.reading for word in parsed]
    others = [str(number(found)) for found in NUMBER.findall(text)] + [w.origin for w in parsed]
    if KANJI.search(text):
        lines = dict.fromkeys(_tagger().nbest(text, SEGMENTATIONS).split("\n"))
        others += [word.reading for word in _words(lines) if word.has_kanji]
    return " ".join(likeliest), " ".join(o for o in dict.fromkeys(others) if o not in likeliest)


def _hepburn(kana: str) -> str:
    def glide(found: re.Match[str]) -> str:
        consonant, vowel = anyascii(found[1])[:-1] or "w", anyascii(found[2])
        return consonant + (vowel[-1] if consonant in ("sh", "ch", "j") else vowel)

    short = re.sub("[ッっー]", "", kana).replace("・", " ")
    return re.sub("(.)([ァィゥェォャュョぁぃぅぇぉゃゅょ])", glide, short)


def number(text: str) -> int:
    """五十三, 五三 and 53 are all 53; 元 is the first year of an era."""
    if text == "元" or text.isdecimal():
        return 1 if text == "元" else int(text)
    total = digits = 0
    for letter in text:
        if letter in POWERS:
            total, digits = total + (digits or 1) * POWERS[letter], 0
        else:
            digits = digits * 10 + DIGITS.index(letter)
    return total + digits


def western_dates(text: str) -> str:
    """天保四年頃 becomes 1833, 天保2-4年 1831-1833, and 昭和5年3月1日 1930-03-01."""

    def western(found: re.Match[str]) -> str:
        era, year, until, month, day = found.groups()
        if not era and number(year) < 1000:
            return found[0]
        years = [f"{ERAS.get(era, 1) - 1 + number(count)}" for count in (year, until) if count]
        return "-".join(years + [f"{number(count):02}" for count in (month, day) if count])

    return DATE.sub(western, text) if "年" in text else text
