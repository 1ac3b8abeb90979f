"""One row per cluster. Unless a rule calculates it, every value is a cell of one of its rows."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.arrays import joint
from dhat_cli.errors import InputError
from dhat_cli.io.database import Table
from dhat_cli.io.export import check_output, export
from dhat_cli.io.folder import Folder, writing
from dhat_cli.io.header import unique_names
from dhat_cli.io.ids import full_ids
from dhat_cli.io.read import name_key
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema, field_cells
from dhat_cli.io.write import guard_note
from dhat_cli.parallel import in_parallel
from dhat_cli.results import totals
from dhat_cli.results.columns import Counterparts, counterparts
from dhat_cli.results.folds import ALIGNED, folded, mark_edited, worth
from dhat_cli.results.saved import load_saved, save_table
from dhat_cli.results.summary import counted
from dhat_cli.results.tables import cluster_table
from dhat_cli.schema.moments import moments

OURS = ("cluster_id", "size", "ids")
RULE = r"(?:(.+)=)?(frequent|longest|all|sum|min|max|count|(?:source|newest):.+)"
KEPT = "kept"  # the rule of a column that comes from the row of --keep
NUMBER = r"^\W*\d[\d.,]{0,7}\W*$"
SEPARATOR = " | "


class Plan(NamedTuple):
    rules: Sequence[str] = ()
    keep: str | None = None
    each_row: bool = False


class Merged(NamedTuple):
    table: pa.Table  # a row per cluster
    cluster: np.ndarray  # per input row, its row of the table
    columns: dict[str, Counterparts]
    rules: dict[str, str]  # by column


def write_merged(
    directory: Path, plan: Plan, output: Path | Table | None, verbatim: bool
) -> list[str]:
    check_output(output)

    def made(folder: Folder, notes: list[str]) -> tuple[pa.Table, str]:
        cluster_id, records = load_saved(folder).cluster_id, folder.records.all()
        mark_edited(folder.schema, folder.manifest.get("fields"))
        found = merged(records, folder.schema, cluster_id, plan, notes)
        line = f"{counted(len(cluster_id), 'row')} merged into {len(found.table):,}"
        if plan.each_row:
            return beside_each_row(records, found), f"{line}, beside each row"
        return found.table, line

    if output is None:
        with writing(directory, "merge") as draft:
            table, line = made(draft.folder, draft.notes)
            guarded = save_table(draft, "merged.csv", table, verbatim)
        return [*guard_note(guarded), *draft.notes, f"{line}: {directory / 'merged.csv'}"]
    table, line = made(Folder(directory), notes := list[str]())
    if Path(output).suffix.lower() == ".ris" and not plan.each_row:
        table = table.drop_columns(list(OURS))  # they would only clutter each record's notes
    return [*export(table, output, verbatim), *notes, f"{line}: {output}".removesuffix(": -")]


def merged(
    records: Records, schema: Schema, cluster_id: np.ndarray, plan: Plan, notes: list[str]
) -> Merged:
    ids, cluster, sizes = np.unique(cluster_id, return_inverse=True, return_counts=True)
    schema = _as_ruled(records, schema, plan.rules)
    columns = folded(records, schema, cluster, OURS, notes)
    contested, alone = sizes[cluster] > 1, np.flatnonzero(sizes[cluster] == 1)
    rule_of = _parse_rules(plan.rules, columns, KEPT if plan.keep else "frequent")
    ranks = {
        rule: _rank_rows(rule, "--rule", records, columns, contested)
        for rule in set(rule_of.values())
    }
    kept = _kept_rows(plan.keep, records, columns, cluster, contested) if plan.keep else alone

    def merge(name: str) -> pa.Array:
        rule, (cells, worths) = rule_of[name], _cells(records, columns[name])
        if rule == KEPT:
            return cells.take(kept)
        if rule == "sum":
            parts = _by_file(records, columns[name], cells, np.arange(len(cells)))
            found = [a for own, c in parts for a in totals.amounts(own, c, f"{name}=sum")]
            return totals.sums(found, cluster[_in_files(records, columns[name])], len(ids), name)
        if rule in ("min", "max", "count"):  # to these, a 0 is a number however often it stands
            worths[(worths == 1) & np.asarray(pc.match_substring_regex(cells, NUMBER))] = 2
        if rule == "count":
            return pa.array(np.bincount(cluster[worths == 2], minlength=len(ids)))
        # A filler may be a true zero or a shared phone, so it gives way only to a real value.
        has_real = np.zeros(len(ids), bool)
        has_real[cluster[worths == 2]] = True
        rows = np.flatnonzero((worths > has_real[cluster]) & contested)
        values = cells.take(rows)
        same = joint(cluster[rows], values.dictionary_encode().indices.to_numpy())
        if rule == "all":
            rows = np.sort(np.append(rows[np.unique(same, return_index=True)[1]], alone))
            return _joined(cells.take(rows), cluster[rows], len(ids))
        _, value, counts = np.unique(same, return_inverse=True, return_counts=True)
        merit = pc.utf8_length(values).to_numpy() if rule == "longest" else counts[value]
        if rule in ("min", "max"):
            parts = _by_file(records, columns[name], cells, rows[worths[rows] == 2])
            order = totals.in_order(parts, f"{name}={rule}")
            merit[worths[rows] == 2] = order if rule == "max" else -order
        rows = np.append(rows[_best(cluster[rows], ranks[rule][rows], merit, -rows)], alone)
        chosen = np.full(len(ids), -1)
        chosen[cluster[rows]] = rows
        return cells.take(pa.array(chosen, mask=chosen < 0)).fill_null("")

    members = _joined(full_ids(records, np.arange(len(records))), cluster, len(ids))
    values = in_parallel(merge, list(columns))
    table = pa.table([ids, sizes, members, *values], names=[*OURS, *columns])
    return Merged(table, cluster, columns, rule_of)


def beside_each_row(records: Records, found: Merged) -> pa.Table:
    """Every input row, with its cluster's id and values."""
    table = found.table.take(found.cluster)
    own = cluster_table(records, table["cluster_id"].to_numpy(), None)
    names = unique_names((f"canonical_{name}" for name in found.columns), own.column_names)
    return pa.table([*own.columns, *table.columns[len(OURS) :]], [*own.column_names, *names])


