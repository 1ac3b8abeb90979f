"""The output folder: whole files, never stale ones, and never at the cost of a user's file.

dhat.json lists the files that dhat wrote, with their checksums. New files are written to a hidden
draft folder. Renaming that folder commits them; whoever next opens the output folder completes a
commit that was interrupted.
"""

from __future__ import annotations

import dataclasses
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from dhat_cli.errors import InputError
from dhat_cli.io.database import Place
from dhat_cli.io.documents import as_json, load_json, load_schema
from dhat_cli.io.schema import Schema
from dhat_cli.io.stored import StoredRecords
from dhat_cli.parallel import in_parallel

MANIFEST, LOCK, DRAFT, READY = "dhat.json", ".dhat-lock", ".dhat-draft", ".dhat-ready"
INDEX = ".dhat-index"  # kept by look-ups, and made again whenever it is missing
FILES = {
    "profile": ("schema.json", "records.parquet"),
    "block": ("candidates.parquet",),
    "featurize": ("features.parquet",),
    "match": (
        "pairs.csv",
        "clusters.csv",
        "model.json",
        "decision.bin",
        "ranking.csv",
        "changes.csv",
        "memory.bin",
        "given-model.json",
    ),
    "merge": ("merged.csv",),
    "report": ("report.html",),
}
STAGE_OF = {name: stage for stage, names in FILES.items() for name in names}


class Folder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        if (self.path / READY).exists():
            with FileLock(self.path / LOCK):
                _complete(self.path)
        self.manifest = _manifest(self.path)

    def has(self, name: str) -> bool:
        return name in self.manifest["files"] and (self.path / name).is_file()

    def file(self, name: str, even_if_stale: bool = False) -> Path:
        """The path of a file that is just as dhat wrote it. Only the schema may be edited."""
        path, command = self.path / name, f"dhat {STAGE_OF[name]} {self.path}"
        if STAGE_OF[name] == "profile":
            command = f"dhat profile FILE... -o {self.path}"
        if not self.has(name) and self.manifest.get("engine") == "spark":
            raise InputError(
                f"{self.path} was made on Spark and holds only the tables, which `dhat evaluate` "
                "reads; for this, run again with a plain path for -o, on at most 2 GiB of cells"
            )
        if not self.has(name):
            raise InputError(f"{path} has not been made yet; run `{command}` first")
        if name != "schema.json" and _checksum(path) != self.manifest["files"][name]:
            if name in ("memory.bin", "given-model.json"):  # no stage can make these again
                raise InputError(f"{path} has changed since dhat wrote it; restore or delete it")
            raise InputError(
                f"{path} has changed since dhat wrote it; run `{command}` or `dhat run` again"
            )
        if STAGE_OF[name] != "profile" and not even_if_stale:
            self.check_current()
        return path

    def check_current(self) -> None:
        if self.schema_checksum != self.manifest.get("schema"):
            raise InputError(
                f"{self.path / 'schema.json'} was edited after the later files were made; "
                f"run `dhat block {self.path}` and the stages after it again"
            )

    @cached_property
    def records(self) -> StoredRecords:
        return StoredRecords(self.file("records.parquet"))

    @cached_property
    def schema(self) -> Schema:
        return load_schema(self.file("schema.json"), self.records.columns)

    @cached_property
    def schema_checksum(self) -> int:
        return schema_checksum(self.file("schema.json"))


def schema_checksum(path: Path) -> int:
    """Blind to an editor's changes of layout."""
    return zlib.crc32(as_json(load_json(path)))


@dataclasses.dataclass
class Draft:
    """Files on their way into a folder."""

    folder: Folder
    inputs: list[Path]
    remembered: dict[str, Any]  # what later stages need to know, kept in the manifest
    notes: list[str] = dataclasses.field(default_factory=list)

    def path(self, name: str) -> Path:
        """Where to write a new file."""
        self.check([name])
        return self.folder.path / DRAFT / name

    def check(self, names: Iterable[str]) -> None:
        """Refuse to replace an input, or a file that dhat did not write."""
        for name in names:
            path = self.folder.path / name
            if path.exists() and any(path.samefile(given) for given in self.inputs):
                raise InputError(f"{path} is an input and would be replaced; choose another folder")
            if (path.exists() or path.is_symlink()) and not self.folder.has(name):
                raise InputError(
                    f"{path} was not written by dhat; move it or choose another folder"
                )


