import pytest


@pytest.fixture
def folder(dhat, write):
    write(
        "crm.csv",
        "id,name,mail,seen\n1,Ann Lee,n/a,03/01/2021\n2,Ann Lee,n/a,25/02/2020\n3,Bo Chan,,\n",
    )
    write("shop.csv", "id,customer,mail,seen\n1,Annabel Lee,ann@example.org,2021-01-03 9:30 PM\n")
    write("labels.csv", "left_id,right_id,match\n1,1,1\n2,1,1\n3,1,0\n")
    dhat(
        "run",
        "crm.csv",
        "shop.csv",
        "-o",
        "out",
        "--labels",
        "labels.csv",
        "--align",
        "name=customer",
    )
    return "out"


def test_the_most_frequent_real_value_wins(dhat, folder, read):
    dhat("merge", folder)
    assert [",".join(row.values()) for row in read("out/merged.csv")] == [
        "1,3,crm:1 | crm:2 | shop:1,Ann Lee,ann@example.org,03/01/2021",
        "2,1,crm:3,Bo Chan,,",
    ]


@pytest.mark.parametrize(
    "rule, name",
    [
        ("name=longest", "Annabel Lee"),
        ("customer=all", "Ann Lee | Annabel Lee"),
        ("source:shop.csv", "Annabel Lee"),
        ("name=source:crm", "Ann Lee"),
        ("newest:seen", "Annabel Lee"),
    ],
)
def test_rules(dhat, folder, read, rule, name):
    dhat("merge", folder, "--rule", rule)
    assert [row["name"] for row in read("out/merged.csv")] == [name, "Bo Chan"]


def test_wrong_rules_are_named(refused, folder):
    causes = {
        "best": "the rules are",
        "age=all": "no column",
        "source:x": "crm, shop",
        "newest:name": "no dates",
    }
    for rule, cause in causes.items():
        assert cause in refused("merge", folder, "--rule", rule)


def test_no_value_is_invented_and_no_row_lost(dhat, samples, tmp_path, read):
    dhat("run", samples / "contacts/records.csv", "-o", tmp_path)
    dhat("merge", tmp_path)
    rows = {row["id"]: row for row in read(tmp_path / "clusters.csv")}
    for merged in read(tmp_path / "merged.csv"):
        members = [rows.pop(name) for name in merged.pop("ids").split(" | ")]
        assert int(merged.pop("size")) == len(members)
        for name, value in merged.items():
            assert value in ["", *(member[name] for member in members)]
    assert not rows
