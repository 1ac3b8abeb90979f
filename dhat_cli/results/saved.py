"""An outcome's files: writing them, and reading the decision back."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dhat_cli.io import stored
from dhat_cli.io.documents import as_json, load_json
from dhat_cli.io.folder import Draft, Folder
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.io.write import guard_note, write_csv
from dhat_cli.options import Options
from dhat_cli.parallel import in_parallel
from dhat_cli.results.folds import pairings
from dhat_cli.results.memory import save_memory
from dhat_cli.results.tables import Outcome
from dhat_cli.stages import Decision, Labels, Pairs, Scored


class Saved(NamedTuple):
    decision: Decision
    candidates: Pairs | None
    labels: Labels
    cluster_id: np.ndarray


def save_profile(draft: Draft, records: Records, schema: Schema) -> None:
    draft.path("schema.json").write_bytes(as_json(dataclasses.asdict(schema)))
    stored.write_records(draft.path("records.parquet"), records)
    if len(records.sources) > 1:
        draft.remembered["fields"] = pairings(schema)


def save_table(draft: Draft, name: str, table: pa.Table, verbatim: bool) -> int:
    with draft.path(name).open("wb") as file:
        return write_csv(table, file, verbatim)


def save_outcome(
    draft: Draft,
    outcome: Outcome,
    verbatim: bool,
    with_profile: bool = True,
    ranking: pa.Table | None = None,
) -> None:
    tables = {
        "clusters.csv": outcome.clusters(),
        "pairs.csv": outcome.pairs(),
        "changes.csv": outcome.changes,
        "ranking.csv": ranking,
    }
    jobs: list[Callable[[], int | None]] = [partial(_save_decision, draft, outcome)]
    if with_profile:
        jobs.append(partial(save_profile, draft, outcome.records, outcome.schema))
    for name, table in tables.items():
        if table is not None:
            jobs.append(partial(save_table, draft, name, table, verbatim))
    guarded = sum(count or 0 for count in in_parallel(lambda job: job(), jobs))
    draft.notes += guard_note(guarded)
    save_memory(draft, outcome.memory)
    lineage = outcome.memory.lineage
    draft.remembered["highest_cluster_id"] = lineage.highest if lineage else 0


def _save_decision(draft: Draft, outcome: Outcome) -> None:
    decision = outcome.decision
    draft.path("model.json").write_bytes(as_json(decision.model))
    arrays = {
        "cluster": decision.cluster,
        "cluster_id": outcome.cluster_id,
        "confidence": decision.confidence,
        "histogram": np.array(decision.histogram, np.int64),
    }
    groups = {
        "links": decision.links._asdict(),
        "doubtful": decision.doubtful._asdict() if decision.doubtful else {},
        "candidates": outcome.candidates._asdict() if outcome.candidates else {},
        "labels": outcome.labels._asdict(),
        "method": decision.arrays,
    }
    for group, members in groups.items():
        arrays |= {f"{group}.{name}": array for name, array in members.items()}
    stored.write_arrays(draft.path("decision.bin"), arrays)


def stored_rules(folder: Folder) -> Options:
    """The --same and --within that the folder's result obeys."""
    deciding = folder.manifest.get("deciding", {})
    return Options(same=deciding.get("same", ()), within=deciding.get("within", ()))


def load_saved(folder: Folder) -> Saved:
    folder.file("schema.json")
    arrays = stored.read_arrays(folder.file("decision.bin"))

    def group(name: str) -> dict[str, np.ndarray]:
        prefix = f"{name}."
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    decision = Decision(
        links=Scored(**group("links")),
        cluster=arrays["cluster"],
        confidence=arrays["confidence"],
        model=load_json(folder.file("model.json")),
        doubtful=Scored(**group("doubtful")) if group("doubtful") else None,
        histogram=arrays["histogram"].tolist(),
        arrays=group("method"),
    )
    candidates = Pairs(**group("candidates")) if group("candidates") else None
    return Saved(decision, candidates, Labels(**group("labels")), arrays["cluster_id"])
