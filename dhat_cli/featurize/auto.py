"""Records made ready for comparison."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dhat_cli.featurize import tokens
from dhat_cli.featurize.compare import (
    FIELD_FEATURES,
    RECORD_FEATURES,
    Layout,
    compare,
    record_weights,
)
from dhat_cli.featurize.texts import WITH_NUMBERS, Field, Texts
from dhat_cli.featurize.tokens import Rarity
from dhat_cli.kinds.person import nickname_pairs
from dhat_cli.stages import Pairs

WHOLE_RECORD = "whole record"


def feature_names(fields: list[Field]) -> list[tuple[str, str]]:
    per_field = [(field.name, feature) for field in fields for feature in FIELD_FEATURES]
    return per_field + [(WHOLE_RECORD, feature) for feature in RECORD_FEATURES]


@dataclass(frozen=True)
class Comparer:
    """Any batch of texts, with what was counted on all of them."""

    texts: Texts
    fields: list[Field]
    rarity: Rarity
    typical_weight: float

    @cached_property
    def longest(self) -> int:
        return tokens.longest_row(self.texts)

    @cached_property
    def layout(self) -> Layout:
        measures = np.array([field.kind.measure for field in self.fields], np.int64)
        numeric = np.isin(measures, WITH_NUMBERS)
        columns = np.where(numeric, np.cumsum(numeric) - 1, -1)
        return Layout(
            measures,
            np.array([field.kind.weight for field in self.fields]),
            columns,
            nickname_pairs(),
            self.typical_weight,
        )

    def __call__(self, pairs: Pairs) -> np.ndarray:
        left, right = (np.array(rows, np.int32) for rows in pairs)
        return compare(self.texts, self.rarity, self.layout, self.longest, left, right)


def known(features: np.ndarray) -> np.ndarray:
    """A missing value is no evidence."""
    return np.where(np.isnan(features), np.float32(0), features)


def fit_comparer(texts: Texts, fields: list[Field], rows: np.ndarray) -> Comparer:
    distinct = np.array([sum(column.distinct for column in field.columns) for field in fields])
    counts = tokens.count(texts, np.sort(rows), len(fields), tokens.table_size(len(rows)))
    rarity = tokens.rarity(counts, np.minimum(1, distinct / counts.cells.clip(1)))
    measures = np.array([field.kind.measure for field in fields], np.int64)
    sample = rows[:: max(1, len(rows) // 1000)].copy()
    weights = record_weights(texts, rarity, measures, tokens.longest_row(texts), sample)
    return Comparer(texts, fields, rarity, float(np.median(weights) if len(weights) else 0) + 1e-6)
