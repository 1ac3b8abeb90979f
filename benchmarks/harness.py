"""What the benchmarks share: data sets, whole-process timing, tables and plots."""

from __future__ import annotations

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

DHAT = (sys.executable, "-m", "dhat_cli")
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
COST_HEADER = ["Wall s", "CPU s", "Peak MB"]

output_option = click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="out/benchmarks",
    show_default=True,
    help="The folder for plots and for inputs that are made or fetched.",
)
sets_option = click.option("-s", "--set", "names", multiple=True, help="Only this set. Repeatable.")


def choices_option(*declarations: str, choices: Iterable[str]) -> Any:
    choices = list(choices)
    return click.option(
        *declarations,
        multiple=True,
        type=click.Choice(choices),
        default=choices,
        help="Only this one. Repeatable.",
    )


@dataclass(frozen=True)
class DataSet:
    """A folder with truth.csv, and either records.csv or left.csv and right.csv."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def files(self) -> list[Path]:
        single = self.folder / "records.csv"
        return (
            [single] if single.exists() else [self.folder / f"{s}.csv" for s in ("left", "right")]
        )

    @property
    def truth(self) -> Path:
        return self.folder / "truth.csv"


def find_sets(data: Path, names: Sequence[str] = ()) -> list[DataSet]:
    found = {path.parent.name: DataSet(path.parent) for path in sorted(data.glob("*/truth.csv"))}
    if not found:
        raise click.ClickException(f"{data}: none of its folders holds a truth.csv")
    if missing := sorted(set(names) - set(found)):
        raise click.ClickException(f"{data}: no set {missing[0]}; it has {', '.join(found)}")
    return [found[name] for name in names or found]


def read_targets(data: Path) -> dict[str, dict[str, str]]:
    if not (data / "targets.csv").exists():
        return {}
    with (data / "targets.csv").open(newline="", encoding="utf-8") as file:
        return {row["set"]: row for row in csv.DictReader(file)}


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    error: str  # empty if the command succeeded

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.peak_mb:,.0f}"]


def measure(*command: object, timeout: float = 7200, **environment: str) -> Cost:
    """Run a whole process, start-up and output included."""
    launch = [sys.executable, "-S", Path(__file__).with_name("launch.py"), timeout, *command]
    printed = subprocess.check_output(list(map(str, launch)), env=os.environ | environment)
    return Cost(*json.loads(printed))


def progress(*words: object) -> None:
    print(*words, file=sys.stderr)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown. Floats get three decimals, and short rows are padded."""

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.3f}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell).replace("|", "\\|")

    lines = [[*map(text, row), *[""] * (len(header) - len(row))] for row in (header, *rows)]
    widths = [min(max(map(len, column)), 40) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)


def new_plot(panels: int = 1, width: float = 6.5) -> Any:
    """The axes of a new figure: one, or an array of them."""
    from matplotlib.figure import Figure

    return Figure((width, 4), layout="constrained").subplots(1, panels, sharey=True)


def save_plot(axes: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    axes.figure.savefig(path, dpi=110)
    print(f"\nPlot: {path}")
