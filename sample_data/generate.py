"""Write the synthetic sample files: python sample_data/generate.py [DIR]

Every person, firm, product and measurement is made up.
"""

from __future__ import annotations

import csv
import sys
from datetime import date, timedelta
from pathlib import Path
from random import Random

Row = dict[str, str]


def words(text: str) -> list[str]:
    return [word.replace("_", " ") for word in text.split()]


# A slash introduces a nickname.
WOMEN = words("""Elizabeth/Liz Margaret/Peggy Katherine/Kate Jennifer/Jenny Susan/Sue Rebecca/Becky
    Patricia/Pat Deborah/Debbie Victoria/Vicky Abigail/Abby Maria Sofía Chloé Amara Priya Mei Fatima
    Hannah Grace Olivia Nora Ingrid Yuki Leila Rosa Helen Julia Naomi Zoë Irene Carmen Aisha""")
MEN = words("""Robert/Bob William/Bill James/Jim Michael/Mike Thomas/Tom Richard/Rick Joseph/Joe
    Daniel/Dan Anthony/Tony Edward/Ted Andrew/Andy José Omar Wei Ravi Kwame Henry Oscar Ivan Luca
    Hugo Kenji Samir Felix Peter Paul André Mateo Noah George Tariq Simon""")
SURNAMES = words("""Smith Johnson Brown Miller Davis Wilson Taylor Clark García Martínez Nguyen
    Patel Kim Chen O'Brien Murphy Müller Rossi Kowalski Okafor Haddad Tanaka Silva Novak Larsen
    Cohen Walker Young Wright Scott Green Baker Adams Nelson Carter Mitchell Turner Parker Collins
    Stewart Morris Rogers Reed Cook Morgan Bell Bailey Rivera Cooper Howard Ward Torres Gray Watson
    Brooks Sanders Price Bennett Barnes Coleman Jenkins Powell Hughes Flores Foster Bryant Griffin
    Hayes Fischer Dubois Ivanov Mensah Singh Ali Yilmaz Lindqvist McAllister Van_Dijk Costa Park""")
STREETS = words("""Maple Oak Cedar Willow Birch Harbor Mill Church Station Orchard Meadow Quarry
    Lakeview Highland Prospect Chestnut Juniper Canal Foundry Sycamore Ridge Spring Union Market""")
STREET_TYPES = {"Street": "St", "Avenue": "Ave", "Road": "Rd", "Lane": "Ln", "Drive": "Dr"}
TOWNS = words("Alderwick Brindleton Corvale Dunmarsh East_Fenwold Glenhollow Harrowmere Port_Isk")
FIRMS = words("Tarnwell_Foods Oxlip_Press Kestrane_Labs Brumley_&_Sons Velmora_Freight Quillon")


def typo(random: Random, text: str, chance: float) -> str:
    """Sometimes drop, double or transpose a character."""
    if len(text) < 4 or random.random() >= chance:
        return text
    at = random.randrange(1, len(text) - 1)
    a, b = text[at : at + 2]
    return text[:at] + random.choice([b, a + a + b, b + a]) + text[at + 2 :]


def day_between(random: Random, first_year: int, last_year: int) -> date:
    return date(first_year, 1, 1) + timedelta(random.randrange(365 * (last_year - first_year + 1)))


def phone(random: Random) -> str:
    """555-0100 to 555-0199 are reserved for fiction."""
    return f"{random.randrange(201, 290)}-555-01{random.randrange(100):02}"


def home(random: Random) -> Row:
    town = random.randrange(len(TOWNS))
    street = f"{random.choice(STREETS)} {random.choice(list(STREET_TYPES))}"
    return {
        "address": f"{random.randrange(1, 400)} {street}",
        "city": TOWNS[town],
        "zip": f"0{town + 1}{random.randrange(410, 416)}",
    }


def household(random: Random) -> list[Row]:
    surname, place, landline = random.choice(SURNAMES), home(random), phone(random)
    size, year = random.choice([1, 1, 1, 1, 2, 2, 3, 4]), random.randrange(1945, 1978)
    names = random.sample(WOMEN + MEN, size)
    born = [day_between(random, *(year + n + 22 * (at > 1) for n in (0, 4))) for at in range(size)]
    if size == 4 and random.random() < 0.3:
        born[3] = born[2]  # twins
    if size == 3 and random.random() < 0.3:
        names[2] = names[0]  # named after a parent
    people = []
    for name, day in zip(names, born, strict=True):
        user = random.choice([f"{name.split('/')[0]}.{surname}", name[0] + surname]).lower()
        user = "".join(c for c in user if c.isascii() and c not in " '") + str(day.year)[2:]
        people.append(
            {
                "first_name": name,
                "last_name": surname,
                "email": f"{user}@example.{random.choice(['com', 'org', 'net'])}",
                "phone": landline if random.random() < 0.5 else phone(random),
                **place,
                "birth_date": day.isoformat(),
                "company": random.choice(FIRMS) if random.random() < 0.4 else "",
            }
        )
    return people


