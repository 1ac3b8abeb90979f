"""Each run is a new process, on a copy of the package and with a home of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dhat_cli

SOURCES = {
    "base.py": "BASE = 1",
    "numbers_.py": """
import numpy as np
from typing import NamedTuple
from base import BASE
STEP = BASE * 10
TABLE = np.array([0, 100])
UNUSED = 5
class Pair(NamedTuple):
    one: int
    other: int
""",
    "helpers.py": """
import numbers_
from dhat_cli.kernel import inlined, lean_kernel
@inlined
def looked_up(at=1):
    return numbers_.TABLE[at]
@lean_kernel
def stepped(value):
    return value + numbers_.STEP
""",
    "top.py": """
from dhat_cli.kernel import kernel
from helpers import looked_up, stepped
@kernel
def total(pair):
    return stepped(pair.one) + looked_up()
""",
}
RUN = """
from numbers_ import Pair
from top import total
print(total(Pair(one=1, other=2)), "compiled" if total.stats.cache_misses else "loaded")
"""
BESIDE = Path("dhat_cli/__pycache__")


@pytest.fixture
def run(write, tmp_path):
    shutil.copytree(
        Path(dhat_cli.__file__).parent, "dhat_cli", ignore=shutil.ignore_patterns("__pycache__")
    )
    Path("dhat_cli").chmod(0o755)
    for name, source in SOURCES.items():
        write(name, source)
    kept = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}

    def run(script=RUN, warns=False, **variables):
        environment = kept | {"HOME": str(tmp_path / "home"), **variables}
        command = [sys.executable, "-B", "-c", script]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert ["NUMBA_CACHE_DIR" in line for line in done.stderr.splitlines()] == [True] * warns
        return done.stdout.strip()

    return run


def test_a_change_in_any_file_that_reaches_a_kernel_compiles_it_again(run):
    assert run() == "111 compiled"
    for name, old, new, wanted in [
        ("numbers_.py", "UNUSED = 5", "\n\nUNUSED = 6", "111 loaded"),
        ("base.py", "1", "2", "121 compiled"),
        ("numbers_.py", "100", "200", "221 compiled"),
        ("helpers.py", "value +", "value -", "181 compiled"),
        ("helpers.py", "at=1", "at=0", "-19 compiled"),
        ("numbers_.py", "one: int\n    other", "other: int\n    one", "-19 compiled"),
    ]:
        Path(name).write_text(Path(name).read_text().replace(old, new))
        assert run() == wanted, new


def test_an_upgrade_during_a_run_does_not_pass_old_code_for_new(run):
    assert run("import top; open('base.py', 'w').write('BASE = 2')" + RUN) == "111 compiled"
    assert run() == "121 compiled"


def test_a_damaged_file_is_replaced(run):
    run()
    [file] = BESIDE.glob("kernels/total-*")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:2000] + bytes(500) + whole[2500:]):
        file.write_bytes(damaged)
        assert run() == "111 compiled"
    assert run() == "111 loaded"


def test_a_read_only_install_uses_the_home_and_can_do_without(run, write):
    # A file in the way stops root too, which permissions would not.
    write(BESIDE, "")
    assert run(HOME=str(write("file", "").resolve()), warns=True) == "111 compiled"
    assert [run(), run()] == ["111 compiled", "111 loaded"]


@pytest.mark.parametrize("place", ["cache", "cache/dhat/kernels", "cache/dhat/kernels/total-*"])
def test_nothing_is_loaded_from_where_others_can_write(run, place):
    run(NUMBA_CACHE_DIR="cache")
    [opened] = Path().glob(place)
    opened.chmod(0o777)
    assert run(NUMBA_CACHE_DIR="cache", warns=opened.is_dir()) == "111 compiled"


def test_nothing_is_loaded_from_another_users_file(run):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    run()
    os.chown(next(BESIDE.glob("kernels/total-*")), 12345, -1)
    assert run() == "111 compiled"


def test_a_second_run_of_the_default_method_compiles_nothing(people):
    script = """
from numba.core import event
from dhat_cli.cli import main
with event.install_recorder("numba:compile") as compiled:
    main(["run", "people.csv", "-qo", "out"], standalone_mode=False)
print(len(compiled.buffer))
"""
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        count = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert int(count) == 0


def test_a_first_run_says_why_it_waits_and_a_second_process_shares_the_work(people):
    script = """
import atexit
from dhat_cli.__main__ import dhat
from dhat_cli.compare.features import compare
atexit.register(lambda: print(compare.stats.cache_hits.total()))
dhat()
"""
    command = [sys.executable, "-c", script, "run", "people.csv", "-o", "out", "--jobs", "2"]
    environment = os.environ | {"NUMBA_CACHE_DIR": "empty"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "1\n" and done.stderr.count("compiling") == 1
    # A kernel that was compiled for other types than the run's would have a second file.
    kernels = [path.name.partition("-")[0] for path in Path("empty").glob("*/*/[!.]*")]
    assert [kernels.count(name) for name in ("_chain", "leaf_order", "end_features")] == [1, 1, 1]
