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


def test_the_tutorial_ends_in_a_merged_table(dhat, read):
    Path("labels.csv").write_text(*blocks("tutorial.md", "csv"))
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "dhat"
        dhat(*arguments)
    merged = read("out/merged.csv")
    assert sum(int(row["size"]) for row in merged) == len(read("out/clusters.csv")) > len(merged)


def test_the_python_example_runs(read):
    exec(*blocks("python.md", "python"), names := {})
    assert len(names["clean"]) < len(names["contacts"])
    assert len(read("out/pairs.csv")) == len(names["result"].pairs) > 0
