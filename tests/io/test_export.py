"""Tables that -o names, and bibliographies."""

import json
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
import rispy

CELLS = ["Zoë Müller", "00501", "+44 20 7946 0018", "=1+1", "{=A1}", "<r>x</r>", "a\tb", "1e5"]


@pytest.fixture
def table(write):
    return write("in.csv", [[f"c{at}" for at in range(len(CELLS))], CELLS])


def test_a_workbook_holds_text_and_no_formula(dhat, table):
    dhat("run", table, "-o", "clean.xlsx")
    _, row = openpyxl.load_workbook("clean.xlsx").active.rows
    assert [(cell.value, cell.data_type) for cell in row[3:]] == [(text, "s") for text in CELLS]
    assert row[0].value == 1


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_every_format_reads_back(dhat, table, ending):
    dhat("run", table, "-o", f"new/clean.{ending}", "--verbatim")
    assert [path.name for path in Path("new").iterdir()] == [f"clean.{ending}"]
    dhat("run", f"new/clean.{ending}", "-o", "again.parquet")
    assert [*pq.read_table("again.parquet").to_pylist()[0].values()][-len(CELLS) :] == CELLS


def test_a_folder_with_such_a_name_stays_a_folder(dhat, table):
    Path("old.csv").mkdir()
    dhat("run", table, "-o", "old.csv")
    assert Path("old.csv/clusters.csv").exists()


def test_a_failed_write_leaves_the_old_file(dhat, refused, write):
    write("long.csv", [["name"], ["x" * 40_000]])
    old = write("clean.xlsx", "old")
    assert "32,767" in refused("run", "long.csv", "-o", old)
    assert old.read_text() == "old" and len([*Path().iterdir()]) == 2
    dhat("run", "long.csv", "-o", "out")
    assert "result folder" in refused("merge", "out", "-o", "out/clusters.csv")


RIS = """Provider: a made-up database

1.
TY  - JOUR
T1  - Choir singing and sleep
  in night nurses
A1  - Müller, Zoë
A1  - Okafor, N.
Y1  - 2019///
JF  - Corvale Medical Journal
JA  - Corv Med J
SP  - 11-19
KW  - sleep
KW  - choirs
ZZ  - private
ER  -
"""
BIBTEX = r"""% made up
@string{cmj = "Corvale Medical Journal"}
@article{key, title = {Naps {\&} 50% of {DNA}}, author = {M{\"u}ller, Zo{\"e} and {Fish and Chips}},
  journal = cmj, year = 2019, pages = {11--19}, url = {https://example.org/~a_b}}
@book{key, title = "Second"}
"""


def records(dhat, path):
    dhat("run", path, "-o", "out.jsonl")
    return [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("newline, start", [("\n", ""), ("\r\n", "\ufeff")])
def test_ris_goes_through_whole(dhat, write, newline, start):
    write("in.txt", start + RIS.replace("\n", newline))
    [row] = records(dhat, "in.txt")
    assert row["title"] == "Choir singing and sleep in night nurses"
    assert (row["authors"], row["year"]) == ("Müller, Zoë; Okafor, N.", "2019")
    dhat("run", "in.txt", "-o", "out")
    dhat("merge", "out", "-o", "unique.ris")
    [record] = rispy.load(Path("unique.ris"), encoding="utf-8")
    assert record["authors"] == ["Müller, Zoë", "Okafor, N."] and "notes" not in record
    assert records(dhat, "unique.ris") == [row]


def test_bibtex_is_read_as_plain_text(dhat, write):
    first, second = records(dhat, write("in.bib", BIBTEX))
    assert (first["title"], first["authors"]) == (
        "Naps & 50% of DNA",
        "Müller, Zoë; Fish and Chips",
    )
    assert (first["journal"], first["end_page"]) == ("Corvale Medical Journal", "19")
    assert first["url"] == "https://example.org/~a_b"
    assert (second["type"], second["title"], second["record_key"]) == ("BOOK", "Second", "key")


@pytest.mark.parametrize(
    "text, place",
    [
        (RIS.removesuffix("ER  -\n"), "line 4"),
        (RIS.removesuffix("ER  -\n") + RIS, "line 4"),
        (BIBTEX + "@article{open, title = {No end\n", "line 6"),
    ],
)
def test_a_broken_record_is_refused_by_line(refused, write, text, place):
    assert place in refused("run", write("in.txt", text))


def test_a_cell_cannot_start_another_record(dhat, write):
    write("in.csv", [["title", "shelf"], ["One\nER  - \nTY  - BOOK", "B\nER  - "]])
    dhat("run", "in.csv", "-o", "out.ris")
    [record] = rispy.load(Path("out.ris"))
    assert record["type_of_reference"] == "JOUR" and "shelf: B ER -" in record["notes"]
