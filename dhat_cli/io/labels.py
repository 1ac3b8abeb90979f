"""A user's answers about pairs: left_id,right_id,match."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import pyarrow as pa

from dhat_cli.errors import InputError
from dhat_cli.io.ids import full_ids
from dhat_cli.io.pairs import answers, pair_rows
from dhat_cli.io.read import read_table
from dhat_cli.io.records import Records
from dhat_cli.options import Options
from dhat_cli.stages import Labels


def read_labels(records: Records, options: Options) -> Labels:
    """The labels in `options.labels`: distinct, sorted, with left < right, and consistent."""
    if options.labels is None:
        return Labels(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, bool))
    return as_labels(records, read_table(options.labels, Options()), str(options.labels))


def as_labels(records: Records, table: pa.Table, where: str) -> Labels:
    yes, no = answers(table, where)
    left, right = pair_rows(records, table.filter(yes | no), where)
    rows = np.column_stack([np.minimum(left, right), np.maximum(left, right), yes[yes | no]])
    left, right, match = np.unique(rows, axis=0).T
    labels = Labels(left, right, match.astype(bool))
    if chain := _contradiction(labels):
        names = full_ids(records, np.array(chain)).to_pylist()
        raise InputError(
            f"{where}: the labels say that {' = '.join(names)}, but also that {names[0]} and "
            f"{names[-1]} differ; correct one of them"
        )
    return Labels(*(part[left != right] for part in labels))


def _contradiction(labels: Labels) -> list[int]:
    """A chain of rows labelled the same whose two ends are labelled different, if there is one."""
    same = defaultdict(list)
    different = []
    for left, right, match in zip(*(part.tolist() for part in labels), strict=True):
        if match:
            same[left].append(right)
            same[right].append(left)
        else:
            different.append((left, right))
    group: dict[int, int] = {}
    for row in list(same):
        if row not in group:
            group |= dict.fromkeys(_reach(same, row), row)
    for left, right in different:
        if group.get(left, left) == group.get(right, right):
            towards, chain = _reach(same, right), [left]
            while chain[-1] != right:
                chain.append(towards[chain[-1]])
            return chain
    return []


def _reach(neighbours: dict[int, list[int]], start: int) -> dict[int, int]:
    """Every row connected to `start`, with the next row on the shortest way back."""
    towards, queue = {start: start}, [start]
    for row in queue:
        for other in neighbours[row]:
            if other not in towards:
                towards[other] = row
                queue.append(other)
    return towards
