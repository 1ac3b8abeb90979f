"""report.html: one offline page. Users' text reaches it only as JSON, and is shown as text."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from dhat_cli.io.folder import writing
from dhat_cli.report.content import content_of
from dhat_cli.results.summary import counted

SCRIPTS = (
    "elements",
    "answers",
    "review",
    "clusters",
    "overview",
    "page",
)  # each uses those before


def write_report(directory: Path) -> list[str]:
    with writing(directory, "report") as draft:
        content = content_of(draft.folder)
        draft.path("report.html").write_bytes(_page(content).encode())
    doubtful = counted(len(content["doubtful"]), "doubtful pair")
    return [f"open {directory / 'report.html'} in a browser; it has {doubtful} to check"]


def _page(content: dict[str, Any]) -> str:
    def text(name: str) -> str:
        return files(__package__).joinpath(name).read_text("utf-8")

    script = '"use strict";\n' + "\n".join(text(f"{name}.js") for name in SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = text("page.html").replace("{digest}", digest).replace("{style}", text("page.css"))
    data = json.dumps(content, separators=(",", ":")).replace("<", r"\u003c")
    return page.replace("{script}", script).replace("{content}", data)