def _kept_rows(
    keep: str,
    records: Records,
    columns: dict[str, Counterparts],
    cluster: np.ndarray,
    contested: np.ndarray,
) -> np.ndarray:
    """Per cluster, the row that --keep asks for. A tie goes to the earlier one."""
    if not re.fullmatch("first|fullest|newest:.+", keep):
        raise InputError(f"--keep {keep}: choose first, fullest or newest:DATE_COLUMN")
    merit = _rank_rows(keep, "--keep", records, columns, contested)
    if keep == "fullest":
        merit = sum((_cells(records, group)[1] == 2 for group in columns.values()), merit)
    rows = _best(cluster, merit, -np.arange(len(cluster)))
    return rows[np.argsort(cluster[rows])]


def _in_files(records: Records, group: Counterparts) -> np.ndarray:
    """A mark on the rows of the files that have this column."""
    return np.array([source.name in group for source in records.sources])[records.source_of]


def _by_file(
    records: Records, group: Counterparts, cells: pa.Array, rows: np.ndarray
) -> list[tuple[pa.Array, Column]]:
    """The cells in these sorted rows, with the column of each file that has one."""
    return [
        (cells.take(rows[records.source_of[rows] == position]), group[source.name])
        for position, source in enumerate(records.sources)
        if source.name in group
    ]


def _as_ruled(records: Records, schema: Schema, rules: Sequence[str]) -> Schema:
    """`price=source:shop` aligns `price` with its counterpart in that file, whatever its name."""
    schema = copy.deepcopy(schema)
    for rule in filter(None, (re.fullmatch("(.+)=source:(.+)", text) for text in rules)):
        for group in counterparts(records, schema).values():
            named = [c for c in group.values() if name_key(c.name) == name_key(rule[1])]
            theirs = group.get(rule[2]) or group.get(Path(rule[2]).stem)
            if named and theirs and theirs not in named:
                for column in (*named, theirs):
                    column.reason = ALIGNED
    return schema


def _best(group: np.ndarray, *criteria: np.ndarray) -> np.ndarray:
    """The positions that lead their group by the first criterion, then by the next."""
    leaders = np.arange(len(group))
    for criterion in criteria:
        merit = criterion[leaders].astype(np.int64)
        highest = np.full(group.max(initial=0) + 1, np.iinfo(np.int64).min)
        np.maximum.at(highest, group[leaders], merit)
        leaders = leaders[merit == highest[group[leaders]]]
    return leaders


def _parse_rules(
    rules: Sequence[str], columns: dict[str, Counterparts], default: str
) -> dict[str, str]:
    particular = {}
    for text in rules:
        parts = re.fullmatch(RULE, text)
        if not parts:
            raise InputError(
                f"--rule {text}: the rules are frequent, longest, all, sum, min, max, count, "
                "source:FILE and newest:DATE_COLUMN, each with or without COLUMN= before it"
            )
        if parts[1]:
            particular[_find(parts[1], columns, "--rule")] = parts[2]
        else:
            default = parts[2]
    return dict.fromkeys(columns, default) | particular


def _find(name: str, columns: dict[str, Counterparts], option: str) -> str:
    """A merged column, by its own name or by the one it has in any file."""
    known = {name_key(c.name): merged for merged, group in columns.items() for c in group.values()}
    known |= {name_key(merged): merged for merged in columns}
    if name_key(name) not in known:
        raise InputError(f"{option}: no column {name!r}; there are {', '.join([*columns][:30])}")
    return known[name_key(name)]


def _cells(records: Records, group: Counterparts) -> tuple[pa.Array, np.ndarray]:
    """A merged column's cell in every row, and its `worth`."""
    cells, worths = [], []
    for source in records.sources:
        column = group.get(source.name)
        cells.append(field_cells(source, [column] if column else []))
        worths.append(worth(cells[-1], column))
    return pa.concat_arrays(cells), np.concatenate(worths)


def _rank_rows(
    rule: str,
    option: str,
    records: Records,
    columns: dict[str, Counterparts],
    contested: np.ndarray,
) -> np.ndarray:
    """How strongly a rule prefers each row, whatever its values."""
    kind, _, argument = rule.partition(":")
    ranks = np.zeros(len(records), np.int64)
    if kind == "source":
        names = [source.name for source in records.sources]
        name = argument if argument in names else Path(argument).stem
        if name not in names:
            raise InputError(f"--rule {rule}: the files are {', '.join(names)}")
        ranks[records.source_of == names.index(name)] = 1
    elif kind == "newest":
        group = columns[_find(argument, columns, option)]
        cells, worths = _cells(records, group)
        rows = np.flatnonzero((worths == 2) & contested)
        parts = _by_file(records, group, cells, rows)
        ranks[rows] = np.concatenate([moments(*part, f"{option} newest") for part in parts])
    return ranks


def _joined(values: pa.Array, cluster: np.ndarray, count: int) -> pa.Array:
    offsets = np.append(0, np.cumsum(np.bincount(cluster, minlength=count))).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, values.take(np.argsort(cluster, kind="stable")))
    return pc.binary_join(lists, SEPARATOR)
