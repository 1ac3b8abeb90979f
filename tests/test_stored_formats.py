"""Result folders of format 1, from synthetic records. Users keep theirs: never remake these."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest


@pytest.fixture(autouse=True)
def unpacked(people):
    with ZipFile(Path(__file__).with_name("folders-format-1.zip")) as archive:
        archive.extractall()


@pytest.mark.parametrize("folder", ["auto", "paper", "xlink"])
def test_a_folder_is_explained_merged_reported_and_scored(folder, dhat, read, scores):
    pair = read(f"{folder}/pairs.csv")[0]
    assert "A match" in dhat("explain", folder, pair["left_id"], pair["right_id"]).stdout
    dhat("merge", folder)
    clusters = {row["cluster_id"] for row in read(f"{folder}/clusters.csv")}
    assert {row["cluster_id"] for row in read(f"{folder}/merged.csv")} == clusters
    dhat("report", folder)
    assert Path(folder, "report.html").stat().st_size
    assert scores(folder, f"{folder}/pairs.csv")["f1"] == 1


def test_kept_stages_are_matched_again(dhat, groups):
    dhat("match", "auto")
    assert groups("auto") == {frozenset({"1", "7"}), frozenset({"3", "12"})}


def test_the_schema_model_and_ids_carry_over(dhat, people, read):
    kept = "--schema", "auto/schema.json", "--model", "auto/model.json", "--previous", "auto"
    dhat("run", people, "-o", "next", *kept)
    before, after = (json.loads(Path(f, "model.json").read_text()) for f in ("auto", "next"))
    assert after["weights"] == before["weights"]
    before, after = ([r["cluster_id"] for r in read(f"{f}/clusters.csv")] for f in ("auto", "next"))
    assert after == before
