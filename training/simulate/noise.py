"""The ways in which one value is written differently the next time."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable
from functools import cache

from anyascii import anyascii
from nicknames import NickNamer

from dhat_cli.kinds.words import LISTED, ROMAN_UNITS
from training.simulate.people import LEGAL, TRADES
from training.simulate.world import World

Change = Callable[[str, World], str]
SYNONYMS = {
    word: words
    for listed in LISTED.values()
    for words in (group.split("=") for group in listed.split() if "=" in group)
    for word in words
}
SOUNDS = ("ph f", "c k", "y i", "v w", "s z", "ch sh", "ou u", "ll l", "ie y", "a e", "o u", "kh h")
nicknames = cache(NickNamer)


def typo(value: str, world: World) -> str:
    at = world.randrange(len(value))
    letter = world.choice(value if ord(value[at]) > 0x2FF else "abcdefghiklmnoprstuvwy")
    if value[at].isdigit():
        letter = world.choice("0123456789")
    head, here, tail = value[:at], value[at], value[at + 1 :]
    options = (
        letter + tail,
        tail,
        here + world.choice([letter, here]) + tail,
        tail[:1] + here + tail[1:],
    )
    return head + world.choices(options, [3 + 6 * here.isdigit(), 2, 2, 2])[0]


def slip(value: str, world: World) -> str:
    """A typo that spares numbers, where it would name another thing."""
    changed = typo(value, world)
    return changed if re.sub(r"\D", "", changed) == re.sub(r"\D", "", value) else value


def slips(value: str, world: World) -> str:
    for _ in range(1 + len(value) // 12 + world.chance(0.5)):
        value = slip(value, world) or value
    return value


def by_ear(value: str, world: World) -> str:
    options = [pair for sound in SOUNDS for pair in (sound.split(), sound.split()[::-1])]
    options = [(old, new) for old, new in options if old in value]
    return value.replace(*world.choice(options), 1) if options else value


def plain_letters(value: str, world: World) -> str:
    if world.locale in ("zh_CN", "ja_JP", "ko_KR", "ar_AA", "hi_IN"):
        return value
    spelt_out = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
    return anyascii(value.translate(spelt_out) if world.chance(0.6) else value)


def blank(value: str, world: World) -> str:
    return ""


def initial(value: str, world: World) -> str:
    return value[0] + world.pick("|.")


def nickname(value: str, world: World) -> str:
    known = sorted(nicknames().nicknames_of(value))
    return world.choice(known).title() if known else value[: max(3, len(value) - 2)]


def second_name(value: str, world: World) -> str:
    other = world.given[world.choice("MF")]()
    return world.choice([f"{value} {other}", f"{value} {other[0]}.", f"{other}-{value}"])


def double_barrel(value: str, world: World) -> str:
    return world.choice([f"{value}-{world.surname()}", f"{value} {world.surname()}", f"de {value}"])


def on_words(change: Callable[[list[str], int, World], list[str]], least: int = 1) -> Change:
    """From a change to a list of words, at a place in it."""

    def changed(value: str, world: World) -> str:
        words = value.split()
        if len(words) < least:
            return value
        return " ".join(change(words, world.randrange(len(words)), world))

    return changed


def _clipped(word: str, world: World) -> str:
    if len(word) < 6 or not word.isalpha():
        return word
    if world.chance(0.25):
        return word[0] + re.sub("[aeiou]", "", word[1:-1])[:2] + word[-1]
    return word[: world.randint(3, min(6, len(word) - 2))] + "."


def _without(words: list[str], at: int, world: World) -> list[str]:
    return words if re.search(r"\d", words[at]) else words[:at] + words[at + 1 :]


drop_word = on_words(_without, 3)
drop_last = on_words(lambda words, at, world: _without(words, len(words) - 1, world), 2)
add_word = on_words(lambda words, at, world: [*words[: at + 1], world.word(), *words[at + 1 :]], 2)
other_word = on_words(
    lambda words, at, world: [*words[:at], world.word(), *_without(words, at, world)[at:]], 4
)
rotate = on_words(
    lambda words, at, world: [*words[at:-1], words[-1] + world.pick("|,"), *words[:at]], 2
)
join_words = on_words(
    lambda words, at, _: [*words[:at], "".join(words[at : at + 2]), *words[at + 2 :]]
)
clip_word = on_words(
    lambda words, at, w: [*words[:at], _clipped(words[at], w), *words[at + 1 :]], 2
)
clip_all = on_words(
    lambda words, at, w: [_clipped(word, w) for word in words if word not in ("of", "the", "and")],
    2,
)
truncate = on_words(lambda words, at, _: words[: max(at, 3, len(words) // 2)], 5)
acronym = on_words(
    lambda words, at, _: [
        *words[: at // 2],
        "".join(word[0] for word in words[at // 2 :] if word[0].isupper()),
    ],
    3,
)


def synonyms(value: str, world: World) -> str:
    return re.sub(r"\w+", lambda m: world.choice(SYNONYMS.get(m[0].lower(), [m[0]])), value)


def numerals(value: str, world: World) -> str:
    def respelt(found: re.Match[str]) -> str:
        words = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
        return world.choice([ROMAN_UNITS[int(found[0])].upper(), words[int(found[0])].title()])

    return re.sub(r"(?<= )[2-9]\b(?![.,]| ?[a-zA-Z])", respelt, value)


def boilerplate(value: str, world: World) -> str:
    """Words that one source adds to many rows."""
    return world.choice(world.boilerplate).format(value)


def remark(value: str, world: World) -> str:
    words = world.choice([world.phrase(1, 3), world.city(), world.word()])
    return world.pick("{} ({})|{} - {}|{}: {}|{}, {}|{} {}").format(value, words)


def article(value: str, world: World) -> str:
    return world.pick("The {}|{}, The").format(value)


def add_trade(value: str, world: World) -> str:
    return f"{value} {world.pick(TRADES)}"


def other_legal_form(value: str, world: World) -> str:
    return world.pick(LEGAL)


def date_format(value: str, world: World) -> str:
    try:
        return datetime.date.fromisoformat(value).strftime(world.pick("%d/%m/%Y|%d %b %Y|%Y%m%d"))
    except ValueError:
        return value


def wrong_date(value: str, world: World) -> str:
    year, month, day = value[:4], value[5:7], value[8:]
    options = f"{year}-{day}-{month}", f"{year}-01-01", f"{year}-{month}-{world.shape('1#')}"
    options += f"{year}-0{world.shape('%')}-{day}", f"{value[:-1]}{world.shape('%')}"
    return world.choice([*options, f"{year[:3]}{world.shape('#')}-{month}-{day}"])


def phone_format(value: str, world: World) -> str:
    digits = re.sub(r"\D", "", value.removeprefix("+44"))
    return world.choice([digits, f"+1 {digits.lstrip('0')}", digits[-7:], f"0{digits} x12"])


def bare(value: str, world: World) -> str:
    return re.sub(r"\W", world.pick("| "), value)


def _on_number(change: Callable[[float, World], str]) -> Change:
    return lambda value, world: (
        change(float(value), world) if re.fullmatch(r"-?\d+(\.\d+)?", value) else value
    )


reprice = _on_number(lambda number, world: f"{number * world.lognormvariate(0, world.drift):.2f}")
recount = _on_number(
    lambda number, world: f"{number * world.lognormvariate(0, world.drift / 3):.0f}"
)
off_by_one = _on_number(lambda number, world: f"{number + world.choice([-1, 1]):.0f}")
nearby = _on_number(lambda number, world: f"{number + world.gauss(0, world.drift**2 / 8):.4f}")
rounded = _on_number(lambda number, world: f"{number:.{world.choice([2, 3])}f}")


def listing(value: str, world: World) -> str:
    """The address of one shop's page about it."""
    words = [word for word in f"{value} {world.phrase(0, 4)}".lower().split() if world.chance(0.85)]
    return f"https://shop.example/item/{'-'.join(words)}/{world.shape('########')}"


