"""A run costs seconds even on a few rows, so each test asks several things of one."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from dhat_cli import InputError, Options
from dhat_cli.io.read import read_records
from dhat_cli.resolve.linkage import components
from dhat_cli.spark import auto, link, profile
from dhat_cli.spark.components import connect, to_both_ends
from dhat_cli.spark.read import read_path
from dhat_cli.spark.rows import deal_rows
from dhat_cli.spark.session import plain_errors
from dhat_cli.spark.shards import Ranges, Shards

pytestmark = pytest.mark.java


def products(samples):
    return [samples / "products" / f"{side}.csv" for side in ("left", "right")]


def test_people_as_locally_into_parts(dhat, refused, on_spark, samples, scores, read, write):
    contacts = samples / "contacts"
    rows = [list(row.values()) for row in read(contacts / "records.csv")]
    rows[0][-1], rows[-1][-1] = "=1+1", 'two\nlines, "quoted"'
    source = write("in.csv", [list(read(contacts / "records.csv")[0]), *rows])
    url = Path("parts").absolute().as_uri()
    dhat("run", source, "-o", "local")
    assert "1 cell(s) would run as formulas" in dhat("run", source, "-o", url, *on_spark).stderr

    parts = sorted(Path("parts/clusters.csv").glob("*.csv"))
    found, local = [row for part in parts for row in read(part)], read("local/clusters.csv")
    assert len(parts) == 2
    assert [list(row.items())[2:] for row in found] == [list(row.items())[2:] for row in local]
    assert list(found[0].values())[-1] == "'=1+1"
    f1, local_f1 = (scores(out, contacts / "truth.csv")["f1"] for out in ("parts", "local"))
    assert f1 == pytest.approx(local_f1, abs=0.005)
    assert "made on Spark" in refused("merge", "parts")
    assert "must be new" in refused("run", source, "-o", url, *on_spark)
    assert "not written by dhat" in refused("run", source, "-o", "parts")


def test_the_papers_method_gives_the_local_files(dhat, on_spark, samples, scores, tmp_path):
    local, out = tmp_path / "local", tmp_path / "out"
    columns = ("--align", "name=Product Title", "--align", "price=Cost (USD)")
    command = ("run", *products(samples), "--method", "paper", *columns)
    dhat(*command, "-o", local)
    dhat(*command, "-o", out, *on_spark)
    for name in ("pairs.csv", "clusters.csv", "schema.json", "model.json"):
        assert (out / name).read_bytes() == (local / name).read_bytes()
    truth = samples / "products" / "truth.csv"
    assert scores(out, truth)["f1"] == scores(local, truth)["f1"] > 0


def test_labels_rules_and_ids_hold_and_the_folder_opens(dhat, on_spark, samples, read, write):
    rows = read(samples / "contacts" / "records.csv")
    dhat("run", samples / "contacts" / "records.csv", "-o", "march")
    before = {row["id"]: row["cluster_id"] for row in read("march/clusters.csv")}
    sizes = Counter(before.values())
    pairs = [(p["left_id"], p["right_id"]) for p in read("march/pairs.csv")]
    parted, ruled, *_ = (pair for pair in pairs if sizes[before[pair[0]]] == 2)
    joined = [name for name in before if sizes[before[name]] == 1][:2]
    table = [[*row.values(), "ab"[row["id"] == ruled[0]]] for row in reversed(rows)]
    source = write("records.csv", [[*rows[0], "branch"], *table])
    labels = write("labels.csv", [["left_id", "right_id", "match"], [*parted, 0], [*joined, 1]])
    options = "--labels", labels, "--same", "branch", "--ignore", "branch", "--previous", "march"
    dhat("run", source, "-o", "out", *options, *on_spark)

    now = {row["id"]: row["cluster_id"] for row in read("out/clusters.csv")}
    assert [now[one] == now[other] for one, other in (parted, ruled, joined)] == [0, 0, 1]
    assert sum(now[name] == before[name] for name in now) > 0.97 * len(now)
    assert "--same branch" in dhat("explain", "out", *ruled).stdout
    dhat("merge", "out")
    assert len(read("out/merged.csv")) == len(set(now.values()))
    dhat("report", "out")
    dhat("match", "out")
    again = {row["id"]: row["cluster_id"] for row in read("out/clusters.csv")}
    assert again[joined[0]] == again[joined[1]]


def test_chosen_columns_and_a_cardinality(dhat, on_spark, samples, read, write, monkeypatch):
    monkeypatch.setattr("dhat_cli.spark.driver.MOST_BYTES", 0)
    left, right = products(samples)
    rows = [list(row.values()) for row in read(right)]
    twice = [*rows, *([f"{row[0]}x", *row[1:]] for row in rows)]
    files = left, write("twice.csv", [list(read(right)[0]), *twice])
    options = "--on", "name=Product Title", "--cardinality", "one-to-one"
    dhat("run", *files, "-o", "local", *options)
    dhat("run", *files, "-o", "out", *options, *on_spark)
    found, local = ([p["left_id"] for p in read(f"{out}/pairs.csv")] for out in ("out", "local"))
    assert len(found) == len(set(found)) == pytest.approx(len(local), rel=0.1)
    assert len(found) > 20


def test_options_about_rows_have_a_limit(refused, on_spark, people, monkeypatch):
    monkeypatch.setattr("dhat_cli.spark.driver.MOST_BYTES", 0)
    assert "up to 2 GiB" in refused("run", people, "--same", "email", *on_spark)


def test_data_frames_link_as_files_do(dhat, spark, samples, read, tmp_path):
    dhat("run", *products(samples), "-o", tmp_path)
    options = {"header": True, "escape": '"', "multiLine": True}
    result = link({path.stem: spark.read.csv(str(path), **options) for path in products(samples)})
    found = {(row.left_id, row.right_id) for row in result.pairs.collect()}
    local = {(row["left_id"], row["right_id"]) for row in read(tmp_path / "pairs.csv")}
    assert len(found ^ local) <= 0.02 * len(local) > 0
    assert result.clusters.count() == len(read(tmp_path / "clusters.csv"))


def test_a_sampled_profile_and_a_huge_group(
    dhat, on_spark, samples, write, read, scores, monkeypatch
):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 400)
    monkeypatch.setattr(auto, "LARGEST_GROUP", 3)
    rows = read(samples / "contacts" / "records.csv")
    copies = [[f"copy{n}x", *list(rows[0].values())[1:]] for n in range(30)]
    table = [list(rows[0]), *(list(row.values()) for row in rows), *copies]
    # In clusters.csv, this column stands where several files would be named.
    source = write("in.csv", [["source", *table[0]], *([r[0][-1], *r] for r in table[1:])])
    dhat("profile", source, "-o", "local")
    assert "that group was split" in dhat("run", source, "-o", "out", *on_spark).stderr

    def counts(folder):
        columns = json.loads(Path(folder, "schema.json").read_text())["columns"]
        return [(column["name"], column["coverage"], column["distinct"]) for column in columns]

    assert counts("out") == counts("local")
    members = {}
    for row in read("out/clusters.csv"):
        members.setdefault(row["cluster_id"], []).append(row["id"])
    *others, largest = sorted(map(len, members.values()))
    assert largest > len(copies)  # identical rows are one record, and stay together
    assert sum(others) + largest == len(rows) + len(copies)
    assert others.count(2) > 20
    truth = samples / "contacts" / "truth.csv"
    assert scores("out", truth)["precision"] > 0.9


def test_components_across_shards(spark):
    items, random = 3000, np.random.default_rng(0)
    chain = random.permutation(items)[:2000].astype(np.int32)
    left, right = np.delete(chain[:-1], [5, 900]), np.delete(chain[1:], [5, 900])
    ranges = Ranges(np.array([[1000, 1000, 1000]]))
    links = Shards.deal(
        spark.sparkContext.parallelize([0], 1),
        3,
        lambda *_: to_both_ends("links", ranges, left, right),
    )
    roots = connect(links, ranges).collect(lambda _, got: np.array(got["roots"][0]))
    assert np.concatenate(roots).tolist() == components(items, left, right).tolist()


def test_untidy_files_are_read_as_locally(spark, people, write):
    text = people.read_text() + "3,Zoë Müller-Façade,,,Große Straße 5\n"
    paths = [
        write("odd [name] 100%.csv", text.replace(",", ";").replace("\n", "\r\n").encode("cp1252")),
        write("titled.csv", ("Customers\n\n" + text + "\n\n").encode("utf-16")),
    ]
    pieces = {path.stem: read_path(spark, str(path), Options()) for path in paths}
    rows, layout = deal_rows(pieces, Options(), notes := [])
    shards = rows.collect(lambda _, got: layout.records(got["rows"]).sources)
    for local, *parts in zip(read_records(paths, Options()).sources, *shards, strict=True):
        assert [row for part in parts for row in part.table.to_pylist()] == local.table.to_pylist()
        assert [i for part in parts for i in part.ids.to_pylist()] == local.ids.to_pylist()
    assert any("are repeated ('3')" in note for note in notes)


def test_a_large_file_is_read_in_pieces_or_refused(spark, people, write, read, monkeypatch):
    monkeypatch.setattr("dhat_cli.spark.read.WHOLE_FILE_BYTES", 100)

    def rows_of(path):
        rows, layout = deal_rows({"": read_path(spark, str(path), Options())}, Options(), [])
        tables = rows.collect(lambda _, got: layout.records(got["rows"]).sources[0].table)
        return [row for table in tables for row in table.to_pylist()]

    spark.conf.set("spark.sql.files.maxPartitionBytes", 500)
    try:
        assert rows_of(people) == read(people)
        cell = "\n".join(["1,a,b,c,d"] * 100)
        with pytest.raises(InputError, match="save it as Parquet"), plain_errors():
            rows_of(write("breaks.csv", f'{people.read_text()}13,Ann,,,"{cell}"\n'))
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_bad_input_is_refused_in_one_line(refused, on_spark, people, write):
    unclosed = write("unclosed.csv", people.read_text().replace("5 Foundry", '"5 Foundry'))
    assert "unclosed.csv: line 5 has an unclosed" in refused("run", unclosed, *on_spark)
    assert "absent.csv: no such file" in refused("run", "absent.csv", *on_spark)
    write("folder/a.csv", people.read_text())
    write("folder/b.csv", people.read_text().replace("email", "mail"))
    assert "differ in their columns" in refused("run", "folder", *on_spark)


def test_no_file_of_the_user_is_replaced(refused, on_spark, people, write):
    mine = write("out/clusters.csv", people.read_text())
    assert "is an input" in refused("run", mine, "-o", "out", *on_spark)
    assert "is an input" in refused("run", mine.absolute().as_uri(), "-o", "out", *on_spark)
    assert "not written by dhat" in refused("run", people, "-o", "out", *on_spark)
    assert mine.read_text() == people.read_text()


def test_under_spark_submit(dhat, people, write, groups):
    programs = Path(sys.executable).parent
    script = write("job.py", "from dhat_cli.cli import main\n\nmain()\n")
    arguments = ["run", people, "--method", "paper", "-o"]
    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    submit = [programs / "spark-submit", "--master", "local[1]", "--conf", "spark.ui.enabled=false"]
    subprocess.run(
        [*submit, script, *arguments, "out", "--spark", "submit"],
        env=os.environ | environment | {"PYSPARK_DRIVER_PYTHON": sys.executable},
        check=True,
    )
    dhat(*arguments, "local")
    assert groups("out") == groups("local") >= {frozenset({"1", "7"})}
