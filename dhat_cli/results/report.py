"""report.html: one offline page. Users' text reaches it only as JSON, and is shown as text."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from dhat_cli.io.folder import Folder, writing
from dhat_cli.io.labels import label_lines, labels_text
from dhat_cli.io.records import Records
from dhat_cli.results import summary
from dhat_cli.results.evidence import compare, in_log_odds
from dhat_cli.results.saved import Saved, load_saved
from dhat_cli.stages import Pairs, Scored

MOST_PAIRS, LONGEST_CELL = 200, 600
SIZES = (1, 2, 3, 4, 5, 6, 11, 101)  # where each bar of cluster sizes starts


def write_report(directory: Path) -> list[str]:
    with writing(directory, "report") as draft:
        content = _content(draft.folder)
        draft.path("report.html").write_bytes(_page(content).encode())
    return [f"{len(content['pairs'])} pair(s) to check: {directory / 'report.html'}"]


def _page(content: dict[str, Any]) -> str:
    page, script = (
        files(__package__).joinpath(f"report.{kind}").read_text("utf-8") for kind in ("html", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = page.replace("{digest}", digest).replace("{script}", script)
    return page.replace("{content}", json.dumps(content).replace("<", r"\u003c"))


def _content(folder: Folder) -> dict[str, Any]:
    saved, schema, ids = load_saved(folder), folder.schema, folder.records.ids()
    decision, labels = saved.decision, saved.labels
    sizes = np.bincount(decision.cluster)
    counts = np.histogram(sizes, [*SIZES, np.inf])[0].tolist()
    ends = [*(size - 1 for size in SIZES[1:]), None]
    bars = [
        f"{a}" if a == b else f"{a}–{b}" if b else f"{a}+" for a, b in zip(SIZES, ends, strict=True)
    ]
    return {
        "title": ", ".join(source.name for source in ids.sources),
        "summary": summary.duplicates_line(len(decision.cluster), *_counts(decision.cluster)),
        "profile": summary.profile_rows(schema),
        "weights": decision.model.get("weights", {}),
        "threshold": decision.model.get("threshold"),
        "histogram": decision.histogram,
        "sizes": list(zip(bars, counts, strict=True)),
        "unit": "log-odds" if in_log_odds(schema) else "votes",
        "pairs": _pairs(folder, saved, ids),
        # Labels that the run was given are saved again, so that one file collects them all.
        "labels": labels_text(ids, labels, folder.records.some),
    }


def _pairs(folder: Folder, saved: Saved, ids: Records) -> list[dict[str, Any]]:
    decision = saved.decision
    offered = decision.doubtful
    if offered is None or not len(offered.left):
        weakest = np.argsort(decision.links.score, kind="stable")
        offered = Scored(*(column[weakest] for column in decision.links))
    labelled = set(zip(saved.labels.left.tolist(), saved.labels.right.tolist(), strict=True))
    first = zip(
        *(column[: MOST_PAIRS + len(labelled)].tolist() for column in offered[:2]), strict=True
    )
    chosen = [n for n, pair in enumerate(first) if pair not in labelled][:MOST_PAIRS]
    left, right, scores = (column[chosen] for column in offered)
    comparisons = compare(
        folder.records.some, folder.schema, decision, Pairs(left, right), scores.tolist()
    )
    together = (decision.cluster[left] == decision.cluster[right]).tolist()
    return [
        {
            "ids": [each.left, each.right],
            "csv": line,
            "matched": matched,
            "score": each.score,
            "total": each.total,
            "lines": [[x.name, _short(x.left), _short(x.right), x.evidence] for x in each.lines],
        }
        for each, line, matched in zip(
            comparisons, label_lines(ids, folder.records.some, left, right), together, strict=True
        )
    ]


def _short(cell: str) -> str:
    return cell if len(cell) <= LONGEST_CELL else cell[:LONGEST_CELL] + "…"


def _counts(cluster: np.ndarray) -> tuple[int, int, int]:
    sizes = np.bincount(cluster)
    return int(np.count_nonzero(sizes)), int(np.count_nonzero(sizes > 1)), sizes.max(initial=0)
