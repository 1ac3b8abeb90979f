import math
import re

import pytest
from pytest import approx

from dhat_cli.results.evidence import ALONE


def lines_of(text):
    """By the name that starts each line, its log-odds or votes."""
    found = re.findall(r"^(\S+(?: \S+)*)  .*  ([-+]\d+\.\d{3})(?:  |$)", text, re.MULTILINE)
    return {name: float(value) for name, value in found}


def test_the_papers_votes_add_up_to_the_score(dhat, samples, tmp_path, read):
    dhat("run", samples / "contacts/records.csv", "-o", tmp_path, "--method", "paper")
    for pair in read(tmp_path / "pairs.csv")[:3]:
        lines = lines_of(dhat("explain", tmp_path, pair["right_id"], pair["left_id"]).stdout)
        assert lines.pop("total") == approx(float(pair["score"]), abs=0.001)
        assert sum(lines.values()) == approx(float(pair["score"]), abs=0.01)


def test_the_evidence_predicts_what_a_changed_cell_does(dhat, samples, write, read):
    """The model is held fixed, so only the counts of a few values move with the cells."""
    rows = read(samples / "contacts/records.csv")
    dhat("run", samples / "contacts/records.csv", "-o", "out")
    # If the names had changed places, another surname would spoil only half of their agreement.
    surname = {row["id"]: row["last_name"] for row in rows}
    pairs = [p for p in read("out/pairs.csv") if surname[p["left_id"]] == surname[p["right_id"]]]
    pair = min(pairs, key=lambda pair: abs(float(pair["score"]) - 0.99))
    ids, kept = (pair["left_id"], pair["right_id"]), ("--schema", "out/schema.json")
    before = lines_of(dhat("explain", "out", *ids).stdout)
    assert 1 / (1 + math.exp(-before["total"])) == approx(float(pair["score"]), abs=0.001)

    def change_with(column, cells):
        new = [row | {column: cells[row["id"]]} if row["id"] in cells else row for row in rows]
        write("records.csv", [list(rows[0]), *(row.values() for row in new)])
        dhat("run", "records.csv", "-o", "changed", "--model", "out/model.json", *kept)
        return lines_of(dhat("explain", "changed", *ids).stdout)[ALONE] - before[ALONE]

    columns = sorted(before.keys() & rows[0].keys(), key=before.get)
    assert len(columns) >= 5 and before[columns[-1]] > 0.5
    for column in columns:
        assert change_with(column, dict.fromkeys(ids, "")) == approx(-before[column], abs=0.3)
    stranger = next(row[columns[-1]] for row in rows if row["id"] not in ids and row[columns[-1]])
    assert change_with(columns[-1], {ids[0]: stranger}) < -before[columns[-1]] / 2


def test_each_column_is_put_in_words(dhat, people):
    dhat("run", people, "-o", "out")
    slip, gap = (dhat("explain", "out", *ids).stdout for ids in (("1", "7"), ("3", "12")))
    assert re.search(r"\nname .*the same but for a slip\n", slip)
    assert re.search(r"\nemail .*equal, and rare\n", slip)
    assert re.search(r"\nphone .*only one row has a value\n", gap)


def test_a_column_may_be_called_prior(dhat, people, write):
    lines = people.read_text().replace("name", "prior_name").splitlines()
    write(people, [line.split(",")[:2] for line in lines])
    dhat("run", people, "-o", "out")
    assert "prior_name +" in dhat("explain", "out", "1").stdout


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


@pytest.mark.ja
def test_an_xlink_folder_is_served_too(dhat, samples, tmp_path, read):
    dhat("xlink", "link", samples / "prints/left.csv", samples / "prints/right.csv", "-o", tmp_path)
    pair = read(tmp_path / "pairs.csv")[0]
    text = dhat("explain", tmp_path, pair["left_id"], pair["right_id"]).stdout
    assert "A match" in text and f"{float(pair['score']):.4f}" in text
    assert "doubtful pairs to check" in dhat("report", tmp_path).stderr
    dhat("merge", tmp_path, "--rule", "all")
    assert any(pair["right_id"] in row["ids"] for row in read(tmp_path / "merged.csv"))
