import gzip
import io
import os
import random
import threading
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dhat_cli import InputError, Options
from dhat_cli.io import limits
from dhat_cli.io.read import read_records, read_table
from dhat_cli.io.write import write_csv

CLEAN = """id,name,town,amount
00501,Zoë Müller,Besançon,3.10
1e5,"Smith, Ann",NA,1234567890123456789
7,"Said ""Sid"" Khan",São Paulo,
8,José García,null,14
"""
HEADER = ["id", "name", "town", "amount"]
ROWS = [
    ["00501", "Zoë Müller", "Besançon", "3.10"],
    ["1e5", "Smith, Ann", "NA", "1234567890123456789"],
    ["7", 'Said "Sid" Khan', "São Paulo", ""],
    ["8", "José García", "null", "14"],
]


def separated(by):
    return CLEAN.replace(",", by).replace(f'"Smith{by} Ann"', "Smith, Ann")


def cells(path, **options):
    table = read_table(path, Options(**options))
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


FORMS = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "declared separator": "sep=;\r\n" + separated(";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": separated("\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Customers\n" + CLEAN,
    "title with a comma": "Customers, March\n\n" + separated(";"),
    "padded titles": "Customers,,,\nExported:,2024-03-01,,\n,,,\n" + CLEAN,
    "group names": "Person,,,Values\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n7", "\n,,,\n  \n7") + ",,,\n\n,\n",
    "spaced header": CLEAN.replace("id,name,", " id , name ,"),
    "space after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "comma after every row": CLEAN.replace("\n", ",\n"),
    "comma after the records": CLEAN.replace("\n", ",\n").replace("amount,", "amount"),
    "short row": CLEAN.replace("Paulo,", "Paulo"),
    "joined files": CLEAN.replace("\n7", "\nid,name,town,amount\n7"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_cells(write, form):
    assert cells(write("a.csv", FORMS[form])) == [HEADER, *ROWS]


def test_a_few_accents_far_down_a_legacy_file(write):
    rows = "".join(f"{n},Ann Smith,London\n" for n in range(20_000))
    path = write("a.csv", f"id,name,town\n{rows}x,José Müller,Besançon\n".encode("cp1252"))
    notes = []
    assert read_table(path, Options(), notes)["name"][-1].as_py() == "José Müller"
    assert "--encoding" in notes[0]


def test_shift_jis(write):
    text = "氏名,住所\n山田太郎,東京都千代田区\n佐藤はなこ,大阪府大阪市\n"
    assert cells(write("a.csv", text.encode("cp932")))[2] == ["佐藤はなこ", "大阪府大阪市"]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("name\nSmith, Ann\nJones, Bo\n", [["name"], ["Smith, Ann"], ["Jones, Bo"]]),
        ('name\n"Smith, Ann"\nAcme; Ltd\n', [["name"], ["Smith, Ann"], ["Acme; Ltd"]]),
        ("name\nAcme,Inc\nBolt\nCog\nDyn\n", [["name"], ["Acme,Inc"], ["Bolt"], ["Cog"], ["Dyn"]]),
        ('a\tb\n"Weird Al" Y\t5" disk\n', [["a", "b"], ['"Weird Al" Y', '5" disk']]),
        ("name,Name,,name_2\na,b,c,d\n", [["name", "Name_3", "column_3", "name_2"], list("abcd")]),
        (",name\n0,Ann\n1,Bo\n", [["column_1", "name"], ["0", "Ann"], ["1", "Bo"]]),
        ("town,2020,2021\nRome,12,14\n", [["town", "2020", "2021"], ["Rome", "12", "14"]]),
        ("a,b\n", [["a", "b"]]),
        ("a,b", [["a", "b"]]),
    ],
)
def test_awkward_layouts_lose_nothing(write, text, expected):
    assert cells(write("a.csv", text)) == expected


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (bytes(range(256)) * 9, "not a text file"),
        ("a,b\nx,y\nx,y,z\nx,y\n", "line 3 has 3 cells"),
        ("a,b\nx,y,z\nx,y,z\n", "line 2 has 3 cells"),
        ('Title\n\na,b\n"x\nx",y\nx,y,z\nx,y\n', "line 6 has 3 cells"),
        ('a,b\nx,y\nx,"y\nx,y\nx,y\n', "line 3 has an unclosed"),
        ('a,b\nx,"y\nx,y\nx,"y, z"\n', "line 2 has an unclosed"),
        ("a,b;c\nx,y;z\n", "--delimiter"),
        ("Ann,ann@example.org\nBo,bo@example.org\n", "--no-header"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        pytest.param("c," * 15_000 + "c\n" + "x\n" * 99_000, "more cells than", id="padding"),
        (b"PAR1\0\0\0\0PAR1", "damaged Parquet"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
    ],
)
def test_bad_files_are_refused_with_the_cause(write, refused, tmp_path, content, cause):
    line = refused("run", write("bad.csv", content), "-o", "out")
    assert "bad.csv" in line and cause in line
    assert not (tmp_path / "out").exists()


