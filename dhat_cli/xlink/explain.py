"""The evidence in a folder that xlink wrote, for `dhat explain` and `dhat report`."""

from __future__ import annotations

from typing import Any

import numpy as np

from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.stages import Pairs
from dhat_cli.xlink import auto, paper
from dhat_cli.xlink.fields import Field, Side, tidied_source
from dhat_cli.xlink.link import own_rows


def explain(
    records: Records,
    schema: Schema,
    model: dict[str, Any],
    arrays: dict[str, np.ndarray],
    pairs: Pairs,
) -> list[dict[str, float]]:
    """Two records of one table are never compared, so they have only the odds against them."""
    across = records.source_of[pairs.left] != records.source_of[pairs.right]
    found: list[dict[str, float]] = []
    if across.any():
        sources = [tidied_source(records.sources[at]) for at in model["order"]]
        fields = []
        for name in model["fields"]:
            left, right = (
                Side(source, [c for c in schema.fields()[name] if c.source == source.name], code)
                for source, code in zip(sources, model["languages"], strict=True)
            )
            fields.append(Field(left, right))
        own = own_rows(records, Pairs(pairs.left[across], pairs.right[across]), model["order"])
        if model["method"] == "paper":
            found = paper.explain(fields[0], arrays, own)
        else:
            found = auto.explain(fields, model, arrays, own)
    return [found.pop(0) if is_across else {"in the same file": -25.0} for is_across in across]
