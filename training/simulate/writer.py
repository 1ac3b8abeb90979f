"""One source of rows, with its own habits of error and of style."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from training.simulate import noise, people
from training.simulate.domain import Row
from training.simulate.world import World

# Parts that change in a lifetime, or are simply wrong. Those of a move change together.
MOVE = ("house", "street", "flat", "city", "zip", "region", "lat", "lon")
CHANGEABLE = {"phone": 1, "email": 1, "employer": 1, "job": 1, "category": 1, "manager": 1}
CHANGEABLE |= {"born": 0.04, "surname": 0.15, "zip": 0.3, "city": 0.3, "sex": 0.1, "house": 0.05}
CHANGEABLE |= {"identifier": 0.15, "publisher": 0.5, "album": 0.3, "issue": 0.5}
CHANGEABLE |= dict.fromkeys(("choice", "flag", "person", "amount", "count", "date", "place"), 1)
CARELESS = 0.2  # from this level of errors on, even a given name may be wholly wrong
# A change to these is a matter of style, and a source may make it on every row.
STYLES = (
    *(noise.initial, noise.synonyms, noise.boilerplate, noise.clip_all, noise.plain_letters),
    *(noise.author_initials, noise.phone_format, noise.bare, noise.other_unit, noise.rounded),
    *(noise.reprice, noise.nearby, noise.short_pages, noise.numerals, noise.recount),
)
ESSENTIAL = (
    "name",
    "title",
    "entry",
    "place",
    "noun",
    "edition",
    "suffix",
    "flat",
    "size",
    "line",
    "term",
)
IDENTIFYING = ("identifier", "doi", "email")  # with one of these, the rest may be left out
WIDE = 20  # parts; a wider table is often sparse, and its sources often disagree


class Writer:
    def __init__(
        self, world: World, changes: dict[str, Sequence[noise.Change]], level: float, moves: bool
    ) -> None:
        """`level` is about the share of cells that go wrong."""
        self.world, self.rich = world, len(changes) > 4
        self.errors: dict[str, list[tuple[noise.Change, float]]] = {}
        self.styles: dict[str, list[noise.Change]] = {}
        self.replaced, self.missing = {}, {}
        # A register is typed with care, but years pass between two of its editions.
        life = world.spread(0.05, 0.4) if moves and world.chance(0.35) else level
        is_sparse = len(changes) > WIDE and world.chance(0.7)
        for key, options in changes.items():
            total = min(1.2, level * world.gammavariate(1.5, 0.67))
            shares = [world.gammavariate(0.5, 1) + 1e-6 for _ in options]
            self.errors[key] = [
                (change, total * share / sum(shares))
                for change, share in zip(options, shares, strict=True)
            ]
            self.styles[key] = [c for c in options if c in STYLES and world.chance(0.1)]
            self.styles[key] += [noise.listing] * (key == "link")
            unreliable = self.rich and world.chance(0.5)
            rate = CHANGEABLE.get(key.split()[0], 0.07 * (key == "given" and level > CARELESS))
            self.replaced[key] = unreliable * rate * world.expovariate(1 / life)
            if self.rich and key == "born" and world.chance(0.08):
                self.replaced[key] = world.uniform(0.1, 0.5)
            optional = len(changes) > 2 and key not in ESSENTIAL and world.chance(0.55)
            usual = 0.02 if key in ("given", "surname", "house", "street") else 0.18
            self.missing[key] = optional * min(0.9, world.expovariate(1 / usual))
            if is_sparse and " " in key:
                self.missing[key], self.replaced[key] = world.uniform(0.3, 1), world.expovariate(4)
            elif is_sparse and key not in ESSENTIAL:
                self.missing[key] = world.uniform(0, 0.25 if key in ("model", "brand") else 0.8)
        if is_sparse and "link" in changes and world.chance(0.4):  # the address alone names it
            self.missing |= dict.fromkeys(("model", "brand", "identifier"), world.uniform(0.3, 0.8))
        self.moves = (moves and world.chance(0.5)) * min(0.4, world.expovariate(1 / life))
        self.abridges = self.rich * world.chance(0.15) * world.uniform(0.05, 0.5)
        # These befall a few people however tidy the table is.
        self.marries, self.goes_private = (
            self.rich * ("surname" in changes) * world.chance(0.4) * world.spread(0.02, 0.3)
            for _ in range(2)
        )
        self.swaps = world.chance(0.4) * level / 2

    def write(self, thing: Row, stranger: Callable[[], Row], carelessness: float) -> Row:
        world, row = self.world, dict(thing)
        if world.chance(self.moves * carelessness):
            home = stranger()
            row |= {key: home[key] for key in MOVE if key in row}
        if world.chance(self.marries * carelessness):
            married = stranger()["surname"]
            row["surname"] = world.choice([married, married, f"{row['surname']}-{married}"])
        if "email" in row and world.chance(self.goes_private * carelessness):
            row["given"] = noise.nickname(row["given"], world)
            row["email"] = people.mailbox(world, row["given"], row["surname"]) + "@home.example"
        for key, errors in self.errors.items():
            value = row[key]
            if world.chance(self.missing[key]):
                value = ""
            elif world.chance(self.replaced[key] * carelessness):
                value = stranger()[key]
            for change in self.styles[key]:
                value = value.strip() and change(value, world)
            for change, rate in errors:
                if world.random() < rate * carelessness:
                    value = value.strip() and change(value, world)
            row[key] = value
        if world.chance(self.abridges * carelessness) and any(map(row.get, IDENTIFYING)):
            kept = (*IDENTIFYING, *ESSENTIAL, "given", "surname", "brand", "model")
            row = {key: value * (key in kept or world.chance(0.3)) for key, value in row.items()}
        if "surname" in row and world.chance(self.swaps * carelessness):
            row["given"], row["surname"] = row["surname"], row["given"]
        return row


class _Blanks(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return ""


def compose(template: str, row: Row) -> str:
    """Fill a template, and drop the punctuation around its blanks."""
    text = template.format_map(_Blanks(row))
    text = re.sub(r"\([ ,]*\)|,[ ,]*(?=[,)])|(?<=\()[ ,]+", "", text)
    return " ".join(text.split()).replace(" ,", ",").replace(" -,", " -").strip(" ,-")


def misplace(cells: list[str], world: World, rate: float) -> list[str]:
    """Values land in the column beside theirs, or at the end of the first one."""
    for at in range(1, len(cells)):
        if world.chance(rate) and world.misplaces_into_first:
            cells[0], cells[at] = f"{cells[0]} {cells[at]}".strip(), ""
        elif world.chance(rate / len(cells)):
            cells[at - 1], cells[at] = cells[at], cells[at - 1]
    return cells


def changes_for(values: Sequence[str]) -> list[noise.Change]:
    """For a column of a real table, by the look of its values."""
    filled = [value for value in values[:200] if value] or [""]
    if sum(re.fullmatch(r"[-+\d.e]+", value) is not None for value in filled) > len(filled) / 2:
        return [noise.typo, noise.rounded] if any("." in value for value in filled) else []
    if sum(re.search(r"[^\W\d]{4}", value) is not None for value in filled) < len(filled) / 2:
        return [noise.typo, noise.bare] if len(set(filled)) > len(filled) / 2 else []
    safe = [noise.rotate, noise.join_words, noise.clip_word, noise.synonyms, noise.boilerplate]
    return [noise.slip, noise.slip, noise.slip, noise.slips, noise.by_ear, noise.article, *safe]
