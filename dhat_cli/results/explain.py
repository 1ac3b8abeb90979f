"""Why two records are, or are not, in one cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from dhat_cli.errors import InputError
from dhat_cli.io.folder import Folder
from dhat_cli.io.ids import find_rows, full_ids
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.options import Options
from dhat_cli.results.evidence import Comparison, cells_by_field, compare, in_log_odds
from dhat_cli.results.saved import Saved, load_saved, stored_rules
from dhat_cli.results.summary import aligned
from dhat_cli.stages import Pairs

MOST_ROWS, MOST_LINKS = 30, 30
MOST_CHECKED = 1000  # rows of each cluster, against the rules


def explanation(directory: Path, names: Sequence[str]) -> list[str]:
    folder = Folder(directory)
    saved, ids = load_saved(folder), folder.records.ids()
    return describe(ids, folder.records.some, folder.schema, saved, names, stored_rules(folder))


def describe(
    ids: Records,
    fetch: Callable[[np.ndarray], Records],
    schema: Schema,
    saved: Saved,
    names: Sequence[str],
    options: Options,
) -> list[str]:
    """Lines about a pair of records, or about the cluster of one."""
    sides = (0, 1) if len(ids.sources) == len(names) == 2 else (None, None)
    rows = sorted(
        int(find_rows(ids, pa.array([name.encode(errors="replace").decode()]), "explain", side)[0])
        for name, side in zip(names, sides, strict=False)
    )
    if len(rows) == 1:
        return _cluster(fetch, schema, saved, rows[0])
    left, right = rows
    if left == right:
        raise InputError("explain: both ids name the same record; give one to see its cluster")
    decision = saved.decision
    link, doubt = _value(decision.links, left, right), _value(decision.doubtful, left, right)
    pair = Pairs(np.array([left]), np.array([right]))
    [comparison] = compare(fetch, schema, decision, pair, [doubt if link is None else link])

    first, second = saved.cluster_id[rows]
    if first != second:
        verdict = [f"No match: they are in the clusters {first} and {second}."]
        if options.same or options.within:
            verdict += _rules_between(fetch, schema, decision.cluster, rows, options)
    elif link is None:
        verdict = [f"Both are in cluster {first}, linked through other records."]
    else:
        verdict = [f"A match: both are in cluster {first}."]
    if (label := _value(saved.labels, left, right)) is not None:
        verdict.append(f"A label says that they are {'the same' if label else 'different'}.")
    if saved.candidates and _value(saved.candidates, left, right) is None:
        verdict.append("This pair was never a candidate, so the run did not compare it.")
    elif link is None and doubt is None:
        verdict.append("This is the pair's own score, before other pairs are taken into account.")
    if schema.method == "auto":
        verdict.append(
            "A column's log-odds are what the pair would lose if that column were blank."
        )
    return [*_table(comparison, in_log_odds(schema)), "", *verdict]


def _rules_between(
    fetch: Callable[[np.ndarray], Records],
    schema: Schema,
    cluster: np.ndarray,
    pair: list[int],
    options: Options,
) -> list[str]:
    """The rules that keep two rows apart, or else their clusters."""
    from dhat_cli.resolve.rules import Rules

    sides = [np.union1d(np.flatnonzero(cluster == cluster[r])[:MOST_CHECKED], [r]) for r in pair]
    rows = np.union1d(*sides)
    records = fetch(rows)
    rules = Rules.of(records, schema, options, [])
    if broken := rules.broken(*np.searchsorted(rows, pair)[:, None]):
        return [f"The rule {name} keeps them apart." for name, _ in broken]
    return [
        f"The rule {name} keeps their clusters apart, "
        f"by {' and '.join(full_ids(records, own).to_pylist())}."
        for name, own in rules.broken(*(np.searchsorted(rows, side) for side in sides))
    ]


def _value(pairs: Sequence[np.ndarray] | None, left: int, right: int) -> float | None:
    """The last column's value for a pair, if the pair is listed."""
    if pairs is None:
        return None
    rows = np.flatnonzero(pairs[0] == left)
    rows = rows[pairs[1][rows] == right]
    return float(pairs[-1][rows[0]]) if len(rows) else None


def _table(comparison: Comparison, log_odds: bool) -> list[str]:
    rows = [["", comparison.left, comparison.right, "log-odds" if log_odds else "   votes", ""]]
    for name, left, right, evidence, remark in comparison.lines:
        rows.append([name, left, right, "" if evidence is None else f"{evidence:+8.3f}", remark])
    rows.append(["total", "", "", f"{comparison.total:+8.3f}", ""])
    rows.append(["score", "", "", f"{comparison.score:8.4f}", ""])
    return aligned(rows, 44)


def _cluster(
    fetch: Callable[[np.ndarray], Records], schema: Schema, saved: Saved, row: int
) -> list[str]:
    decision = saved.decision
    members = np.flatnonzero(decision.cluster == decision.cluster[row])
    shown = np.union1d(members[:MOST_ROWS], [row])
    records = fetch(shown)
    cells = cells_by_field(records, schema)
    fields = list(dict.fromkeys(name for cell in cells for name in cell if cell[name]))[:12]
    names = full_ids(records, np.arange(len(shown))).to_pylist()
    table = [["id", "confidence", *fields]]
    for name, confidence, cell in zip(names, decision.confidence[shown], cells, strict=True):
        table.append([name, f"{confidence:.4f}", *(cell.get(field, "") for field in fields)])
    more = f", of which {len(shown)} are shown" if len(shown) < len(members) else ""
    lines = [f"Cluster {saved.cluster_id[row]} has {len(members):,} row(s){more}.", ""]
    lines += aligned(table, 30)

    links = decision.links
    inside = np.flatnonzero(decision.cluster[links.left] == decision.cluster[row])
    inside = inside[np.argsort(links.score[inside], kind="stable")[:MOST_LINKS]]
    pairs = Pairs(links.left[inside], links.right[inside])
    table = [["linked", "with", "score", "most for", "most against"]]
    for link in compare(fetch, schema, decision, pairs, links.score[inside].tolist()):
        # A line with no cells, such as the prior, is no column.
        weighed = sorted(
            (x.evidence, x.name) for x in link.lines if x.evidence and x.left + x.right
        )
        pro = [f"{name} {value:+.2f}" for value, name in weighed[::-1][:3] if value > 0]
        contra = [f"{name} {value:+.2f}" for value, name in weighed[:2] if value < 0]
        table.append(
            [link.left, link.right, f"{link.score:.4f}", ", ".join(pro), ", ".join(contra)]
        )
    return [*lines, "", *aligned(table)] if len(inside) else lines
