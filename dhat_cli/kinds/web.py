"""E-mail and web addresses."""

from __future__ import annotations

import pyarrow as pa

from dhat_cli.kinds.kind import SPELLING, Kind, Parsed, Parsing, Sample, without


def detect_email(sample: Sample) -> bool:
    return sample.share(r"\S+@\S+") > 0.6


def detect_url(sample: Sample) -> bool:
    return (
        sample.share(r"(https?://|www\.)\S+|[a-z][-.\w]+\.(com|org|net|edu|gov|[a-z]{2})(/\S*)?")
        > 0.6
    )


def parse_url(cells: pa.Array, parsing: Parsing) -> Parsed:
    """A path often spells out what the page is about."""
    return Parsed(without(cells, r"^(https?://)?(www\.)?|%[0-9a-f]{2}|[-./]", " "))


EMAIL = Kind("e-mail", "short text", detect_email, measure=SPELLING, weight=0.6)
URL = Kind("url", "short text", detect_url, parse_url, weight=0.3)
