"""The map file: plain arrays and a JSON description in one .npz, with no pickle."""

from __future__ import annotations

import dataclasses
import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.io.documents import as_json, check_version
from dhat_cli.xlink.channels import Lessons
from dhat_cli.xlink.language import Language

DESCRIPTION = "xlink"  # the entry that marks a file as a map
UNREADABLE = (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass
class Map:
    method: str
    script: str
    language: str
    language_chosen: bool
    encoder: str | None
    arrays: dict[str, np.ndarray]
    vector_files: list[Any] = dataclasses.field(default_factory=list)  # of the paper's method

    def check_language(self, path: Path, found: Language) -> None:
        ours = Language(self.script, self.language)
        if ours.script != found.script or (ours.code and found.code and ours.code != found.code):
            hint = ", or correct that with --language" if ours.script == found.script else ""
            raise InputError(
                f"{path}: the map is for {ours}, but the records are in {found}; "
                f"train a map on pairs in their language{hint}"
            )

    def lessons(self, path: Path) -> Lessons:
        if self.method != "auto" or set(self.arrays) != set(Lessons._fields):
            raise damaged(path)
        lessons = Lessons(**self.arrays)
        if not lessons.are_whole():
            raise damaged(path)
        return lessons


def load(path: Path) -> Map:
    about, arrays = _read(path)
    check_version(about, path)
    del about["format_version"]
    try:
        return Map(**about, arrays=arrays)
    except TypeError:
        raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: not a map, or a damaged one; make one with `xlink train-map`")


def _read(path: Path) -> tuple[Any, dict[str, np.ndarray]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        return json.loads(arrays.pop(DESCRIPTION).tobytes()), arrays
    except UNREADABLE:
        raise damaged(path) from None


def check_replaceable(path: Path) -> None:
    """Only an earlier map may be replaced, so never an input."""
    if not path.exists() and not path.is_symlink():
        return
    if path.is_file() and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if f"{DESCRIPTION}.npy" in archive.namelist():
                return
    raise InputError(f"{path} exists and is not a map; move it or choose another name")


def save(path: Path, learned: Map) -> None:
    """Whole or not at all, and the same bytes for the same map."""
    about = {name: value for name, value in vars(learned).items() if name != "arrays"}
    entries = {DESCRIPTION: np.frombuffer(as_json(about), np.uint8), **learned.arrays}
    check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **entries)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
