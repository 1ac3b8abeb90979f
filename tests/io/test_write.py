import io

import pyarrow as pa
import pytest

from dhat_cli.io.write import write_csv


def written(cell, **options):
    guarded = write_csv(
        pa.table({"a": ["x", cell, ""], "b": [1, -2, 3]}), file := io.BytesIO(), **options
    )
    return file.getvalue().decode().split("\n")[2].removesuffix(",-2"), guarded


@pytest.mark.parametrize(
    "cell", ["=1+1", "+SUM(A1)", "-2+cmd|' /C calc'!A0", "@ann", "\t=A1", " =A1"]
)
def test_formulas_stay_text(cell):
    assert written(cell) == ("'" + cell, 1)
    assert written(cell, verbatim=True) == (cell, 0)


@pytest.mark.parametrize(
    "cell", ["-5", "-1.5e-3", "+1 (212) 555-0141 x12", "-", "-3%", "a=b", " x"]
)
def test_numbers_and_phones_are_left_alone(cell):
    assert written(cell) == (cell, 0)


def test_guarded_ids_and_headers_are_read_back(dhat, people, write, read, scores):
    write("a.csv", people.read_text().replace("\n1,", "\n=one,").replace("street", "@street"))
    assert "got a leading '" in dhat("run", "a.csv", "-o", "out").stderr
    first = read("out/clusters.csv")[0]
    assert first["id"] == "'=one" and "'@street" in first
    assert scores("out", "out/pairs.csv")["f1"] == 1
    assert "A match" in dhat("explain", "out", "'=one", "7").stdout


def test_our_column_names_collide_with_nothing(dhat, write, read):
    write("a.csv", "cluster_id,score,source,Confidence,name\nk,high,web,low,Ann Lee\n")
    write("b.csv", "ID,Name,extra\n007,Bo Chan,x\n")
    dhat("run", "a.csv", "b.csv", "-o", "out")
    first, second = read("out/clusters.csv")
    assert ",".join(first) == (
        "cluster_id,confidence,source,id,cluster_id_2,score,source_2,Confidence_2,name,extra"
    )
    assert list(first.values())[2:] == ["a", "1", "k", "high", "web", "low", "Ann Lee", ""]
    assert list(second.values())[2:] == ["b", "007", "", "", "", "", "Bo Chan", "x"]
