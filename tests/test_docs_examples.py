import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def checkout(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sample_data").symlink_to(samples)


def follow(dhat, examples):
    for line in "".join(examples).splitlines():
        command, _, output = line.partition(" > ")
        printed = dhat(*shlex.split(command.removeprefix("dhat "))).stdout
        if output:
            Path(output).write_text(printed, "utf-8")


def test_the_readme_examples_run(dhat, read):
    follow(dhat, blocks("../README.md", "sh")[1:])  # the first is `make`
    assert len({row["cluster_id"] for row in read("clusters.csv")}) < len(read("clusters.csv"))
    assert read("out/merged.csv") and read("linked/pairs.csv")


def test_the_xlink_example_links_the_prints(dhat, scores):
    follow(dhat, blocks("xlink.md", "sh"))
    assert scores("out", "sample_data/prints/truth.csv")["f1"] > 0.9


def test_the_tutorial_ends_in_a_merged_table(dhat, read):
    Path("labels.csv").write_text(*blocks("tutorial.md", "csv"))
    follow(dhat, blocks("tutorial.md", "sh"))
    merged = read("out/merged.csv")
    assert sum(int(row["size"]) for row in merged) == len(read("out/clusters.csv")) > len(merged)


def test_the_python_example_runs(read):
    exec(*blocks("python.md", "python"), names := {})
    assert len(names["clean"]) < len(names["contacts"])
    assert len(read("out/pairs.csv")) == len(names["result"].pairs) > 0
