"""Cleaning keeps what tells things apart, and drops what does not."""

import random

import numpy as np
import pyarrow as pa
import pytest

from dhat_cli.compare.comparer import Comparer
from dhat_cli.compare.names import FIELD_FEATURES
from dhat_cli.index.texts import encode, fields_of
from dhat_cli.io.read import as_records
from dhat_cli.io.schema import Column, Schema
from dhat_cli.kinds import KINDS
from dhat_cli.options import Options
from dhat_cli.stages import Pairs


def comparer_of(role, cells):
    records = as_records({"file": pa.table({"cell": cells})}, Options(), [])
    parsing = {"isbn": True} if role == "identifier" else {}
    fields = fields_of(Schema("auto", [Column("file", "cell", "cell", "", role, parsing=parsing)]))
    return Comparer.fit(encode(records, fields), fields, np.arange(len(cells), dtype=np.int32))


def features(role, one, other):
    [entry] = comparer_of(role, [one, other])(Pairs([0], [1])).entries
    return dict(zip(FIELD_FEATURES, entry / 255, strict=True))


@pytest.mark.parametrize(
    "role, one, other",
    [
        ("text", "C++", "C#"),
        ("text", "Blood group A+", "Blood group A"),
        ("text", "Water 1.5 l", "Water 15 l"),
        ("address", "100 Park Avenue", "100 Park Place"),
        ("address", "5 Stéphane Road", "5 éphane Road"),
        ("address", "1 23 Mill Road", "12 3 Mill Road"),
        ("person", "Robert Halloran II", "Robert Halloran III"),
        ("person", "Mr. Kim Halloran", "Mrs. Kim Halloran"),
        ("phone", "212-555-0141", "912-555-0141"),
        ("quantity", "$100", "¥100"),
        ("quantity", "1 kg", "1 km"),
        ("code", "-12", "12"),
        ("date", "2021-03-04 09:30", "2021-03-04 21:30"),
        ("birth date", "01/02/30", "2030-02-01"),
        ("e-mail", "ann+shop@example.org", "ann@example.org"),
    ],
)
def test_different_values_stay_different(role, one, other):
    found = features(role, one, other)
    assert not found["equal"] and not found["same_words"]


@pytest.mark.parametrize(
    "role, one, other",
    [
        ("text", "Oat Milk 500 ml", "Oat Milk 0.5 l"),
        ("text", "Oat Milk 750 ml", "Oat Milk .75L"),
        ("text", "Eggs, pack of 6", "Eggs 6-pack"),
        ("text", "Hollis Intl Mfg Corp", "Hollis International Manufacturing Corporation"),
        ("text", "Acme S.A.", "SA Acme"),
        ("text", "Night Harbour II", "Night Harbour Two"),
        ("text", "Night Harbour 2", "Night Harbour II"),
        ("text", "Cyber-shot DSC-W170", "Cybershot DSC W170"),
        ("text", "東京 大学", "東京大学"),
        ("person", "Halloran, Mr. Robert", "Mr Robert Halloran"),
        ("person", "Иван Петров", "Petrov Ivan"),
        ("identifier", "0-306-40615-2", "978-0-306-40615-7"),
        ("doi", "https://doi.org/10.5550/AB.12", "doi:10.5550/ab.12"),
        ("phone", "+44 20 7946 0018", "020 7946 0018"),
        ("phone", "+353 1 555 0141", "01 555 0141"),
        ("e-mail", "Ann.Lee+shop@googlemail.com", "annlee@gmail.com"),
        ("birth date", "01/02/30", "1930-02-01"),
        ("date", "2021-03-04 00:00:00", "4 Mar 2021"),
    ],
)
def test_one_value_in_two_spellings_agrees(role, one, other):
    assert features(role, one, other)["same_words"]


@pytest.mark.parametrize(
    "one, other, feature",
    [
        ("J Appl Physiol", "Journal Applied Physiology", "clipped"),
        ("IBM Research", "International Business Machines Research", "acronym"),
        ("Bob Halloran", "Robert Halloran", "nickname"),
        ("R Halloran", "Robert Halloran", "initial"),
        ("Night Harbor", "Night Harbour", "slip_share"),
    ],
)
def test_every_word_finds_its_counterpart(one, other, feature):
    found = features("text", one, other)
    assert found[feature] and found["aligned_share_low"] == 1


@pytest.mark.parametrize(
    "one, other, feature",
    [
        ("14 Alder Row Apt 3", "14 Alder Row Apt 8", "number_conflict"),
        ("Cola 330 ml", "Cola 500 ml", "code_conflict"),
        ("Robert Halloran Jr", "Robert Halloran Sr", "marker_conflict"),
        ("Butter with salt", "Butter without salt", "marker_conflict"),
        ("Copper Sky", "Copper Sky (Remix)", "variant_extra"),
        ("北京市朝阳区", "北京市海淀区", "leftover_count_low"),
    ],
)
def test_a_small_difference_is_seen(one, other, feature):
    assert features("text", one, other)[feature]


@pytest.mark.parametrize("role", KINDS)
def test_any_text_can_be_compared_and_equals_itself(role):
    rng = random.Random(0)
    pieces = [*"ab1 0.,-+#/'(&é東\t", "kg", "the ", "ii ", "x" * 70, "9" * 30]
    cells = ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(300)]
    comparer, rows = comparer_of(role, cells), np.arange(300)
    comparer(Pairs(rows, np.roll(rows, 1)))
    entries = comparer(Pairs(rows, rows)).entries
    assert len(entries) > 100 and entries[:, FIELD_FEATURES.index("equal")].all()
