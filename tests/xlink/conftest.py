import pytest


@pytest.fixture(scope="session")
def prints(samples):
    return samples / "prints"


@pytest.fixture(scope="session")
def linked(dhat, prints, tmp_path_factory):
    """The sample's result folder with no map, and its summary."""
    folder = tmp_path_factory.mktemp("prints") / "out"
    return folder, dhat("xlink", "link", prints / "left.csv", prints / "right.csv", "-o", folder)


@pytest.fixture
def link(dhat, write, read):
    """Link two lists of titles, numbered from 1, and give each left title's best candidate."""

    def link(left, right, *options):
        write("left.csv", [["title"], *([title] for title in left)])
        write("right.csv", [["name"], *([title] for title in right)])
        link.summary = dhat("xlink", "link", "left.csv", "right.csv", "-o", "out", *options).stderr
        best = (row for row in read("out/ranking.csv") if row["rank"] == "1")
        return {left[int(row["left_id"]) - 1]: right[int(row["right_id"]) - 1] for row in best}

    return link


@pytest.fixture
def links(read):
    return lambda folder: {(row["left_id"], row["right_id"]) for row in read(f"{folder}/pairs.csv")}
