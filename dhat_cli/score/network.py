"""The trained network's layers. `training/` fits its weights through this same code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dhat_cli.compare.features import Features
from dhat_cli.score.arithmetic import Arithmetic, Array
from dhat_cli.score.levels import LEVELS, RATES, slots

LOG_ODDS_UNIT = 5.0  # log-odds enter and leave the layers in this unit


class Tuning(NamedTuple):
    """The network, set to one table."""

    offsets: Array  # per field and hidden unit
    gains: Array
    rates: Array  # per field and level of agreement: see `levels.rates`
    table: Array  # offsets of the layer that sees the whole pair
    lean: Array  # what labels add to the weights of the last layer; the last one is a constant


@dataclass(frozen=True)
class Network:
    weights: Mapping[str, Array]
    arithmetic: Arithmetic = field(default_factory=Arithmetic)

    def plain(self) -> Network:
        """The same weights, where no gradient follows."""
        return Network({name: self.arithmetic.plain(own) for name, own in self.weights.items()})

    def _layer(self, name: str, values: Array) -> Array:
        return values @ self.weights[name] + self.weights[f"{name}.offset"]

    def _hidden(self, name: str, values: Array) -> Array:
        return self.arithmetic.relu(values @ self.weights[name], self.weights[f"{name}.offset"])

    def tune(self, fields: np.ndarray, rates: np.ndarray, table: np.ndarray) -> Tuning:
        """From what is known of each field, and of the table."""
        ops, weights = self.arithmetic, self.weights
        each = self._hidden("field", ops.dropout(ops.array(fields)))
        summary = ops.join([each.mean(0), ops.highest(each), ops.array(table)])
        whole = self._hidden("table", ops.dropout(summary))
        each = ops.relu(self._layer("field_in_table", each), whole @ weights["table_in_field"])
        return Tuning(
            offsets=self._layer("field_offsets", each),
            gains=2 * ops.sigmoid(self._layer("field_gains", each)),
            rates=ops.array(rates),
            table=self._layer("table_offsets", whole),
            lean=ops.array(np.zeros(len(weights["verdict"]) + 1)),
        )

    def reasons(self, features: Features, tuning: Tuning) -> Array:
        """Per pair, the last hidden layer."""
        ops, weights = self.arithmetic, self.weights
        field_of = np.repeat(np.arange(len(tuning.gains)), LEVELS)
        offsets = tuning.rates.reshape(-1, RATES) @ weights["rates"]
        offsets += ops.take(tuning.offsets, field_of)
        hidden = ops.array(features.entries) @ (weights["entry"] / 255)
        features = features._replace(fields=slots(features))
        hidden = ops.pool(hidden, features, offsets, ops.take(tuning.gains, field_of))
        hidden = hidden @ weights["pooled"]
        hidden += ops.array(features.records) @ (weights["record"] / 255)
        return self._hidden("pair", ops.relu(hidden, tuning.table))

    def judge(self, features: Features, tuning: Tuning) -> Array:
        """Per pair on its own: its log-odds, then a few numbers that say why, for `reconsider`."""
        reasons = self.reasons(features, tuning)
        verdicts = self._layer("verdict", reasons)
        log_odds = verdicts[:, 0] * LOG_ODDS_UNIT + reasons @ tuning.lean[:-1] + tuning.lean[-1]
        return self.arithmetic.join([log_odds[:, None], verdicts[:, 1:]])

    def reconsider(
        self, verdicts: Array, ends: np.ndarray, habits: np.ndarray, habit_of: np.ndarray
    ) -> Array:
        """Each pair's log-odds in view of the other pairs at its two ends, and of their files.

        `ends` and `habit_of` have one row for each end, in which each pair has one entry.
        """
        ops, weights = self.arithmetic, self.weights
        files = self._hidden("habits", ops.array(habits))
        own, partner = self._layer("own_file", files), files @ weights["partner_file"]
        # Few pairs of files occur, so each gets its offsets once.
        kinds, kind_of = np.unique(habit_of * len(habits) + habit_of[::-1], return_inverse=True)
        offsets = ops.take(own, kinds // len(habits)) + ops.take(partner, kinds % len(habits))
        pair = verdicts @ weights["verdict_at_end"]
        both = 0
        for end, kind in enumerate(kind_of.reshape(2, -1)):
            hidden = ops.array(ends[end]) @ weights["end"]
            hidden += pair
            both = both + ops.relu(hidden, ops.take(offsets, kind))
        change = self._layer("change", self._hidden("both_ends", both))
        return verdicts[:, 0] + change[:, 0] * LOG_ODDS_UNIT
