"""What a user can choose besides the options of dhat."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

THRESHOLD = 0.9  # a wrong link in a catalogue costs more than a missed one


@dataclass(frozen=True)
class Choices:
    language: str | None = None
    encoder: str | None = None
    map: Path | None = None
    top: int = 15

    # The paper's method
    source_vectors: Path | None = None
    target_vectors: Path | None = None
    source_corpus: Path | None = None
    target_corpus: Path | None = None
