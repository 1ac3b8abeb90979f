import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from dhat_cli import Options, pipeline
from dhat_cli.io import stored
from dhat_cli.io.folder import Folder


def edit_schema(folder, **changes):
    path = Path(folder, "schema.json")
    schema = json.loads(path.read_text())
    next(column for column in schema["columns"] if column["name"] == "phone").update(changes)
    path.write_text(json.dumps(schema))


def test_a_stage_names_the_one_that_it_needs(dhat, refused, people):
    assert "dhat profile" in refused("block", "out")
    assert not Path("out").exists()
    dhat("profile", people, "-o", "out")
    assert "dhat block" in refused("featurize", "out")
    dhat("block", "out")
    assert "dhat featurize" in refused("match", "out")
    for command in (["merge"], ["report"], ["explain", "1"]):
        assert "dhat match" in refused(command[0], "out", *command[1:])


def test_redoing_a_stage_removes_what_followed(dhat, people, contents):
    dhat("run", people, "-o", "out", "--keep-stages")
    dhat("merge", "out")
    dhat("block", "out")
    assert set(contents("out")) == {
        "dhat.json",
        "schema.json",
        "records.parquet",
        "candidates.parquet",
    }


def test_an_edited_schema_makes_later_files_stale_and_is_obeyed(dhat, refused, people):
    dhat("run", people, "-o", "out", "--keep-stages")
    edit_schema("out")
    dhat("match", "out")  # only the layout has changed
    edit_schema("out", used=False)
    for command in ("featurize", "match", "merge", "report"):
        assert "schema.json was edited" in refused(command, "out")
    for command in ("block", "featurize", "match"):
        dhat(command, "out")
    assert "phone" not in json.loads(Path("out/model.json").read_text())["weights"]


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"used": "no"}, '"used" must be true or false'),
        ({"fillers": [0]}, '"fillers" must be a list of texts'),
        ({"usde": False}, "has the key 'usde'"),
        ({"name": "fax"}, "no column 'fax'"),
        ({"source": "other"}, "it describes"),
    ],
)
def test_a_wrong_edit_is_named(dhat, refused, people, changes, cause):
    dhat("profile", people, "-o", "out")
    edit_schema("out", **changes)
    assert cause in refused("block", "out")


def test_broken_or_newer_json_is_refused(dhat, refused, people, write):
    assert "line 2 is not valid JSON" in refused("run", people, "--schema", write("s.json", "{\n,"))
    newer = write("s.json", '{"format_version": 2}')
    assert "format version is 2" in refused("run", people, "--schema", newer)


def test_a_schema_serves_next_months_file(dhat, people, write):
    dhat("profile", people, "-o", "out")
    edit_schema("out", used=False)
    write("april.csv", people.read_text().replace("\n", ",x\n"))
    dhat("run", "april.csv", "--schema", "out/schema.json", "-o", "april")
    unused = {column.name for column in Folder("april").schema.columns if not column.used}
    assert unused - {"id"} == {"phone", "x"}


def test_a_changed_intermediate_is_not_used(dhat, refused, people, write):
    dhat("run", people, "-o", "out", "--keep-stages")
    write("out/candidates.parquet", b"junk")
    assert "candidates.parquet has changed" in refused("match", "out")


def test_foreign_files_and_inputs_are_never_replaced(dhat, refused, people, write, contents):
    write("mine/pairs.csv", "precious")
    assert "pairs.csv was not written by dhat" in refused("run", people, "-o", "mine")
    assert contents("mine") == {"pairs.csv": b"precious"}
    assert "is an input" in refused("run", people, "-o", people)
    assert "is a file" in refused("run", people, "-o", write("notes", "precious"))

    dhat("run", people, "-o", "out")
    dhat("merge", "out")
    before = contents("out")
    assert "is an input" in refused("run", "out/merged.csv", "-o", "out")
    assert contents("out") == before


def test_an_edited_output_is_kept(dhat, people, write):
    dhat("run", people, "-o", "out")
    write("out/clusters.csv", "my edits")
    assert "clusters.edited-1.csv" in dhat("run", people, "-o", "out", "--quiet").stderr
    assert Path("out/clusters.edited-1.csv").read_text() == "my edits"


def test_a_full_disk_leaves_the_earlier_result(dhat, refused, people, contents, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    dhat("run", people, "-o", "out")
    before = contents("out")
    monkeypatch.setattr(stored, "write_arrays", full)
    assert "No space left" in refused("run", people, "-o", "out", "--ignore", "phone")
    assert contents("out") == before


def test_a_commit_cut_short_at_any_point_never_mixes_results(
    dhat, people, write, contents, monkeypatch
):
    class Killed(BaseException):
        pass

    def mortal(function):
        def step(*arguments, **options):
            if next(steps) >= lifetime:
                raise Killed
            return function(*arguments, **options)

        return step

    write("fewer.csv", "".join(people.read_text().splitlines(True)[:9]))
    dhat("run", people, "-o", "old", "--keep-stages")
    dhat("run", "fewer.csv", "-o", "new")
    old, new = contents("old"), contents("new")
    for lifetime in count():
        out, steps = Path(f"out{lifetime}"), count()
        shutil.copytree("old", out)
        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "unlink"):
                patch.setattr(Path, name, mortal(getattr(Path, name)))
            try:
                pipeline.run([Path("fewer.csv")], out, Options(), False)
                break
            except Killed:
                pass
        left = {item for item in contents(out).items() if item[0] != "dhat.json"}
        assert left <= old.items() or left <= new.items()
        Folder(out)
        # The first step drops the index of look-ups, and the second commits.
        assert contents(out) == (new if lifetime > 1 else old)
    assert lifetime > 10


KILLER = """
import os, signal
from dhat_cli.cli import main
from dhat_cli.io import folder
folder._commit = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


def test_each_stage_killed_and_run_again_gives_the_clean_result(dhat, people, contents):
    dhat("run", people, "-o", "clean", "--keep-stages", "--method", "paper")
    for stage in (
        ["profile", people, "--method", "paper", "-o"],
        ["block"],
        ["featurize"],
        ["match"],
    ):
        killed = subprocess.run([sys.executable, "-c", KILLER, *stage, "out"])
        assert killed.returncode == -signal.SIGKILL
        dhat(*stage, "out")
    assert contents("out") == contents("clean")
    assert not Path("out/.dhat-draft").exists()


def test_runs_into_one_folder_take_turns(dhat, people, write, contents):
    files = [people, write("fewer.csv", "".join(people.read_text().splitlines(True)[:9]))]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: pipeline.run([file], Path("out"), Options(), False), files * 2))
    for file in files:
        dhat("run", file, "-o", file.stem)
    assert contents("out") in (contents("people"), contents("fewer"))
