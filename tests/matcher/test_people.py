"""The same person written in another way matches; a relative or a stranger does not."""

import unicodedata

import pytest

from tests.tables import (
    FEW,
    MANY,
    SOME,
    copies,
    known_miss,
    layouts,
    mistyped,
    people,
    person,
    run,
    run_with,
    shuffled,
)

ROBERT = person(
    "Robert",
    "Halloran",
    email="rhalloran@example.org",
    phone="415-555-0134",
    street="18 Larkspur Road",
    born="1961-04-17",
)


def beside_robert(change, size, files, **how):
    """The groups of Robert and a changed copy, among others of whom a sixth are repeated."""
    rows = people(size + size // 6)
    rows, strangers = rows[:size], rows[size:]
    rows[0] |= ROBERT
    more = [rows[0] | change, *map(mistyped, rows[1 : size // 6 + 1]), *strangers]
    return run_with(rows, more, files, **how).groups, copies(size // 6 + 1, size)


@layouts
@pytest.mark.parametrize("columns", [SOME, MANY], ids=["some", "many"])
@pytest.mark.parametrize("name", ["Halloran Robert", "R. Halloran", "Bob Halloran"])
def test_a_swapped_or_shortened_name_matches(name, columns, size, files, headers):
    found, true = beside_robert(
        person(*name.split()), size, files, columns=columns, headers=headers
    )
    assert found == true


RELATIVES = {
    "twin": person("Martin", "Halloran", email="martinh@example.org"),
    "son": {"born": "1989-11-02", "email": "bobby89@example.org"},
    "wife": person("Susan", "Halloran", born="1963-09-28", email="susan.h@example.org"),
}
STILL_MERGED = [  # by relative, columns, rows and files
    ("twin", 4, 300, 1),
    ("twin", 4, 300, 2),
    ("son", 4, 12, 2),
    ("son", 4, 300, 2),
    ("son", 8, 12, 2),
]


@layouts
@pytest.mark.parametrize("columns", [SOME, MANY], ids=["some", "many"])
@pytest.mark.parametrize("relative", RELATIVES)
def test_a_relative_at_the_same_address_stays_apart(
    relative, columns, size, files, headers, request
):
    if (relative, len(columns), size, files) in STILL_MERGED:
        request.applymarker(known_miss("a relative who differs in little passes for a mistake"))
    found, true = beside_robert(RELATIVES[relative], size, files, columns=columns, headers=headers)
    assert found == true - {(0, size)}


@pytest.mark.parametrize("files", [1, 2])
def test_junior_is_not_senior(files):
    rows = people(12)
    rows[0] |= ROBERT | {"name": "Robert Halloran Sr."}
    more = [rows[0] | {"name": "Robert Halloran Jr."}, mistyped(rows[1])]
    assert run_with(rows, more, files, columns=("name", "street", "city")).groups == {(1, 13)}


@layouts
@pytest.mark.parametrize("columns", [("name",), FEW, SOME, MANY], ids=len)
def test_strangers_stay_alone(columns, size, files, headers):
    rows = people(size)
    found = run_with(rows[::2], rows[1::2], files, columns=columns, headers=headers).groups
    assert len(found) <= (size // 100 if len(columns) == 1 else 0)


@layouts
@pytest.mark.parametrize("columns", [("name",), FEW, SOME, MANY], ids=len)
def test_two_mistyped_people_are_found(columns, size, files, headers):
    rows = people(size + 6, seed=1)
    more = [mistyped(rows[0]), mistyped(rows[1]), *rows[size:]]
    found = run_with(rows[:size], more, files, columns=columns, headers=headers).groups
    assert found >= copies(2, size)
    assert len(found) <= 2 + (size // 100 if len(columns) == 1 else 0)


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("columns", [("name",), FEW, SOME, MANY], ids=len)
def test_two_rows(columns, files):
    one, other = people(2)
    assert run_with([one], [other], files, columns=columns).groups == set()
    assert run_with([one], [one], files, columns=columns).groups == {(0, 1)}
    assert run_with([one], [mistyped(one)], files, columns=columns).groups == {(0, 1)}


def test_one_row_and_none():
    assert run(people(1)).groups == set()
    assert run([], columns=MANY).groups == set()
    assert run(people(5), [], columns=MANY).groups == set()


@layouts
@pytest.mark.parametrize("locale", ["ru_RU", "ar_AA", "zh_CN", "el_GR", "hi_IN"])
def test_every_script_is_matched(locale, size, files, headers):
    rows = people(size + 6, locale=locale)
    more = [row | {"phone": ""} for row in rows[: size // 6]] + rows[size:]
    how = {"columns": ("name", "street", "city", "phone"), "headers": headers}
    assert run_with(rows[:size], more, files, **how).groups == copies(size // 6, size)


RESPELLINGS = {
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "unaccented": lambda text: (
        unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
    ),
    "capitals": str.upper,
    "full width": lambda text: text.translate({at: at + 0xFEE0 for at in range(0x21, 0x7F)}),
}


@layouts
@pytest.mark.parametrize("respelling", RESPELLINGS)
def test_accents_case_and_width_do_not_count(respelling, size, files, headers):
    rows = people(size, locale="cs_CZ")
    more = [{k: RESPELLINGS[respelling](v) for k, v in row.items()} for row in rows[: size // 3]]
    found = run_with(rows, more, files, columns=("name", "phone", "born"), headers=headers).groups
    assert found == copies(size // 3, size)


@layouts
@pytest.mark.parametrize("kept", [(), ("city",), ("city", "zip"), ("first_name",)], ids="+".join)
def test_nearly_blank_rows_stay_apart(kept, size, files, headers):
    rows = people(size)
    blank = {name: rows[2][name] for name in kept}
    more = [mistyped(rows[0]), mistyped(rows[1]), blank, blank]
    found = run_with([*rows, blank], more, files, columns=MANY, headers=headers).groups
    assert found == copies(2, size + 1)


@layouts
@pytest.mark.parametrize(
    "shared", [("phone",), ("email",), ("street", "city", "zip", "phone")], ids=len
)
def test_a_shared_value_chains_nothing(shared, size, files, headers):
    rows = people(size + 6)
    for row in rows[::3]:
        row |= {name: rows[0][name] for name in shared}
    more = [mistyped(rows[0]), mistyped(rows[1]), *rows[size:]]
    assert run_with(rows[:size], more, files, columns=MANY, headers=headers).groups == copies(
        2, size
    )


def test_a_hundred_thousand_identical_rows_are_one_cluster():
    rows = people(50)
    [group] = run(rows + [rows[0]] * 100_000, columns=SOME).groups
    assert group == (0, *range(50, 100_050))


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("columns", [FEW, MANY], ids=len)
def test_a_file_of_one_repeated_row_is_one_cluster(columns, files):
    rows = people(1) * 20
    assert run_with(rows, rows, files, columns=columns).groups == {tuple(range(40))}


def named(groups, rows):
    return {frozenset(tuple(rows[at].values()) for at in group) for group in groups}


@pytest.mark.parametrize("size", [12, 300])
def test_equally_good_partners_are_treated_alike_in_any_order(size):
    left = people(size)
    right = [left[0] | {"phone": "201-555-0101"}, left[0] | {"phone": "978-555-0177"}]
    right += map(mistyped, left[1 : size // 2])
    results = [
        named(run(one, other, columns=MANY).groups, one + other)
        for one, other in [(left, right), (left[::-1], right[::-1]), (right, left)]
    ]
    assert results[0] == results[1] == results[2]


def test_order_threads_and_unrelated_rows_change_nothing(samples, read):
    rows = [
        {k: v for k, v in row.items() if k != "id"}
        for row in read(samples / "contacts/records.csv")
    ]
    plain = named(run(rows, options=["-j", 1]).groups, rows)
    mixed = shuffled(rows)
    assert named(run(mixed, columns=shuffled(rows[0]), options=["-j", 3]).groups, mixed) == plain
    more = rows + [
        row | {"address": row["street"], "birth_date": row["born"]} for row in people(200)
    ]
    assert len(named(run(more).groups, more) ^ plain) <= len(plain) / 20


@pytest.mark.parametrize("name", ["contacts", "products"])
def test_any_number_of_threads_gives_the_same_bytes(dhat, samples, tmp_path, contents, name):
    files = sorted((samples / name).glob("[lr]*.csv"))
    for jobs in "14":
        dhat("run", *files, "-o", tmp_path / jobs, "-j", jobs)
    assert contents(tmp_path / "1") == contents(tmp_path / "4")
