"""The package works once installed, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.download


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def built_wheel(source, folder):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    return next(folder.glob("dhat-*.whl"))


def git_url(source, folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init", "add .", "commit --no-gpg-sign -m test"):
        call(*git, *step.split(), cwd=source)
    return f"dhat @ git+file://localhost{source}"


# A new installation compiles the default method's kernels, and once is enough.
@pytest.mark.parametrize(("requirement", "method"), [(built_wheel, "auto"), (git_url, "paper")])
def test_installed_commands_run(requirement, method, tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT / "dhat_cli", source / "dhat_cli", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    python = venv / "bin/python"
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", python]
    call(*pip, "install", "--no-deps", requirement(source, tmp_path))
    shutil.rmtree(source)
    # Borrow the dependencies; a folder added this way does not bring its editable installs.
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    found = call(python, "-c", "import dhat_cli; print(dhat_cli.__file__)", cwd=tmp_path)
    assert found.startswith(str(packages))
    assert (packages / "dhat_cli/py.typed").exists() and (packages / "dhat/py.typed").exists()
    contacts = ROOT / "sample_data/contacts/records.csv"
    rows = call(venv / "bin/dhat", "run", contacts, "--method", method, cwd=tmp_path).splitlines()[
        1:
    ]
    assert len({row.split(",")[0] for row in rows}) < len(rows) == 560
    assert "link" in call(venv / "bin/xlink", "--help", cwd=tmp_path)
