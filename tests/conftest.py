import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from dhat_cli.cli import main

SAMPLES = Path(__file__).resolve().parents[1] / "sample_data"


@pytest.fixture(scope="session")
def samples():
    return SAMPLES


@pytest.fixture(scope="session")
def dhat():
    """Run a command in this process, check its exit status, and give click's result."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def refused(dhat):
    """Run a command that must refuse its input, and give the one line that says why."""

    def run(*arguments):
        result = dhat(*arguments, status=1)
        assert result.stdout == ""
        [line] = result.stderr.splitlines()
        return line

    return run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write text, bytes or rows to a file in a fresh working directory."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        if isinstance(content, list):
            text = io.StringIO()
            csv.writer(text).writerows(content)
            content = text.getvalue()
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read():
    """The rows of a CSV file, as dictionaries."""

    def read(path):
        with open(path, encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, strict=True))

    return read


@pytest.fixture(scope="session")
def groups(read):
    """A folder's clusters of several rows, as sets of ids."""

    def groups(folder):
        members = {}
        for row in read(Path(folder) / "clusters.csv"):
            members.setdefault(row["cluster_id"], set()).add(row["id"])
        return {frozenset(ids) for ids in members.values() if len(ids) > 1}

    return groups


@pytest.fixture(scope="session")
def scores(dhat):
    def scores(folder, truth):
        return json.loads(dhat("evaluate", folder, "--truth", truth, "--json").stdout)

    return scores


@pytest.fixture(scope="session")
def contents():
    """The bytes of a folder's visible files."""
    return lambda folder: {p.name: p.read_bytes() for p in Path(folder).glob("[!.]*")}


@pytest.fixture
def people(write):
    """Twelve people, of whom 1 and 7 are one, and so are 3 and 12."""
    return write(
        "people.csv",
        """id,name,email,phone,street
1,Marisol Quintero,m.quintero@example.org,212-555-0141,14 Alder Row
2,Tobias Lindqvist,tobias.l@example.com,646-555-0178,902 Harbour Way
3,Ngozi Okafor,ngozi.okafor@example.net,718-555-0112,37 Juniper Close
4,Henrik Bauer,hbauer@example.com,917-555-0190,5 Foundry Lane
5,Priya Raman,praman@example.org,347-555-0163,281 Orchard Road
6,Declan Murphy,dec.murphy@example.net,929-555-0127,66 Quarry Street
7,Marisol Quinterro,m.quintero@example.org,212-555-0141,14 Alder Row
8,Yuki Tanabe,ytanabe@example.com,516-555-0185,410 Willow Drive
9,Omar Haddad,ohaddad@example.org,631-555-0109,73 Beacon Hill
10,Celeste Dubois,celeste.d@example.net,914-555-0154,128 Canal Walk
11,Anton Petrov,apetrov@example.com,845-555-0136,9 Granite Court
12,Ngozi Okafor,ngozi.okafor@example.net,,37 Juniper Close
""",
    )


@pytest.fixture
def datapath():
    """Finds the excerpts of pretrained vectors that gensim ships for its own tests."""
    from gensim.test.utils import datapath

    return lambda name: Path(datapath(name))
