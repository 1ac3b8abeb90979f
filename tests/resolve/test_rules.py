"""--on, --same and --within."""

import datetime
import math
import random
from itertools import combinations

import pytest

from tests.tables import FEW, MANY, mistyped, people, run


def kilometres(one, other):
    (a, b), (c, d) = ([math.radians(float(r[k])) for k in ("lat", "lon")] for r in (one, other))
    half = math.sin((a - c) / 2) ** 2 + math.cos(a) * math.cos(c) * math.sin((b - d) / 2) ** 2
    return 2 * 6371.009 * math.asin(math.sqrt(half))


def days(one, other):
    return abs(
        datetime.date.fromisoformat(one["seen"]) - datetime.date.fromisoformat(other["seen"])
    ).days


def gap(one, other):
    return abs(float(one["price"]) - float(other["price"]))


RULES = {
    "--same state": ("state", lambda a, b: a["state"].lower() == b["state"].lower()),
    "--within price=5": ("price", lambda a, b: gap(a, b) <= 5),
    "--within price=10%": (
        "price",
        lambda a, b: gap(a, b) <= max(float(r["price"]) for r in (a, b)) / 10,
    ),
    "--within seen=30d": ("seen", lambda a, b: days(a, b) <= 30),
    "--within lat,lon=2km": ("lat", lambda a, b: kilometres(a, b) <= 2),
}


