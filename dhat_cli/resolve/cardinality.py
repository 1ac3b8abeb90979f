"""Which files have duplicates of their own: as the user says, and as it turned out."""

from __future__ import annotations

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.io.records import Records

MOST_LISTED = 8  # files


def exclusive_files(cardinality: str, files: int) -> list[bool] | None:
    """Per file: whether it is free of duplicates. None if that is to be inferred."""
    if cardinality == "auto":
        return None
    if files == 1:
        raise InputError("--cardinality is about links between files; leave it out for one file")
    first, rest = (side == "one" for side in cardinality.split("-to-"))
    return [first, *[rest] * (files - 1)]


def describe(records: Records, cluster: np.ndarray, exclusive: list[bool] | None) -> list[str]:
    if len(records.sources) == 1:
        return []
    files = np.split(cluster, records.starts[1:-1])
    repeats = [len(rows) - int(np.count_nonzero(np.bincount(rows))) for rows in files]
    sides = ["one" if alone else "many" for alone in exclusive or [not n for n in repeats]]
    how = "as given" if exclusive else "inferred"
    if len(sides) > MOST_LISTED:
        some = f"{np.count_nonzero(repeats):,} of {len(sides):,} files"
        return [f"cardinality: {how}; {some} have duplicates of their own"]
    shape = f"{'-to-'.join(sides)}, {how}"
    own = [
        f"; {source.name} has {count:,} duplicate{'s' * (count > 1)} of its own"
        for source, count in zip(records.sources, repeats, strict=True)
        if count
    ]
    return [f"cardinality: {shape}{''.join(own)}"]
