"""Result folders of each format, from synthetic records. Users keep theirs: never remake these."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest


@pytest.fixture(autouse=True)
def unpacked(people):
    for version in (1, 2):
        with ZipFile(Path(__file__).with_name(f"folders-format-{version}.zip")) as archive:
            archive.extractall()


@pytest.mark.parametrize(
    "folder", ["auto", "paper", pytest.param("xlink", marks=pytest.mark.ja), "trained"]
)
def test_a_folder_is_explained_merged_reported_and_scored(folder, dhat, read, scores):
    pair = read(f"{folder}/pairs.csv")[0]
    assert "A match" in dhat("explain", folder, pair["left_id"], pair["right_id"]).stdout
    dhat("merge", folder)
    clusters = {row["cluster_id"] for row in read(f"{folder}/clusters.csv")}
    assert {row["cluster_id"] for row in read(f"{folder}/merged.csv")} == clusters
    dhat("report", folder)
    assert Path(folder, "report.html").stat().st_size
    assert scores(folder, f"{folder}/pairs.csv")["f1"] == 1


@pytest.mark.parametrize("folder", ["auto", "paper", "xlink", "trained"])
def test_a_row_is_looked_up_in_a_folder(folder, dhat, read):
    row = read(f"{folder}/clusters.csv")[-1]
    ours = ("cluster_id", "confidence", "source", "id")
    cells = [f"{name}={cell}" for name, cell in row.items() if cell and name not in ours]
    [found] = json.loads(dhat("lookup", folder, *cells, "--json").stdout)
    assert str(found["cluster_id"]) == row["cluster_id"]


def test_kept_stages_are_matched_again(dhat, groups):
    dhat("match", "auto")
    assert groups("auto") == {frozenset({"1", "7"}), frozenset({"3", "12"})}


def test_the_schema_and_ids_carry_over_and_the_model_migrates(dhat, people, read, write):
    kept = "--schema", "auto/schema.json", "--previous", "auto"
    summary = dhat("run", people, "-o", "next", *kept, "--model", "auto/model.json").stderr
    assert "its cut and cardinality carry over" in summary
    before, after = ([r["cluster_id"] for r in read(f"{f}/clusters.csv")] for f in ("auto", "next"))
    assert after == before

    old = json.loads(Path("auto/model.json").read_text())
    two_files = {"pooled": False, "has_duplicates": [False, True], "sharing": [[0, 1], [0, 0]]}
    model = write("model.json", json.dumps(old | two_files | {"threshold": 0.8}))
    dhat("run", people, write("more.csv", people.read_text()), "-o", "two", "--model", model)
    new = json.loads(Path("two/model.json").read_text())
    assert (new["format_version"], new["threshold"], new["exclusive"]) == (2, 0.8, [True, False])


def test_stored_scores_stand_beside_todays_evidence(dhat, read):
    pair = read("auto/pairs.csv")[0]
    text = dhat("explain", "auto", pair["left_id"], pair["right_id"]).stdout
    assert f"{float(pair['score']):.4f}" in text and "equal, and rare" in text


def test_a_folder_with_a_model_of_format_2_keeps_all_that_it_was_told(dhat, people, groups):
    before = groups("trained")
    assert frozenset({"2", "9"}) in before  # by a label
    dhat("match", "trained")
    assert groups("trained") == before
    dhat("run", people, "-o", "next", "--model", "trained/model.json")
    assert json.loads(Path("next/model.json").read_text())["threshold"] == 0.6
