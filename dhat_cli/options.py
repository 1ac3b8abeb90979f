"""Everything that a user can choose, with its default."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from dhat_cli.errors import InputError

CHOICES = {
    "method": ("auto", "paper"),
    "cardinality": ("auto", "one-to-one", "many-to-one", "one-to-many", "many-to-many"),
    "features": ("syntactic", "semantic", "hybrid"),
}
REPEATABLE = ("align", "ignore", "vectors", "on", "same", "within")  # one value stands for a tuple


@dataclass(frozen=True)
class Options:
    method: str = "auto"

    # Reading and writing
    id_column: str | None = None
    encoding: str | tuple[str, ...] | None = None  # each NAME or FILE=NAME
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | str | tuple[str, ...] | None = None  # each N or FILE=N; 0 is no header
    no_header: bool = False
    verbatim: bool = False

    # Columns
    align: tuple[str, ...] = ()  # each LEFT=RIGHT
    ignore: tuple[str, ...] = ()
    schema: Path | None = None

    # The default method
    threshold: float | None = None  # None is the cut of the given model, or else even odds
    cardinality: str = "auto"
    labels: Path | None = None
    model: Path | None = None
    previous: Path | None = None

    # The paper's method
    theta: float = 0.7
    min_coverage: float = 0.1
    features: str = "syntactic"
    vectors: tuple[Path, ...] = ()

    # What a match is
    on: tuple[str, ...] = ()  # each COLUMN or LEFT=RIGHT
    same: tuple[str, ...] = ()  # likewise
    within: tuple[str, ...] = ()  # each COLUMN=AMOUNT

    def __post_init__(self) -> None:
        for name in REPEATABLE:
            value = getattr(self, name)
            values = (value,) if isinstance(value, str | PathLike) else tuple(value)
            object.__setattr__(self, name, tuple(map(Path if name == "vectors" else str, values)))

    @property
    def alignments(self) -> tuple[str, ...]:
        """Every LEFT=RIGHT that pairs two columns."""
        return self.align + tuple(request for request in self.on if "=" in request)

    @property
    def cut(self) -> float:
        return 0.5 if self.threshold is None else self.threshold

    def check(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {', '.join(allowed)}")
        for name in ("threshold", "theta", "min_coverage"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise InputError(f"{name} must be a number from 0 to 1")

    def files(self) -> list[Path]:
        """The files that these options name and that no output may replace."""
        return [*self.vectors, *([self.labels] if self.labels else [])]
