"""Products, works, places, entries of an encyclopaedia, and rows that name nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from training.simulate.domain import Domain, Row
from training.simulate.extras import READINGS, WORDS, extra_columns
from training.simulate.people import INSTITUTIONS, homes
from training.simulate.world import Pool, World

SIZES = (
    "250 ml|330 ml|500 ml|750 ml|1 l|1.5 l|2 l|3 l",
    "100 g|200 g|250 g|500 g|750 g|1 kg|2 kg|5 kg",
    "8GB|16GB|32GB|64GB|128GB|256GB|512GB|1TB",
    "XS|S|M|L|XL|XXL",
    "36|37|38|39|40|41|42|43|44|45",
    "2 Pack|4 Pack|6 Pack|12 Pack|24 Pack",
    "24 inch|27 inch|32 inch|43 inch|55 inch|65 inch",
    "200 mm|210 mm|220 mm|250 mm|300 mm|600 mm",
    "Small|Medium|Large",
)
COLOURS = "Black|White|Red|Blue|Green|Silver|Grey|Pink|Gold|Brown"
EDITIONS = "Pro|Plus|Max|Mini|Lite|Deluxe|Premium|Upgrade|OC|XT|with Case|without Case|Men|Women"
RELEASES = "USA|Europe|Japan|France|Beta|Rev 1|Abridged|Large Print|2nd edition|Director's Cut"
VERSIONS = "Live|Remix|Acoustic|Instrumental|Demo|Extended Mix|Part 2|Reprise"
STATES = "raw|cooked|dried|canned|with salt|without salt|w/ skin|wo/ skin|light|acid|sodium|II"
ANSWER_SORTS = "choice choice choice category count|option option option|option option choice flag"
OUTCOMES = "choice|choice|count|category|category|flag"
GENERIC_TITLES = "Editorial|Introduction|Letter to the editor|Preface|Book reviews|Reply|News"
SERIES = (
    "{place} {word} election, {year}|{year} {place} {word} season|{year} {coined} Cup|"
    "{place} at the {year} {word} Games|{coined} {word} Championship {year}|"
    "{place} {side} {word} District|{coined} {word}, {side}|{word} No. {number} ({coined})|"
    "{coined} {number}|{number}th {place} {word} Regiment|{word} and {word} {word}"
)
NAMED = (
    "{coined} Stadium|{coined} Park|{coined} {word} Arena|{place} {word} Airport|Lake {coined}|"
    "Mount {coined}|{coined} River|{coined} railway station|Battle of {coined}|{coined} County|"
    "Portrait of {person}|The {word} of {coined}|{coined} {word}|{coined} National {word}|"
    "Journal of {word} {word}|International Journal of {word} and {word}|{word} {word} Review"
)


def products(world: World) -> Iterator[Row]:
    brands = Pool(world, [world.coined() for _ in range(int(world.spread(3, 200)))])
    nouns = Pool(world, [world.phrase(1, 2).title() for _ in range(int(world.spread(5, 400)))])
    shapes, ranges = (
        world.some("??-####|???###?|?###|??%##??|%####|???-?##|%###?"),
        world.choice([0, 0.3, 0.6, 0.8]),
    )
    axes = world.some("size|size|colour|model|edition|line")
    scales = world.sample(SIZES, world.randint(1, 4))
    lines, same_price = world.choice([0.3, 0.8, 1]), world.choice([0, 0.3, 0.8])
    suffixed = world.choice([0, 0.2, 0.6])
    while True:
        sizes, shape, price = world.choice(scales), shapes(), world.spread(2, 900)
        row = {
            "brand": brands(),
            "line": world.choice([world.coined(), world.phrase(1, 3).title()])
            * world.chance(lines),
            "noun": nouns(),
            "model": world.shape(shape),
            "edition": "",
            "size": world.pick(sizes),
            "colour": world.pick(COLOURS),
            "description": world.phrase(8, 30),
        }
        row["category"], row["family"], axis = row["noun"], row["description"], axes()
        while True:
            link = " ".join(row[key] for key in ("brand", "line", "model", "noun", "colour"))
            yield row | {
                "price": f"{price:.2f}",
                "identifier": world.shape("%############"),
                "link": link,
            }
            if not world.chance(ranges):
                break
            tail = world.randint(1, 3)
            model = row["model"][:-tail] + world.shape(shape[-tail:])
            if world.chance(suffixed):
                model = row["model"][: len(shape)] + world.shape(world.pick("?|?|??| ?"))
            choices = {"size": sizes, "colour": COLOURS, "edition": EDITIONS, "model": model}
            row = row | {axis: world.pick(choices.get(axis) or world.word().title())}
            row |= {"model": model} if world.chance(0.5) else {}
            price *= 1 if world.chance(same_price) else world.spread(0.6, 1.7)


def papers(world: World) -> Iterator[Row]:
    journals = Pool(
        world,
        [
            world.pick("Journal of |Annals of |Proceedings of the |") + world.phrase(1, 4).title()
            for _ in range(int(world.spread(3, 300)))
        ],
    )
    topics = Pool(world, [world.phrase(2, 4) for _ in range(int(world.spread(3, 300)))])
    generic, follow_ups = world.choice([0, 0.02, 0.1]), world.choice([0, 0.05, 0.3])
    while True:
        title = f"{world.phrase(2, 7)} {topics()}".capitalize()
        row = {
            "title": world.pick(GENERIC_TITLES) if world.chance(generic) else title,
            "authors": "; ".join(world.person() for _ in range(world.choice([1, 2, 3, 3, 5, 7]))),
            "journal": journals(),
            "year": str(world.randint(1995, 2024)),
            "volume": str(world.randint(1, 90)),
            "issue": str(world.randint(1, 12)),
            "description": world.phrase(30, 60),
        }
        while True:
            page = world.randint(1, 900)
            doi = f"10.5550/{row['journal'][-4:].strip()}.{row['year']}.{world.shape('#####')}"
            yield row | {"pages": f"{page}-{page + world.randint(1, 20)}", "doi": doi}
            if not world.chance(follow_ups + 0.7 * (row["title"] in GENERIC_TITLES)):
                break
            later = {
                "year": str(int(row["year"]) + world.randint(1, 5)),
                "volume": world.shape("%#"),
            }
            chapter = {"title": world.phrase(3, 8).capitalize(), "authors": world.person()}
            related = {"title": f"{world.phrase(2, 4)} {row['title'][-30:]}"}
            part = {"title": f"{title}: {world.pick('part 2|a follow-up|a reply|erratum')}"}
            options = (
                [later] if row["title"] in GENERIC_TITLES else [chapter, related, later | part]
            )
            row = row | world.choice(options)


def works(world: World) -> Iterator[Row]:
    """Books, films, games and recordings."""
    makers = Pool(world, [world.person() for _ in range(int(world.size / world.spread(1, 12)) + 2)])
    houses = Pool(
        world, [f"{world.coined()} {world.pick('Press|Studio|Records')}" for _ in range(40)]
    )
    genres = Pool(world, [world.word().title() for _ in range(world.randint(3, 20))])
    series, kinds = (
        world.choice([0, 0.2, 0.5, 0.7]),
        world.some("sequel|sequel|version|release|other|other|remake"),
    )
    while True:
        title, year = world.phrase(1, world.choice([2, 4])).title(), world.randint(1950, 2015)
        row = {"title": title, "maker": makers(), "publisher": houses(), "category": genres()}
        row |= {"album": world.phrase(1, 3).title(), "year": str(year), "family": title}
        kind = kinds()
        for number in range(2, 14):
            length = f"{world.randint(1, 7)}:{world.randint(0, 59):02}"
            isbn = world.shape("978##########")
            yield row | {"length": length, "identifier": isbn, "count": world.shape("%#")}
            if not world.chance(series):
                break
            year += world.randint(1, 4)
            row = (
                row
                | {
                    "sequel": {
                        "title": f"{title} {world.pick('|||Part |Vol. ')}{number}",
                        "year": str(year),
                    },
                    "version": {
                        "title": f"{title} ({world.pick(VERSIONS)})",
                        "album": world.phrase(1, 2),
                    },
                    "release": {"title": f"{title} ({world.pick(RELEASES)})"},
                    "other": {"title": world.phrase(1, 4).title()},
                    "remake": {
                        "maker": makers(),
                        "year": str(year + 9),
                        "album": world.phrase(1, 2),
                    },
                }[kind]
            )


def places(world: World) -> Iterator[Row]:
    kinds = world.some("Municipal|County|Field|Station|Village|Park|Plant|Heights|Springs|||")
    names = world.coined if world.chance(0.6) else world.pool("last_name", world.size)
    pairs, digits = world.choice([0, 0.05, 0.25]), world.choice([2, 4, 5, 7])
    code = world.pick("????|%#####|??###")
    for home in homes(world):
        stem = world.space.join([names(), kinds()]).strip()
        sides = [""]
        if world.chance(pairs):
            sides = world.pick("North ,South |East ,West |,New |Upper ,Lower |,Little ").split(",")
        for side in sides:
            point = {
                k: f"{float(home[k]) + world.gauss(0, 0.08):.{digits}f}" for k in ("lat", "lon")
            }
            more = {"count": str(int(world.spread(50, 1e6))), "identifier": world.shape(code)}
            yield home | point | more | {"place": side + stem, "category": kinds(), "family": stem}


def entries(world: World) -> Iterator[Row]:
    """Names from a reference list. Some come in series, and some need a qualifier."""
    is_series = world.chance(0.35)
    forms = SERIES if is_series else world.choice([NAMED, NAMED, INSTITUTIONS, "{person}"])
    patterns, repeats = world.some(forms), 0.75 if is_series else world.choice([0, 0.1, 0.3])
    words = Pool(world, [world.word().title() for _ in range(int(world.spread(6, 900)))])
    qualified = world.choice([0, 0.1, 0.3])
    pieces = {
        **dict.fromkeys(("place", "city"), world.city),
        **{"coined": world.coined, "word": words, "person": world.person},
        "given": world.given["F"],
        "year": lambda: str(world.randint(1950, 2020)),
        "number": lambda: str(world.randint(1, 30)),
        "side": lambda: world.pick("North|South|East|West|Central|raw|cooked|dried|Men|Women"),
    }

    def qualifier() -> str:
        return world.choice(
            [world.city(), words(), f"{words()} of {world.city()}", world.shape("19##")]
        )

    while True:
        slots = re.split(r"{(\w+)}", patterns())
        text = [pieces[slot]() if at % 2 else slot for at, slot in enumerate(slots)]
        has_more, family = world.chance(repeats), "".join(text)
        while True:
            needs_one = (has_more and not is_series) or world.chance(qualified)
            yield {"entry": "".join(text), "qualifier": qualifier() * needs_one, "family": family}
            if not has_more or not world.chance(0.8 if is_series else 0.55):
                break
            if is_series:
                odd = range(1, len(slots), 2)
                at = world.choices(odd, [1 + 5 * (slots[n] in "year number side") for n in odd])[0]
                text[at] = pieces[slots[at]]()


def terms(world: World) -> Iterator[Row]:
    """Substances, species, dishes and subjects, whose names show the family that they belong to."""
    style = world.pick(
        "ending|ending|binomial|preparation|preparation|combination|isomer|isomer|symbol"
    )
    syllables = Pool(world, [world.coined()[: world.randint(2, 4)].lower() for _ in range(150)])
    states = Pool(world, [*STATES.split("|"), *(world.word() for _ in range(world.randint(0, 60)))])
    orders = Pool(world, [world.phrase(1, 4).capitalize() for _ in range(world.randint(3, 40))])
    largest, comma = world.spread(2, 40), world.pick(", |,| ")
    formulas = world.pick("?%?%#|?%?%#?|??-%|%#.##|?%#")
    signs = [world.shape("?") for _ in range(world.randint(1, 8))] * 3 + [*"()-=/1"]
    while True:
        stem, ending = world.word().title(), syllables() + syllables()
        row = {
            "group": world.choice([f"{stem}s", ending.title()]),
            "order": orders(),
            "family": ending,
        }
        names: list[str] = []
        formula = world.shape(formulas)
        notations = ["".join(world.choices(signs, k=world.randint(2, 12)))]
        for _ in range(int(world.spread(1, largest))):
            earlier = world.choice(names or [stem])
            name = {
                "ending": "".join(syllables() for _ in range(world.randint(1, 2))).title() + ending,
                "binomial": f"{stem} {syllables()}{syllables()}{world.pick('us|a|is|ensis')}",
                "preparation": comma.join([*earlier.split(comma)[: world.randint(1, 4)], states()]),
                "isomer": world.pick("#-|#,#-|(?)-|?-|#-{0}-#-|{0}|").format(syllables())
                + stem
                + ending,
                "symbol": world.made_up(2)[: world.randint(2, 4)].title(),
                "combination": world.pick("{0} {1}|{1} {0}|{1} and {0}").format(stem, states()),
            }[style]
            if names and world.chance(0.15):
                name = world.pick("{0} {1}|{0}/{2}|#-{0}|#,#-{0}").format(earlier, states(), name)
            names.append(re.sub("[#?]", lambda mark: world.shape(mark[0]), name))
            # The codes of a family are built from the same parts, so they are nearly equal.
            formula = formula if world.chance(0.7) else formula[:-1] + world.shape("#")
            notation = world.choice(notations)
            at = world.randint(0, len(notation))
            notations.append(notation[:at] + world.choice(signs) + notation[at:])
            codes = {"formula": formula, "notation": notations[-1]}
            yield row | codes | {"term": names[-1], "identifier": world.shape("#####")}


def measurements(world: World) -> Iterator[Row]:
    width = (
        world.spread(15, 600) if world.size < 150 and world.chance(0.45) else world.randint(3, 14)
    )
    columns = extra_columns(
        world, int(width), READINGS if world.chance(0.8 if width < 15 else 0.4) else WORDS
    )
    while True:
        yield {key: make() for key, make in columns.items()}


def meetings(world: World) -> Iterator[Row]:
    """Fixtures, flights and transfers. The same two parties meet again, and that is another row."""
    name = world.choice(
        [world.coined, world.city, lambda: f"{world.coined()} {world.word().title()}"]
    )
    homes = {name(): (world.city(), world.coined()) for _ in range(int(world.spread(8, 300)))}
    if world.chance(0.4):
        homes = {party: (city, party) for party, (city, _) in homes.items()}
    parties, shown = Pool(world, list(homes)), world.randint(0, 2)
    columns = extra_columns(world, world.randint(1, 6), world.choice([READINGS, OUTCOMES]))
    # A party has a few usual opponents, as neighbours or as trading partners do.
    usual, loyalty = {party: [parties(), parties()] for party in homes}, world.uniform(0, 0.9)
    years = world.spread(2, 120)
    while True:
        host = parties()
        where = dict(
            zip(
                ("city", "region")[:shown],
                homes[host if world.chance(0.8) else parties()],
                strict=False,
            )
        )
        guest = world.choice(usual[host]) if world.chance(loyalty) else parties()
        row = {"date 0": world.day(2020 - int(years), years), "party 1": host, "party 2": guest}
        yield row | where | {key: make() for key, make in columns.items()}


def answers(world: World) -> Iterator[Row]:
    """A survey, where different people often give the same answers."""
    columns = extra_columns(
        world, int(world.spread(2, 10)), world.pick(ANSWER_SORTS).replace(" ", "|")
    )
    while True:
        yield {key: make() for key, make in columns.items()}


TITLES = [
    "{brand} {line} {noun} {edition} {model} {size} {colour}",
    "{brand} {model} {line} {edition} {noun} - {colour}, {size}",
    "{line} {noun} {edition} ({size}, {colour}) {model}",
    "{brand} {line} {noun} {edition} {size}",
    "{brand} {line} {noun} {edition} {model}",
    "{brand} {line} {noun} {edition}",
]
PRODUCTS = Domain(
    products,
    {"brand line noun edition": 1, "model": 0.6, "size": 0.65, "colour": 0.4, "price": 0.7}
    | {"description": 0.25, "category": 0.25, "identifier": 0.15},
    {"product": (1, TITLES)},
    attributes=0.45,
)
# Shops' offers against a catalogue, with the specifications in many sparse columns and no title.
OFFERS = Domain(
    products,
    {"brand model": 1, "line": 0.7, "noun": 0.6, "colour": 0.6, "identifier": 0.6, "link": 0.6},
    {},
)
PAPERS = Domain(
    papers,
    {"title": 1, "authors": 0.95, "journal": 0.85, "year": 0.9, "volume pages": 0.55}
    | {"issue": 0.3, "doi": 0.3, "description": 0.07},
    {"citation": (0.1, ["{authors} ({year}). {title}. {journal}, {volume}, {pages}"])},
)
WORKS = Domain(
    works,
    {"title": 1, "maker": 0.8, "year": 0.7, "publisher": 0.35, "album": 0.3, "length": 0.3}
    | {"category": 0.3, "identifier": 0.2, "count": 0.15},
    {"label": (0.15, ["{title} ({year})", "{maker} - {title}", "{title} ({year})({publisher})"])},
)
PLACES = Domain(
    places,
    {"place": 1, "lat lon": 0.6, "region": 0.6, "city": 0.35, "zip": 0.2, "count": 0.3}
    | {"category": 0.2, "identifier": 0.15},
    {"label": (0.15, ["{place}, {region}", "{place} ({city})"])},
)
ENTRIES = Domain(
    entries,
    {"entry qualifier": 1},
    {"label": (1, ["{entry} ({qualifier})", "{entry} ({qualifier})", "{entry}, {qualifier}"])},
)
TERMS = Domain(
    terms,
    {"term": 1, "group": 0.7, "order": 0.6, "identifier": 0.15, "formula": 0.3, "notation": 0.3},
    {},
    attributes=0.6,
)
MEASUREMENTS = Domain(measurements, {}, {}, names_nothing=True)
MEETINGS = Domain(meetings, {}, {}, names_nothing=True)
ANSWERS = Domain(answers, {}, {}, names_nothing=True)
