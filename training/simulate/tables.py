"""Whole synthetic tasks: things of one domain, each written once or many times, in some files."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import islice

import numpy as np

from training.simulate import extras, noise, people, things
from training.simulate.domain import Domain, Row
from training.simulate.world import World
from training.simulate.writer import Writer, compose, misplace
from training.task import File, Task

DOMAINS = (
    (people.PEOPLE, 38),
    (people.ORGANISATIONS, 17),
    (people.ADDRESSES, 4),
    (people.AFFILIATIONS, 3),
    (things.PRODUCTS, 16),
    (things.OFFERS, 6),
    (things.TERMS, 11),
    (things.PAPERS, 7),
    (things.WORKS, 9),
    (things.PLACES, 8),
    (things.ENTRIES, 11),
    (things.MEASUREMENTS, 8),
    (things.MEETINGS, 3.5),
    (things.ANSWERS, 3.5),
)
HEADERS = extras.HEADERS | {
    "given": "first_name|given name|FirstName|forename|fname|Vorname|prénom",
    "middle": "middle_name|middle|initial",
    "surname": "last_name|surname|LastName|family name|lname|Nachname|nom",
    "full_name": "name|name|full_name|customer|player|Name|contact|person|donor",
    "born": "dob|birth_date|born|date of birth|birthday|Geburtsdatum",
    "sex": "sex|gender",
    "street_line": "address|street|address_1|addr|Adresse",
    "house": "house_number|number|no",
    "city": "city|town|locality|suburb|Ort",
    "zip": "zip|postcode|postal_code|PLZ",
    "region": "state|region|country|province",
    "phone": "phone|telephone|tel|mobile",
    "identifier": "code|number|ref|member_no|sku|uid|key",
    "employer": "company|employer|organisation",
    "organisation": "name|name|company|organization|vendor|business name|Firma",
    "url": "website|url",
    "lat": "lat|latitude",
    "lon": "lon|lng|longitude",
    "product": "name|title|product|item|description",
    "brand": "brand|manufacturer|make",
    "price": "price|cost|list price",
    "title": "title|title|name|Titel",
    "maker": "author|artist|director|creator",
    "authors": "authors|author",
    "journal": "journal|venue|source|booktitle",
    "publisher": "publisher|studio|label",
    "place": "name|name|place|town|site",
    "term": "name|name|item|species|description|term",
    "label": "title|name|label",
    "formula": "formula|composition|class_code|series|key",
    "notation": "notation|structure|slug|path|symbol",
    "party": "home_team|away_team|from|to|origin|destination|seller|buyer|team",
    "link": "url|link",
    "description": "description|details|abstract",
}
# A difference in these alone does not make another thing.
UNTELLING = (
    "price",
    "description",
    "count",
    "category",
    "manager",
    "department",
    "division",
    "legal",
    "link",
    "formula",
    "notation",
)
EVENTS = {people.people: 0.25, people.organisations: 0.13, things.terms: 0.35, things.products: 0.1}
EVENTS |= {things.places: 0.12, things.works: 0.05}  # the chance that each row is one of a series
CROWDED = 0.25  # of the lists of people
STUBS = (
    "city|city zip region|given|given sex|surname|category brand|year journal publisher|employer"
)
STUB_ENTITIES = 10**7  # past the numbers of all real things
SPLIT_DATES = "birth_year birth_month birth_day|by bm bd|year month day"


def simulate(seed: int, size: int, domain: Domain | None = None, events: float = 0) -> Task:
    """A task of about this many rows. `events` replaces the domain's chance in EVENTS."""
    world = World(seed, size)
    domain = domain or world.choices(*zip(*DOMAINS, strict=True))[0]
    has_events = size > 20 and world.chance(events or EVENTS.get(domain.things, 0))
    has_events &= domain not in (people.AFFILIATIONS, things.OFFERS)
    # The seasons of a player are one person, but the isotopes of an element, or the readings of a
    # station, are as many things. Only what the repeated name looks like tells the two apart.
    is_series = has_events and not domain.has_events
    copied = world.choice([0, 0, world.spread(0.01, 0.3)])
    world.variety = 6 if has_events else 1
    if domain is people.PEOPLE and not has_events and size > 80 and world.chance(CROWDED):
        world.crowding = world.spread(2, 9)
    is_dense = has_events or (domain is people.AFFILIATIONS and world.chance(0.7))
    is_dense |= domain is people.PEOPLE and size > 2500 and world.chance(0.25)
    counts = row_counts(world, size, is_dense)
    if domain is things.OFFERS and world.chance(0.75):
        listed, offers = world.uniform(0.2, 1), world.spread(2, 30)
        counts = [
            [int(world.chance(listed)), int(world.spread(1, offers))] for _ in range(size // 5 + 2)
        ]
    if domain is things.ANSWERS and len(counts[0]) == 1:
        counts = [[1]] * size
    chosen, spare = _things(world, domain, len(counts), has_events)
    level = world.spread(0.015, 0.6) * (2.0 if len(chosen[0]) < 4 else 1)
    is_typed_once = has_events and world.chance(0.3 if domain is people.ORGANISATIONS else 0.8)
    if domain.names_nothing or is_typed_once:
        level = world.spread(0.001, 0.3 / len(chosen[0]) + 0.01)
    varying = _varying(world, domain, has_events, spare)

    changes = {key: noise.CHANGES.get(key.split()[0], noise.TEXT) for key in chosen[0]}
    layout, same_layout = Layout(world, domain, [*changes, *varying], False), world.chance(0.55)
    first_care = world.choice([0, 0, 0, 0.2, 0.2, 1])
    # In some tables every repeat differs, because the exact ones were removed.
    attempts = 8 if not is_typed_once and world.chance(0.4) else 1
    # A player stays with one team for some seasons.
    lasting = {key: has_events * world.choice([0, 0, 0, 0.3, 0.7, 0.9]) for key in varying}
    disorder = (not domain.names_nothing and world.chance(0.07)) * world.uniform(0.05, 0.5)
    # A row that is copied from the last one gathers its errors and its blanks.
    handed_on = (not has_events and world.chance(0.2)) * world.uniform(0.2, 0.7)
    files, latest, numbers, written = [], {}, {}, {}
    for at in range(len(counts[0])):
        sources = world.choice([1, 1, 1, 2, 4])
        writers = [Writer(world, changes, level, domain.has_events) for _ in range(sources)]
        if at and not same_layout:
            layout = Layout(world, domain, [*changes, *varying], True)
        rows, entities = [], []
        for entity, (thing, count) in enumerate(zip(chosen, counts, strict=False)):
            for _ in range(count[at]):
                last, is_handed_on = latest.get(entity), world.chance(handed_on)
                for _ in range(1 if last is None else attempts):
                    care = first_care if last is None and not at else 1
                    original = written[entity] if entity in written and is_handed_on else thing
                    row = world.choice(writers).write(original, lambda: world.choice(spare), care)
                    if row != thing:
                        break
                written[entity] = row
                is_copy = is_series and last and world.chance(copied)
                if last is None or (is_series and not is_copy):
                    numbers[entity] = len(entities) + sum(len(file.cells) for file in files)
                latest[entity] = {
                    key: _next_value(world, last[key], make(), lasting[key]) if last else make()
                    for key, make in varying.items()
                } | (last if is_copy else {})
                cells = layout(row | latest[entity])
                rows.append(misplace(cells, world, disorder) if disorder else cells)
                entities.append(numbers[entity])
        files.append(File.of(layout.headers, rows, entities))
    if domain is things.ANSWERS:
        return Task(files)
    task = Task(files).decidable()
    if len(layout.keys) > 3 and world.chance(0.15):
        task.files[-1] = _with_stubs(world, task.files[-1], layout, chosen)
    return task


def _varying(
    world: World, domain: Domain, has_events: bool, spare: list[Row]
) -> dict[str, Callable[[], str]]:
    """The columns that are drawn anew for each row of a thing."""
    varying = {}
    if has_events:
        sorts = extras.STATISTICS if world.chance(0.35) else extras.EVENTS
        varying = extras.extra_columns(
            world, int(world.spread(2 if domain.has_events else 3, 30)), sorts
        )
    elif not domain.names_nothing and world.chance(0.45 if domain is things.OFFERS else 0.18):
        varying = extras.extra_columns(world, 1, extras.IRRELEVANT)
    return varying | {
        key: lambda key=key: world.choice(spare)[key] * world.chance(0.7)
        for key in domain.incidental
        if key in spare[0]
    }


def _next_value(world: World, last: str, new: str, lasting: float) -> str:
    """One thing's next event may keep a value, or some items of a list, such as co-authors."""
    if not world.chance(lasting):
        return new
    kept = [item for item in re.split(r"; |, |\*\*", last) if world.chance(0.6)][:6]
    comma = re.search(r"; |, |\*\*", last)
    return comma[0].join([*kept, *new.split(comma[0])[:3]]) if comma else last


def _with_stubs(world: World, file: File, layout: Layout, chosen: list[Row]) -> File:
    """Add rows that are blank but for a town or the like. Equal or not, they describe no one."""
    rows: list[list[str]] = []
    for _ in range(1 + int(len(file.cells) * world.spread(0.003, 0.05))):
        thing, kept = world.choice(chosen), world.pick(STUBS).split()
        stub = defaultdict(str, {key: thing[key] for key in kept if key in thing})
        rows += [layout(stub)] * world.choice([1, 1, 2, 3])
    entities = STUB_ENTITIES + np.arange(len(rows))
    return File.of(file.headers, [*file.cells.tolist(), *rows], [*file.entities, *entities])


def row_counts(world: World, size: int, is_dense: bool = False) -> list[list[int]]:
    """For each thing, its number of rows in each file."""
    files = world.choices([1, 2, 3, 5], [50, 45, 4, 1])[0]
    density = world.choices(["none", "rare", "some", "many", "skewed"], [10, 22, 38, 18, 12])[0]
    if is_dense:
        files, density = 1 + world.chance(0.2), world.pick("some|many|many|skewed|skewed")
    if size < 40 and density == "rare":
        density = "some"
    repeats = {"rare": world.spread(0.003, 0.06), "some": world.uniform(0.06, 0.5)}
    repeats |= {"none": 0, "many": world.uniform(0.5, 0.9)}
    tail, pairs_only = world.uniform(0.45, 1.5), world.chance(0.3) and not is_dense

    def copies() -> int:
        if density == "skewed":
            return min(int(world.paretovariate(tail)), size // 4 + 1, 400)
        count = 1
        while world.chance(repeats[density]) and not (pairs_only and count == 2):
            count += 1
        return count

    # The first file is a reference, and each other has a share of its things and some of its own.
    shared = world.choices([0, world.spread(0.01, 0.2), world.uniform(0.2, 1), 1], [6, 17, 47, 30])[
        0
    ]
    covered = world.choice([1, world.uniform(0.3, 1), world.spread(0.04, 0.4)])
    repeating = [world.chance(0.12), *(world.chance(0.35) for _ in range(files - 1))]
    counts, total = [], 0
    while total < size or len(counts) < 2:
        if files == 1:
            count = [copies()]
        else:
            present = [world.chance(covered) for _ in range(files - 1)]
            present.insert(0, not any(present) or world.chance(shared))
            count = [p * (copies() if r else 1) for p, r in zip(present, repeating, strict=True)]
        counts.append(count)
        total += sum(count)
    return counts


def _things(
    world: World, domain: Domain, count: int, has_events: bool
) -> tuple[list[Row], list[Row]]:
    """Things that differ in what the table shows, and spare ones to borrow wrong values from."""
    width = world.choices([0, 0.5, 1, 1.5], [16 + 24 * has_events, 20, 44, 20])[0]
    if world.crowding:  # with many other columns, namesakes are no puzzle
        width = world.choice([0, 0.3, 0.6])
    shown = [
        key
        for keys, chance in domain.parts.items()
        if chance == 1 or world.chance(chance * width)
        for key in keys.split()
    ]
    if domain is things.PRODUCTS and not {"model", "size"} & {*shown}:
        shown.append(world.pick("model|size"))
    if world.crowding and "born" not in shown:
        shown += world.pick("born|born|born|house street flat|phone").split()
    attributes = {}
    if shown and width and world.chance(domain.attributes + 0.15 * domain.has_events):
        attributes = extras.extra_columns(world, int(world.spread(1, 25)), extras.ATTRIBUTES)
        if domain in (things.PRODUCTS, things.TERMS) and world.chance(0.7):
            most = 25 if count > 600 else 120
            attributes = extras.extra_columns(
                world, int(world.spread(4, most)), extras.SPECIFICATIONS
            )
    if domain is things.OFFERS:
        columns = int(world.spread(12, 30 if count > 300 else 130))
        attributes = extras.extra_columns(world, columns, extras.SPECIFICATIONS)
    kinship, previous, row = world.uniform(0.3, 0.97), {}, {}
    distinct: dict[object, Row] = {}
    wanted = count + count // 3 + 5
    for place, thing in enumerate(islice(domain.things(world), 4 * wanted)):
        inherits = kinship * ("family" in previous and thing["family"] == previous["family"])
        own = {key: thing[key] for key in shown or thing}
        telling = tuple(value for key, value in own.items() if key not in UNTELLING)
        own |= {
            key: row[key] if world.chance(inherits) else make() for key, make in attributes.items()
        }
        previous, row = thing, own
        distinct.setdefault(place if domain.names_nothing else telling, row)
        if len(distinct) == wanted:
            break
    found = list(distinct.values())
    return found[:count], found[count:] or found


class Layout:
    """Which columns a file has, what they are called, and which parts they join."""

    def __init__(self, world: World, domain: Domain, keys: list[str], may_lack: bool) -> None:
        self.world, self.templates = world, {}
        essential = {
            key for keys, chance in domain.parts.items() if chance == 1 for key in keys.split()
        }
        lack = world.choice([0, 0.15, 0.4, 0.6]) * may_lack
        self.keys = [key for key in keys if key in essential or not world.chance(lack)] or keys
        self.mixing = world.choice([0, 0, 0.05, 0.5]) if domain is not people.AFFILIATIONS else 1
        repeating = world.choice([0, 0, 0.3, 1])  # parts that stand both in a composite and alone
        for name, (chance, templates) in domain.composites.items():
            usual = world.choice(templates)
            parts = [key for key in re.findall(r"{(\w+)}", usual) if key in self.keys]
            if domain is people.AFFILIATIONS:
                parts = self.keys
            if parts and world.chance(chance) and (len(parts) > 1 or chance == 1):
                self.templates[name] = (
                    usual,
                    [t for t in templates if len(t) >= len(usual) - 4 or self.mixing == 1],
                )
                kept = [
                    key
                    for key in parts
                    if key in ("brand", "model", "size", "colour", "given", "surname")
                    and world.chance(repeating)
                ]
                place = self.keys.index(parts[0])
                self.keys = [key for key in self.keys if key not in parts or key in kept]
                self.keys.insert(place, name)
        self.headers = [world.pick(HEADERS.get(key.split()[0], key)) for key in self.keys]
        self.splits_date = "born" in self.keys and world.chance(0.25) and not may_lack
        if self.splits_date:
            self.keys.append(self.keys.pop(place := self.keys.index("born")))
            self.headers = (
                self.headers[:place] + self.headers[place + 1 :] + world.pick(SPLIT_DATES).split()
            )

    def __call__(self, row: Row) -> list[str]:
        for name, (usual, others) in self.templates.items():
            template = self.world.choice(others) if self.world.chance(self.mixing) else usual
            row[name] = compose(template, row)
        cells = [row[key] for key in self.keys]
        if self.splits_date:
            found = re.fullmatch(r"(\d{4})-?(\d\d)-?(\d\d)", cells.pop())
            cells += found.groups() if found else [""] * 3
        return cells
