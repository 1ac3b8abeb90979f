"""Each recipe of the docs, run as it is printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
import rispy

PAGE = (Path(__file__).resolve().parents[1] / "docs/recipes.md").read_text("utf-8")


def recipe(title):
    return re.search(rf"(?s)## {title}.*?```\w+\n(.*?)```", PAGE)[1]


@pytest.fixture
def follow(dhat, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(samples / "recipes", tmp_path / "recipes"))
    return lambda title: [dhat(*shlex.split(line)[1:]) for line in recipe(title).splitlines()]


def test_a_look_up(follow, read):
    follow("Look rows up")
    header, *cells = openpyxl.load_workbook("joined.xlsx").active.values
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    assert [row["supplier"] for row in rows] == [row["supplier"] for row in read("invoices.csv")]
    known = {row["vat"] for row in read("vendors.csv")}
    with_vat = [row for row in rows if row["supplier_vat"]]
    assert all(
        r["vat"] == (r["supplier_vat"] if r["supplier_vat"] in known else None) for r in with_vat
    )
    assert sum(bool(row["match_id"]) for row in rows) > 120


def test_a_vendor_list(follow, read):
    follow("Give every vendor")
    rows = read("named.csv")
    assert len(rows) == len(read("invoices.csv"))
    assert 50 < len({row["canonical_supplier"] for row in rows}) <= 70
    assert all(len(row["canonical_supplier"]) >= len(row["supplier"]) for row in rows)


def test_donations_by_donor(follow, read):
    follow("Add up donations")
    donors, gifts = read("donors.csv"), read("gifts-april.csv")
    assert len(donors) == 40
    assert sum(Decimal(row["amount"]) for row in donors) == sum(Decimal(g["amount"]) for g in gifts)


def test_a_literature_search(follow):
    follow("Deduplicate a literature")
    titles = Counter(record["title"].lower() for record in rispy.load(Path("unique.ris")))
    assert len(titles) == titles.total() == 30


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_monthly_makefile(follow, read):
    Path("Makefile").write_text(recipe("Keep ids"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["make", "donors-april.csv"], check=True, env=os.environ | {"PATH": path})
    march, april = (
        [r["cluster_id"] for r in read(f"{m}/clusters.csv")] for m in ("march", "april")
    )
    assert april[: len(march)] == march
    assert len(read("donors-april.csv")) == 40
