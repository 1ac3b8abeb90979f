import math
import re

import pytest
from pytest import approx


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_the_evidence_adds_up_to_the_score(dhat, samples, tmp_path, read, method):
    dhat("run", samples / "contacts/records.csv", "-o", tmp_path, "--method", method)
    pairs = sorted(read(tmp_path / "pairs.csv"), key=lambda pair: float(pair["score"]))
    for pair in (pairs[0], pairs[len(pairs) // 2], pairs[-1]):
        text = dhat("explain", tmp_path, pair["right_id"], pair["left_id"]).stdout
        *parts, total = map(float, re.findall(r"  ([-+]\d+\.\d{3})$", text, re.MULTILINE))
        assert sum(parts) == approx(total, abs=0.01)
        score = 1 / (1 + math.exp(-total)) if method == "auto" else total
        assert score == approx(float(pair["score"]), abs=0.001)
        assert "A match" in text and "\nlast_name " in text


def test_a_pair_that_was_never_a_candidate(dhat, people):
    dhat("run", people, "-o", "out", "--method", "paper")
    text = dhat("explain", "out", "2", "9").stdout
    assert "Tobias Lindqvist" in text and "No match" in text and "never a candidate" in text


def test_a_cluster_and_wrong_ids(dhat, refused, people, write):
    write(people, people.read_text().replace("Quinterro", "Quinterro\x1b[2J"))
    dhat("run", people, "-o", "out", "--encoding", "utf-8")
    text = dhat("explain", "out", "7").stdout
    assert "Cluster 1 has 2 row(s)" in text and "Marisol Quintero" in text and "\x1b" not in text
    assert "no record has the id '99'" in refused("explain", "out", "99")
    assert "the same record" in refused("explain", "out", "1", "1")


def test_an_xlink_folder_is_served_too(dhat, samples, tmp_path, read):
    dhat("xlink", "link", samples / "prints/left.csv", samples / "prints/right.csv", "-o", tmp_path)
    pair = read(tmp_path / "pairs.csv")[0]
    text = dhat("explain", tmp_path, pair["left_id"], pair["right_id"]).stdout
    assert "A match" in text and f"{float(pair['score']):.4f}" in text
    assert "pair(s) to check" in dhat("report", tmp_path).stderr
    dhat("merge", tmp_path, "--rule", "all")
    assert any(pair["right_id"] in row["ids"] for row in read(tmp_path / "merged.csv"))
