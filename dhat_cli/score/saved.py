"""A model in model.json, and what still holds of one that another release wrote."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.index.texts import Field
from dhat_cli.io.documents import MODEL_VERSION, same_files
from dhat_cli.io.read import name_key
from dhat_cli.score.adapt import ROUNDS
from dhat_cli.score.committee import Committee, trained
from dhat_cli.score.levels import LEVELS, RATES
from dhat_cli.score.model import DECIMALS, Model
from dhat_cli.score.network import Tuning
from dhat_cli.score.rivals import HABITS
from dhat_cli.score.screen import STATES

Files = Mapping[str, list[str]]  # each file's name and column names


class Saved(NamedTuple):
    model: Model | None  # None if it was made for another network
    threshold: float
    exclusive: list[bool] | None  # per file: it was said to be free of duplicates


def as_document(saved: Saved, fields: list[Field], files: Files) -> dict[str, Any]:
    def listed(values: np.ndarray) -> list:
        return np.round(values.astype(float), DECIMALS).tolist()

    document = {"format_version": MODEL_VERSION, "threshold": saved.threshold, "files": dict(files)}
    document |= {"exclusive": saved.exclusive, "weights": {}}
    if saved.model is None:
        return document
    offsets, gains, rates, table, lean = saved.model.tuning
    tuned = {
        field.name: {"columns": _headers(field)}
        | {"offsets": listed(offsets[at]), "gains": listed(gains[at])}
        | {"rates": listed(rates[at]), "screen": listed(saved.model.screen[at])}
        for at, field in enumerate(fields)
    }
    return document | {
        "weights": saved.model.weights,
        "network": saved.model.network.checksum,
        "fields": tuned,
        "table": listed(table),
        "lean": listed(lean),
        "habits": listed(saved.model.habits),
    }


def network_of(document: dict[str, Any]) -> Committee | None:
    """None for a model of another release."""
    choices = trained(), *map(trained().alone, range(len(trained().members)))
    return next((own for own in choices if own.checksum == document.get("network")), None)


def from_document(document: dict[str, Any], fields: list[Field], files: Files, where: str) -> Saved:
    try:
        if "files" not in document:
            document = _from_format_1(document, files)
        if len(document["files"]) != len(files):
            raise InputError(
                f"{where}: it was fitted on another number of files; leave out --model"
            )
        now = same_files(document["files"], files)
        order = [list(now.values()).index(name) for name in files]
        exclusive = document["exclusive"] and [bool(document["exclusive"][at]) for at in order]
        threshold = float(document["threshold"])
        if not 0 <= threshold <= 1:
            raise ValueError
        network = network_of(document)
        model = _model(network, document, fields, order, where) if network else None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{where}: not a whole model of the default method; fit it again"
        ) from None
    return Saved(model, threshold, exclusive)


def _from_format_1(document: dict[str, Any], files: Files) -> dict[str, Any]:
    """It gave the cardinality as the files with duplicates, or whose rows share a partner."""
    shares_partners = np.max(document["sharing"], axis=0) >= 0.5
    exclusive = ~(np.array(document["has_duplicates"], bool) | shares_partners | document["pooled"])
    return {
        "threshold": document["threshold"],
        "exclusive": exclusive.tolist() if exclusive.any() else None,
        "files": files if len(files) == len(exclusive) else {},
    }


def _headers(field: Field) -> list[str]:
    return sorted({name_key(column.name) for column in field.columns})


def _model(
    network: Committee, document: dict[str, Any], fields: list[Field], order: list[int], where: str
) -> Model:
    """A field is known by its headers, since its name depends on the order of the files."""
    by_headers: dict[tuple[str, ...], list[str]] = {}
    for name, entry in document["fields"].items():
        by_headers.setdefault(tuple(entry["columns"]), []).append(name)
    names = []
    for field in fields:
        alike = by_headers.get(tuple(_headers(field))) or [field.name]
        names.append(alike.pop(alike.index(field.name) if field.name in alike else 0))
    if differing := sorted(set(names) ^ set(document["fields"])):
        raise InputError(
            f"{where}: the model and the files differ in the columns {', '.join(differing)}; "
            "add its --schema, or leave out --model"
        )
    entries = [document["fields"][name] for name in names]

    def array(values: object, *shape: int) -> np.ndarray:
        return np.asarray_chkfinite(values, np.float32).reshape(shape)

    per_field = len(fields), network.width("entry")
    tuning = Tuning(
        array([entry["offsets"] for entry in entries], *per_field),
        array([entry["gains"] for entry in entries], *per_field),
        array([entry["rates"] for entry in entries], len(fields), LEVELS, RATES),
        array(document["table"], network.width("pooled")),
        array(document["lean"], network.width("pair") + 1),
    )
    habits = array(document["habits"], ROUNDS, len(order), 2, HABITS)[:, order]
    weights = {
        f.name: dict(document["weights"][name]) for f, name in zip(fields, names, strict=True)
    }
    screen = array([entry["screen"] for entry in entries], len(fields), STATES)
    return Model(network, tuning, habits.reshape(ROUNDS, -1, HABITS), screen, weights)
