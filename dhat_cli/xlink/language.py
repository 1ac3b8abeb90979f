"""Which language a table is in, and its text in Latin letters."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from anyascii import anyascii

from dhat_cli.errors import InputError
from dhat_cli.xlink import japanese

NAMES = {"ja": "Japanese", "zh": "Chinese", "ko": "Korean", "el": "Greek", "th": "Thai"}
OTHER_CODES = {"jp": "ja", "jpn": "ja", "japanese": "ja", "zho": "zh", "chinese": "zh"}
ONLY_LANGUAGE = {"Hangul": "ko", "Greek": "el", "Thai": "th"}
KANA = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA")
LATIN, HAN = "Latin", "Han"  # Han includes kana
NOTICEABLE = 0.02  # the share of letters from which a script is more than a stray quotation
ROMAN = "II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX"
NUMERALS = {numeral: str(number) for number, numeral in enumerate(ROMAN.split(), 2)}


class Language(NamedTuple):
    script: str
    code: str  # empty where the script serves many languages, all read alike
    share: float = 0.0  # of the letters that are not Latin

    def __str__(self) -> str:
        return NAMES.get(self.code, self.code) or f"{self.script} script"


def infer(texts: Sequence[str]) -> Language:
    letters = Counter(unicodedata.normalize("NFKC", "".join(texts)))
    scripts: Counter[str] = Counter()
    for letter, count in sorted(letters.items()):
        if letter.isalpha():
            scripts[unicodedata.name(letter, "LATIN").split()[0]] += count
    kana = sum(scripts.pop(name, 0) for name in KANA)
    scripts[HAN] = kana + scripts.pop("CJK", 0)
    latin = scripts.pop("LATIN", 0)
    script, count = scripts.most_common(1)[0]
    if count <= NOTICEABLE * (latin + count):
        return Language(LATIN, "")
    code = ONLY_LANGUAGE.get(script.title(), "")
    if script == HAN:
        code = "ja" if kana > NOTICEABLE * count else _by_character_forms(letters)
    return Language(script.title(), code, count / (latin + count))


def _by_character_forms(letters: Counter[str]) -> str:
    """Without kana, forms such as 図 (Japanese only) and 图 (Chinese only) tell the two apart."""
    lead = 0
    for letter in filter(japanese.KANJI.match, letters):
        is_chinese = any(letter.encode(charset, "ignore") for charset in ("gb2312", "big5"))
        # Japanese uses few of the old forms that fill the second level of its character set.
        is_japanese = b"" < letter.encode("euc_jp", "ignore") < b"\xd0"
        lead += 4 * (is_japanese and not is_chinese) - (is_chinese and not is_japanese)
    return "ja" if lead > 0 else "zh" if lead < 0 else ""


def settle(
    names: Sequence[str], texts: Sequence[Sequence[str]], chosen: str | None, expected: str = ""
) -> tuple[list[int], list[Language]]:
    """The sides in working order, Han characters first and Latin letters last, and their languages.

    A chosen language is that of the first. An expected one settles only what is in doubt.
    """
    found = [infer(side) for side in texts]
    places = [(side.script != HAN, side.script == LATIN, side.script, side.code) for side in found]
    order = sorted((0, 1), key=places.__getitem__)
    first, second = (found[at] for at in order)
    if first.script == second.script and second.share > 2 * first.share:
        order.reverse()
    first, second = (found[at] for at in order)
    if chosen:
        code = re.split("[-_]", chosen.lower())[0]
        first = first._replace(code=OTHER_CODES.get(code, code))
    elif first.script == HAN and not first.code:
        first = first._replace(code=expected)
    if first.script == HAN and first.code not in ("ja", "zh"):
        raise InputError(
            f"{names[order[0]]}: its characters could be Japanese or Chinese, which are read "
            "differently; pass --language ja or --language zh"
        )
    return order, [first, second]


def reading_codes(languages: Sequence[Language]) -> list[str]:
    """A side with no language of its own reads stray characters as the other does."""
    return [language.code or languages[0].code for language in languages]


def romanise(text: str, code: str) -> tuple[str, str]:
    """The likeliest reading, and other readings of its words, as lower-case ASCII words."""
    if code == "ja" and not text.isascii():
        reading, others = japanese.read(text)
        return _plain(reading), _plain(others)
    return _plain(text if code == "zh" else japanese.KANJI.sub(" ", text)), ""


def _plain(text: str) -> str:
    words = re.findall("[A-Za-z]+|[0-9]+", re.sub("['`]", "", anyascii(text)))
    return " ".join(NUMERALS.get(word, word) for word in words).lower()
