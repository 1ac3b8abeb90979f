"""The fitted numbers of the default method. `make train-xlink` regenerates weights.json."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("weights.json")


class Weights(NamedTuple):
    """One set serves every language."""

    channels: dict[str, float]  # log-odds per unit
    prior: float  # log-odds, where half of the records have a partner
    crowding: float  # the share of its rivals' evidence that a text loses
    overlap: float  # how far the odds follow the share of records that have a partner
    same_text: float  # what the channels give two spellings of one name


def load() -> Weights:
    return Weights(**json.loads(FILE.read_bytes()))
