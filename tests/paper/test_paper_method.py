"""The paper's method through the commands."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from dhat_cli import pipeline, vectors
from dhat_cli.io.read import as_records, read_records
from dhat_cli.options import Options
from dhat_cli.paper import method as paper
from dhat_cli.results.evaluate import evaluate
from dhat_cli.stages import Pairs
from tests.needs import SHARED

SAMPLES = Path(__file__).parents[2] / "sample_data"
CONTACTS = SAMPLES / "contacts/records.csv"
PRODUCTS = [SAMPLES / "products/left.csv", SAMPLES / "products/right.csv"]
ALIGN = ("name=Product Title", "brand=maker", "price=Cost (USD)", "description=Details")
FEATURES = ["syntactic", pytest.param("hybrid", marks=pytest.mark.gensim)]


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(vectors, "MOST_EPOCHS", 2)


@pytest.fixture
def run(dhat, tmp_path):
    def run(*words, status=0):
        return dhat("run", "--method=paper", "-o", tmp_path / "out", *words, status=status).output

    return run


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def groups(folder):
    found = {}
    for row in rows_of(folder / "clusters.csv"):
        found.setdefault(row["cluster_id"], []).append(row["id"])
    return sorted(ids for ids in found.values() if len(ids) > 1)


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return [folder / f"{name}.csv" for name in files]


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "candidates", "f1"),
    [
        ("amazon-google-dhat", 131_214, 0.565),
        ("abt-buy", 164_072, 0.539),
        ("dblp-acm", 318_404, 0.974),
        ("fodors-zagats", 111, 0.95),
    ],
)
def test_the_papers_sets(name, candidates, f1, run, tmp_path):
    data = SHARED / "datasets" / name
    run(data / "left.csv", data / "right.csv")
    scores = evaluate(tmp_path / "out", data / "truth.csv")
    assert scores["candidate_pairs"] == candidates
    assert scores["f1"] >= f1


def test_hospital_visits_are_blocked_on_the_birth_date(run, tmp_path):
    visits = SAMPLES / "visits"
    assert "key: date_of_birth" in run(visits / "left.csv", visits / "right.csv")
    assert evaluate(tmp_path / "out", visits / "truth.csv")["f1"] >= 0.99
    columns = json.loads((tmp_path / "out/schema.json").read_text())["columns"]
    assert len({column["type"] for column in columns if column["used"]}) == 5
    assert any("coverage" in column["reason"] for column in columns)


def test_unlike_headers_need_align(run, tmp_path):
    assert "--align" in run(*PRODUCTS, status=1)
    assert "'nmae'" in run(*PRODUCTS, "--align=nmae=Maker", status=1)
    run(*PRODUCTS, *(f"--align={pair}" for pair in ALIGN), "--ignore=brand", "--keep-stages")
    names = pq.read_schema(tmp_path / "out/features.parquet").names
    assert {"name.jaccard", "price.relative"} <= set(names)
    assert not any(name.startswith("brand.") for name in names)
    assert evaluate(tmp_path / "out", SAMPLES / "products/truth.csv")["precision"] > 0.5


def test_three_files_pair_their_columns_whatever_the_case_and_spacing(run, tmp_path):
    files = write(
        tmp_path,
        a="id,Full Name\na1,Mira Okafor\na2,Tom Reed\n",
        b="id,full_name\nb1,Tom Reed\nb2,Mira Okafor\nb3,Mira Lund\n",
        c="id,FULLNAME\nc1,mira okafor.\nc2,Ivo Costa\n",
    )
    run(*files)
    assert groups(tmp_path / "out") == [["a1", "b2", "c1"], ["a2", "b1"]]


def test_labels_are_obeyed(run, tmp_path):
    people, labels = write(
        tmp_path,
        people="id,name\n1,Mira Okafor\n2,Mira Okafor\n3,Mira Okafor Jr\n4,Tom Reed\n5,Ivo Costa\n",
        labels="left_id,right_id,match\n2,1,0\n4,5,1\n",
    )
    run(people)
    assert groups(tmp_path / "out") == [["1", "2"]]
    run(people, "--labels", labels)
    assert groups(tmp_path / "out") == [["1", "3"], ["4", "5"]]


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("rows", ["", "1,Ada\n", "1,Ada\n2,Tom\n", "1,?\n2,!\n3,\n"])
def test_nothing_to_match_is_no_error(rows, features, run, tmp_path):
    run(*write(tmp_path, few=f"id,name\n{rows}"), "--features", features)
    assert rows_of(tmp_path / "out/pairs.csv") == []


def test_an_option_of_the_default_method_is_not_silently_dropped(run):
    assert "no --threshold" in run(CONTACTS, "--threshold=0.9", status=1)


def test_too_many_pairs_are_refused_with_the_count(run, tmp_path):
    (path,) = write(tmp_path, crowd="name\n" + "".join(f"acme {n}\n" for n in range(12_000)))
    message = run(path, status=1)
    assert "71,994,000 pairs" in message and "--method auto" in message


@pytest.mark.gensim
def test_each_set_of_vectors_gives_three_features_per_text_column(run, tmp_path, datapath):
    files = write(tmp_path, titles="title\nthe new year\nthe new people\nnew zzz\nqqq zzz\n")
    named = [f"--vectors={datapath(name)}" for name in ("test_glove.txt", "lee_fasttext_new.bin")]
    assert "trained" not in run(*files, "--features=semantic", *named, "--keep-stages")
    table = pq.read_table(tmp_path / "out/features.parquet")
    assert len([name for name in table.column_names if name.startswith("title.")]) == 6
    assert table["title.test_glove_cosine"].null_count == 1
    assert table["title.lee_fasttext_new_cosine"].null_count == 0


@pytest.mark.gensim
def test_trained_vectors_repeat_across_hash_seeds_and_threads(tmp_path):
    (path,) = write(tmp_path, few="".join(CONTACTS.read_text("utf-8").splitlines(True)[:40]))
    for n in ("1", "2"):
        command = f"-m dhat_cli run --method paper --features semantic --keep-stages --jobs {n}"
        done = subprocess.run(
            [sys.executable, *command.split(), path, "-o", tmp_path / n],
            env=os.environ | {"PYTHONHASHSEED": n},
            capture_output=True,
            text=True,
        )
        assert "trained word2vec and fastText on the input" in done.stderr
    first, second = ((tmp_path / n / "features.parquet").read_bytes() for n in ("1", "2"))
    assert first == second


@pytest.mark.parametrize("features", FEATURES)
def test_explanations_add_up_to_the_score_from_the_pairs_rows_alone(features):
    options = Options(method="paper", align=ALIGN, features=features)
    records = read_records(PRODUCTS, options)
    outcome = pipeline.resolve(records, options)
    model, arrays = json.loads(json.dumps(outcome.decision.model)), outcome.decision.arrays
    for *rows, score in list(zip(*outcome.decision.links, strict=True))[:10]:
        sides = zip(records.sources, rows - records.starts[:2], strict=True)
        two = as_records(
            {source.name: source.table.slice(at, 1) for source, at in sides}, options, []
        )
        (shares,) = paper.explain(two, outcome.schema, model, arrays, Pairs(*np.array([[0], [1]])))
        assert set(shares) == {"name", "brand", "description", "price"}
        assert sum(shares.values()) == pytest.approx(score)
