import csv

import pytest

from tests.tables import MANY, people


@pytest.fixture(scope="session")
def members():
    """The first 400 are in the result, under their place as their id."""
    return people(450)


@pytest.fixture(scope="session")
def clean(members, dhat, tmp_path_factory):
    """The result of a list without duplicates. Its last row holds markup."""
    folder = tmp_path_factory.mktemp("lookup")
    rows = [[at, *(row[name] for name in MANY)] for at, row in enumerate(members[:400])]
    rows.append(["a&b", "<script>alert(1)</script>", "{{7*7}}", *[""] * (len(MANY) - 2)])
    with (folder / "members.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", *MANY], *rows])
    dhat("run", folder / "members.csv", "-o", folder / "out")
    return folder / "out"
