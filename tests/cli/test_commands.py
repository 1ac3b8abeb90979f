import os
import random
import re
import subprocess
import sys
from pathlib import Path

import click
import pyarrow.parquet as pq
import pytest

from dhat_cli import __version__
from dhat_cli.cli import COMMANDS, main

DOCS = Path(__file__).resolve().parents[2] / "docs"
DHAT = [sys.executable, "-m", "dhat_cli"]


@pytest.mark.parametrize("method", ["auto", "paper"])
@pytest.mark.parametrize("name", ["contacts", "products"])
def test_the_stages_give_the_bytes_of_run(dhat, samples, tmp_path, contents, name, method):
    files = [file for file in sorted((samples / name).glob("*.csv")) if file.stem != "truth"]
    files += ["--method", method] + ["--align", "name=Product Title"] * (name == "products")
    dhat("run", *files, "-o", tmp_path / "run", "--keep-stages")
    dhat("profile", *files, "-o", tmp_path / "stages")
    for stage in ("block", "featurize", "match"):
        assert dhat(stage, tmp_path / "stages", "--jobs", "1").stdout == ""
    assert contents(tmp_path / "stages") == contents(tmp_path / "run")
    assert dhat("run", *files).stdout_bytes == (tmp_path / "run/clusters.csv").read_bytes()
    features = pq.read_table(tmp_path / "run/features.parquet")
    assert features.column_names[:2] == ["left_id", "right_id"]
    assert name != "contacts" or any(column.null_count for column in features.columns)


def test_match_decides_again_after_run(dhat, samples, tmp_path, contents):
    file = samples / "contacts/records.csv"
    dhat("run", file, "-o", tmp_path / "strict", "--threshold", "0.9999")
    dhat("run", file, "-o", tmp_path / "out")
    usual = contents(tmp_path / "out")
    assert "features.parquet" not in usual
    dhat("match", tmp_path / "out", "--threshold", "0.9999")
    assert contents(tmp_path / "out") == contents(tmp_path / "strict") != usual


def test_a_saved_model_gives_the_same_clusters(dhat, samples, tmp_path, groups):
    file = samples / "contacts/records.csv"
    dhat("run", file, "-o", tmp_path / "a")
    dhat("run", file, "-o", tmp_path / "b", "--model", tmp_path / "a/model.json")
    assert groups(tmp_path / "b") == groups(tmp_path / "a")


@pytest.mark.parametrize("rows", [0, 1, 2, 12])
def test_every_command_works_on_a_tiny_file(dhat, people, write, read, rows):
    write("a.csv", "".join(people.read_text().splitlines(True)[: rows + 1]))
    dhat("profile", "a.csv", "-o", "out")
    for command in ("block", "featurize", "match", "merge", "report"):
        dhat(command, "out")
    assert Path("out/pairs.csv").read_text().startswith("left_id,right_id,score\n")
    assert len(read("out/clusters.csv")) == rows
    assert len(read("out/merged.csv")) == (10 if rows == 12 else rows)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_rows_and_columns_are_partitioned_alike(dhat, people, write, read, groups, seed):
    rng, rows = random.Random(seed), read(people)
    header = rng.sample(list(rows[0]), len(rows[0]))
    rng.shuffle(rows)
    dhat("run", write("a.csv", [header, *([row[n] for n in header] for row in rows)]), "-o", "out")
    assert [{name: row[name] for name in header} for row in read("out/clusters.csv")] == rows
    assert groups("out") == {frozenset({"1", "7"}), frozenset({"3", "12"})}


def test_repeated_ids_stay_distinct(dhat, people, write, read):
    write("a.csv", people.read_text().replace("\n7,", "\n1,"))
    assert "repeated ('1')" in dhat("run", "a.csv", "-o", "out", "--quiet").stderr
    assert ("1", "1#2") in [(row["left_id"], row["right_id"]) for row in read("out/pairs.csv")]
    assert [row["id"] for row in read("out/clusters.csv")].count("1") == 2


def test_three_files_that_share_their_ids(dhat, refused, people, write, read, scores):
    header, *rows = people.read_text().splitlines(True)
    for name, part in {"a": rows[:6], "b": rows[:4], "c": rows[:2] + rows[7:11]}.items():
        write(f"{name}.csv", header + "".join(part))
    dhat("run", "a.csv", "b.csv", "c.csv", "-o", "out")
    assert ",".join(read("out/pairs.csv")[0]) == "left_id,right_id,score,left_source,right_source"
    truth = [[row["source"], row["id"], row["id"]] for row in read("out/clusters.csv")]
    assert scores("out", write("truth.csv", [["source", "id", "cluster"], *truth]))["f1"] == 1
    assert "write c:1" in refused("explain", "out", "1")
    assert "has 3 row(s)" in dhat("explain", "out", "b:1").stdout


def test_quiet_version_and_bad_usage(dhat, people):
    assert dhat("run", people, "--quiet").stderr == ""
    assert __version__ in dhat("--version").stdout
    for wrong in (["--threshold", "2"], ["--delimiter", "ab"], ["--keep-stages"], ["--jobs", "0"]):
        dhat("run", people, *wrong, status=2)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "xlink"])
def test_each_command_has_an_example_and_its_options_are_documented(dhat, name):
    assert f"  dhat {name} " in dhat(name, "--help").stdout.partition("Example:")[2]
    manual = (DOCS / "commands.md").read_text()
    assert f"dhat {name}" in manual
    if name in ("lookup", "serve"):
        manual += (DOCS / "lookup.md").read_text()
    for parameter in main.get_command(None, name).params:
        assert not isinstance(parameter, click.Option) or parameter.opts[-1] in manual


def test_shell_completion():
    words = {"_DHAT_COMPLETE": "bash_complete", "COMP_WORDS": "dhat run --thr", "COMP_CWORD": "2"}
    assert (
        b"--threshold" in subprocess.run(DHAT, env=os.environ | words, capture_output=True).stdout
    )


@pytest.mark.parametrize(
    "arguments, unwanted",
    [("--help", "numpy|pyarrow"), ("run people.csv -o out", "pandas|scipy.sparse|gensim")],
)
def test_slow_imports_stay_out(people, arguments, unwanted):
    script = "import sys, dhat_cli.cli as c; c.main(standalone_mode=False); print('', *sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, *arguments.split()], text=True)
    assert " click" in loaded
    assert not re.findall(rf" ({unwanted})\b", loaded.splitlines()[-1])


def test_threads_locale_and_hash_seed_change_no_byte(dhat, samples, tmp_path, contents):
    files = [samples / "products/left.csv", samples / "products/right.csv"]
    dhat("run", *files, "-o", tmp_path / "a", "--jobs", "1")
    other = os.environ | {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0"}
    subprocess.run([*DHAT, "run", *files, "-qj3", "-o", tmp_path / "b"], env=other, check=True)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_closed_pipe_ends_the_run_quietly(people):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*DHAT, "run", people], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")