@contextmanager
def writing(path: Path | str, stage: str, inputs: Iterable[Place] = ()) -> Iterator[Draft]:
    """Replace the files of a stage, and remove those that followed from them, all at once."""
    path = Path(path)
    if str(path).startswith(("postgresql:", "postgres:")):
        raise InputError(f"{path}: -o takes a folder; merge and join write to a database")
    if stage != "profile":
        Folder(path).file("schema.json")
    elif path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; -o takes a folder")
    path.mkdir(parents=True, exist_ok=True)
    with FileLock(path / LOCK):
        _complete(path)
        folder = Folder(path)
        stages = list(FILES)
        redone = [stage] if stage in ("merge", "report") else stages[stages.index(stage) :]
        old = {n: c for n, c in folder.manifest["files"].items() if STAGE_OF.get(n) in redone}
        remembered = {} if stage == "profile" else dict(folder.manifest)
        draft = Draft(folder, [Path(given) for given in inputs if Path(given).exists()], remembered)
        draft.check(old)
        shutil.rmtree(path / DRAFT, ignore_errors=True)
        (path / DRAFT).mkdir()
        try:
            yield draft
            _commit(draft, old)
        finally:
            shutil.rmtree(path / DRAFT, ignore_errors=True)
            _complete(path)


def _commit(draft: Draft, old: dict[str, int]) -> None:
    folder = draft.folder
    new = sorted((folder.path / DRAFT).iterdir())
    files = {name: value for name, value in folder.manifest["files"].items() if name not in old}
    files |= zip((file.name for file in new), in_parallel(_checksum, new), strict=True)
    schema = folder.path / DRAFT / "schema.json"
    checksum = schema_checksum(schema) if schema.exists() else folder.schema_checksum
    manifest = {**draft.remembered, "schema": checksum, "files": dict(sorted(files.items()))}
    (folder.path / DRAFT / MANIFEST).write_bytes(as_json(dict(sorted(manifest.items()))))
    for name in old:
        file = folder.path / name
        edited = file.suffix in (".csv", ".json") and file.is_file()
        if edited and _checksum(file) not in (old[name], files.get(name)):
            copies = (file.with_stem(f"{file.stem}.edited-{n}") for n in count(1))
            copy = shutil.copy(file, next(copy for copy in copies if not copy.exists()))
            draft.notes.append(f"warning: {file} had been edited; that version is kept as {copy}")
        if STAGE_OF[name] in ("merge", "report") and name not in files and file.exists():
            again = f"dhat {STAGE_OF[name]} {folder.path}"
            draft.notes.append(f"{name} was out of date and is removed; `{again}` makes it anew")
    if "decision.bin" in old:
        (folder.path / INDEX).unlink(missing_ok=True)
    (folder.path / DRAFT).rename(folder.path / READY)


def _complete(path: Path) -> None:
    """Move committed files into place. Old ones go first, so old and new are never mixed."""
    ready = path / READY
    if (ready / MANIFEST).exists():
        kept = _manifest(ready)["files"]
        for name in reversed(STAGE_OF):
            if name in _manifest(path)["files"] and (name not in kept or (ready / name).exists()):
                (path / name).unlink(missing_ok=True)
        for name in (*STAGE_OF, MANIFEST):
            with suppress(FileNotFoundError):
                (ready / name).replace(path / name)
    shutil.rmtree(ready, ignore_errors=True)


def _manifest(path: Path) -> dict[str, Any]:
    manifest = load_json(path / MANIFEST) if (path / MANIFEST).exists() else {"files": {}}
    if not isinstance(manifest.get("files"), dict):
        raise InputError(f"{path / MANIFEST} was not written by dhat; choose another folder")
    return manifest


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
