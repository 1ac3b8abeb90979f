import ast
from pathlib import Path

import pytest

import dhat_cli

PACKAGE = Path(dhat_cli.__file__).parent
# The data's way, as docs/how-it-works.md gives it.
FOLDERS = (
    *("io", "kinds", "schema", "index", "compare", "score", "resolve", "paper", "results"),
    *("report", "lookup", "xlink", "spark", "cli"),
)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_every_folder_has_a_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(FOLDERS)


@pytest.mark.parametrize("folder", FOLDERS[:-1])
def test_no_folder_imports_a_later_one(folder):
    later = tuple(f"dhat_cli.{name}." for name in FOLDERS[FOLDERS.index(folder) + 1 :])
    names = [f"{name}." for path in (PACKAGE / folder).glob("*.py") for name in imported(path)]
    assert [name for name in names if name.startswith(later)] == []
