"""The JSON files, each with its format version."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from dhat_cli.errors import InputError
from dhat_cli.io.schema import Column, Schema

VERSION, MODEL_VERSION = 1, 2  # the second is that of the default method's model.json
TYPES = ("empty", "short text", "long text", "categorical", "numeric", "date", "code", "text")


def as_json(content: dict[str, Any]) -> bytes:
    document = {"format_version": VERSION, **content}
    return (json.dumps(document, indent=2, ensure_ascii=False, default=_plain) + "\n").encode()


def _plain(value: Any) -> Any:
    return str(value.resolve()) if isinstance(value, Path) else value.tolist()


def load_json(path: Path, newest: int = MODEL_VERSION) -> dict[str, Any]:
    """The content of one of our JSON files."""
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: line {error.lineno} is not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not a JSON file; use one that dhat wrote") from None
    check_version(content, path, newest)
    if content["format_version"] == VERSION:  # any other must be kept when it is written again
        del content["format_version"]
    return content


def check_version(content: object, path: Path, newest: int = VERSION) -> None:
    version = content.get("format_version") if isinstance(content, dict) else None
    if version not in range(1, newest + 1):
        raise InputError(
            f"{path}: its format version is {version}, but dhat reads up to {newest}; make it again"
        )


def load_model(path: Path) -> dict[str, Any]:
    """A `Decision.model` that was saved as model.json."""
    model = load_json(path)
    if "weights" not in model:
        raise InputError(f"{path}: it holds no weights; use a model.json of the default method")
    return model


def same_files(before: Mapping[str, list[str]], now: Mapping[str, list[str]]) -> dict[str, str]:
    """For each earlier file in turn, its name now. Next month's files may have other names and
    another order, so their columns count first, then their names, and then their order."""

    def likeness(names: tuple[str, str]) -> tuple[int, bool]:
        return -len(set(before[names[0]]) - set(now[names[1]])), names[0] == names[1]

    found: dict[str, str] = {}
    for old, new in sorted(product(before, now), key=likeness, reverse=True):
        if old not in found and new not in found.values():
            found[old] = new
    return {old: found[old] for old in before}


def load_schema(path: Path, columns: Mapping[str, list[str]]) -> Schema:
    """A schema that a user may have edited, checked against each source's column names."""
    content = load_json(path, VERSION)
    if not isinstance(content.get("columns"), list) or not isinstance(content.get("method"), str):
        raise InputError(f'{path}: it needs "method" and "columns"; use a schema.json of dhat')
    entries = [
        _column(entry, f"{path}: column {n}") for n, entry in enumerate(content["columns"], 1)
    ]
    written: dict[str, list[str]] = {}
    for entry in entries:
        written.setdefault(entry.source, []).append(entry.name)
    if not set(written) <= set(columns):
        if len(written) != len(columns):
            raise InputError(
                f"{path}: it describes {', '.join(written)}, but the files are {', '.join(columns)}"
            )
        renamed = same_files(written, columns)
        entries = [dataclasses.replace(entry, source=renamed[entry.source]) for entry in entries]
    for entry in entries:
        if entry.name not in columns[entry.source]:
            raise InputError(
                f"{path}: {entry.source} has no column {entry.name!r}; correct or remove its entry"
            )
        if content["method"] != "paper" and entry.type not in TYPES:
            raise InputError(
                f"{path}: column {entry.name!r} has the type {entry.type!r}; "
                f"the types are {', '.join(TYPES)}"
            )
    return Schema(content["method"], entries)


KINDS = {  # the start of an annotation in `Column`: what JSON may hold there, and its description
    "str | None": ((str, type(None)), "text or null"),
    "str": (str, "text"),
    "float": ((int, float), "a number"),
    "int": (int, "a whole number"),
    "bool": (bool, "true or false"),
    "list": (list, "a list of texts"),
    "dict": (dict, "an object"),
}


def _column(entry: object, where: str) -> Column:
    if not isinstance(entry, dict) or not {"source", "name", "field", "type"} <= entry.keys():
        raise InputError(f'{where} needs "source", "name", "field" and "type"')
    annotations = {field.name: str(field.type) for field in dataclasses.fields(Column)}
    for key, value in entry.items():
        if key not in annotations:
            raise InputError(f"{where} has the key {key!r}; the keys are {', '.join(annotations)}")
        kind: Any
        kind, description = KINDS.get(annotations[key].split("[")[0], (object, ""))
        if not isinstance(value, kind) or (
            kind is list and not all(isinstance(item, str) for item in value)
        ):
            raise InputError(f'{where} ({entry["name"]}): "{key}" must be {description}')
    return Column(**entry)
