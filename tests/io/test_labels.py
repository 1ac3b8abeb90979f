import pytest


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_labels_are_obeyed(dhat, people, write, groups, method):
    write("labels.csv", "Left ID;Right ID;Match\n7;1;no\n2;9;YES\n4;5;\n")
    dhat("run", people, "-o", "out", "--labels", "labels.csv", "--method", method)
    assert any({"2", "9"} <= group for group in groups("out"))
    assert not any({"1", "7"} <= group or {"4", "5"} <= group for group in groups("out"))
    assert "A label says that they are different" in dhat("explain", "out", "1", "7").stdout


@pytest.mark.parametrize(
    "rows, cause",
    [
        ("1,2,1\n2,1,0", "1 = 2, but also that 1 and 2 differ"),
        ("1,2,1\n4,5,1\n3,2,1\n1,3,0", "1 = 2 = 3, but also that 1 and 3 differ"),
        ("1,99,1", "no record has the id '99'"),
        ("1,2,perhaps", "'perhaps' in the column match"),
    ],
)
def test_wrong_labels_are_named(refused, people, write, rows, cause):
    labels = write("labels.csv", f"left_id,right_id,match\n{rows}\n")
    assert cause in refused("run", people, "--labels", labels)
