"""Pairs of records side by side, with what each column says about them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.io.ids import full_ids
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.results.columns import counterparts
from dhat_cli.stages import Decision, Evidence, Pairs

METHODS = {
    "auto": "dhat_cli.matcher",
    "paper": "dhat_cli.paper.method",
    "xlink": "dhat_cli.xlink.explain",
}
ALONE, CONTEXT = "this pair alone", "other pairs and labels"
OTHER_RELEASE = "the release that scored it"
LOWEST_SHOWN = 1e-6  # scores are written with six decimals


class Line(NamedTuple):
    name: str
    left: str
    right: str
    evidence: float | None  # None for a column that has no weight of its own
    remark: str = ""


@dataclass
class Comparison:
    left: str
    right: str
    lines: list[Line]
    total: float
    score: float


def in_log_odds(schema: Schema) -> bool:
    """The paper's method adds up shares of the vote; the others add up log-odds."""
    return schema.method != "paper"


def compare(
    fetch: Callable[[np.ndarray], Records],
    schema: Schema,
    decision: Decision,
    pairs: Pairs,
    scores: list[float | None],
) -> list[Comparison]:
    """`fetch` gives the records in some rows. A pair without a final score gets its own."""
    if not scores:
        return []
    if schema.method not in METHODS:
        raise InputError(f"schema.json: the method must be one of {', '.join(METHODS)}")
    rows, local = np.unique(np.concatenate(pairs), return_inverse=True)
    records, own_pairs = fetch(rows), Pairs(*local.astype(np.int32).reshape(2, -1))
    method, source, context = import_module(METHODS[schema.method]), (records, own_pairs), CONTEXT
    if schema.method == "auto" and method.needs_all_records(decision.model):
        source, context = (fetch(np.arange(len(decision.cluster))), pairs), OTHER_RELEASE
    evidence = method.explain(source[0], schema, decision.model, decision.arrays, source[1])
    names = full_ids(records, np.arange(len(rows))).to_pylist()
    cells = cells_by_field(records, schema)
    comparisons = []
    for left, right, found, score in zip(*own_pairs, evidence, scores, strict=True):
        # The parts of the other methods are the terms of a sum.
        is_sum = not isinstance(found, Evidence)
        parts, own, remarks = Evidence(found, float(sum(found.values())), {}) if is_sum else found
        lines = [
            Line(
                name,
                cells[left].get(name, ""),
                cells[right].get(name, ""),
                parts.get(name),
                remarks.get(name, ""),
            )
            for name in {**cells[left], **cells[right], **parts}
        ]
        lines = [line for line in lines if line.left or line.right or line.evidence]
        lines += [] if is_sum else [Line(ALONE, "", "", own)]
        total = own
        if score is None:
            score = _probability(own) if in_log_odds(schema) else own
        else:
            total = _log_odds(score, own) if in_log_odds(schema) else score
        if abs(total - own) >= 0.0005:
            lines.append(Line(context, "", "", total - own))
        comparisons.append(Comparison(names[left], names[right], lines, total, score))
    return comparisons


def cells_by_field(records: Records, schema: Schema) -> list[dict[str, str]]:
    """Per row: its cells under the names that the evidence uses, then those of unused columns."""
    name_of = {
        (column.source, column.name): column.field if column.used else f"({name})"
        for name, group in counterparts(records, schema).items()
        for column in group.values()
    }
    rows = []
    for source in records.sources:
        for record in source.table.to_pylist():
            row: dict[str, str] = {}
            for column, cell in record.items():
                if name := name_of.get((source.name, column)):
                    row[name] = f"{row.get(name, '')} {cell}".strip()
            rows.append(row)
    return rows


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _log_odds(score: float, own: float) -> float:
    """Near 0 and 1 a score no longer tells its log-odds, so the pair's own stand if they fit."""
    if abs(_probability(own) - score) <= LOWEST_SHOWN:
        return own
    score = min(max(score, LOWEST_SHOWN / 2), 1 - LOWEST_SHOWN / 2)
    return math.log(score / (1 - score))
