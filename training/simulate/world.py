"""The vocabulary of one synthetic table: its language, and how common each name and word is."""

from __future__ import annotations

import datetime
import math
import random
from bisect import bisect
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from faker import Faker

LOCALES = {"en_US": 22, "en_GB": 4, "en_IN": 1, "zh_CN": 1.5, "ru_RU": 1.5} | dict.fromkeys(
    ("de_DE", "fr_FR", "es_ES", "it_IT", "pl_PL", "nl_NL", "pt_BR", "sv_SE", "tr_TR", "da_DK"), 1
)
LOCALES |= dict.fromkeys(("ja_JP", "ko_KR", "el_GR", "ar_AA", "hi_IN", "cs_CZ", "fi_FI"), 0.5)
UNSPACED = ("zh_CN", "ja_JP", "ko_KR")
CAPITALS = "ABCDEFGHJKLMNPRSTUVWXYZ"


@cache
def drawn(locale: str, provider: str, count: int = 3000) -> list[str]:
    """Faker's distinct values, the likelier ones mostly first."""
    fake = Faker(locale)
    fake.seed_instance(0)
    return list(dict.fromkeys(getattr(fake, provider)() for _ in range(count)))


@cache
def spliced(locale: str, provider: str, count: int) -> list[str]:
    """Faker's values, and then splices of two of them."""
    known, rng = drawn(locale, provider), random.Random(0)
    values = dict.fromkeys(known)
    for _ in range(count - len(values)):
        head, tail = rng.choices(known, k=2)
        values[head[: len(head) // 2 + 1] + tail[len(tail) // 2 :].lower()] = None
    return list(values)


class Pool:
    """Values to draw from, by Zipf's law."""

    def __init__(
        self, rng: random.Random, values: Sequence[str], skew: float = 0.0, shift: float = 0.0
    ) -> None:
        self.rng, self.values = rng, values
        power, shift = skew or rng.uniform(0.6, 1.2), shift or rng.uniform(2, 12)
        self.ends = np.cumsum((np.arange(len(values)) + shift) ** -power).tolist()

    def __call__(self) -> str:
        return self.values[bisect(self.ends, self.rng.random() * self.ends[-1])]


class World(random.Random):
    def __init__(self, seed: int, size: int) -> None:
        super().__init__(seed)
        self.size = size
        self.locale = self.choices(list(LOCALES), list(LOCALES.values()))[0]
        self.variety = 1.0  # of people's names, which a list that goes by them alone has more of
        self.crowding = 0.0  # if set, namesakes abound; at 4, about one pair for each row
        self.misplaces_into_first = self.chance(0.5)
        self.space = "" if self.locale in UNSPACED else " "

    def __new__(cls, seed: int, size: int) -> World:
        return super().__new__(cls)

    def choice[Item](self, values: Sequence[Item]) -> Item:
        """Several times quicker than the exact one."""
        return values[int(self.random() * len(values))]

    def randint(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """Even on a log scale."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def pick(self, choices: str) -> str:
        return self.choice(choices.split("|"))

    def some(self, choices: str, skew: float = 0.0) -> Pool:
        """A pool of some of these, in an order of its own."""
        values = choices.split("|")
        return Pool(self, self.sample(values, self.randint(min(3, len(values)), len(values))), skew)

    def pool(self, provider: str, size: float, locale: str = "") -> Pool:
        count = max(3, int(size))
        return Pool(self, spliced(locale or self.locale, provider, 2 ** count.bit_length())[:count])

    def shape(self, pattern: str) -> str:
        """# is a digit, % a digit but zero, and ? a capital."""
        kinds = {"#": "0123456789", "%": "123456789", "?": CAPITALS}
        return "".join(self.choice(kinds[mark]) if mark in kinds else mark for mark in pattern)

    def day(self, first_year: int, years: float) -> str:
        start = datetime.date(first_year, 1, 1)
        return str(start + datetime.timedelta(int(self.random() * years * 365)))

    def phrase(self, least: int, most: int) -> str:
        words = [self.word() for _ in range(self.randint(least, most))]
        if self.locale.startswith("en"):
            for at in range(len(words) - 1, 0, -1):
                if self.chance(0.2):
                    words.insert(at, self.pick("of|the|and|in|of the|for|on|with|a"))
        return self.space.join(words)

    @cached_property
    def word(self) -> Pool:
        known = drawn(self.locale, "word")
        pool = self.pool("word", self.spread(400, 6000) + self.size / 5)
        common = self.sample(known, len(known))
        pool.values = [*common, *pool.values[len(common) :]]
        return pool

    @cached_property
    def given(self) -> dict[str, Pool]:
        size = self.variety**0.5 * self.spread(60, 900) + 3 * self.size**0.5
        sexes = ("male", "female")
        return {sex[0].upper(): self._names(f"first_name_{sex}", size, 0.4) for sex in sexes}

    @cached_property
    def surname(self) -> Pool:
        size = self.variety * (self.spread(0.05, 4) * self.size**0.85 + 40)
        return self._names("last_name", size, 1)

    def _names(self, provider: str, size: float, breadth: float) -> Pool:
        """With a few names far ahead, a small table has as many namesakes as a whole nation."""
        pool = self.pool(provider, size)
        if not self.crowding:
            return pool
        return Pool(self, pool.values, 2, breadth * self.size**0.5 / self.crowding)

    @cached_property
    def coined(self) -> Pool:
        """Names of brands and places, few of which are common."""
        latin = self.locale if self.chance(0.7) else "fi_FI"
        pool = self.pool("last_name", min(60_000, 1500 + 3 * self.size), latin)
        values = np.random.default_rng(self.getrandbits(32)).permutation(
            np.array(pool.values, object)
        )
        return Pool(self, values.tolist(), self.uniform(0.2, 0.8))

    @cached_property
    def city(self) -> Pool:
        return self.pool("city", min(2000, self.spread(0.1, 8) * self.size**0.5))

    def made_up(self, syllables: int) -> str:
        return "".join(
            self.choice("bdfgklmnprstvz") + self.choice("aeiou") for _ in range(syllables)
        )

    def person(self) -> str:
        return f"{self.given[self.choice('MF')]()} {self.surname()}"

    @cached_property
    def boilerplate(self) -> list[str]:
        forms = "{} (#)|{} - #|{} #|# {}|{} #|{}, #"
        count = self.choice([1, 1, 3, 8])
        return [self.pick(forms).replace("#", self.phrase(1, 2).title()) for _ in range(count)]

    @cached_property
    def drift(self) -> float:
        """How far two sources' prices and measurements lie apart."""
        return self.spread(0.02, 0.4)
