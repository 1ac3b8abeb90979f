"""The lines that tell a person what a stage did."""

from __future__ import annotations

import re
import shlex
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from dhat_cli.io.ids import full_ids
from dhat_cli.io.read import name_key
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.parallel import settings
from dhat_cli.results.reading import reading_lines
from dhat_cli.stages import Decision, Scored

SURE = 0.9  # the lowest score of a match that counts as sure
MOST_NAMED = 5  # columns or files in one line


def read_lines(records: Records) -> list[str]:
    sizes = [
        f"{source.name}: {counted(len(source.ids), 'row')}, "
        f"{counted(source.table.num_columns, 'column')}"
        for source in records.sources
    ]
    if len(sizes) > 2 * MOST_NAMED:
        sizes = [f"{len(sizes):,} files: {counted(len(records), 'row')}"]
    return [*records.notes, *sizes]


def profile_rows(schema: Schema) -> list[list[str]]:
    rows = [["file", "column", "compared as", "type", "filled", "distinct", "notes"]]
    for column in schema.columns:
        remarks = [] if column.used else [f"not used: {column.reason or 'by the schema'}"]
        remarks += [f"unit: {column.unit}"] if column.unit else []
        remarks += [f"fillers: {', '.join(column.fillers[:3])}"] if column.fillers else []
        kind = f"{column.type} ({column.role})" if column.role else column.type
        field = column.field if column.used else "-"
        counts = [f"{column.coverage:.0%}", f"{column.distinct:,}"]
        rows.append([column.source, column.name, field, kind, *counts, "; ".join(remarks)])
    return rows


def possible_pairs(records: Records) -> int:
    sizes = np.diff(records.starts).tolist()
    return sizes[0] * sizes[1] if len(sizes) == 2 else len(records) * (len(records) - 1) // 2


def reduction_ratio(records: Records, left: np.ndarray, right: np.ndarray) -> float:
    """The share of the possible pairs that are no candidates. Of two files: pairs across them."""
    count = len(left)
    if len(records.sources) == 2:
        count = int(np.count_nonzero(records.source_of[left] != records.source_of[right]))
    return 1 - count / max(possible_pairs(records), 1)


def candidates_line(records: Records, left: np.ndarray, right: np.ndarray) -> str:
    ratio = reduction_ratio(records, left, right)
    return f"{len(left):,} candidate pairs, reduction ratio {ratio:.6f}"


def decision_lines(records: Records, schema: Schema, decision: Decision) -> list[str]:
    cluster, sizes = decision.cluster, np.bincount(decision.cluster)
    clusters = int(np.count_nonzero(sizes))
    if len(records.sources) == 1:
        several, largest = int(np.count_nonzero(sizes > 1)), int(sizes.max(initial=0))
        lines = [duplicates_line(len(cluster), clusters, several, largest)]
    else:
        lines = []
        for source, own in zip(
            records.sources, np.split(cluster, records.starts[1:-1]), strict=True
        ):
            if len(lines) < MOST_NAMED:
                matched = int(np.count_nonzero(np.bincount(own)[own] < sizes[own]))
                lines.append(f"{source.name}: {matched_line(matched, len(own))}")
        lines.append(f"a merge leaves {counted(clusters, 'row')} of {len(cluster):,}")
        lines += scripts_line(records, schema)
    trust = trust_lines(records, schema, decision.links, decision.model)
    return lines + trust + reading_lines(records, schema, cluster)


def scripts_line(records: Records, schema: Schema) -> list[str]:
    """Two files in different scripts share too little for any method but xlink."""
    if schema.method == "xlink" or len(records.sources) != 2:
        return []
    tables = [s.table.drop_columns(s.id_column or []).slice(0, 100) for s in records.sources]
    one, other = (
        script_of("".join(cell[:100] for cells in t.columns[:50] for cell in cells.to_pylist()))
        for t in tables
    )
    line = f"warning: the files are in {one} and {other} script; `xlink link` is made for that"
    return [line] if one and other and one != other else []


