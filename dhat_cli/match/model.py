"""The fitted model, and its form in model.json."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dhat_cli.errors import InputError


@dataclass
class Model:
    weights: np.ndarray  # log-odds per unit of each feature
    bias: float
    # The rest is per file, or per file (row) and other file (column).
    shifts: np.ndarray = field(default_factory=lambda: np.zeros((1, 1)))  # for common partners
    sharing: np.ndarray = field(default_factory=lambda: np.zeros((1, 1)))  # see `compete`
    has_duplicates: np.ndarray = field(default_factory=lambda: np.ones(1, bool))
    own_bias: float = 0.0  # added for a pair within one of several files

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """A missing value, given as zero, is no evidence."""
        return features @ self.weights.astype(np.float32) + np.float32(self.bias)

    def saved(self, names: list[tuple[str, str]]) -> dict[str, Any]:
        weights: dict[str, dict[str, float]] = {}
        for (group, feature), weight in zip(names, self.weights.tolist(), strict=True):
            weights.setdefault(group, {})[feature] = weight
        arrays = {name: getattr(self, name).tolist() for name in ARRAYS}
        return {"weights": weights, "bias": self.bias, "own_bias": self.own_bias, **arrays}

    def round(self) -> Model:
        """To what model.json holds, so that a saved model decides as this one does."""
        arrays = [np.round(array, 6) for array in (self.shifts, self.sharing)]
        bias, own_bias = round(float(self.bias), 4), round(float(self.own_bias), 4)
        return Model(np.round(self.weights, 4), bias, *arrays, self.has_duplicates, own_bias)


ARRAYS = ("shifts", "sharing", "has_duplicates")


def load(saved: dict[str, Any], names: list[tuple[str, str]], files: int, where: str) -> Model:
    try:
        known, wanted = set(saved["weights"]), {group for group, _ in names}
        if known != wanted:
            raise InputError(
                f"{where}: the model and the files differ in the columns "
                f"{', '.join(sorted(known ^ wanted))}; add its --schema, or leave out --model"
            )
        model = Model(
            np.array([saved["weights"][group][feature] for group, feature in names], float),
            float(saved["bias"]),
            np.array(saved["shifts"], float),
            np.array(saved["sharing"], float),
            np.array(saved["has_duplicates"], bool),
            float(saved["own_bias"]),
        )
        if not math.isfinite(model.weights.sum() + model.bias + model.shifts.sum()):
            raise ValueError
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{where}: not a whole model of the default method; fit it again"
        ) from None
    shapes = {model.shifts.shape, model.sharing.shape, model.has_duplicates.shape * 2}
    if shapes != {(files, files)}:
        raise InputError(f"{where}: it was fitted on another number of files; leave out --model")
    return model


def probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