def other_unit(value: str, world: World) -> str:
    if found := re.fullmatch(r"(\d+) (ml|g)", value):
        return f"{int(found[1]) / 1000:g} {'l' if found[2] == 'ml' else 'kg'}"
    return value.replace(" inch", world.pick('"|in|')).replace(" Pack", world.pick("pk|x"))


def short_pages(value: str, world: World) -> str:
    first, _, last = value.partition("-")
    return world.choice([first, f"{first}-{last[-1:]}", f"pp. {first}--{last}"])


def author_initials(value: str, world: World) -> str:
    form = world.pick("{1}, {0}.|{0} {1}|{1} {0}")
    names = [name.split() for name in value.split(";") if name.strip()]
    return world.pick("; |, | and ").join(form.format(name[0][0], name[-1]) for name in names)


def et_al(value: str, world: World) -> str:
    return re.sub(r"(;| and ).*", world.pick("| et al."), value)


TEXT = [
    slip,
    slip,
    slips,
    drop_word,
    add_word,
    rotate,
    join_words,
    clip_word,
    synonyms,
    plain_letters,
]
TITLE = [*TEXT, boilerplate, remark, article, truncate, numerals, other_word]
NAME = [typo, typo, typo, slips, slips, by_ear, plain_letters]
FIRM = [*TEXT, boilerplate, article, clip_all, acronym, drop_last, add_trade, remark]
CHANGES: dict[str, list[Change]] = {
    "given": [*NAME, initial, nickname, nickname, second_name],
    "middle": [typo, initial, initial, blank, blank],
    "surname": [*NAME, double_barrel],
    "honorific": [blank],
    "legal": [blank, blank, synonyms, synonyms, bare, other_legal_form],
    "street": [slip, slips, synonyms, synonyms, synonyms, drop_last, join_words],
    "flat": [synonyms, synonyms, blank],
    "phone": [typo, phone_format, phone_format, bare],
    "model": [bare, bare, bare, bare, blank, blank, lambda value, world: value + world.shape("?")],
    "size": [other_unit, other_unit, bare],
    "pages": [short_pages, short_pages],
    "authors": [author_initials, author_initials, et_al, slip, slips, rotate],
    "journal": [clip_all, clip_all, acronym, boilerplate, *TEXT],
    "qualifier": [blank, blank, drop_word, add_word, clip_word, lambda _, world: world.word()],
    "description": [truncate, lambda _, world: world.phrase(5, 30), other_word, drop_word],
    "doi": [lambda value, _: f"https://doi.org/{value}", blank],
    "length": [lambda value, world: value[:-1] + world.shape("#")],
    "url": [lambda value, _: value.removeprefix("https://www."), blank],
    "price": [reprice, reprice, reprice],
    "count": [recount, off_by_one],
    "year": [off_by_one],
    **{key: [] for key in ("link", "formula", "notation")},
    "term": [typo, typo, by_ear, rotate, join_words, clip_word, boilerplate, plain_letters],
    "measure": [
        bare,
        boilerplate,
        lambda value, _: value.split()[0],
        lambda value, _: value.split(".")[0],
    ],
    **{key: [nearby, nearby, rounded] for key in ("lat", "lon")},
    **{key: [typo, date_format, wrong_date, wrong_date, wrong_date] for key in ("born", "date")},
    **{key: [typo, bare] for key in ("identifier", "code", "zip")},
    **{key: [typo] for key in ("email", "amount", "score", "volume", "drift", "moment")},
    **{
        key: []
        for key in ("sex", "suffix", "option", "choice", "flag", "season", "house", "edition")
    },
    **{
        key: [slip, slip, clip_word, plain_letters] for key in ("city", "region", "colour", "brand")
    },
    **{key: [*NAME, rotate, author_initials] for key in ("maker", "manager", "person")},
    **dict.fromkeys(("name", "employer", "publisher"), FIRM),
    **dict.fromkeys(("title", "album", "line", "noun"), TITLE),
    **{key: [*TITLE, clip_all, drop_last, acronym, by_ear] for key in ("entry", "place")},
}
