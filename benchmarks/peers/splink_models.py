"""One Splink model per data set.

Each was written from the columns and a few sample rows, following Splink's demos, and run
once (except "people").
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import splink.comparison_level_library as cll
import splink.comparison_library as cl
from splink import block_on


@dataclass(frozen=True)
class Model:
    comparisons: list[Any]
    blocking: list[Any]
    certain: list[Any]  # deterministic rules, for the prior
    recall: float  # guessed recall of those rules
    training: list[Any]  # one EM fit per rule
    select: str = "*"  # SQL cleaning, applied to lower-cased and trimmed text
    u_pairs: float = 1e7


def exact(column: str) -> Any:
    return cl.ExactMatch(column).configure(term_frequency_adjustments=True)


def edits(column: str, *distances: int) -> Any:
    return cl.LevenshteinAtThresholds(column, distances).configure(term_frequency_adjustments=True)


def similar(column: str, *scores: float) -> Any:
    return cl.JaroWinklerAtThresholds(column, scores).configure(term_frequency_adjustments=True)


def overlap(column: str, *shares: float) -> Any:
    """Levels of Jaccard similarity between two arrays of distinct words."""
    common = f"len(list_intersect({column}_l, {column}_r))"
    jaccard = f"{common} / (len({column}_l) + len({column}_r) - {common})"
    levels = [cll.CustomLevel(f"{jaccard} >= {share}") for share in shares]
    return cl.CustomComparison([cll.NullLevel(column), *levels, cll.ElseLevel()], column)


def words(sql: str, pattern: str = "[a-z0-9]+") -> str:
    return f"nullif(list_distinct(regexp_extract_all({sql}, '{pattern}')), [])"


def squash(sql: str, keep: str = "a-z0-9") -> str:
    return f"nullif(regexp_replace({sql}, '[^{keep}]', '', 'g'), '')"


def shared(column: str) -> Any:
    return block_on(column, arrays_to_explode=[column])


def fodors_zagats() -> Model:
    return Model(
        select=f"id, {squash('name')} as name, {squash('addr')} as addr, {squash('city')} as city, "
        f"{squash('phone', '0-9')} as phone, {squash('type')} as type",
        comparisons=[
            similar("name", 0.92, 0.8),
            similar("addr", 0.92, 0.8),
            edits("phone", 1),
            similar("type", 0.85),
        ],
        blocking=[block_on("phone"), block_on("substr(name,1,3)"), block_on("substr(addr,1,4)")],
        certain=[block_on("name", "phone")],
        recall=0.7,
        training=[block_on("phone"), block_on("substr(name,1,4)")],
        u_pairs=1e6,
    )


def dblp() -> Model:
    return Model(
        select=f"id, {squash('title')} as title, {words('authors', '[a-z]{3,}')} as authors, "
        "try_cast(year as double) as year",
        comparisons=[
            similar("title", 0.95, 0.88, 0.8),
            overlap("authors", 0.8, 0.5, 0.2),
            exact("year"),
        ],
        blocking=[block_on("substr(title,1,10)"), block_on("right(title,10)"), shared("authors")],
        certain=[block_on("title", "year")],
        recall=0.8,
        training=[block_on("substr(title,1,10)"), block_on("list_sort(authors)")],
        u_pairs=1e6,
    )


def abt_buy() -> Model:
    tokens = "regexp_extract_all(regexp_replace(name, '[-/]', '', 'g'), '[a-z0-9]{4,}')"
    mixed = "regexp_matches(t, '[0-9]') and regexp_matches(t, '[a-z]')"
    codes = f"list_filter({tokens}, lambda t: {mixed})"
    return Model(
        select=f"id, split_part(name, ' ', 1) as brand, nullif({codes}, []) as codes, "
        f"{words('name', '[a-z]{2,}')} as words, "
        f"try_cast({squash('price', '0-9.')} as double) as price",
        comparisons=[
            exact("brand"),
            cl.PairwiseStringDistanceFunctionAtThresholds("codes", "levenshtein", [1, 2]),
            overlap("words", 0.7, 0.5, 0.3, 0.15),
            cl.CustomComparison(
                [
                    cll.NullLevel("price"),
                    *(cll.PercentageDifferenceLevel("price", p) for p in (0.1, 0.35)),
                    cll.ElseLevel(),
                ],
                "price",
            ),
        ],
        blocking=[block_on("brand"), shared("codes")],
        certain=[block_on("brand", "codes[-1]")],
        recall=0.6,
        training=[block_on("codes[-1]"), block_on("brand")],
        u_pairs=1e6,
    )


def musicbrainz() -> Model:
    text = "concat_ws(' ', title, artist, album)"
    year = "right(nullif(regexp_extract(year, '[0-9]{2,4}'), ''), 2)"
    return Model(
        select=f"id, {words(text, '[^ ,.:()-]{2,}')} as words, {year} as year, "
        "try_cast(number as integer) as number, nullif(substr(language, 1, 2), 'nu') as language, "
        f"{squash('artist')} as artist, {squash('album')} as album, "
        + squash("regexp_replace(title, '^[0-9]+-|^.* - | [(].*$', '', 'g')", "a-z")
        + " as song, "
        + squash("regexp_replace(title, '^[0-9]+-| - .*$| [(].*$', '', 'g')", "a-z")
        + " as lead",
        comparisons=[
            overlap("words", 0.8, 0.6, 0.4, 0.25),
            exact("number"),
            exact("year"),
            exact("language"),
        ],
        blocking=[
            block_on("substr(song,1,8)"),
            block_on("substr(lead,1,8)"),
            "substr(l.song,1,8) = substr(r.lead,1,8)",
            "substr(l.lead,1,8) = substr(r.song,1,8)",
            block_on("artist", "number"),
            block_on("substr(album,1,8)", "number"),
        ],
        certain=[block_on("song", "number")],
        recall=0.5,
        training=[block_on("song"), block_on("artist")],
        u_pairs=1e6,
    )


def febrl3() -> Model:
    """Splink's febrl3 demo."""
    swapped = (
        "l.given_name = r.surname and l.surname = r.given_name "
        "and l.date_of_birth = r.date_of_birth"
    )
    return Model(
        comparisons=[
            cl.NameComparison("given_name"),
            cl.NameComparison("surname"),
            cl.DateOfBirthComparison(
                "date_of_birth", input_is_string=True, datetime_format="%Y%m%d"
            ),
            cl.DamerauLevenshteinAtThresholds("soc_sec_id", [2]),
            exact("street_number"),
            exact("postcode"),
        ],
        blocking=[
            block_on(c)
            for c in ("soc_sec_id", "given_name", "surname", "date_of_birth", "postcode")
        ],
        certain=[
            block_on("soc_sec_id"),
            block_on("given_name", "surname", "date_of_birth"),
            swapped,
        ],
        recall=0.9,
        training=[block_on("date_of_birth"), block_on("postcode")],
        u_pairs=1e6,
    )


