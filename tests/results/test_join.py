import csv
import io
import itertools

import pytest

from tests.tables import mistyped, people

NAMES = ("name", "street", "city")


@pytest.fixture
def files(write):
    """Orders 0, 1 and 3 are of customer 4, order 2 is of a stranger, and the rest are in step."""
    rows = people(40)
    orders = [rows[4], mistyped(rows[4]), rows[39], rows[4], *rows[10:20]]
    write("orders.csv", [NAMES, *([row[name] for name in NAMES] for row in orders)])
    customers = ([f"C{at}", *(row[name] for name in NAMES)] for at, row in enumerate(rows[:30]))
    return "orders.csv", write("customers.csv", [["id", *NAMES], *customers])


def lines(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_every_row_comes_out_in_its_order_with_its_match(dhat, files, read):
    result = dhat("join", *files)
    rows = lines(result)
    assert [*rows[0]] == [*NAMES, "match_id", "match_score", "id", "name_2", "street_2", "city_2"]
    assert [{name: row[name] for name in NAMES} for row in rows] == read("orders.csv")
    assert [row["match_id"] for row in rows] == [
        "C4",
        "C4",
        "",
        "C4",
        *(f"C{n}" for n in range(10, 20)),
    ]
    assert rows[1]["name_2"] == rows[0]["name"] and not any([*rows[2].values()][3:])
    assert "13 of your 14 rows matched" in result.stderr


def test_it_works_in_a_pipe(dhat, files):
    with open(files[0], "rb") as file:
        assert dhat("join", "-", files[1], stdin=file.read()).stdout == dhat("join", *files).stdout


def test_top_adds_runners_up_and_marks_the_match(dhat, files):
    rows, plain = lines(dhat("join", *files, "--top", 3)), lines(dhat("join", *files))
    assert {row["match_rank"] for row in rows} == {"1", "2", "3"}
    matched = [row["match_id"] for row in rows if row["matched"] == "true"]
    assert matched == [row["match_id"] for row in plain if row["match_id"]]
    for above, below in itertools.pairwise(rows):
        assert below["match_rank"] == "1" or float(above["match_score"]) >= float(
            below["match_score"]
        )


def test_labels_are_obeyed(dhat, files, write):
    write("labels.csv", "left_id,right_id,match\n1,C4,0\n3,C7,1\n")
    rows = lines(dhat("join", *files, "--labels", "labels.csv"))
    assert [row["match_id"] for row in rows[:3]] == ["", "C4", "C7"]


def test_empty_files(dhat, files, write):
    write("none.csv", [NAMES])
    assert lines(dhat("join", "none.csv", files[1])) == []
    assert [row["match_id"] for row in lines(dhat("join", files[0], "none.csv"))] == [""] * 14


def test_it_never_writes_over_an_input(refused, files):
    assert "is an input" in refused("join", *files, "-o", files[0])
    assert ".xlsx" in refused("join", *files, "-o", "joined.doc")
