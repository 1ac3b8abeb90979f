"""What the stages hand to each other, and what a method must provide."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.options import Options


class Pairs(NamedTuple):
    """Row numbers (int32), with left < right."""

    left: np.ndarray
    right: np.ndarray


class Scored(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    score: np.ndarray


class Labels(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    match: np.ndarray  # bool


class Evidence(NamedTuple):
    """Why one pair scores as it does, before other pairs and labels have their say."""

    parts: dict[str, float]  # by field
    total: float
    remarks: dict[str, str]  # by field, in plain words


@dataclass
class Decision:
    links: Scored  # the rows of pairs.csv
    cluster: np.ndarray  # per row, the lowest row of its cluster
    confidence: np.ndarray  # per row, how sure its place is
    model: dict[str, Any]  # the content of model.json
    notes: list[str] = field(default_factory=list)  # lines for the summary
    doubtful: Scored | None = None  # the decisions worth a person's look, most useful first
    histogram: list[int] = field(default_factory=list)  # candidates' scores, 20 even bins
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # what `explain` needs besides


class Matcher(Protocol):
    """One method, bound to the records that it works on."""

    notes: list[str]  # lines for the summary, appended by any stage

    def __init__(self, records: Records, schema: Schema, options: Options) -> None: ...

    @staticmethod
    def profile(records: Records, options: Options) -> Schema: ...

    def block(self) -> Pairs:
        """Distinct candidates, sorted by left and then right."""

    def feature_names(self) -> list[str]: ...

    def featurize(self, pairs: Pairs) -> np.ndarray:
        """A float32 row per pair of one batch, NaN where a value is missing. Thread-safe."""

    def match(self, pairs: Pairs, features: Iterable[np.ndarray], labels: Labels) -> Decision:
        """Decide, from batches of features in the order of the pairs."""