def test_missing_files_and_wrong_options(write, refused, people):
    assert "nope.csv: No such file" in refused("run", "nope.csv")
    assert "Is a directory" in refused("run", ".")
    assert "no column 'key'" in refused("run", people, "--id", "key")
    assert "unknown encoding" in refused("run", people, "--encoding", "klingon")
    legacy = write("a.csv", CLEAN.encode("cp1252"))
    assert "line 2 is not utf-8" in refused("run", legacy, "--encoding", "utf-8")


def test_options_settle_an_ambiguous_file(write):
    assert cells(write("a.csv", "a,b;c\nx,y;z\n"), delimiter=";") == [["a,b", "c"], ["x,y", "z"]]


@pytest.mark.parametrize(
    "limit, value",
    [("FILE_BYTES", 50), ("COLUMNS", 3), ("ROWS", 3), ("LINE_BYTES", 8)],
)
def test_limits(write, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=r"over|limit"):
        cells(write("a.csv", CLEAN))


@pytest.mark.parametrize("before", range(0, 40, 7))
def test_the_limit_on_a_line_is_exact_wherever_it_starts(write, monkeypatch, before):
    monkeypatch.setattr(limits, "LINE_BYTES", 40)
    start = "name\n" + "a\n" * before
    assert cells(write("a.csv", f"{start}{'x' * 40}\nb\n"))[-2] == ["x" * 40]
    with pytest.raises(InputError, match="a line is over"):
        cells(write("a.csv", f"{start}{'x' * 41}\nb\n"))


def test_large_cells_up_to_the_limit(write):
    long = "word, " * 1_500_000
    assert cells(write("a.csv", [["a", "b"], ["x", long], ["y", "z"]]))[1:] == [
        ["x", long],
        ["y", "z"],
    ]
    with pytest.raises(InputError, match="limit of 10 MiB"):
        cells(write("a.csv", [["a", "b"], ["x", long * 2]]))


def test_standard_input_and_a_named_pipe(dhat, people):
    expected = dhat("run", people).stdout
    assert dhat("run", "-", stdin=people.read_bytes()).stdout == expected
    os.mkfifo("pipe")
    threading.Thread(
        target=people.with_name("pipe").write_bytes, args=[people.read_bytes()]
    ).start()
    assert dhat("run", "pipe").stdout == expected


def test_parquet_types_become_text(write):
    table = pa.table(
        {
            "phone": [5551234567.0, None],
            "price": [3.5, float("nan")],
            "day": [datetime(2021, 3, 4), datetime(2021, 3, 4, 5, 6, 10)],
            "tags": [["a"], None],
        }
    )
    pq.write_table(table, "a.parquet")
    assert cells("a.parquet")[1:] == [
        ["5551234567", "3.5", "2021-03-04", "['a']"],
        ["", "", "2021-03-04 05:06:10", ""],
    ]


def test_workbook(write):
    book = openpyxl.Workbook()
    for row in [["Customers"], [], ["zip", "size", "day"], ["00501", 14, date(2021, 3, 4)]]:
        book.active.append(row)
    book.save("a.xlsx")
    assert cells("a.xlsx") == [["zip", "size", "day"], ["00501", "14", "2021-03-04"]]
    book.create_sheet("More").append(["other", "named", "columns"])
    book.save("a.xlsx")
    with pytest.raises(InputError, match="--sheet: Sheet, More"):
        cells("a.xlsx")
    assert cells("a.xlsx", sheet="More") == [["other", "named", "columns"]]


def test_ids_and_source_names(write):
    paths = [
        write("a/list.csv", "ID,name\nx,p\nx,q\nx#2,r\n,\nx,s\n"),
        write("b/list.csv", "name\np\n"),
    ]
    records = read_records(paths, Options())
    assert [source.name for source in records.sources] == ["a/list", "b/list"]
    assert records.ids.to_pylist() == ["x", "x#3", "x#2", "x#4", "1"]
    assert "skipped 1 empty row" in records.notes[0] and "repeated ('x')" in records.notes[1]


@pytest.mark.parametrize("seed", range(40))
def test_cells_survive_a_round_trip(write, seed):
    rng = random.Random(seed)
    pieces = [*"ab ,;\t|\"\n'=-0é字", "\r\n", "NA"]
    header = ["id", "first", "second", "third"][: rng.randint(2, 4)]
    rows = [
        [f"r{n}", *("".join(rng.choices(pieces, k=rng.randint(0, 5))) for _ in header[1:])]
        for n in range(rng.randint(1, 30))
    ]
    table = read_table(write("in.csv", [header, *rows]), Options(encoding="utf-8"))
    write_csv(table, written := io.BytesIO(), verbatim=True)
    assert cells(write("out.csv", written.getvalue()), encoding="utf-8") == [header, *rows]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_gives_a_table_or_a_clear_error(write, seed):
    rng = random.Random(seed)
    for _ in range(150):
        text = "".join(rng.choices([*'ab1 ,;\t""\n\n\r\0é\ufeff', "sep=;"], k=rng.randint(0, 25)))
        try:
            assert all(isinstance(cell, str) for row in cells(write("a.csv", text)) for cell in row)
        except InputError as error:
            assert str(error).startswith("a.csv: ")
