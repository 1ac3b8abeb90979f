"""The network's arithmetic in PyTorch, which gives it gradients, and its weights at the start."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dhat_cli.compare.features import Features
from dhat_cli.compare.names import FIELD_FEATURES, RECORD_FEATURES
from dhat_cli.kernel import kernel
from dhat_cli.score.adapt import FIELD_INPUTS, TABLE_INPUTS
from dhat_cli.score.arithmetic import Arithmetic, pool, sum_scale
from dhat_cli.score.levels import RATES
from dhat_cli.score.rivals import END_FEATURES, HABITS

ENTRY, PAIR, REASONS, VERDICT, CONTEXT, END = 40, 64, 32, 7, 64, 32  # widths of the layers
DROPOUT = 0.12
# Each layer's inputs and outputs, and whether it has offsets.
LAYERS = {
    "field": (FIELD_INPUTS, CONTEXT, True),
    "table": (2 * CONTEXT + TABLE_INPUTS, CONTEXT, True),
    "field_in_table": (CONTEXT, CONTEXT, True),
    "table_in_field": (CONTEXT, CONTEXT, False),
    "field_offsets": (CONTEXT, ENTRY, True),
    "field_gains": (CONTEXT, ENTRY, True),
    "table_offsets": (CONTEXT, PAIR, True),
    "entry": (len(FIELD_FEATURES), ENTRY, False),
    "rates": (RATES, ENTRY, False),
    "pooled": (2 * ENTRY, PAIR, False),
    "record": (len(RECORD_FEATURES), PAIR, False),
    "pair": (PAIR, REASONS, True),
    "verdict": (REASONS, VERDICT, True),
    "habits": (HABITS, END, True),
    "own_file": (END, END, True),
    "partner_file": (END, END, False),
    "verdict_at_end": (VERDICT, END, False),
    "end": (END_FEATURES, END, False),
    "both_ends": (END, END, True),
    "change": (END, 1, True),
}
# These start small, so that the first steps learn from the pair and not from noise about it.
QUIET = ("field_offsets", "field_gains", "table_offsets", "rates")
QUIET += ("change", "verdict", "verdict_at_end")


def first_weights() -> dict[str, Tensor]:
    weights = {}
    for name, (inputs, outputs, has_offsets) in LAYERS.items():
        weights[name] = torch.randn(inputs, outputs) * (0.2 if name in QUIET else 1) / inputs**0.5
        if has_offsets:
            weights[f"{name}.offset"] = torch.zeros(outputs)
    weights["verdict.offset"][0] = -0.5
    return weights


class Differentiable(Arithmetic):
    def array(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.float32))

    def plain(self, values: Tensor) -> np.ndarray:
        return values.detach().numpy()

    def relu(self, values: Tensor, offsets: Tensor) -> Tensor:
        return (values + offsets).relu_()

    def sigmoid(self, values: Tensor) -> Tensor:
        return values.sigmoid()

    def highest(self, values: Tensor) -> Tensor:
        return values.amax(0)

    def join(self, parts: Sequence[Tensor], axis: int = -1) -> Tensor:
        return torch.cat(list(parts), axis)

    def take(self, values: Tensor, rows: np.ndarray) -> Tensor:
        return values.index_select(0, torch.from_numpy(rows))

    def dropout(self, values: Tensor) -> Tensor:
        return torch.nn.functional.dropout(values, DROPOUT)

    def pool(self, hidden: Tensor, features: Features, offsets: Tensor, gains: Tensor) -> Tensor:
        return _Pool.apply(hidden, offsets, gains, features)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, offsets: Tensor, gains: Tensor, features: Features
    ) -> Tensor:
        hidden, offsets, gains = (part.detach().numpy() for part in (hidden, offsets, gains))
        ctx.inputs = hidden, features.starts, features.fields, offsets, gains
        ctx.pooled = pool(*ctx.inputs)
        return torch.from_numpy(ctx.pooled)

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        found = _pool_slopes(*ctx.inputs, ctx.pooled, slopes.contiguous().numpy())
        return *map(torch.from_numpy, found), None


@kernel
def _pool_slopes(
    hidden: np.ndarray,
    starts: np.ndarray,
    fields: np.ndarray,
    offsets: np.ndarray,
    gains: np.ndarray,
    pooled: np.ndarray,
    slopes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    width, zero = hidden.shape[1], np.float32(0)
    of_hidden, of_offsets, of_gains = (
        np.empty_like(hidden),
        np.zeros_like(gains),
        np.zeros_like(gains),
    )
    through = np.empty(width, np.float32)
    for pair in range(len(starts) - 1):
        scale = sum_scale(starts[pair + 1] - starts[pair])
        peaks, of_sums, of_peaks = pooled[pair, width:], slopes[pair, :width], slopes[pair, width:]
        for entry in range(starts[pair], starts[pair + 1]):
            field = fields[entry]
            # Short loops, each of which writes one array, are the ones that get vectorised.
            for unit in range(width):
                value = hidden[entry, unit] + offsets[field, unit]
                of_peak = of_peaks[unit] * np.float32(value * gains[field, unit] >= peaks[unit])
                through[unit] = (of_sums[unit] * scale + of_peak) * np.float32(value > zero)
            for unit in range(width):
                of_hidden[entry, unit] = through[unit] * gains[field, unit]
            for unit in range(width):
                of_offsets[field, unit] += of_hidden[entry, unit]
            for unit in range(width):
                of_gains[field, unit] += through[unit] * (
                    hidden[entry, unit] + offsets[field, unit]
                )
    return of_hidden, of_offsets, of_gains
