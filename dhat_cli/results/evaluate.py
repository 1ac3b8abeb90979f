"""Score the files in a result folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.arrays import distinct, joint, pair_numbers, parted
from dhat_cli.errors import InputError
from dhat_cli.io import stored
from dhat_cli.io.documents import load_json
from dhat_cli.io.folder import Folder
from dhat_cli.io.ids import find_rows
from dhat_cli.io.pairs import answers, named_ids, pair_rows, required_column
from dhat_cli.io.read import as_records, find_column, read_table
from dhat_cli.io.records import Records
from dhat_cli.options import Options
from dhat_cli.resolve.linkage import components
from dhat_cli.results import metrics
from dhat_cli.results.saved import load_saved
from dhat_cli.results.summary import reduction_ratio
from dhat_cli.stages import Pairs


@dataclass
class Truth:
    label: np.ndarray  # per row, shared by the rows of one thing
    known: np.ndarray  # per row, whether the truth speaks of it
    keys: np.ndarray | None = None  # the true pairs, if a list of them links two files

    def holds(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if self.keys is None:
            return self.label[left] == self.label[right]
        return np.isin(pair_numbers(left, right), self.keys)

    def pairs_across(self, split: int) -> int:
        if self.keys is not None:
            return len(self.keys)
        sides = (self.label, self.label[:split], self.label[split:])
        everywhere, left, right = map(metrics.pairs_within, sides)
        return everywhere - left - right


def evaluate(directory: Path, truth_path: Path) -> dict[str, float]:
    """Every measure that the folder holds the files for."""
    folder = Folder(directory)
    records, found, candidates = _read_result(folder)
    truth = as_truth(records, read_table(truth_path, Options()), str(truth_path))
    scores: dict[str, float] = {}
    if found is not None:
        links = None
        if len(records.sources) == 2:
            links = Pairs(*pair_rows(records, _read_parts(folder, "pairs.csv"), "pairs.csv"))
        scores |= score_decision(records, truth, found, links)
    if candidates:
        scores |= score_candidates(records, truth, candidates)
    if (folder.path / "ranking.csv").exists():
        table = _read_parts(folder, "ranking.csv")
        left, right = pair_rows(records, table, "ranking.csv")
        rank = required_column(table, "rank", "ranking.csv").cast(pa.int64()).to_numpy()
        split = records.starts[1]
        queries = int(np.isin(truth.label[:split], truth.label[split:]).sum())
        scores |= metrics.precision_at(left, rank, truth.holds(left, right), queries)
    return scores


def as_truth(records: Records, table: pa.Table, where: str) -> Truth:
    known = np.ones(len(records), bool)
    if not find_column(table, "left_id"):
        column = find_column(table, "cluster") or find_column(table, "cluster_id")
        if not column or not find_column(table, "id"):
            raise InputError(f"{where}: it needs the columns left_id,right_id or id,cluster")
        rows = find_rows(records, named_ids(table, "id", "source", where), where)
        names = pc.utf8_trim_whitespace(table[column].combine_chunks())
        named = pc.not_equal(names, "").to_numpy(zero_copy_only=False)
        label = np.arange(len(records)) + len(names)  # a blank cluster means "alone"
        label[rows[named]] = _codes(names)[named]
        return Truth(label, np.isin(np.arange(len(records)), rows))
    if find_column(table, "match"):
        table = table.filter(answers(table, where)[0])
    left, right = pair_rows(records, table, where)
    label = components(len(records), left, right)
    if len(records.sources) != 2:
        return Truth(label, known)
    across = records.source_of[left] != records.source_of[right]
    return Truth(label, known, distinct(pair_numbers(left, right)[across]))


def score_decision(
    records: Records, truth: Truth, found: np.ndarray, links: Pairs | None
) -> dict[str, float]:
    """Two files are scored by their links, anything else by the pairs within its clusters."""
    found, true = found[truth.known], truth.label[truth.known]
    if links is None:
        counts = list(map(metrics.pairs_within, (joint(found, true), found, true)))
    else:
        left, right = _across(records, truth, links)
        correct = int(truth.holds(left, right).sum())
        counts = [correct, len(left), truth.pairs_across(records.starts[1])]
    return metrics.pairwise(*counts) | metrics.b_cubed(found, true)


def score_candidates(records: Records, truth: Truth, pairs: Pairs) -> dict[str, float]:
    if len(records.sources) == 2:
        # Identical rows are compared once, so a row's true duplicates share its candidates.
        own = records.source_of[pairs.left] == records.source_of[pairs.right]
        own &= truth.label[pairs.left] == truth.label[pairs.right]
        group = components(len(records), pairs.left[own], pairs.right[own])
        left, right = _across(records, truth, pairs)
        found = distinct(pair_numbers(group[left], group[right])[truth.holds(left, right)])
        if truth.keys is None:
            sizes = np.bincount(group)
            reached = int(np.prod(sizes[np.array(parted(found))], axis=0).sum())
        else:
            wanted = pair_numbers(*group[np.array(parted(truth.keys))])
            reached = int(np.isin(wanted, found).sum())
        true = truth.pairs_across(records.starts[1])
    else:
        correct = truth.holds(*pairs)
        groups = components(len(records), pairs.left[correct], pairs.right[correct])
        reached, true = metrics.pairs_within(groups), metrics.pairs_within(truth.label)
    return {
        "candidate_pairs": len(pairs.left),
        "blocking_recall": reached / true if true else 1.0,
        "reduction_ratio": reduction_ratio(records, *pairs),
    }


def _across(records: Records, truth: Truth, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs that join two files, among the rows that the truth speaks of."""
    left, right = parted(distinct(pair_numbers(*pairs)))
    kept = records.source_of[left] != records.source_of[right]
    kept &= truth.known[left] & truth.known[right]
    return left[kept], right[kept]