@pytest.mark.parametrize("seed", range(18))
def test_no_cluster_ever_breaks_a_rule(seed):
    """Rows of one person drift in every ruled column, and blanks lie between them."""
    rng, rows = random.Random(seed), []
    for row in people(25, seed):
        for _ in range(rng.randint(1, 7)):
            cells = {
                "state": rng.choice(["Ohio", "OHIO", "Iowa"]),
                "price": f"{rng.uniform(50, 62):.2f}",
                "seen": str(datetime.date(2024, 1, 20) + datetime.timedelta(rng.randrange(70))),
                "lat": f"{rng.uniform(60, 60.03):.5f}",
                "lon": f"{rng.uniform(10, 10.05):.5f}",
            }
            cells = {name: cell * (rng.random() < 0.7) for name, cell in cells.items()}
            cells["lon"] = cells["lon"] or "10.02000"
            rows.append(rng.choice([row, mistyped(row)]) | cells)
    rng.shuffle(rows)
    chosen, files = rng.sample(sorted(RULES), rng.randint(1, 3)), 1 + seed % 3
    options = " ".join(chosen).split() + ["--on", "name", "--on", "email"] * (seed % 2)
    options += ["--method", "paper"] if seed % 6 == 1 else ["--threshold", rng.choice([0.01, 0.5])]
    size = -(-len(rows) // files)
    tables = [rows[at : at + size] for at in range(0, len(rows), size)]
    groups = run(*tables, columns=[*MANY, "name", *cells], options=options).groups
    assert len(groups) > 5
    for group in groups:
        for one, other in combinations([rows[at] for at in group], 2):
            for column, holds in map(RULES.get, chosen):
                assert not (one[column] and other[column]) or holds(one, other)


@pytest.mark.parametrize(
    "rule, one, other, allowed",
    [
        ("--same x", "10.1000/ABC", "https://doi.org/10.1000/abc", True),
        ("--same x", "10.1000/abc", "10.1000/abd", False),
        ("--same x", "+1 212 555 0141", "(212) 555-0141", True),
        ("--same x", "São  Paulo", "SAO PAULO", True),
        ("--same x", "Ohio", "n/a", True),
        ("--same x", "-5", "5", False),
        ("--within x=0.3", "0.1", "0.4", True),
        ("--within x=0", "7", "7.0", True),
        ("--within x=0", "7", "7.001", False),
        ("--within x=10%", "$90.00", "$100.00", True),
        ("--within x=10%", "-100", "100", False),
        ("--within x=50g", "1 kg", "1040 g", True),
        ("--within x=1d", "2023-02-28", "1 March 2023", True),
        ("--within x=1d", "2024-02-28", "1 March 2024", False),
        ("--within x=2h", "2024-02-28 09:00", "2024-02-28 11:30", False),
    ],
)
def test_values_count_in_their_normal_form(rule, one, other, allowed):
    rows = people(12)
    rows = [rows[0] | {"x": one}, rows[0] | {"x": other}, *rows[1:]]
    options = [*rule.split(), "--ignore", "x"]
    assert run(rows, columns=[*FEW, "x"], options=options).groups == (
        {(0, 1)} if allowed else set()
    )


def test_forbidden_rows_do_not_crowd_a_partner_out():
    branches = [{"name": "Alder Row Pharmacy", "store": f"S{at}"} for at in range(4000)]
    asked = [{"name": "Alder Row Pharmacy Ltd", "store": f"S{at}"} for at in range(0, 4000, 100)]
    others = [{"name": row["street"], "store": row["zip"]} for row in people(4000)]
    options = ["--on", "name", "--same", "store", "--threshold", "0.01"]
    groups = run(asked, branches + others, options=options).groups
    assert groups >= {(at, 40 + 100 * at) for at in range(40)}


@pytest.fixture
def papers(write):
    title = "Choir singing and sleep quality in night nurses"
    rows = [["a", title, "10.5555/1"], ["b", title, ""], ["c", title, "10.5555/2"]]
    more = [[at, row["street"], f"10.5555/{at}"] for at, row in enumerate(people(20), 10)]
    return write("papers.csv", [["id", "title", "doi"], *rows, *more])


def test_explain_names_the_rule_and_match_remembers_it(dhat, papers, groups):
    dhat("run", papers, "--on", "title", "-o", "out")
    assert groups("out") == {frozenset("abc")}
    dhat("match", "out", "--same", "doi")
    [pair] = groups("out")
    assert pair in ({"a", "b"}, {"b", "c"})
    assert "The rule --same doi keeps them apart" in dhat("explain", "out", "a", "c").stdout
    [other] = {"a", "c"} - pair
    assert "doi keeps their clusters apart" in dhat("explain", "out", "b", other).stdout
    assert "remembered: --same doi" in dhat("match", "out").stderr and groups("out") == {pair}
    dhat("match", "out", "--forget", "options")
    assert groups("out") == {frozenset("abc")}


@pytest.mark.parametrize("labels", ["a,c,1", "a,b,1\nb,c,1"])
def test_a_label_against_a_rule_is_refused_by_name(refused, write, papers, labels):
    write("labels.csv", f"left_id,right_id,match\n{labels}\n")
    line = refused("run", papers, "--same", "doi", "--labels", "labels.csv")
    assert "a and c" in line and "--same doi" in line


@pytest.mark.parametrize(
    "option, fix",
    [
        ("--on titel", "the columns are title, doi"),
        ("--same titel", "the columns are title, doi"),
        ("--within title", "write it like"),
        ("--within title=5", "use --same"),
        ("--within title=5d", "holds no dates"),
        ("--within title,doi=5", "with its unit"),
    ],
)
def test_a_wrong_request_says_how_to_mend_it(refused, papers, option, fix):
    assert fix in refused("run", papers, *option.split())


def test_with_on_the_chosen_columns_are_the_whole_record(dhat, write, read, samples):
    whole, chosen = samples / "contacts/records.csv", ["id", "first_name", "last_name", "phone"]
    write("narrow.csv", [chosen, *([row[name] for name in chosen] for row in read(whole))])
    dhat("run", "narrow.csv", "-o", "narrow")
    dhat("run", whole, *(f"--on={name}" for name in chosen[1:]), "-o", "wide")
    assert read("wide/pairs.csv") == read("narrow/pairs.csv")


@pytest.mark.parametrize("request_", ["name", "name=who"])
def test_on_reaches_the_counterpart_in_another_file(request_):
    rows = people(30)
    theirs = [{"who": row["name"], "street": rows[at - 1]["street"]} for at, row in enumerate(rows)]
    ours = [{"name": row["name"], "street": row["street"]} for row in rows]
    result = run(ours, theirs, options=["--on", request_])
    assert result.groups == {(at, 30 + at) for at in range(30)}
    assert not result.columns["street"]["used"] and "name = who" in result.summary


@pytest.mark.ja
def test_xlink_obeys_on_and_the_rules(dhat, write, read, samples):
    for side, numbers in (("left", 2), ("right", 3)):
        rows = read(samples / f"prints/{side}.csv")
        cells = ([*row.values(), at % numbers] for at, row in enumerate(rows))
        write(f"{side}.csv", [[*rows[0], "box"], *cells])
    options = ["--on", "作品名=Title", "--on", "絵師=Artist", "--same", "box"]
    # The boxes part most true partners, so few links are sure.
    dhat("xlink", "link", "left.csv", "right.csv", "-o", "out", "--threshold", 0.5, *options)
    boxes = {row["id"]: row["box"] for side in ("left", "right") for row in read(f"{side}.csv")}
    pairs = read("out/pairs.csv")
    assert pairs and all(boxes[pair["left_id"]] == boxes[pair["right_id"]] for pair in pairs)
    assert "(寸法)" in dhat("explain", "out", pairs[0]["left_id"], pairs[0]["right_id"]).stdout
