import random

from dhat_cli.parallel import Settings
from tests.tables import people, run


def test_it_counts_what_a_merge_removes_and_names_the_next_command(dhat, people):
    summary = dhat("run", people, "-o", "my result").stderr
    assert "2 of 12 rows are duplicates" in summary and "2 sure" in summary
    assert "dhat merge 'my result'" in summary and "reduction ratio" not in summary
    assert "for example" not in summary


def test_a_terminal_gets_examples_with_the_least_sure(dhat, samples, read, tmp_path, monkeypatch):
    monkeypatch.setattr(Settings, "progress", property(lambda _: True, lambda *_: None))
    summary = dhat("run", samples / "contacts/records.csv", "-o", tmp_path).stderr
    weakest = min(read(tmp_path / "pairs.csv"), key=lambda pair: float(pair["score"]))
    examples = summary.partition("for example:\n")[2].splitlines()[:6]
    assert weakest["left_id"] in examples[4] and "least sure" in examples[5]


def test_it_says_whether_a_row_is_the_donor_or_the_donation():
    rng = random.Random(0)
    gifts = [
        row
        | {
            "date": f"2024-0{rng.randint(1, 9)}-{rng.randint(10, 28)}",
            "amount": f"{rng.uniform(5, 90):.2f}",
        }
        for row in people(40) * 3
    ]
    columns = ["name", "street", "date", "amount"]
    by_donor = run(gifts, columns=columns)
    assert len(by_donor.groups) == 40 and "add --same" in by_donor.summary
    by_gift = run(gifts, columns=columns, options=["--same", "date", "--same", "amount"])
    assert not by_gift.groups and "add --on name --on street" in by_gift.summary
    assert "--on" not in run(people(100), columns=["name", "street", "born"]).summary