def script_of(text: str) -> str:
    """That of most letters. A sign of the East Asian scripts stands for several letters."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(unicodedata.normalize("NFKC", text)).items():
        name = re.split("[ -]", unicodedata.name(letter, "LATIN"))[0]
        script = "Han" if name in ("CJK", "HIRAGANA", "KATAKANA") else name.title()
        scripts[script] += count * _width(letter) * letter.isalpha()
    return max(+scripts, key=scripts.__getitem__, default="")


def duplicates_line(rows: int, clusters: int, several: int, largest: int) -> str:
    line = f"{rows - clusters:,} of {counted(rows, 'row')} "
    line += "is a duplicate" if rows - clusters == 1 else "are duplicates"
    return line + f", in {counted(several, 'cluster')} (largest: {largest:,} rows)" * (several > 0)


def matched_line(matched: int, rows: int) -> str:
    return f"{matched:,} of your {counted(rows, 'row')} matched"


def trust_lines(
    records: Records, schema: Schema, links: Scored, model: dict[str, Any]
) -> list[str]:
    """How sure the matches are and what they rest on. A terminal also gets three of them."""
    lines = paired_line(schema) if len(records.sources) > 1 else []
    if not len(links.score):
        return lines
    if model.get("method") == "paper":  # its scores are shares of a vote, and no probabilities
        lines.append(counted(len(links.score), "matched pair"))
    else:
        sure = int(np.count_nonzero(links.score >= SURE))
        lines.append(
            f"{counted(len(links.score), 'matched pair')}: {sure:,} sure (a score of {SURE} or "
            f"more) and {len(links.score) - sure:,} doubtful"
        )
    if schema.method == "auto":
        lines += deciding_line(model["weights"])
    return lines + (_examples(records, schema, links) if settings.progress else [])


def deciding_fields(weights: dict[str, dict[str, float]]) -> list[str]:
    """From each field's mean evidence in matches and in near misses."""
    say = {name: own["matches"] - min(own["near misses"], 0) for name, own in weights.items()}
    strongest = sorted(say, key=say.__getitem__, reverse=True)[:MOST_NAMED]
    return [name for name in strongest if say[name] > say[strongest[0]] / 5]


def deciding_line(weights: dict[str, dict[str, float]]) -> list[str]:
    names = deciding_fields(weights)
    return [f"decided mostly by: {', '.join(names)}"] if names else []


def paired_line(schema: Schema) -> list[str]:
    pairings = []
    for columns in schema.fields().values():
        by_file: dict[str, list[str]] = {}
        for column in columns:
            by_file.setdefault(column.source, []).append(column.name)
        sides = {name_key(" ".join(names)): " + ".join(names) for names in by_file.values()}
        pairings += [" = ".join(sides.values())] * (len(by_file) > 1)
    pairings.sort(key=lambda text: " = " not in text)  # those of unlike names most need a look
    shown, more = pairings[: 3 * MOST_NAMED], len(pairings) - 3 * MOST_NAMED
    line = f"paired across files: {', '.join(shown)}" + f" and {more:,} more" * (more > 0)
    return [line] if pairings else []


def _examples(records: Records, schema: Schema, links: Scored) -> list[str]:
    """The surest match, a middling one and the least sure."""
    order, used = np.argsort(-links.score, kind="stable"), [c for c in schema.columns if c.used]
    lines = []
    for link in dict.fromkeys(order[[0, len(order) // 2, -1]].tolist()):
        rows = np.array([links.left[link], links.right[link]])
        heads = f"{links.score[link]:.3f}", "least sure" if link == order[-1] else ""
        for head, row, name in zip(heads, rows, full_ids(records, rows).to_pylist(), strict=True):
            source = records.sources[records.source_of[row]]
            place = row - records.starts[records.source_of[row]]
            cells = (source.table[c.name][place].as_py() for c in used if c.source == source.name)
            lines.append([f"  {head}", name, " | ".join(filter(None, cells))])
    return ["for example:", *aligned(lines, 80)]


def next_line(directory: Path | None, decision: Decision) -> list[str]:
    if np.array_equal(decision.cluster, np.arange(len(decision.cluster))):
        return []
    if directory is None:
        return ["next: add -o out, and `dhat merge out` gives one row per cluster"]
    folder = shlex.quote(str(directory))
    return [
        f"next: `dhat report {folder}` to check the matches, `dhat merge {folder}` to merge them"
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Users' text must neither break a line nor steer the terminal, nor reverse what follows."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]", " ", text)


def aligned(rows: list[list[str]], limit: int = 60) -> list[str]:
    """Rows of cells as lines with the columns lined up."""
    rows = [[printable(c[: limit - 1] + "…" if len(c) > limit else c) for c in r] for r in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
