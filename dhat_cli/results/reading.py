"""What a row was taken to be: the donor, or the donation.

Where one name stands on rows that differ elsewhere, both readings make sense, and only the user
knows which is meant. So the summary says which it was, and how to get the other.
"""

from __future__ import annotations

import shlex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema, field_cells

SAMPLED_ROWS, MOST_FIELDS, FEWEST_PAIRS = 20_000, 60, 8
SELDOM, MOSTLY = 0.25, 0.75  # shares of the pairs in which a field agrees
REPEATED = 0.25  # of the rows, the share whose name another cluster has too
VARIED = 8  # distinct values; a field with fewer often agrees by chance
EVENTS = ("date", "quantity")  # the roles that tell one event from the next
NAMES = ("person", "given name", "surname")


def reading_lines(records: Records, schema: Schema, cluster: np.ndarray) -> list[str]:
    fields = [
        c for c in schema.fields().values() if len({k.source for k in c}) == len(records.sources)
    ]
    fields = fields[:MOST_FIELDS]
    if schema.method != "auto" or len(fields) < 2:
        return []
    # Whole clusters, since a sample of rows would hold few pairs.
    rows = np.flatnonzero(cluster % (len(cluster) // SAMPLED_ROWS + 1) == 0)
    sample, cluster = records.some(rows), cluster[rows]
    values = np.stack([_values(sample, columns) for columns in fields])
    columns = [own[0] for own in fields]
    return _as_one(columns, values, cluster) or _as_many(columns, values, cluster)


def _as_one(columns: list[Column], values: np.ndarray, cluster: np.ndarray) -> list[str]:
    order = np.argsort(cluster, kind="stable")
    together = np.flatnonzero(np.diff(cluster[order]) == 0)
    agreement = _agreement(values, order[together], order[together + 1])
    kept = [c for c, share in zip(columns, agreement, strict=True) if share > MOSTLY]
    varying = [
        c for c, a in zip(columns, agreement, strict=True) if a < SELDOM and c.role in EVENTS
    ]
    if not (kept and any(column.role == "date" for column in varying)):
        return []
    kept.sort(key=lambda column: -column.distinct)
    return [
        f"rows count as one where {_names(kept)} agree, as with {_flags('--on', kept[:4])}, "
        f"although {_names(varying)} differ; if each row is a thing of its own, add "
        f"{_flags('--same', varying[:3])}"
    ]


def _as_many(columns: list[Column], values: np.ndarray, cluster: np.ndarray) -> list[str]:
    naming = [at for at, column in enumerate(columns) if column.role in NAMES]
    texts = [at for at, column in enumerate(columns) if column.role == "text"]
    naming = naming or sorted(texts, key=lambda at: columns[at].distinct)[-1:]
    if not naming:
        return []
    order = np.lexsort((cluster, *values[naming]))
    one, other = order[:-1], order[1:]
    ours, theirs = values[naming][:, one], values[naming][:, other]
    namesakes = (ours == theirs).all(axis=0) & (ours >= 0).any(axis=0)
    namesakes &= cluster[one] != cluster[other]
    if namesakes.sum() < max(FEWEST_PAIRS, REPEATED * len(cluster)):
        return []
    agreement = _agreement(values, one[namesakes], other[namesakes])
    kept = [
        column
        for at, column in enumerate(columns)
        if at in naming or (agreement[at] > MOSTLY and column.distinct >= VARIED)
    ]
    varying = [c for c, share in zip(columns, agreement, strict=True) if share < MOSTLY]
    # Namesakes in a long list of people share nothing else, and have no dates or amounts.
    if not varying or (len(kept) == len(naming) and all(c.role not in EVENTS for c in varying)):
        return []
    return [
        f"each row counts as a thing of its own where {_names(varying)} differ, although "
        f"{_names(kept)} agree; to match by those alone, add {_flags('--on', kept[:4])}"
    ]


def _values(records: Records, columns: list[Column]) -> np.ndarray:
    """A number for each distinct value, and -1 for a blank."""
    cells = pa.concat_arrays([field_cells(source, columns) for source in records.sources])
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    return np.where(pc.equal(cells, ""), -1, cells.dictionary_encode().indices)


def _agreement(values: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Per field, the share of these pairs that agree. NaN if too few of them are filled."""
    filled = (values[:, one] >= 0) & (values[:, other] >= 0)
    counts = filled.sum(axis=1)
    equal = (filled & (values[:, one] == values[:, other])).sum(axis=1)
    return np.where(counts >= FEWEST_PAIRS, equal / counts.clip(1), np.nan)


def _names(columns: list[Column]) -> str:
    *first, last = [column.name for column in columns[:4]]
    return f"{', '.join(first)} and {last}" if first else f"the values of {last}"


def _flags(option: str, columns: list[Column]) -> str:
    return " ".join(f"{option} {shlex.quote(column.name)}" for column in columns)
