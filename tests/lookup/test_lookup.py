import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

import dhat_cli
from dhat_cli.lookup import saved
from tests.tables import MANY, mistyped, slip


@pytest.fixture
def ask(dhat):
    return lambda *arguments: list(csv.DictReader(io.StringIO(dhat("lookup", *arguments).stdout)))


@pytest.fixture
def new(write, members):
    """Fifty who are in the list, with a slip, and fifty who are not."""
    rows = [*map(mistyped, members[350:400]), *members[400:]]
    return write("new.csv", [["note", *MANY], *(["x", *(r[n] for n in MANY)] for r in rows)])


def test_new_rows_are_found_in_a_clean_list_and_strangers_are_not(clean, new, ask, read):
    before = {path: path.read_bytes() for path in clean.iterdir()}
    found = ask(clean, "--from", new)
    assert [row["match_id"] for row in found] == [*map(str, range(350, 400)), *[""] * 50]
    added = ["match_id", "match_score", "cluster_id", "id", *(f"{name}_2" for name in MANY)]
    assert list(found[0]) == ["note", *MANY, *added]
    assert found[0]["cluster_id"] == read(clean / "clusters.csv")[350]["cluster_id"]
    assert {path: path.read_bytes() for path in clean.iterdir()} == before


def test_an_answer_does_not_depend_on_the_other_queries(clean, new, ask, read):
    together = ask(clean, "--from", new, "--top", 1)
    for at in (3, 70):
        cells = [f"{name}={read(new)[at][name]}" for name in MANY]
        [alone] = ask(clean, *cells, "--top", 1)
        assert alone["match_id"] == together[at]["match_id"]
        assert float(alone["match_score"]) == pytest.approx(
            float(together[at]["match_score"]), abs=1e-4
        )


def test_a_query_may_give_only_some_columns(clean, members, ask):
    row = members[17]
    for cells in (
        [f"email={row['email']}"],
        [f"Phone={row['phone'].replace('-', ' ')}"],
        [f"name={slip(row['name'])}", f"city={row['city']}"],
        [f"name={row['last_name']}, {row['first_name']}"],
    ):
        assert [found["match_id"] for found in ask(clean, *cells)] == ["17"], cells
    assert ask(clean, f"city={row['city']}")[0]["match_id"] == ""


def test_no_match_is_said_and_is_no_error(clean, dhat):
    for query in ("name=Xiomara Quetzalcoatl", "name="):
        result = dhat("lookup", clean, query, "--json")
        assert result.stderr == "no match\n"
        assert [row["match_id"] for row in json.loads(result.stdout)] == [None]


def test_top_gives_a_line_for_each_cluster(people, dhat, ask):
    dhat("run", people, "-o", "out")
    found = ask("out", "name=Marisol Quintero", "street=14 Alder Road", "--top", 3)
    assert (found[0]["match_id"], found[0]["matched"]) == ("1", "true")
    assert len({row["cluster_id"] for row in found}) == len(found) > 1
    assert {row["matched"] for row in found[1:]} == {"false"}


def test_bad_queries_are_refused_by_name(clean, refused, dhat, write, members):
    assert "no column 'colour'; the columns are" in refused("lookup", clean, "colour=red")
    other = write("other.csv", f"mail,x\n{members[5]['email']},1\n")
    assert "at least one column that the result compared" in refused(
        "lookup", clean, "--from", other
    )
    result = dhat("lookup", clean, "--from", other, "--align", "mail=email", "--json")
    assert json.loads(result.stdout)[0]["match_id"] == "5" and "no column x" in result.stderr
    assert "has not been made yet" in refused("lookup", "nowhere", "name=x")
    dhat("lookup", clean, status=2)
    dhat("lookup", clean, "Ada", status=2)


def test_rules_hold_for_whole_clusters_and_the_permitted_namesake_is_found(
    write, dhat, ask, members
):
    rows = [[f"p{at}", row["name"], row["email"], "NY"] for at, row in enumerate(members[:60])]
    rows += [[f"s{at}", "Jo Smithers", "jo@example.org", f"S{at}"] for at in range(40)]
    rows += [["blank", slip(members[0]["name"]), members[0]["email"], ""]]
    table = write("in.csv", [["id", "name", "email", "state"], *rows])
    dhat("run", table, "-o", "out", "--on", "name", "--on", "email", "--same", "state")
    for state in (3, 38):
        [found] = ask("out", "name=Jo Smithers", "email=jo@example.org", f"state=s{state}")
        assert found["match_id"] == f"s{state}"
    query = f"name={rows[-1][1]}", f"email={rows[-1][2]}"
    assert ask("out", *query, "state=NY")[0]["match_id"] in ("p0", "blank")
    assert ask("out", *query, "state=CA")[0]["match_id"] == ""


def test_a_result_of_two_files_names_the_file(people, write, dhat, ask):
    other = write(
        "crm.csv",
        "id,full name,mail\n1,Wanda Zielinski,wz@example.org\n2,Yuki Tanabe,ytanabe@example.com\n",
    )
    dhat("run", people, other, "-o", "out")
    [found] = ask("out", "name=Wanda Zielinski")
    assert (found["match_id"], found["source"], found["mail"]) == ("crm:1", "crm", "wz@example.org")
    frame = dhat_cli.load("out").lookup(name="Wanda Zielinski")
    assert list(frame) == list(found) and frame["mail"].tolist() == ["wz@example.org"]


def test_a_large_index_is_kept_until_the_result_changes(people, dhat, ask, contents, monkeypatch):
    monkeypatch.setattr(saved, "FEWEST_KEPT", 5)
    dhat("run", people, "-o", "out")
    before, index = contents("out"), Path("out/.dhat-index")
    first = ask("out", "name=Omar Hadad")
    assert first[0]["match_id"] == "9" and contents("out") == before
    kept = index.stat().st_ino
    assert ask("out", "name=Omar Hadad") == first and index.stat().st_ino == kept
    index.write_bytes(index.read_bytes()[:5000])
    assert ask("out", "name=Omar Hadad") == first
    dhat("match", "out", "--threshold", 1)
    assert not index.exists() and ask("out", "name=Omar Hadad")[0]["match_id"] == ""


def test_python_agrees_with_the_command_and_keeps_index_and_dtypes(clean, new, ask):
    frame = pd.read_csv(new, dtype=str).set_axis(range(500, 600))
    loaded = dhat_cli.load(clean).lookup(frame)
    assert loaded.index.equals(frame.index)
    assert loaded["match_id"].fillna("").tolist() == [
        r["match_id"] for r in ask(clean, "--from", new)
    ]

    own = pd.read_csv(clean.with_name("members.csv"), dtype=str)[:400].astype({"id": int})
    result = dhat_cli.dedupe(own)
    found = result.lookup(frame)
    assert found["match_id"].dropna().tolist() == list(range(350, 400))
    assert found["cluster_id"].dtype == "Int64"
    assert result.lookup(email=own["email"][8])["match_id"].tolist() == [8]
    assert result.lookup(own.iloc[9])["match_id"].tolist() == [9]
    assert len(result.lookup(frame[:0])) == 0
    with pytest.raises(dhat_cli.InputError, match="no column 'colour'"):
        result.lookup(colour="red")
