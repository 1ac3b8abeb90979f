"""Identifiers, postcodes, model numbers and phones. Punctuation and leading zeros do not count."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.kinds.kind import CODE, Kind, Parsed, Parsing, Sample, plain_numbers, without

NATIONAL_DIGITS = 9  # what is left of a number when country and trunk prefixes are not
# A spreadsheet keeps six digits of a long number. What is left identifies nothing.
ROUNDED_OFF = r"^\d[.,]\d{1,5}e\+1\d$"


def detect_code(sample: Sample) -> bool:
    return sample.share(r"(?=.*\d)(?!.*\b[a-z]{4,}\b)\S{1,24}( \S{1,6}){0,3}") > 0.7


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
    if sample.share(r"\+?([-()./ ]{0,3}\d){7,15}( ?(x|ext\.?) ?\d+)?") < 0.7:
        return False
    dialled = sample.share(r"[+(].*|\d{3}[-./ ]+\d{3}[-. ]\d{4}|0\d+ [\d ]+")
    return (
        dialled > 0.1
        or sample.share(r"0[1-9]\d{8,9}") > 0.8
        or sample.hints(r"phone|\btel|mobile|fax|cell")
    )


def parse(cells: pa.Array, parsing: Parsing) -> Parsed:
    return Parsed(plain_numbers(without(cells, ROUNDED_OFF)))


def parse_phone(cells: pa.Array, parsing: Parsing) -> Parsed:
    digits = without(parse(cells, parsing).text, r"e?x.*|\PN+")
    return Parsed(pc.utf8_slice_codeunits(digits, -NATIONAL_DIGITS))


SHORT = Kind("code", "code", detect_code, parse, measure=CODE)
IDENTIFIER = Kind("identifier", "code", detect_identifier, parse, measure=CODE)
PHONE = Kind("phone", "code", detect_phone, parse_phone, measure=CODE, weight=0.6)