def contact(random: Random, person: Row, again: bool) -> Row:
    """The person as someone typed them in; later entries are the less careful ones."""
    row, care = dict(person), 1 if again else 0.2

    def happens(chance: float) -> bool:
        return random.random() < chance * care

    row["first_name"] = person["first_name"].split("/")[-1 if happens(0.6) else 0]
    if happens(0.06):
        row["first_name"] = row["first_name"][0] + "."
    if again and happens(0.1):
        row |= home(random)
    if happens(0.5):
        street, kind = row["address"].rsplit(" ", 1)
        row["address"] = f"{street} {STREET_TYPES[kind]}"
    if happens(0.4):
        row["phone"] = "({}) {}-{}".format(*row["phone"].split("-"))
    if happens(0.25):
        row["birth_date"] = "{1}/{2}/{0}".format(*row["birth_date"].split("-"))
    for column in ("first_name", "last_name", "address", "city"):
        row[column] = typo(random, row[column], 0.12 * care)
    if happens(0.04):
        row["first_name"], row["last_name"] = row["last_name"], row["first_name"]
    if happens(0.1):
        row = {column: cell.upper() for column, cell in row.items()}
    fillers = {"email": "none@example.com", "phone": "000-000-0000", "birth_date": "1900-01-01"}
    for column, filler in fillers.items():
        if random.random() < 0.18:
            row[column] = random.choice(["", filler])
    return row


def contacts(folder: Path) -> None:
    random = Random(1)
    people = [person for _ in range(200) for person in household(random)]
    entries = [
        (number, contact(random, person, copy > 0))
        for number, person in enumerate(people, 1)
        for copy in range(random.choices([1, 2, 3, 4], [74, 19, 5, 2])[0])
    ]
    random.shuffle(entries)
    ids = [f"c{at + 1:03}" for at in range(len(entries))]
    pairs = list(zip(ids, entries, strict=True))
    write(folder / "records.csv", [{"id": id_, **row} for id_, (_, row) in pairs])
    write(folder / "truth.csv", [{"id": id_, "cluster": f"p{n}"} for id_, (n, _) in pairs])


BRANDS = words("Voltrane Kessimo Nordhavn Aurelux Brivo Tessark Omnira Halvex")
# Per kind: the other shop's word for it, its sizes, its lowest price and its selling points.
GOODS = {
    "Monitor": ("Display", "24_in 27_in 32_in", 140, "IPS_panel 144_Hz USB-C_input tilting_stand"),
    "Kettle": ("Electric Kettle", "1_L 1.5_L 1.7_L", 25, "rapid_boil keep-warm scale_filter"),
    "Portable SSD": ("External Drive", "500_GB 1_TB 2_TB", 60, "USB_3.2 drop-proof encryption"),
    "Speaker": ("Bluetooth Speaker", "10_W 20_W 40_W", 35, "waterproof stereo_pairing deep_bass"),
    "Drill": ("Cordless Drill", "12_V 18_V 20_V", 70, "brushless_motor two_gears LED_light case"),
    "Blender": ("Jug Blender", "600_W 900_W 1200_W", 45, "glass_jug pulse_mode steel_blades"),
}


def products(folder: Path) -> None:
    random, pairs = Random(2), []
    for _ in range(110):
        brand, kind = random.choice(BRANDS), random.choice(list(GOODS))
        synonym, sizes, lowest, points = GOODS[kind]
        series = f"{''.join(random.sample('ABDEHKMPRSTX', 2))}-{random.randrange(10, 99)}"
        colour, price = random.choice(words("Black White Silver Red")), random.uniform(1, 2)
        # Neighbours in a series differ only in one digit, the size and the price.
        for step in random.sample(range(3), random.choice([1, 2, 2, 3])):
            model, size = f"{series}{step * 2}{colour[0]}", words(sizes)[step]
            cost, features = lowest * price * (1 + step / 3), random.sample(words(points), 3)
            left = {
                "name": f"{brand} {size} {colour} {kind} - {model}",
                "brand": brand,
                "description": f"{kind} in {colour.lower()}: {', '.join(features)}.",
                "price": f"{round(cost) - 0.01:.2f}",
            }
            code = random.choice([model, model.replace("-", ""), model.replace("-", ""), ""])
            title = f"{brand} {code} {random.choice([kind, synonym])} {size.replace(' ', '')}"
            right = {
                "Maker": random.choice([brand.upper(), f"{brand} Inc.", ""]),
                "Product Title": typo(random, " ".join(f"{title} ({colour})".split()), 0.08),
                "Cost (USD)": f"${cost * random.uniform(0.9, 1.1):,.2f}",
                "Details": " / ".join(random.sample(features, random.choice([0, 2, 3]))),
            }
            stocked = random.random()
            pairs.append((left if stocked > 0.15 else None, right if stocked < 0.85 else None))
    write_linked(random, folder, pairs, "ab")


