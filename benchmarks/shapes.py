"""Synthetic inputs of awkward shapes. Each returns its tables by file name, truth included."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks import people as synthetic
from benchmarks.people import chance, text, zipf

Tables = dict[str, pd.DataFrame]


def people(rows: int, seed: int) -> Tables:
    return dict(zip(("records", "truth"), synthetic.generate(rows, seed), strict=True))


def small_against_huge(rows: int, seed: int) -> Tables:
    records, truth = synthetic.generate(rows, seed)
    few = min(200, rows // 10)
    return {"left": records[:few], "right": records[few:], "truth": truth}


def identical(rows: int, seed: int) -> Tables:
    person = synthetic.generate(100, seed)[0].replace("", None).dropna()[:1]
    records = person.loc[person.index.repeat(rows)].assign(id=np.arange(rows))
    return {"records": records, "truth": records[["id"]].assign(cluster=1)}


def one_column(rows: int, seed: int) -> Tables:
    records, truth = synthetic.generate(rows, seed)
    names = records["first_name"] + " " + records["surname"] + ", " + records["street_address"]
    return {"records": records[["id"]].assign(name=names), "truth": truth}


def one_cluster(rows: int, seed: int) -> Tables:
    """One person, each time with one letter of each name changed."""
    rng, tables = np.random.default_rng(seed), identical(rows, seed)
    for column in ("first_name", "surname"):
        name = tables["records"][column].iloc[0]
        slips = rng.integers(len(name), size=rows), rng.choice(list("abcdefghiklmnoprst"), rows)
        cells = [name[:at] + letter + name[at + 1 :] for at, letter in zip(*slips, strict=True)]
        tables["records"][column] = cells
    return tables


def unspaced(rows: int, seed: int) -> Tables:
    rng, count = np.random.default_rng(seed), rows // 2
    signs = 0x4E00 + zipf(rng, 3000, count * 30, 1.0, 2).reshape(count, 30)

    def titles() -> dict[str, object]:
        return {"title": ["".join(map(chr, line[chance(rng, 0.9, 30)])) for line in signs]}

    return _linked(rng, titles(), titles())


def very_wide(rows: int, seed: int) -> Tables:
    """5,000 columns, and a hundredth of the rows."""
    rng, count = np.random.default_rng(seed), max(rows // 100, 10)
    things = rng.integers(count, size=count)
    true = synthetic.name_pool(rng, "last_names", 20_000)[rng.integers(20_000, size=(count, 4999))]
    cells = np.where(rng.random(true.shape) < 0.9, true[things], "")
    records = pd.DataFrame(cells).add_prefix("c").reset_index(names="id")
    return {"records": records, "truth": records[["id"]].assign(cluster=things)}


def long_descriptions(rows: int, seed: int) -> Tables:
    rng, count = np.random.default_rng(seed), rows // 2
    words = np.char.lower(synthetic.name_pool(rng, "last_names", 20_000).astype(str)).astype(object)
    brand = words[zipf(rng, 500, count, 1.0, 2)]
    model = synthetic.pick(rng, synthetic.LETTERS, count) + text(rng.integers(100, 10**6, count))
    prose = words[zipf(rng, len(words), count * 150, 1.0, 2)].reshape(count, 150)
    price = rng.lognormal(4, 1, count)

    def shop() -> dict[str, object]:
        code = np.where(chance(rng, 0.7, count), model, "")
        return {
            "name": brand + " " + prose[:, 0] + " " + prose[:, rng.integers(1, 9)] + " " + code,
            "description": [" ".join(line[chance(rng, 0.7, len(line))]) for line in prose],
            "price": (price * rng.normal(1, 0.05, count)).round(2),
        }

    return _linked(rng, shop(), shop())


def sparse_columns(rows: int, seed: int) -> Tables:
    rng, count = np.random.default_rng(seed), rows // 2
    names = synthetic.name_pool(rng, "last_names", max(count, 500))
    sides: list[dict[str, object]] = [{}, {}]
    for number in range(200):
        kind = [["yes", "no"], list("ABCDE"), np.arange(2000) / 10, names][number % 4]
        values, coverage = text(kind), 0.95 if number < 4 else rng.uniform(0.02, 0.3)
        true = rng.choice(values, count)
        for side in sides:
            noisy = np.where(chance(rng, 0.9, count), true, rng.choice(values, count))
            side[f"c{number}"] = np.where(chance(rng, coverage, count), noisy, "")
    return _linked(rng, *sides)


def _linked(rng: Generator, left: dict[str, object], right: dict[str, object]) -> Tables:
    """Two files from columns whose rows match by position."""
    tables = {}
    for name, columns in (("left", left), ("right", right)):
        ids = name[0] + text(rng.permutation(len(next(iter(columns.values())))))
        tables[name] = pd.DataFrame({"id": ids, **columns})
    truth = pd.DataFrame({f"{name}_id": table["id"] for name, table in tables.items()})
    return {name: table.sort_values("id") for name, table in tables.items()} | {"truth": truth}


SHAPES = {
    shape.__name__.replace("_", "-"): shape
    for shape in (
        *(people, one_column, very_wide, long_descriptions, unspaced, sparse_columns),
        *(small_against_huge, identical, one_cluster),
    )
}
