"""What the page is given: the result in plain words, its rows, and the pairs to check."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa

from dhat_cli.io.folder import Folder
from dhat_cli.io.identity import row_keys
from dhat_cli.io.ids import full_ids
from dhat_cli.io.labels import HEADER
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema
from dhat_cli.io.write import csv_lines
from dhat_cli.report import choice
from dhat_cli.results import summary
from dhat_cli.results.columns import counterparts
from dhat_cli.results.evidence import compare, in_log_odds
from dhat_cli.results.saved import Saved, load_saved
from dhat_cli.stages import Pairs

SIZES = (1, 2, 3, 4, 5, 6, 11, 101)  # where each bar of cluster sizes starts


def content_of(folder: Folder) -> dict[str, Any]:
    saved, schema, stored = load_saved(folder), folder.schema, folder.records
    decision, is_probability = saved.decision, in_log_odds(schema)
    doubtful = choice.doubtful_pairs(decision, is_probability)
    sample, matches = choice.random_matches(decision, len(stored.sources))
    needed = np.concatenate([*doubtful[:2], *sample, *saved.labels[:2]])
    rows = choice.shown_rows(decision, len(stored.file.schema_arrow), needed)
    records = stored.some(rows)

    pairs = Pairs(*map(np.append, doubtful[:2], sample))
    scores = [*doubtful.score.tolist(), *[None] * len(sample.left)]
    comparisons = compare(stored.some, schema, decision, pairs, scores)
    compared = [
        {"rows": [left, right], "score": each.score, "lines": each.lines}
        for left, right, each in zip(*(ends.tolist() for ends in pairs), comparisons, strict=True)
    ]
    weights = decision.model.get("weights", {})
    if not all("near misses" in own for own in weights.values()) or not weights:
        weights = _mean_evidence(compared, decision.cluster)
    sizes = np.bincount(decision.cluster)
    return {
        "title": ", ".join(source.name for source in records.sources),
        # The browser keeps answers under this, for as long as the rows are the same.
        "identity": f"{folder.manifest['files']['records.parquet']}-{len(decision.cluster)}",
        "commands": _commands(folder, records),
        "counts": {
            "rows": len(decision.cluster),
            "clusters": int(np.count_nonzero(sizes)),
            "several": int(np.count_nonzero(sizes > 1)),
            "largest": int(sizes.max(initial=0)),
            "links": len(decision.links.score),
            "sure": int(np.count_nonzero(decision.links.score >= summary.SURE)),
            "matches": matches,
        },
        "sureScore": summary.SURE,
        "isProbability": is_probability,
        "threshold": decision.model.get("threshold"),
        "deciding": summary.deciding_fields(weights),
        "weights": list(weights.items()),
        "histogram": decision.histogram,
        "sizes": _size_bars(sizes),
        "profile": summary.profile_rows(schema),
        "fields": [[name, _described(columns)] for name, columns in schema.fields().items()],
        "doubtful": compared[: len(doubtful.left)],
        "sample": compared[len(doubtful.left) :],
        "labelsHeader": HEADER,
        "labels": np.column_stack(saved.labels).tolist(),
        **_table(records, schema, saved, rows),
    }


def _table(records: Records, schema: Schema, saved: Saved, rows: np.ndarray) -> dict[str, Any]:
    """The rows by column, with counterparts of different files under one heading."""
    groups = counterparts(records, schema).values()
    columns = []
    for group in groups:
        cells: list[str] = []
        for source in records.sources:
            own = group.get(source.name)
            cells += source.table[own.name].to_pylist() if own else [""] * len(source.ids)
        field = next((column.field for column in group.values() if column.used), None)
        columns.append(_described(group.values()) | {"field": field, "cells": cells})
    names, cluster = full_ids(records, np.arange(len(rows))), saved.decision.cluster
    by_row = {
        "number": rows.tolist(),
        "name": names.to_pylist(),
        "cluster": saved.cluster_id[rows].tolist(),
        "clusterSize": np.bincount(cluster)[cluster[rows]].tolist(),
        "confidence": saved.decision.confidence[rows].astype(float).round(3).tolist(),
        # For a labels file. A pair across two files is written with its bare ids.
        "key": row_keys(records),
        "nameCell": _csv_cells(names),
    }
    if len(records.sources) == 2:
        by_row |= {"idCell": _csv_cells(records.ids), "file": records.source_of.tolist()}
    return {"columns": columns, "rows": by_row}


def _csv_cells(texts: pa.Array) -> list[str]:
    return csv_lines(pa.table([texts], ["cell"]))[0].to_pylist()


def _described(columns: Iterable[Column]) -> dict[str, Any]:
    by_file: dict[str, list[str]] = {}
    fillers = []
    for column in columns:
        by_file.setdefault(column.source, []).append(column.name)
        fillers += column.fillers
    headings = dict.fromkeys(" + ".join(names) for names in by_file.values())
    return {"headings": list(headings), "fillers": fillers}


def _mean_evidence(compared: list[dict], cluster: np.ndarray) -> dict[str, dict[str, float]]:
    """For a model that does not state it: each column's mean over the pairs of the page."""
    found: dict[str, dict[str, list[float]]] = {}
    for pair in compared:
        group = "near misses" if np.ptp(cluster[pair["rows"]]) else "matches"
        for line in pair["lines"]:
            if line.evidence is not None and (line.left or line.right):
                own = found.setdefault(line.name, {"matches": [], "near misses": []})
                own[group].append(line.evidence)
    return {
        name: {group: fmean(values or [0]) for group, values in own.items()}
        for name, own in found.items()
    }


def _commands(folder: Folder, records: Records) -> dict[str, str]:
    """`afresh` is for a labels file from which an earlier label was withdrawn."""
    path = str(folder.path)
    path = f"./{path}" if path.startswith("-") else path
    again, forget = ["dhat", "match", path], ["--forget", "labels"]
    if folder.schema.method == "xlink":  # it always starts afresh
        guessed = ["xlink", "link", *(f"{source.name}.csv" for source in records.sources)]
        again, forget = [*folder.manifest.get("command", guessed), "-o", path], []
    return {
        "apply": shlex.join([*again, "--labels", "labels.csv"]),
        "afresh": shlex.join([*again, *forget, "--labels", "labels.csv"]),
        "merge": shlex.join(["dhat", "merge", path, "-o", "clean.csv"]),
    }


def _size_bars(sizes: np.ndarray) -> list[tuple[str, int]]:
    counts = np.histogram(sizes, [*SIZES, np.inf])[0].tolist()
    ends = [*(size - 1 for size in SIZES[1:]), None]
    names = [
        f"{a}" if a == b else f"{a}–{b}" if b else f"{a}+" for a, b in zip(SIZES, ends, strict=True)
    ]
    return list(zip(names, counts, strict=True))
