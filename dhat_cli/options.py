"""Everything that a user can choose, with its default."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    method: str = "auto"

    # Reading and writing
    id_column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    verbatim: bool = False

    # Columns
    align: tuple[str, ...] = ()  # each LEFT=RIGHT
    ignore: tuple[str, ...] = ()
    schema: Path | None = None

    # The default method
    threshold: float = 0.5
    cardinality: str = "auto"  # or one-to-one, many-to-one, one-to-many, many-to-many
    labels: Path | None = None
    model: Path | None = None
    previous: Path | None = None

    # The paper's method
    theta: float = 0.7
    min_coverage: float = 0.1
    features: str = "syntactic"
    vectors: tuple[Path, ...] = ()
