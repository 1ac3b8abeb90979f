"""Dates and times as numbers in the order of time."""

from __future__ import annotations

import datetime
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError
from dhat_cli.io.schema import Column
from dhat_cli.kinds import date
from dhat_cli.kinds.kind import Sample

CLOCK = (
    r"(?i)^(?P<day>.*?)(?:,?[ T]+(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s*(?P<half>[ap]\.?m\b\.?)?(?P<zone>.*))?$"
)
OFFSET = r"([-+−])(\d\d?)(?::?(\d\d))?"
# Hours ahead of UTC: the names of RFC 5322, and common ones that have a single meaning.
ZONES = {
    "": 0, "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5,
    "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip


def moments(cells: pa.Array, column: Column, asker: str) -> np.ndarray:
    """Microseconds since the year 1 in UTC, or 0 for what is no date. Errors name the `asker`."""
    parts = pc.extract_regex(pc.utf8_trim_whitespace(cells), CLOCK)

    def part(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(texts: pa.Array) -> np.ndarray:
        return pc.utf8_lpad(texts, 1, "0").cast(pa.int64()).to_numpy()

    days = _days(part("day"), column)
    if len(cells) and not days.any():
        raise InputError(f"{asker}: {column.name!r} holds no dates, but {cells[0].as_py()!r}")
    am, pm = (pc.starts_with(part("half"), x, ignore_case=True).to_numpy(False) for x in "ap")
    hours = number(part("hour"))
    hours = np.where(am | pm, hours % 12 + 12 * pm, hours)
    minutes = (days * 24 + hours) * 60 + number(part("minute"))
    minutes -= _offsets(pc.if_else(days > 0, part("zone"), ""), column, asker)
    fraction = number(pc.utf8_slice_codeunits(pc.utf8_rpad(part("fraction"), 6, "0"), 0, 6))
    return np.where(days > 0, (minutes * 60 + number(part("second"))) * 10**6 + fraction, 0)


def _days(cells: pa.Array, column: Column) -> np.ndarray:
    encoded = cells.dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    day_first = (date.settle(Sample("", texts)) | column.parsing)["day_first"]

    def ordinal(text: str) -> int:
        day = f"{text}0101" if re.fullmatch(r"[12][0-9]{3}", text) else ""
        day = day or date.read_date(text, day_first) or ""
        try:
            first = datetime.date(int(day[:4]), int(day[4:6]), 1)
        except ValueError:
            return 0
        return first.toordinal() + int(day[6:])

    return np.array(list(map(ordinal, texts)), np.int64)[encoded.indices.to_numpy()]


def _offsets(cells: pa.Array, column: Column, asker: str) -> np.ndarray:
    """Minutes ahead of UTC."""
    encoded = pc.utf8_upper(pc.utf8_trim(cells, " ()[]")).dictionary_encode()
    zones, minutes = encoded.dictionary.to_pylist(), []
    for zone in zones:
        if found := re.search(OFFSET, zone):
            sign, hour, minute = found.groups("0")
            minutes.append((int(hour) * 60 + int(minute)) * (1 if sign == "+" else -1))
        elif zone in ZONES or len(set(zones) - {""}) == 1:  # a single zone changes no order
            minutes.append(ZONES.get(zone, 0) * 60)
        else:
            raise InputError(
                f"{asker}: the time zone {zone!r} in {column.source}'s {column.name!r} is "
                "unknown or ambiguous; write it as an offset, such as +05:30"
            )
    return np.array(minutes, np.int64)[encoded.indices.to_numpy()]
