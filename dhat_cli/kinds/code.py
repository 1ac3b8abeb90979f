"""Identifiers, postcodes, model numbers and phones. Punctuation and leading zeros do not count."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.kinds.kind import (
    Kind,
    Parsed,
    Parsing,
    Sample,
    as_word,
    plain_numbers,
    where_found,
    without,
)

# No country's calling code starts another's, and those that are not listed have three digits.
CALLING_CODE = r"^(\+|00) ?(1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"
DOI_PREFIX = r"^(https?://)?((dx\.)?doi\.org/|doi:? ?)"
ISBN_10 = r"^(isbn[-: ]*)?(\d[- ]?){9}[\dx]$"
# A spreadsheet keeps six digits of a long number. What is left identifies nothing.
ROUNDED_OFF = r"^\d[.,]\d{1,5}e\+1\d$"


def detect_code(sample: Sample) -> bool:
    return sample.share(r"(?=.*\d)(?!.*\b[a-z]{4,}\b)\S{1,24}( \S{1,6}){0,3}") > 0.7


def detect_doi(sample: Sample) -> bool:
    return sample.share(rf"({DOI_PREFIX})?10\.\d{{4,}}/\S+") > 0.6


def detect_identifier(sample: Sample) -> bool:
    """Too long and too varied to be a postcode or a house number."""
    varied = len(set(sample.values)) > 0.7 * len(sample.values)
    return (
        varied
        and detect_code(sample)
        and sample.share(r"(\D*\d){7}.*") > 0.7
        and not sample.hints("zip|post")
    )


def detect_phone(sample: Sample) -> bool:
    if sample.share(r"\+?([-()./ ]{0,3}\d){7,15}( ?(x|ext\.?) ?\d+)?") < 0.7 or settle(sample):
        return False
    dialled = sample.share(r"[+(].*|\d{3}[-./ ]+\d{3}[-. ]\d{4}|0\d+ [\d ]+")
    return (
        dialled > 0.1
        or sample.share(r"0[1-9]\d{8,9}") > 0.8
        or sample.hints(r"phone|\btel|mobile|fax|cell")
    )


def settle(sample: Sample) -> Parsing:
    books = sum(re.fullmatch(r"97[89]\d{10}", _isbn_13(v)) is not None for v in sample.values)
    return {"isbn": True} if books > len(sample.values) / 2 else {}


def _isbn_13(text: str) -> str:
    """The bare digits; a valid ISBN of ten becomes the one of thirteen that replaced it."""
    bare = re.sub(r"[^0-9x]", "", text.lower())
    if not re.fullmatch(r"\d{9}[\dx]", bare):
        return bare
    if sum(place * "0123456789x".index(digit) for place, digit in enumerate(bare, 1)) % 11:
        return bare
    stem = "978" + bare[:9]
    return stem + str(-sum(int(digit) * (1, 3)[at % 2] for at, digit in enumerate(stem)) % 10)


def parse_identifier(cells: pa.Array, parsing: Parsing) -> Parsed:
    cells = plain_numbers(without(cells, ROUNDED_OFF))
    return Parsed(where_found(cells, ISBN_10, _isbn_13) if parsing.get("isbn") else cells)


def parse_short(cells: pa.Array, parsing: Parsing) -> Parsed:
    """A bare number may as well be a year or a count, so it keeps its value and its sign."""
    cells = parse_identifier(cells, parsing).text
    is_number = pc.match_substring_regex(cells, r"^-?[0-9]{1,15}(\.[0-9]{1,15})?$")
    numbers = pc.if_else(is_number, cells, "nan").cast(pa.float64())
    return Parsed(pc.if_else(is_number, as_word(cells), cells), np.asarray(numbers))


def parse_phone(cells: pa.Array, parsing: Parsing) -> Parsed:
    """The national number. Its trunk prefix goes later, as a leading zero."""
    cells = parse_identifier(cells, parsing).text
    digits = without(cells, rf"{CALLING_CODE}|e?x.*|\PN")
    return Parsed(without(digits, r"^1(\d{10})$", r"\1"))


def parse_doi(cells: pa.Array, parsing: Parsing) -> Parsed:
    return Parsed(without(cells, DOI_PREFIX))


SHORT = Kind("code", "code", detect_code, parse_short, settle, is_code=True, has_numbers=True)
IDENTIFIER = Kind("identifier", "code", detect_identifier, parse_identifier, settle, is_code=True)
PHONE = Kind("phone", "code", detect_phone, parse_phone, is_code=True)
DOI = Kind("doi", "code", detect_doi, parse_doi, is_code=True)
