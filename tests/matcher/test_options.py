"""Cardinality, the cut, labels, saved models, and tables that are large in one way or another."""

import random
from itertools import pairwise

import numpy as np
import pytest

from dhat_cli.score.screen import gets_through
from tests.tables import MANY, copies, mistyped, people, run, slip


def variants(row, count):
    rng, names = random.Random(0), ("last_name", "email", "street", "city", "phone")
    for _ in range(count):
        name, gone = rng.sample(names, 2)
        at = rng.randrange(len(row[name]))
        yield row | {name: row[name][:at] + rng.choice("aeiou") + row[name][at + 1 :], gone: ""}


@pytest.fixture(scope="module")
def offers():
    """A list of 60, and three rows for each of its first 30."""
    rows = people(60)
    return rows, [variant for row in rows[:30] for variant in variants(row, 3)]


def test_cardinality_is_inferred(offers):
    rows, many = offers
    result = run(rows, many, columns=MANY)
    assert result.groups == {(at, *range(60 + 3 * at, 63 + 3 * at)) for at in range(30)}
    assert "one-to-many, inferred" in result.summary
    assert "many-to-one, inferred" in run(many, rows, columns=MANY).summary
    assert "many-to-many, inferred" in run(many, many, columns=MANY).summary
    assert "one-to-one, inferred" in run(rows, many[::3], columns=MANY).summary


@pytest.mark.parametrize("given", ["one-to-one", "many-to-one"])
def test_a_file_said_to_have_no_duplicates_gets_none(offers, given):
    rows, many = offers
    result = run(rows, many + many[:6], columns=MANY, options=["--cardinality", given])
    assert result.groups and all(sum(at >= 60 for at in group) == 1 for group in result.groups)
    assert f"{given}, as given" in result.summary


def test_three_files_make_one_set_of_clusters():
    rows = people(60)
    third = [row | {"phone": "", "street": slip(row["street"])} for row in rows[:40]]
    found = run(rows, [*map(mistyped, rows[:20])], third, columns=MANY).groups
    assert found == {(at, 60 + at, 80 + at) if at < 20 else (at, 80 + at) for at in range(40)}


@pytest.mark.parametrize("strangers", [5, 300])
def test_clusters_outgrow_the_number_of_neighbours(strangers):
    rows = people(strangers + 2)
    found = run([*variants(rows[0], 400), *variants(rows[1], 60), *rows[2:]], columns=MANY).groups
    assert found == {tuple(range(400)), tuple(range(400, 460))}


@pytest.mark.parametrize("name, floor", [("contacts", 0.9), ("products", 0.9), ("visits", 0.9)])
def test_accuracy_on_the_samples(dhat, samples, tmp_path, scores, name, floor):
    dhat("run", *sorted((samples / name).glob("[lr]*.csv")), "-o", tmp_path)
    assert scores(tmp_path, samples / name / "truth.csv")["f1"] >= floor


@pytest.mark.parametrize("name", ["contacts", "products"])
def test_the_threshold_moves_the_cut_and_a_saved_model_repeats_it(
    dhat, samples, tmp_path, read, groups, name
):
    files, found = sorted((samples / name).glob("[lr]*.csv")), []
    for threshold in (0.02, 0.5, 0.999):
        dhat("run", *files, "-o", tmp_path / str(threshold), "--threshold", threshold)
        found.append(groups(tmp_path / str(threshold)))
        assert all(
            float(p["score"]) >= threshold for p in read(tmp_path / f"{threshold}/pairs.csv")
        )
    assert found[0] != found[2]
    for loose, strict in pairwise(found):
        assert all(any(group <= wider for wider in loose) for group in strict)
    dhat("run", *files, "-o", tmp_path / "again", "--model", tmp_path / "0.5/model.json")
    assert read(tmp_path / "again/pairs.csv") == read(tmp_path / "0.5/pairs.csv")


@pytest.mark.parametrize("size", [12, 300])
@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_labels_are_obeyed_without_exception(write, size, files, threshold):
    rows = [*people(size - 2), {}, {}]
    more = [rows[0], mistyped(rows[1]), rows[0], *people(1, seed=9), {}]
    same = [(5, size + 3), (6, size + 3), (size - 1, size + 4), (7, 8)]
    different = [(0, size), (1, size + 1)]
    labels = [(*pair, int(pair in same)) for pair in same + different]
    options = ["--labels", write("labels.csv", [("left_id", "right_id", "match"), *labels])]
    tables = [rows + more] if files == 1 else [rows, more]
    found = run(*tables, columns=MANY, options=[*options, "--threshold", threshold]).groups
    for one, other, match in labels:
        assert any({one, other} <= {*group} for group in found) == match


def test_labels_leave_the_other_matches_alone(write):
    rows = people(100)
    labels = write("labels.csv", "left_id,right_id,match\n0,100,0\n")
    found = run(rows + rows[:20], columns=MANY, options=["--labels", labels]).groups
    assert found == copies(20, 100) - {(0, 100)}


def test_a_small_file_finds_every_partner_in_one_that_is_only_sampled(monkeypatch):
    monkeypatch.setattr("dhat_cli.score.sample.MOST_PAIRS", 3000)
    rows = people(3000)
    many = [variant for row in rows[:20] for variant in variants(row, 3)]
    found = run(rows[:30], many + rows[30:], columns=MANY).groups
    assert found >= {(at, *range(30 + 3 * at, 33 + 3 * at)) for at in range(20)}


@pytest.mark.parametrize(("duplicates", "found"), [(1500, 1450), (30, 27)])
def test_the_screen_of_a_large_table_spares_most_pairs_and_loses_few(
    monkeypatch, duplicates, found
):
    rows = people(4000)
    rows += [variant for row in rows[:duplicates] for variant in variants(row, 1)]
    monkeypatch.setattr("dhat_cli.score.sample.MOST_PAIRS", 30_000)
    with monkeypatch.context() as patch:
        patch.setattr("dhat_cli.score.screen.MOST_FIELDS", 0)
        unscreened, marks = run(rows, columns=MANY).groups, []
    monkeypatch.setattr(
        "dhat_cli.score.model.gets_through",
        lambda *given: marks.append(gets_through(*given)) or marks[-1],
    )
    assert len(run(rows, columns=MANY).groups ^ unscreened) <= len(unscreened) / 100
    assert len(unscreened) > found and np.concatenate(marks).mean() < 0.5


def test_equal_answers_to_a_survey_are_not_duplicates():
    rng = random.Random(0)
    sizes = {"sex": 2, "age": 60, "region": 9, "schooling": 5, "job": 4}
    rows = [{name: rng.randrange(size) + 1 for name, size in sizes.items()} for _ in range(800)]
    alone, linked = run(rows), run(rows, rows[:400], options=["--cardinality", "one-to-one"])
    assert not alone.groups
    assert {len(group) for group in linked.groups} == {2}
    assert len(linked.groups & copies(400, 800)) > 0.95 * len(linked.groups) > 300
