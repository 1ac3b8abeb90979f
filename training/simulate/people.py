"""People in households, the addresses that they live at, and organisations."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from zlib import crc32

from anyascii import anyascii

from training.simulate.domain import Domain, Row
from training.simulate.world import Pool, World

LEGAL = "Ltd|Limited|Inc|Inc.|LLC|Corp|Corporation|Co.|Company|GmbH|AG|S.A.|B.V.|plc|SpA|AB||||"
TRADES = (
    "International|Manufacturing|Industries|Systems|Technologies|Services|Holdings|Group|Electric|"
    "Chemical|Pharmaceuticals|Foods|Motors|Engineering|Consulting|Logistics|Capital|Bank|Insurance|"
    "Energy|Trading|Construction|Laboratories|Brothers|Partners|Restaurant|Cafe|Market|Pharmacy|"
    "Hotel|Grill|Bakery|Printing|Dental Care|Associates|Management|Development|Communications"
)
INSTITUTIONS = (
    "University of {city}|{city} University|{city} Institute of {word}|{coined} College|"
    "{city} General Hospital|{coined} Medical Center|St {given}'s Hospital|{coined} Foundation|"
    "{city} {word} Society|National {word} Association|{coined} High School|{city} City Council|"
    "{word} {word} Party|Friends of {given} {coined}|{city} State University|{coined} Museum"
)


def slug(text: str) -> str:
    return re.sub("[^a-z]", "", anyascii(text).lower())


def mailbox(world: World, given: str, surname: str) -> str:
    first, last = slug(given), slug(surname)
    name = world.choice([f"{first}.{last}", first[:1] + last, first + last, slug(world.word())])
    return name + world.shape(world.pick("||#|##|###"))


def homes(world: World) -> Iterator[Row]:
    """Streets have many houses, and a town has few postcodes or many."""
    kinds = world.some("Street|Road|Avenue|Lane|Drive|Place|Court|Boulevard|Crescent|Way|Terrace")
    english = world.locale.startswith("en") or world.chance(0.3)
    count = int(world.size / world.spread(1, 40)) + 3
    names = world.surname if english else world.pool("street_name", min(count, 3000))
    code, per_town = world.pick("%####|%####|%###|??# #??|##-###"), world.chance(0.5)
    regions = [world.shape("??") for _ in range(world.randint(1, 40))]
    towns: dict[str, Row] = {}
    streets = []
    for _ in range(count):
        town = towns.setdefault(
            city := world.city(),
            {"city": city, "zip": world.shape(code), "region": world.choice(regions)}
            | {"lat": f"{world.uniform(35, 55)}", "lon": f"{world.uniform(-20, 30)}"},
        )
        own = {} if per_town else {"zip": town["zip"][:-2] + world.shape(code[-2:])}
        streets.append(town | own | {"street": f"{names()} {kinds()}" if english else names()})
    highest = world.choice([40, 200, 3000])
    phone = world.pick(
        "%##-%##-####|0%### ######|(%##) %##-####|0%#########|%##-####|+44 7### ######"
    )
    exchanges = Pool(world, [world.shape(phone)[:5] for _ in range(world.choice([3, 30, 900]))])
    while True:
        home = dict(world.choice(streets))
        for axis in ("lat", "lon"):
            home[axis] = f"{float(home[axis]) + world.gauss(0, 0.03):.5f}"
        yield home | {
            "house": str(world.randint(1, highest)),
            "flat": f"Apt {world.randint(1, 20)}" if world.chance(0.1) else "",
            "phone": exchanges() + world.shape(phone[5:]),
        }


def people(
    world: World, sharing: Sequence[float] = (0.005, 0.015, 0.04, 0.1, 0.3, 0.5, 0.6)
) -> Iterator[Row]:
    """One of `sharing` is the chance that a home has one more person."""
    places, together = homes(world), world.choice(sharing)
    twins, juniors = world.spread(0.005, 0.3), world.spread(0.005, 0.2)
    if together < 0.2:  # the few relatives are then the ones that are hard to tell apart
        twins, juniors = world.uniform(0.1, 0.6), world.uniform(0.2, 0.9)
    namesakes, middles = world.choice([0, 0, 0.01, 0.05]), world.choice([0.2, 0.6, 0.9])
    ident, years = world.pick("%######|%########|?######|###-##-####|??-#####"), world.spread(8, 90)
    hosts = world.some("gmail.com|mail.example|post.example|example.org|inbox.example|example.net")
    jobs, employers = world.pool("job", world.spread(8, 400), "en_US"), organisations(world)
    firms = Pool(world, [next(employers)["name"] for _ in range(int(world.size**0.6))])
    switchboards = defaultdict(lambda: next(places)["phone"])
    at_work = world.choice([0, 0, 0, 0, 0.1, 0.5])

    def newborn(home: Row, surname: str, given: str = "") -> Row:
        sex = world.choice("MF")
        given = given or world.given[sex]()
        employer = firms()
        return home | {
            "given": given,
            "middle": world.given[sex]() if world.chance(middles) else "",
            "surname": surname,
            "suffix": "",
            "honorific": "Mr." if sex == "M" else world.pick("Mrs.|Miss|Ms."),
            "sex": sex,
            "born": world.day(1925, years),
            "email": f"{mailbox(world, given, surname)}@{hosts()}",
            "identifier": world.shape(ident),
            "employer": employer,
            "phone": switchboards[employer] if world.chance(at_work) else home["phone"],
            "job": jobs(),
        }

    while True:
        home = next(places)
        family = [head := newborn(home, world.surname())]
        while world.chance(together):
            member = newborn(home, head["surname"] if world.chance(0.8) else world.surname())
            if world.chance(twins):
                member["born"] = family[-1]["born"]
            elif world.chance(juniors) and not head["suffix"]:
                member |= {key: head[key] for key in ("given", "middle", "sex", "honorific")}
                member["born"] = (
                    f"{int(head['born'][:4]) + world.randint(20, 38)}{member['born'][4:]}"
                )
                head["suffix"], member["suffix"] = world.pick(
                    "Sr.,Jr.|Sr.,Jr.|Sr,Jr|,Jr.|II,III|,|,"
                ).split(",")
            member |= {"phone": next(places)["phone"]} if world.chance(0.4) else {}
            member |= {"email": head["email"]} if world.chance(0.06) else {}
            family.append(member)
        if world.chance(namesakes):
            family.append(newborn(next(places), head["surname"], head["given"]))
        yield from family


def addresses(world: World) -> Iterator[Row]:
    blocks, word = world.choice([0, 0.1, 0.5]), world.pick("Apt |Flat |Unit |Suite |#|")
    parcel = world.pick("##-###-####|0#####-###|%#########")
    for home in homes(world):
        flats = [home["flat"]]
        if world.chance(blocks):
            flats = [
                word + world.shape(world.pick("%|%|%#|%?")) for _ in range(world.randint(2, 6))
            ]
        for flat in flats:
            size = str(world.randint(30, 300))
            yield home | {"flat": flat, "identifier": world.shape(parcel), "count": size}


def organisations(world: World) -> Iterator[Row]:
    places, forms, trades = homes(world), world.some(LEGAL), world.some(TRADES)
    public, patterns = world.choice([0, 0, 0.2, 1]), world.some(INSTITUTIONS)
    chains, neighbours = world.choice([0, 0, 0.05, 0.3]), world.choice([0, 0.05, 0.2])
    ident = world.pick("%#######|??######|##-#######")
    pieces = {"coined": world.coined, "word": lambda: world.word().title()}
    pieces["given"] = world.given["M"]
    home = next(places)
    while True:
        home = next(places) | (
            {key: home[key] for key in home if key != "phone"} if world.chance(neighbours) else {}
        )
        if is_public := world.chance(public):
            fill = pieces | {"city": lambda home=home: home["city"]}
            name = re.sub(r"{(\w+)}", lambda found, fill=fill: fill[found[1]](), patterns())
        else:
            stem = world.choices(
                [
                    world.coined(),
                    f"{world.coined()} & {world.surname()}",
                    world.phrase(1, 2).title(),
                    world.shape(world.pick("???|? & ?|?.?.?.")),
                    f"{world.person()}",
                ],
                [6, 1, 2, 1, 0.5],
            )[0]
            name = world.space.join([stem, *(trades() for _ in range(world.choice([0, 1, 1, 2])))])
        row = home | {
            "name": name,
            "legal": "" if is_public else forms(),
            "url": f"https://www.{slug(name)[:16]}.example",
            "category": trades(),
            "manager": world.person(),
            "identifier": world.shape(ident),
            "department": f"Department of {world.word().title()}",
            "division": world.pick("School of |Faculty of |Institute for ") + world.phrase(1, 3),
            "year": str(world.randint(1880, 2020)),
        }
        yield row
        while world.chance(0.65) and crc32(name.encode()) % 100 < 100 * chains:
            branch = next(places) | {"manager": world.person(), "identifier": world.shape(ident)}
            kept = ["city", "zip", "region"] * world.chance(0.5) + ["phone"] * world.chance(0.2)
            yield row | branch | {key: row[key] for key in kept}


STREET = {
    "street_line": [
        "{house} {street} {flat}",
        "{house} {street}, {flat}",
        "{street} {house} {flat}",
    ]
}
ADDRESS = {"address": ["{street_line}, {city} {zip}", "{street_line}, {zip} {city}, {region}"]}
HOME = {"house street flat": 0.55, "city": 0.55, "zip": 0.4, "region": 0.25, "phone": 0.35}
NAMES = ["{given} {middle} {surname} {suffix}"] * 3 + [
    "{surname}, {given} {middle} {suffix}",
    "{surname} {given} {middle} {suffix}",
    "{surname}, {honorific} {given} {middle} {suffix}",
    "{honorific} {given} {middle} {surname} {suffix}",
]
PEOPLE = Domain(
    people,
    {"given surname": 1, "middle": 0.3, "suffix": 0.45, "honorific": 0.1, "born": 0.6, "sex": 0.3}
    | HOME
    | {"email": 0.35, "identifier": 0.15, "employer": 0.12, "job": 0.12},
    {
        "full_name": (0.45, NAMES),
        "street_line": (0.85, STREET["street_line"]),
        "address": (0.15, ADDRESS["address"]),
    },
    has_events=True,
)
# Lists in which a few twins and sons differ from a relative in little.
HOUSEHOLDS = PEOPLE._replace(
    things=partial(people, sharing=(0.01, 0.02, 0.04, 0.08, 0.15)),
    parts=PEOPLE.parts | {"born": 0.95, "house street flat": 0.85, "suffix": 0.1, "middle": 0.15},
)
ADDRESSES = Domain(
    addresses,
    {"house street flat": 1, "city": 0.8, "zip": 0.7, "region": 0.3, "lat lon": 0.2}
    | {"identifier": 0.15, "count": 0.2},
    {"street_line": (0.85, STREET["street_line"]), "address": (0.35, ADDRESS["address"])},
)
ORGANISATIONS = Domain(
    organisations,
    {"name legal": 1}
    | HOME
    | {
        "url": 0.2,
        "category": 0.3,
        "manager": 0.15,
        "identifier": 0.1,
        "lat lon": 0.15,
        "year": 0.1,
    },
    {
        "organisation": (1, ["{name} {legal}"] * 4 + ["{name}, {legal}", "{legal} {name}"]),
        "street_line": (0.95, STREET["street_line"]),
        "address": (0.2, ADDRESS["address"]),
    },
    has_events=True,
)
AFFILIATIONS = Domain(
    organisations,
    {
        "name legal city": 1,
        "department division": 0.9,
        "region": 0.6,
        "zip": 0.3,
        "house street": 0.2,
    },
    {
        "affiliation": (
            1,
            [
                "{department}, {name} {legal}, {house} {street}, {city}, {region} {zip}",
                "{department}, {name} {legal}, {city}, {region}",
                "{department}, {division}, {name} {legal}, {city} {zip}, {region}",
                "{name} {legal}, {department}, {city}, {region}",
                "{name} {legal}, {city}",
                "{name} {legal}",
            ],
        )
    },
    incidental=("department", "division"),
)