CLINICAL = words("""joint_pain fatigue dry_eyes morning_stiffness rash fever weight_loss cough
    headache swelling numbness mouth_ulcers back_pain poor_sleep nausea breathlessness""")
DRUGS = words("""methotrexate prednisone ibuprofen naproxen sulfasalazine azathioprine folic_acid
    omeprazole paracetamol colchicine leflunomide vitamin_D""")
UNITS = ["mg/L", "g/dL", "U/mL", "ng/mL", "mmol/L", ""]


def finding(random: Random, kind: str, number: int, level: float) -> str:
    """A patient's level in [0, 1) decides the value, so that two visits tend to agree."""
    if kind == "lab":
        value = (0.2 + level) * (5 + 7 * number) * random.gauss(1, 0.04)
        return f"{value:.1f} {UNITS[number % len(UNITS)]}".strip()
    if kind == "history":
        return "yes" if level < 0.3 else "no"
    if kind == "grade":
        return words("none mild moderate severe")[int(level * 4)]
    if kind == "drug":
        return f"{DRUGS[int(level * len(DRUGS))]} {random.choice(['daily', 'weekly'])}"
    main, other = CLINICAL[int(level * len(CLINICAL))], random.choice(CLINICAL)
    return f"reports {main} for {random.randrange(2, 9)} weeks, with some {other}"


def visits(folder: Path) -> None:
    random, pairs = Random(3), []
    kinds = {"lab": 80, "history": 40, "grade": 25, "drug": 30, "note": 15}
    columns = [
        (kind, number, random.uniform(0.2, 0.8) if number % 3 == 0 else random.uniform(0.01, 0.08))
        for kind, count in kinds.items()
        for number in range(1, count + 1)
    ]
    for patient in range(310):
        born, first_visit = day_between(random, 1935, 2000), day_between(random, 2021, 2022)
        height, weight = random.gauss(170, 9), random.gauss(74, 12)
        fixed = {
            "initials": random.choice(WOMEN + MEN)[0] + random.choice(SURNAMES)[0],
            "date_of_birth": born.strftime("%d/%m/%Y"),
            "sex": random.choice("FFM"),
            "blood_group": random.choice(words("O+ O+ A+ A+ B+ AB+ O- A-")),
            "town": random.choice(TOWNS),
            "doctor": f"Dr {random.choice(SURNAMES[:14])}",
        }
        levels = [random.random() for _ in columns]
        both = []
        for later in (0, random.randrange(60, 300)):
            day = first_visit + timedelta(later)
            row = fixed | {
                "visit_date": (day - timedelta(day.weekday())).isoformat(),  # a weekly clinic
                "height": f"{random.gauss(height, 0.6):.0f} cm",
                "weight": f"{random.gauss(weight, 1.5):.1f} kg",
            }
            for (kind, number, coverage), level in zip(columns, levels, strict=True):
                level = level if random.random() < 0.85 else random.random()
                filled = random.random() < coverage
                row[f"{kind}_{number:02}"] = finding(random, kind, number, level) if filled else ""
            both.append(row)
        pairs.append((both[0] if patient < 305 else None, both[1]))
    write_linked(random, folder, pairs, "vw")


def write_linked(
    random: Random, folder: Path, pairs: list[tuple[Row | None, Row | None]], prefixes: str
) -> None:
    ids: list[dict[int, str]] = []
    for side, name in enumerate(("left", "right")):
        rows = [(thing, row) for thing, pair in enumerate(pairs) if (row := pair[side])]
        random.shuffle(rows)
        ids.append({thing: f"{prefixes[side]}{at:03}" for at, (thing, _) in enumerate(rows, 1)})
        write(folder / f"{name}.csv", [{"id": ids[side][thing], **row} for thing, row in rows])
    truth = [{"left_id": ids[0][at], "right_id": ids[1][at]} for at in ids[0] if at in ids[1]]
    write(folder / "truth.csv", truth)


def write(path: Path, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for make in (contacts, products, visits):
        make(root / make.__name__)
