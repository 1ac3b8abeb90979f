"""A pytest plugin: skip the marked tests that this machine cannot run, and say why."""

import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@cache
def reaches_packages():
    probe = "install --dry-run --ignore-installed --no-deps --retries 0 --timeout 10 hatchling"
    command = [sys.executable, "-m", "pip", *probe.split()]
    return subprocess.run(command, capture_output=True).returncode == 0


NEEDS = {
    "shared": ("the benchmark folder ../shared", SHARED.is_dir),
    "download": ("the network", reaches_packages),
    "gensim": ("gensim, and so Python 3.13: make test-oldest", lambda: find_spec("gensim")),
    "ja": ("the ja extra", lambda: find_spec("fugashi")),
    "neural": ("the neural extra", lambda: find_spec("sentence_transformers")),
    "browser": ("Chromium", lambda: shutil.which("chromium")),
    "firefox": ("Firefox ESR", lambda: shutil.which("firefox-esr")),
    "serve": ("the serve extra", lambda: find_spec("waitress")),
    "sql": ("the sql extra", lambda: find_spec("adbc_driver_sqlite")),
    "postgresql": ("a server in DHAT_TEST_POSTGRESQL", lambda: os.getenv("DHAT_TEST_POSTGRESQL")),
    "java": ("Java and the spark extra", lambda: shutil.which("java") and find_spec("pyspark")),
}


def pytest_addoption(parser):
    parser.addoption("--require-all", action="store_true", help="fail where a need is not met")


def pytest_runtest_setup(item):
    for marker, (what, is_met) in NEEDS.items():
        if item.get_closest_marker(marker) and not is_met():
            give_up = pytest.fail if item.config.getoption("--require-all") else pytest.skip
            give_up(f"{item.nodeid} needs {what}")
