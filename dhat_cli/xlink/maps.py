"""The map file: plain arrays and a JSON description in one .npz, with no pickle."""

from __future__ import annotations

import dataclasses
import json
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.io.documents import as_json
from dhat_cli.xlink.channels import Lessons
from dhat_cli.xlink.language import Language

# Maps outlive result folders, so they have their own version. It covers the hashes of `grams`,
# the terms of `texts` and the edits of `spelling`. Every release must open every earlier version.
VERSION = 1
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
    encoder_revision: str | None = None

    def check_language(self, path: Path, found: Language) -> None:
        ours = Language(self.script, self.language)
        if ours.script != found.script or (ours.code and found.code and ours.code != found.code):
            hint = ", or correct that with --language" if ours.script == found.script else ""
            raise InputError(
                f"{path}: the map is for {ours}, but the records are in {found}; "
                f"train a map on pairs in their language{hint}"
            )

    def is_whole(self) -> bool:
        if self.method == "auto":
            return Lessons(**self.arrays).are_whole()
        widths = self.arrays["matrix"].shape
        return self.method == "paper" and all(
            set(file) == {"path", "checksum"}
            if file
            else self.arrays[f"vectors.{at}"].shape == (len(self.arrays[f"words.{at}"]), width)
            for at, file, width in zip((0, 1), self.vector_files, widths, strict=True)
        )


def load(path: Path) -> Map:
    with suppress(*UNREADABLE):
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        about = dict(json.loads(arrays.pop(DESCRIPTION).tobytes()))
        if (version := about.pop("format_version")) != VERSION:
            raise InputError(
                f"{path}: its format version is {version}, but this release reads {VERSION}; "
                "upgrade dhat, or train the map again"
            )
        if (learned := Map(**about, arrays=arrays)).is_whole():
            return learned
    raise InputError(f"{path}: not a map, or a damaged one; make one with `xlink train-map`")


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
    description = as_json({"format_version": VERSION, **about})
    entries = {DESCRIPTION: np.frombuffer(description, np.uint8), **learned.arrays}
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
