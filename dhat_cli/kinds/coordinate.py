"""Latitudes and longitudes in decimal degrees, compared by their distance."""

from __future__ import annotations

import pyarrow as pa

from dhat_cli.kinds import quantity
from dhat_cli.kinds.kind import DEGREES, Kind, Parsed, Parsing, Sample


def detect(sample: Sample) -> bool:
    if sample.share(r"-?(1[0-7]\d|\d\d?)([.,]\d+)?") < 0.95:
        return False
    return sample.hints(r"\b(lat|lon|lng)") or sample.share(r".*[.,]\d{4,}") > 0.3


def parse(cells: pa.Array, parsing: Parsing) -> Parsed:
    return quantity.parse(cells, parsing)


COORDINATE = Kind("coordinate", "numeric", detect, parse, quantity.settle, DEGREES)