def _read_result(folder: Folder) -> tuple[Records, np.ndarray | None, Pairs | None]:
    """The records' ids, their clusters and the candidates."""
    if "records.parquet" not in folder.manifest["files"]:
        return *_read_clusters(folder), None
    records = folder.records.ids()
    if folder.has("candidates.parquet") and not folder.has("decision.bin"):
        return records, None, stored.read_candidates(folder.file("candidates.parquet"))
    saved = load_saved(folder)
    folder.file("clusters.csv")
    return records, saved.decision.cluster, saved.candidates


def _read_clusters(folder: Folder) -> tuple[Records, np.ndarray]:
    """For a folder with only the CSV files, such as one that Spark wrote."""
    table = _read_parts(folder, "clusters.csv")
    cluster = _codes(required_column(table, "cluster_id", "clusters.csv"))
    schema = folder.path / "schema.json"
    listed = load_json(schema).get("columns", []) if schema.exists() else []
    order = [column["source"] for column in listed]
    # A single file may have a column of its own by that name.
    several = table.column_names[2:3] == ["source"] and len(set(order)) != 1
    sources = table["source"].combine_chunks() if several else pa.repeat("", len(table))
    names = sources.unique().to_pylist() or [""]
    names.sort(key=(order + names).index)
    wanted = [find_column(table, name) for name in (folder.manifest.get("id_column") or "id", "id")]
    columns = [*filter(None, wanted)] or [
        table.column_names[min(2 + several, table.num_columns - 1)]
    ]
    ids = pa.table({"id": table[columns[0]]})
    rows = [np.flatnonzero(pc.equal(sources, name).to_numpy(False)) for name in names]
    tables = {name: ids.take(part) for name, part in zip(names, rows, strict=True)}
    return as_records(tables, Options(), []), cluster[np.concatenate(rows)]


def _read_parts(folder: Folder, name: str) -> pa.Table:
    path = folder.file(name) if folder.has(name) else folder.path / name
    parts = sorted(p for p in path.glob("*.csv") if p.stat().st_size) if path.is_dir() else [path]
    if not parts or not path.exists():
        raise InputError(f"{path} has not been made yet; run `dhat run FILE... -o {folder.path}`")
    options = Options(encoding="utf-8", delimiter=",")
    tables = [read_table(part, options) for part in parts]
    return pa.concat_tables(tables, promote_options="default")


def _codes(names: pa.Array) -> np.ndarray:
    return names.dictionary_encode().indices.to_numpy()