def febrl4() -> Model:
    """The detailed model of Splink's febrl4 demo."""
    return Model(
        comparisons=[
            cl.NameComparison("given_name"),
            cl.NameComparison("surname"),
            cl.DateOfBirthComparison(
                "date_of_birth", input_is_string=True, datetime_format="%Y%m%d"
            ),
            cl.DamerauLevenshteinAtThresholds("soc_sec_id", [1, 2]),
            exact("street_number"),
            cl.DamerauLevenshteinAtThresholds("postcode", [1, 2]).configure(
                term_frequency_adjustments=True
            ),
        ],
        blocking=[
            block_on("given_name", "surname"),
            "l.given_name = r.surname and l.surname = r.given_name",
            block_on("date_of_birth"),
            block_on("soc_sec_id"),
            block_on("state", "address_1"),
            block_on("street_number", "address_1"),
            block_on("postcode"),
        ],
        certain=[block_on("soc_sec_id"), block_on("given_name", "surname", "date_of_birth")],
        recall=0.8,
        training=[block_on("date_of_birth"), block_on("postcode")],
        u_pairs=1e6,
    )


def historical() -> Model:
    """Splink's 50k historical persons demo."""
    sector = "substr(postcode_fake,1,3)"
    return Model(
        select="* replace (upper(postcode_fake) as postcode_fake), "
        "first_name || ' ' || surname as both_names",
        comparisons=[
            cl.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="both_names"
            ),
            cl.DateOfBirthComparison("dob", input_is_string=True),
            cl.PostcodeComparison("postcode_fake"),
            exact("birth_place"),
            exact("occupation"),
        ],
        blocking=[
            block_on("substr(first_name,1,3)", "substr(surname,1,4)"),
            *(block_on("dob", c) for c in ("surname", "first_name", "birth_place")),
            *(block_on("postcode_fake", c) for c in ("first_name", "surname")),
            *(block_on(sector, c) for c in ("dob", "first_name", "surname")),
            block_on("substr(first_name,1,2)", "substr(surname,1,2)", "substr(dob,1,4)"),
        ],
        certain=[
            block_on("first_name", "surname", "dob"),
            block_on("substr(first_name,1,2)", "surname", "substr(postcode_fake,1,2)"),
            block_on("dob", "postcode_fake"),
        ],
        recall=0.6,
        training=[block_on("first_name", "surname"), block_on("dob")],
    )


