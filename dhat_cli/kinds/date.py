"""Dates in any common spelling. One that cannot be read is compared as text."""

from __future__ import annotations

import math
import re
from dataclasses import replace

import pyarrow as pa

from dhat_cli.kinds.kind import DATE, Kind, Parsed, Parsing, Sample, each_distinct

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TIME = r"(?:[ T]+\d\d?:\d\d.*)?"
YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?" + TIME)
COMPACT = re.compile(r"(1[6-9]\d\d|20\d\d)([01]\d)([0-3]\d)")
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)" + TIME)
DAY_NAME = re.compile(r"(\d\d?)(?:st|nd|rd|th)?\W*([a-z]{3})[a-z]*\W*(\d{4}|\d\d)" + TIME)
NAME_DAY = re.compile(r"([a-z]{3})[a-z]*\W*(\d\d?)(?:st|nd|rd|th)?\W+(\d{4}|\d\d)" + TIME)
CENTURY_TURNS_AT = 35  # for two-digit years


def read_date(text: str, day_first: bool = True) -> str | None:
    """As YYYYMMDD, without the time of day."""
    text = text.strip()
    if found := YEAR_FIRST.fullmatch(text) or COMPACT.fullmatch(text):
        year, month, day = found.groups()
    elif found := YEAR_LAST.fullmatch(text):
        day, month, year = found.groups()
        if int(month) > 12 or (not day_first and int(day) <= 12):
            day, month = month, day
    elif (found := DAY_NAME.fullmatch(text.lower())) and found[2] in MONTHS:
        day, month, year = found[1], str(MONTHS.index(found[2]) + 1), found[3]
    elif (found := NAME_DAY.fullmatch(text.lower())) and found[1] in MONTHS:
        day, month, year = found[2], str(MONTHS.index(found[1]) + 1), found[3]
    else:
        return None
    if len(year) == 2:
        year = ("20" if int(year) < CENTURY_TURNS_AT else "19") + year
    return f"{int(year):04}{int(month):02}{int(day):02}"


def detect(sample: Sample) -> bool:
    return sum(read_date(value) is not None for value in sample.values) > len(sample.values) * 0.6


def settle(sample: Sample) -> Parsing:
    parts = [found for value in sample.values if (found := YEAR_LAST.fullmatch(value))]
    return {"day_first": sum(int(p[1]) > 12 for p in parts) >= sum(int(p[2]) > 12 for p in parts)}


def parse(cells: pa.Array, parsing: Parsing) -> Parsed:
    day_first = parsing.get("day_first", True)
    dates = each_distinct(cells, lambda text: (read_date(text, day_first) or text, math.nan))
    return Parsed(dates.text)


def detect_birth(sample: Sample) -> bool:
    """Birth dates span generations; dates of orders or visits span a few years."""
    if not detect(sample):
        return False
    years = sorted(int(date[:4]) for value in sample.values if (date := read_date(value)))
    span = years[len(years) * 9 // 10] - years[len(years) // 10]
    return span >= 25 or sample.hints(r"birth|\bdob\b|born|geb|naiss|nacim")


DAY = Kind("date", "date", detect, parse, settle, DATE, weight=0.7)
BIRTH = replace(DAY, role="birth date", detect=detect_birth, weight=2.0)
