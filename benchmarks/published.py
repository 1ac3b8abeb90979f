"""The D-HAT authors' data files, and the figures that their paper prints."""

from __future__ import annotations

import csv
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

import click

from benchmarks.harness import DataSet

COMMIT = "5dcda6884268d372b8f71c895a84f569941f435b"
ADDRESS = f"https://raw.githubusercontent.com/Loujainl/D-HAT/{COMMIT}"
GROUPS = ("syntactic", "semantic", "hybrid")
Scores = tuple[float, float, float]  # precision, recall, F1


@dataclass(frozen=True)
class Published:
    files: dict[str, str]  # left, right and truth, each with its SHA-256
    blocking: tuple[str, int, float, float]  # Table 2: key, candidates, recall, precision
    scores: tuple[Scores, ...]  # Table 3: the three groups, Magellan, ZeroER
    features: tuple[int, int, int, int]  # Table 4: non-textual, then the three groups


SETS = {
    "amazon-google": Published(
        {
            "OriginalDatasets/Amazon_Google/1_amazon.csv": (
                "e8e380769a80b3ed57573542370fe035b9f701105ee1f2e1f46753b1e5f63156"
            ),
            "OriginalDatasets/Amazon_Google/2_google.csv": (
                "7bb6ddaa4a426bee99cbfb701be39296eed88381369030b8f41d57926f5a1779"
            ),
            "Truth/amazongoogletruth.json": (
                "905bc95dd3f0b89f88c472f05be3351593d67339925ded93c400d418332de43c"
            ),
        },
        ("name", 131_214, 0.995, 0.010),
        (
            (0.904, 0.479, 0.626),
            (0.828, 0.349, 0.534),
            (0.925, 0.532, 0.675),
            (0.513, 0.573, 0.542),
            (0.663, 0.385, 0.487),
        ),
        (4, 14, 22, 32),
    ),
    "abt-buy": Published(
        {
            "OriginalDatasets/Abt_Buy/1_abt.csv": (
                "e035acf4eb8ee7258f5f82296c63ba8db828fb201066ad681192d11c5d6d729b"
            ),
            "OriginalDatasets/Abt_Buy/2_buy.csv": (
                "8165371e4a8e55f1966af4f35ccde5f99ab0ac7f85824116aa948ab020f96bfb"
            ),
            "Truth/abtbuytruth.json": (
                "7cbb87ba03c2b8dfdf5729fc1b7b09982f975fb5474e896a6909977d42cd41cc"
            ),
        },
        ("name", 164_072, 0.994, 0.007),
        (
            (0.818, 0.402, 0.539),
            (0.635, 0.174, 0.274),
            (0.824, 0.346, 0.487),
            (0.440, 0.443, 0.442),
            (0.220, 0.601, 0.322),
        ),
        (4, 14, 22, 32),
    ),
    "dblp-acm": Published(
        {
            "OriginalDatasets/DBLP_ACM/1_DBLP.csv": (
                "5a7bc503e09db1466f0bcb95dccf7893ab7e545df150c54797a7f6f9bbe7966a"
            ),
            "OriginalDatasets/DBLP_ACM/2_ACM.csv": (
                "2452b60a4cd2a744c7b3c5e712a3d19b290a54af22f98b420be55e87b8ce74d6"
            ),
            "Truth/dblpacmtruth.json": (
                "549f6759bf3d833fdaf217a8431c0cba1685db6a5e8d075be82d1891fccf0595"
            ),
        },
        ("authors", 318_404, 0.993, 0.007),
        (
            (0.992, 0.956, 0.974),
            (0.995, 0.980, 0.987),
            (0.997, 0.974, 0.985),
            (0.980, 0.983, 0.981),
            (0.936, 0.945, 0.940),
        ),
        (4, 14, 22, 32),
    ),
    "fodors-zagats": Published(
        {
            "OriginalDatasets/Fodors_Zagat/1_fodors.csv": (
                "fb34d75a002dc2a46fd325c0585304372ccea6f291241f5fb267200e8b30ab32"
            ),
            "OriginalDatasets/Fodors_Zagat/2_zagat.csv": (
                "0b7842df00ef724f969108aa32bfe1601f9920bc7b9f92ca87a70ab5db692f49"
            ),
            "Truth/fodorszagattruth.json": (
                "f255b5566df88f11b9bade357b27a59c100998853a5946bebd44bb769f59c5f4"
            ),
        },
        ("phone", 111, 0.929, 0.936),
        (
            (0.981, 0.929, 0.954),
            (0.971, 0.911, 0.940),
            (0.981, 0.929, 0.954),
            (0.939, 0.969, 0.954),
            (1.000, 0.312, 0.476),
        ),
        (0, 35, 45, 80),
    ),
}


def fetch(name: str, digest: str, folder: Path, address: str | None) -> Path:
    """The file in the folder, checked; downloaded first if it is absent and there is an address."""
    path = folder / name
    origin = f"{address}/{name}" if address and not path.exists() else None
    try:
        with urlopen(origin, timeout=60) if origin else path.open("rb") as file:
            content = file.read()
    except OSError as error:
        raise click.ClickException(
            f"cannot read {origin or path} ({error}); DATA=DIR names a copy of the authors' files"
        ) from error
    if hashlib.sha256(content).hexdigest() != digest:
        raise click.ClickException(f"{origin or path} is not the file of commit {COMMIT[:7]}")
    if origin:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path


def convert(left: Path, right: Path, truth: Path, folder: Path) -> DataSet:
    folder.mkdir(parents=True, exist_ok=True)
    ids = []
    for name, path in (("left", left), ("right", right)):
        with path.open(newline="", encoding="latin-1") as file:
            header, *rows = csv.reader(file)
        _write(folder / f"{name}.csv", [["id", *header[1:]], *rows])
        ids.append({row[0].lower(): row[0] for row in rows})  # the truth lower-cases some ids
    pairs = [[ids[0][str(a)], ids[1][str(b)]] for a, b in json.loads(truth.read_bytes())]
    _write(folder / "truth.csv", [["left_id", "right_id"], *pairs])
    return DataSet(folder)


def _write(path: Path, rows: list[list[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def prepare(name: str, local: Path | None, output: Path) -> DataSet:
    folder, address = (local, None) if local else (output / "published", ADDRESS)
    paths = [fetch(*file, folder, address) for file in SETS[name].files.items()]
    return convert(*paths, output / "paper" / name)
