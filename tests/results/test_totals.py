"""merge with --keep, --each-row and the rules that calculate."""

import pytest

GIFTS = """id,donor,amount,date,note
1,Marisol Quintero,"$1,200.10",03/15/2024,
2,Marisol Quintero,$0.20,11/02/2023,by post
3,Marisol Quintero,($95.00),01/20/2025,
4,Marisol Quintero,n/a,,
5,Tobias Lindqvist,,06/30/2024,
6,Ngozi Okafor,$7.00,07/14/2024,
"""


@pytest.fixture
def merge(dhat, write, read):
    dhat("run", write("gifts.csv", GIFTS), "--on", "donor", "-o", "out")

    def merge(column, *options):
        dhat("merge", "out", *options)
        return [row[column] for row in read("out/merged.csv")]

    return merge


@pytest.mark.parametrize(
    "column, rule, values",
    [
        ("amount", "sum", ["1105.30", "", "7.00"]),
        ("amount", "min", ["($95.00)", "", "$7.00"]),
        ("amount", "max", ["$1,200.10", "", "$7.00"]),
        ("amount", "count", ["3", "0", "1"]),
        ("date", "min", ["11/02/2023", "06/30/2024", "07/14/2024"]),
        ("date", "max", ["01/20/2025", "06/30/2024", "07/14/2024"]),
    ],
)
def test_rules_that_calculate(merge, column, rule, values):
    assert merge(column, "--rule", f"{column}={rule}") == values


@pytest.mark.parametrize(
    "keep, amount, note",
    [("first", "$1,200.10", ""), ("fullest", "$0.20", "by post"), ("newest:date", "($95.00)", "")],
)
def test_keep_gives_one_whole_row(merge, keep, amount, note):
    assert (merge("amount", "--keep", keep)[0], merge("note", "--keep", keep)[0]) == (amount, note)
    assert merge("amount", "--keep", keep, "--rule", "amount=sum")[0] == "1105.30"


def test_each_row_keeps_its_own_cells_beside_the_canonical_ones(merge):
    assert merge("note", "--each-row") == ["", "by post", "", "", "", ""]
    assert merge("canonical_note", "--each-row") == ["by post"] * 4 + ["", ""]
    assert merge("cluster_id", "--each-row") == list("111123")


@pytest.mark.parametrize("cell, why", [("€5.00", "$ and €"), ("ask Sam", "'ask Sam'")])
def test_a_sum_never_passes_over_a_value(dhat, refused, write, cell, why):
    dhat("run", write("gifts.csv", GIFTS.replace("n/a", cell)), "--on", "donor", "-o", "out")
    assert why in refused("merge", "out", "--rule", "amount=sum")


def test_a_sum_reads_decimal_commas(dhat, write, read):
    rows = [["Ngozi Okafor", cell] for cell in ("1.234,50", "0,75", "1.000")]
    write("gifts.csv", [["donor", "amount"], *rows])
    dhat("run", "gifts.csv", "--on", "donor", "-o", "out")
    dhat("merge", "out", "--rule", "amount=sum")
    assert read("out/merged.csv")[0]["amount"] == "2235.25"