def rldata() -> Model:
    return Model(
        select="id, fname_c1 as forename, lname_c1 as surname, nullif(\"by\", 'na') as year, "
        "nullif(bm, 'na') as month, nullif(bd, 'na') as day",
        comparisons=[
            edits("forename", 1, 2),
            edits("surname", 1, 2),
            edits("year", 1),
            exact("month"),
            exact("day"),
        ],
        blocking=[
            block_on("forename", "surname"),
            block_on("year", "month"),
            block_on("month", "day"),
            block_on("year", "day"),
        ],
        certain=[block_on(name, "year", "month", "day") for name in ("forename", "surname")],
        recall=0.6,
        training=[block_on("forename", "surname"), block_on("year", "month", "day")],
    )


def census() -> Model:
    return Model(
        comparisons=[
            cl.NameComparison("first_name"),
            cl.NameComparison("surname"),
            exact("middle_initial"),
            exact("house_number"),
            similar("street", 0.9),
        ],
        blocking=[
            block_on("substr(surname,1,2)"),
            block_on("first_name"),
            block_on("house_number"),
        ],
        certain=["l.first_name = r.first_name and levenshtein(l.surname, r.surname) <= 2"],
        recall=0.6,
        training=[block_on("first_name"), block_on("house_number", "street")],
        u_pairs=1e6,
    )


def people() -> Model:
    """For benchmarks/people.py. A second attempt: a demo-style model merged households.

    Address and phone count once, as one household comparison, and every blocking rule
    asks for agreement on something personal.
    """
    day = "strftime(try_strptime(dob, '%d/%m/%Y'), '%Y-%m-%d')"
    home = ("postcode", "phone", "street_address")
    return Model(
        select=f"* replace (coalesce({day}, dob) as dob, {squash('phone', '0-9')} as phone), "
        "first_name || ' ' || surname as full_name",
        comparisons=[
            cl.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="full_name"
            ),
            cl.DateOfBirthComparison("dob", input_is_string=True),
            cl.ExactMatch("sex"),
            cl.LevenshteinAtThresholds("email", 2),
            cl.CustomComparison(
                [
                    cll.And(*(cll.NullLevel(c) for c in home)),
                    cll.Or(*(cll.ExactMatchLevel(c) for c in home)),
                    cll.ElseLevel(),
                ],
                "household",
            ),
        ],
        blocking=[
            block_on("email"),
            *(block_on("dob", c) for c in ("first_name", "surname", *home)),
            *(block_on("substr(first_name,1,2)", c) for c in home),
            block_on("first_name", "surname", "substr(dob,1,4)"),
            "l.first_name = r.surname and l.surname = r.first_name and l.dob = r.dob",
        ],
        certain=[block_on("first_name", "surname", "dob"), block_on("email", "dob")],
        recall=0.6,
        training=[block_on("first_name", "surname"), block_on("dob")],
    )


MODELS: dict[str, Callable[[], Model]] = {
    "abt-buy": abt_buy,
    "census": census,
    "dblp-acm": dblp,
    "febrl3": febrl3,
    "febrl4": febrl4,
    "fodors-zagats": fodors_zagats,
    "historical-50k": historical,
    "musicbrainz": musicbrainz,
    "people-": people,
    "rldata": rldata,
}
