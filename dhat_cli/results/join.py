"""The user's rows, in their order, each with its best partners in a reference beside it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import places_in_groups
from dhat_cli.io.header import unique_names
from dhat_cli.results.tables import rounded
from dhat_cli.stages import Scored


class Lines(NamedTuple):
    """At least one for each of the user's rows."""

    rows: np.ndarray
    partners: np.ndarray  # -1 for none
    scores: np.ndarray
    ranks: np.ndarray  # from 1
    is_match: np.ndarray

    @property
    def matches(self) -> Scored:
        return Scored(*(part[self.is_match] for part in self[:3]))


def best_partners(found: Scored, owners: np.ndarray, cut: float, top: int | None) -> Lines:
    """`owners` gives each of the user's rows its number in `found.left`; equal rows share one.

    Without `top`, a row gets its match or nothing. With it, also partners under the cut.
    """
    order = np.lexsort((found.right, -found.score, found.left))
    left, right, scores = (part[order] for part in found)
    if top is None:
        left, right, scores = (part[scores > cut] for part in (left, right, scores))
    first = np.searchsorted(left, owners)
    counts = np.minimum(np.searchsorted(left, owners, "right") - first, top or 1)
    rows = np.repeat(np.arange(len(owners)), counts.clip(1))
    ranks = places_in_groups(rows)
    places = np.where(counts[rows] > 0, first[rows] + ranks, -1)
    partners, scores = np.append(right, -1)[places], np.append(scores, np.nan)[places]
    return Lines(rows, partners, scores, ranks + 1, (ranks == 0) & (scores > cut))


def side_by_side(
    own: pa.Table, lines: Lines, keys: dict[str, pa.Array], theirs: pa.Table, ranked: bool
) -> pa.Table:
    """`keys` and `theirs` hold what to show of each partner: its ids, and its cells."""
    none = lines.partners < 0
    partners = pa.array(lines.partners, mask=none)
    added = {name: values.take(partners) for name, values in keys.items()}
    added = {
        "match_id": added.pop("match_id"),
        "match_score": pa.array(rounded(lines.scores), mask=none),
        **added,
    }
    if ranked:
        added |= {"match_rank": pa.array(lines.ranks, mask=none), "matched": lines.is_match}
    names = [*own.column_names, *unique_names([*added, *theirs.column_names], own.column_names)]
    columns = [*own.take(lines.rows).columns, *added.values(), *theirs.take(partners).columns]
    return pa.table(columns, names=names)
