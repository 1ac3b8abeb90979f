"""Write the synthetic files of docs/recipes.md: python sample_data/recipes.py [DIR]

Every person, firm, journal and study is made up, and so is every DOI.
"""

from __future__ import annotations

import sys
from itertools import product
from pathlib import Path
from random import Random

from generate import MEN, STREETS, SURNAMES, TOWNS, WOMEN, Row, day_between, typo, words, write

STEMS = words("Tarn Ox Kest Brum Vel Quil Har Dun Mor Fen Cal Wex")
ENDINGS = words("well lip rane ley mora lon wick ford by stead")
TRADES = words("Foods Press Laboratories Freight Manufacturing Electric Engineering Supplies")
SHORT = {"Manufacturing": "Mfg", "Laboratories": "Labs", "Limited": "Ltd", "Corporation": "Corp"}
TREATMENTS = words("Walking Choir_singing Cold_bathing Gardening Chess Light_therapy Tai_chi Naps")
OUTCOMES = words("sleep_quality blood_pressure grip_strength memory balance appetite mood")
GROUPS = words("night_nurses retired_miners ferry_pilots students new_parents beekeepers")
JOURNALS = words("Corvale_Medical_Journal Annals_of_Invented_Health Dunmarsh_Review_of_Nursing")


def purchasing(random: Random, folder: Path) -> None:
    """vendors.csv has one row per firm. invoices.csv spells them freely, and has others too."""
    firms = [
        {
            "name": f"{stem}{ending} {random.choice(TRADES)} "
            + random.choice(["Limited", "Corporation", "LLC"]),
            "town": random.choice(TOWNS),
            "vat": f"XX{random.randrange(10**8, 10**9)}",
        }
        for stem, ending in random.sample(list(product(STEMS, ENDINGS)), 70)
    ]

    def spelt(name: str) -> str:
        parts = [SHORT.get(word, word) if random.random() < 0.5 else word for word in name.split()]
        name = typo(random, " ".join(parts[: random.choice([2, 3, 3])]), 0.2)
        return name.upper() if random.random() < 0.3 else name

    vendors = [{"id": f"V{at:03}", **firm} for at, firm in enumerate(firms[:60], 1)]
    invoices = [
        {
            "supplier": spelt(firm["name"]),
            "supplier_vat": firm["vat"] * (random.random() < 0.4),
            "date": day_between(random, 2025, 2025).isoformat(),
            "amount": f"{random.randrange(2000, 900_000) / 100:.2f}",
        }
        for firm in random.choices(firms, k=150)
    ]
    write(folder / "vendors.csv", vendors)
    write(folder / "invoices.csv", invoices)


def donations(random: Random, folder: Path) -> None:
    """Forty donors give once or several times. The second month's export repeats the first."""
    given = [name.partition("/")[0] for name in WOMEN + MEN]
    donors = [
        (f"{first} {last}", f"{random.randrange(1, 200)} {random.choice(STREETS)} Road")
        for first, last in zip(random.sample(given, 40), random.sample(SURNAMES, 40), strict=True)
    ]
    gifts: list[Row] = [
        {
            "donor": typo(random, name, 0.1),
            "address": address.replace("Road", random.choice(["Road", "Rd"])),
            "date": f"2025-{3 + at // 90:02}-{1 + at % 90 // 3:02}",
            "amount": f"{random.choice([10, 20, 25, 50, 75, 100]) + random.choice([0, 0.5]):.2f}",
        }
        for at, (name, address) in enumerate(donors + random.choices(donors, k=80))
    ]
    write(folder / "gifts-march.csv", gifts[:90])
    write(folder / "gifts-april.csv", gifts)


def literature(random: Random, folder: Path) -> None:
    """Thirty studies, of which two databases hold twenty each."""
    ris, bibtex = [], []
    for at, parts in enumerate(random.sample(list(product(TREATMENTS, OUTCOMES, GROUPS)), 30)):
        title, journal = "{} and {} in {}".format(*parts), random.choice(JOURNALS)
        authors = [(random.choice(SURNAMES), random.choice(WOMEN).split("/")[0]) for _ in range(3)]
        year, volume, page = random.randrange(2005, 2025), random.randrange(1, 60), 17 * at + 3
        doi = f"10.5555/{random.randrange(10**6, 10**7)}"
        if at < 20:
            tags = [("TY", "JOUR"), ("TI", title), *(("AU", f"{a}, {b[0]}.") for a, b in authors)]
            tags += [("PY", year), ("JO", journal), ("VL", volume), ("SP", page), ("DO", doi)]
            ris.append("".join(f"{tag}  - {value}\n" for tag, value in tags) + "ER  - \n")
        if at >= 10:
            fields = {"title": title.title(), "author": " and ".join(map(", ".join, authors))}
            fields |= {"journal": journal, "year": year, "volume": volume, "pages": page}
            fields |= {"doi": f"https://doi.org/{doi}"} if at % 3 else {}
            lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
            bibtex.append(f"@article{{study{at},\n{lines}}}\n")
    (folder / "medical.ris").write_bytes("\n".join(ris).encode())
    (folder / "nursing.bib").write_bytes("\n".join(bibtex).encode())


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for make in (purchasing, donations, literature):
        make(Random(make.__name__), root / "recipes")
