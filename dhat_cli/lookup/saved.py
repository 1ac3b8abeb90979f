"""A result's rows, indexed. A large result keeps the index from its first look-up on."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dhat_cli.compare.comparer import Comparer
from dhat_cli.errors import InputError
from dhat_cli.index.candidates import distinct_rows, hashed
from dhat_cli.index.catalogue import Catalogue
from dhat_cli.index.texts import Texts, encode, fields_of
from dhat_cli.index.tokens import STEPS, Rarity
from dhat_cli.io.folder import INDEX, Folder
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema
from dhat_cli.io.stored import read_arrays, write_arrays
from dhat_cli.options import Options
from dhat_cli.parallel import one_blas_thread
from dhat_cli.schema.requests import UNCHOSEN
from dhat_cli.score.committee import trained

FEWEST_KEPT = 20_000  # rows; a smaller index is built in less time than the command takes to start


class Indexed(NamedTuple):
    schema: Schema
    texts: Texts
    rarity: Rarity
    catalogue: Catalogue
    has_mates: np.ndarray  # per node: its cluster holds another one

    @staticmethod
    def build(records: Records, schema: Schema, cluster: np.ndarray) -> Indexed:
        schema = schema if schema.method == "auto" else _profiled(records, schema)
        if not (fields := fields_of(schema)):
            raise InputError("this result compared no column, so nothing can be looked up in it")
        texts = encode(records, fields)
        as_one_file = np.array([0, len(records)])
        distinct = distinct_rows(texts.fingerprints, as_one_file).rows
        counts, nodes = Comparer.fit(texts, fields, distinct).rarity
        # Equal rows that were kept apart must each be found, but are no commoner as evidence.
        rows = distinct_rows(hashed(texts.fingerprints, cluster.astype(float)), as_one_file).rows
        # The network learned that a value which two rows share has been counted twice.
        rarity = Rarity(counts.clip(round(np.log(2) * STEPS)), nodes)
        has_mates = np.bincount(cluster[rows])[cluster[rows]] > 1
        catalogue = Catalogue.build(texts, fields, rarity, rows)
        return Indexed(schema, texts, rarity, catalogue, has_mates)


def kept_index(folder: Folder, records: Callable[[], Records], cluster: np.ndarray) -> Indexed:
    """The index in the folder if it is of this result and this release, or else a new one."""
    path, files = folder.path / INDEX, folder.manifest["files"]
    stamp = [files["records.parquet"], files["decision.bin"], trained().checksum]
    with suppress(OSError, ValueError, KeyError, InputError):
        if (arrays := read_arrays(path))["stamp"].tolist() == stamp:
            return _from_arrays(arrays)
    indexed = Indexed.build(records(), folder.schema, cluster)
    if len(cluster) >= FEWEST_KEPT:
        draft = path.with_name(f"{INDEX}-{os.getpid()}")
        with suppress(OSError):  # a folder that cannot be written to is only slower
            try:
                draft.touch(folder.path.joinpath("records.parquet").stat().st_mode)
                write_arrays(draft, {"stamp": np.array(stamp), **_as_arrays(indexed)})
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    return indexed


def _as_arrays(indexed: Indexed) -> dict[str, np.ndarray]:
    columns = json.dumps([dataclasses.asdict(column) for column in indexed.schema.columns])
    return {
        "columns": np.frombuffer(columns.encode(), np.uint8),
        "log_counts": indexed.rarity.log_counts,
        "nodes": np.array([indexed.rarity.nodes]),
        "has_mates": indexed.has_mates,
        **indexed.texts._asdict(),
        **indexed.catalogue._asdict(),
    }


def _from_arrays(arrays: dict[str, np.ndarray]) -> Indexed:
    columns = [Column(**entry) for entry in json.loads(arrays["columns"].tobytes())]
    return Indexed(
        Schema("auto", columns),
        Texts(*(arrays[name] for name in Texts._fields)),
        Rarity(arrays["log_counts"], int(arrays["nodes"][0])),
        Catalogue(*(arrays[name] for name in Catalogue._fields)),
        arrays["has_mates"],
    )


@one_blas_thread()
def _profiled(records: Records, schema: Schema) -> Schema:
    """The other methods describe columns in their own terms. What the user left out stays out."""
    from dhat_cli.schema.profile import profile

    unwanted = [f"{c.source}:{c.name}" for c in schema.columns if c.reason in ("ignored", UNCHOSEN)]
    return profile(records, Options(ignore=tuple(unwanted)))
