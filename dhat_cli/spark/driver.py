"""What needs the rows in one place: labels, rules, earlier ids, and a folder for later commands.

The driver then holds the cells, which are a small part of what the local engine would need.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from dhat_cli.errors import InputError
from dhat_cli.io.records import Records
from dhat_cli.options import Options
from dhat_cli.resolve.links import DOUBTS
from dhat_cli.spark.rows import Layout
from dhat_cli.spark.shards import Shards, arrays
from dhat_cli.stages import Decision, Scored

MOST_BYTES = 2**31 - 1  # of cells; an Arrow column of strings holds no more
ABOUT_ROWS = ("labels", "previous", "same", "within")


def all_records(rows: Shards, layout: Layout, options: Options, wanted: bool) -> Records | None:
    """None if they are too many, or if they are not `wanted` and no option needs them."""
    asking = [name for name in ABOUT_ROWS if getattr(options, name)]
    fits = layout.sizes.sum() <= MOST_BYTES
    if asking and not fits:
        raise InputError(
            f"--{asking[0]} works on Spark for up to 2 GiB of cells; leave it out, or drop columns"
        )
    return layout.records(rows.gather("rows").sort_by("0")) if fits and (asking or wanted) else None


def whole_decision(decisions: Shards, model: dict[str, Any]) -> Decision:
    _, cluster, confidence = arrays(decisions.gather("placed").sort_by("0"))
    links = decisions.gather("links").sort_by([("0", "ascending"), ("1", "ascending")])
    decision = Decision(Scored(*arrays(links)), cluster, confidence, model)
    found = decisions.collect(lambda _, got: (got.get("doubts"), got.get("histogram")))
    if doubts := [table for table, _ in found if table is not None]:
        left, right, scores = arrays(pa.concat_tables(doubts))
        nearest = np.argsort(np.abs(scores - model["threshold"]), kind="stable")[:DOUBTS]
        decision.doubtful = Scored(left[nearest], right[nearest], scores[nearest])
        decision.histogram = np.sum([arrays(table)[0] for _, table in found], axis=0).tolist()
    return decision
