"""A result's rows as the entities of the Reconciliation Service API 0.2."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from dhat_cli.errors import InputError
from dhat_cli.io.header import unique_names
from dhat_cli.io.ids import find_rows, full_ids
from dhat_cli.io.records import Records
from dhat_cli.io.typed import cell_text
from dhat_cli.lookup.finder import Finder
from dhat_cli.lookup.queries import NAME, Queries, naming_columns
from dhat_cli.results.tables import rounded
from dhat_cli.schema import requests

TYPE = {"id": "record", "name": "Record"}
BATCH, MOST_QUERIES, MOST_CELLS = 50, 1000, 100_000  # the first is what clients are asked to send
CANDIDATES, SUGGESTIONS = 3, 50

Cells = dict[str, str]


class TooLarge(InputError):
    pass


class Service:
    def __init__(self, finder: Finder, records: Records, name_column: str | None) -> None:
        self.finder, self.records = finder, records
        schema = finder.schema
        chosen = requests.named(name_column, schema.columns, "--name") if name_column else []
        if chosen and not any(column.used for column in chosen):
            raise InputError(f"--name {name_column}: the result did not compare that column")
        self.name_column = name_column or NAME
        self.naming = {
            source.name: [c for c in chosen if c.source == source.name]
            or naming_columns(schema, source.name)
            for source in records.sources
        }
        self.columns = [*dict.fromkeys(n for s in records.sources for n in s.table.column_names)]
        [self.cluster_column] = unique_names(["cluster_id"], self.columns)

    def manifest(self, title: str, url: str) -> dict[str, Any]:
        def service(path: str) -> dict[str, str]:
            return {"service_url": url, "service_path": path}

        return {
            "versions": ["0.2"],
            "name": title,
            "identifierSpace": f"{url}/record?id=",
            "schemaSpace": f"{url}/properties",
            "defaultTypes": [TYPE],
            "batchSize": BATCH,
            "view": {"url": url + "/record?id={{id}}"},
            "preview": {"url": url + "/record?id={{id}}", "width": 420, "height": 260},
            "suggest": {
                "entity": service("/suggest/entity"),
                "property": service("/suggest/property"),
            },
            "extend": {"propose_properties": service("/properties"), "property_settings": []},
        }

    def reconcile(self, batch: Any) -> dict[str, Any]:
        if not isinstance(batch, dict):
            raise InputError("queries: send an object with one query under each key")
        if len(batch) > MOST_QUERIES:
            raise TooLarge(f"queries: send at most {MOST_QUERIES:,} at a time")
        alike: dict[tuple[str, ...], dict[str, Cells]] = defaultdict(dict)
        limits = {}
        for key, query in batch.items():
            cells, limits[key] = self._parsed(key, query)
            alike[tuple(cells)][key] = cells
        answers: dict[str, Any] = {key: {"result": []} for key in batch}
        for rows in alike.values():
            queries = Queries.of(pa.Table.from_pylist([*rows.values()]), self.finder.schema)
            if unknown := set(queries.unknown) - {*self.columns, self.cluster_column}:
                known = ", ".join(self.columns[:30])
                raise InputError(f"there is no property {min(unknown)!r}; there are {known}")
            keys = list(rows)
            lines = self.finder.find(queries, max(limits[key] for key in keys))
            most = np.array([limits[key] for key in keys])[lines.rows]
            shown = (lines.partners >= 0) & (lines.ranks <= most)
            places, partners, scores, _, is_match = (part[shown] for part in lines)
            found = zip(places, self._entities(partners), rounded(scores), is_match, strict=True)
            for place, entity, score, match in found:
                candidate = entity | {"type": [TYPE], "score": float(score), "match": bool(match)}
                answers[keys[place]]["result"].append(candidate)
        self._add_by_id(alike.get((self.name_column,), {}), answers)
        return answers

    def _add_by_id(self, queries: dict[str, Cells], answers: dict[str, Any]) -> None:
        """A text that finds no name may be an id. Since ids are often numbers, it is no match."""
        keys = [key for key in queries if not any(c["match"] for c in answers[key]["result"])]
        rows = self._rows(pa.array([queries[key][self.name_column] for key in keys], pa.string()))
        for key, row in zip(keys, rows, strict=True):
            if row >= 0:
                [entity] = self._entities(np.array([row]))
                answers[key]["result"] = [entity | {"type": [TYPE], "score": 1.0, "match": False}]

    def _parsed(self, key: str, query: Any) -> tuple[Cells, int]:
        try:
            cells = {self.name_column: _text(query["query"])} if "query" in query else {}
            for entry in query.get("properties") or ():
                name, text = str(entry["pid"]), _text(entry["v"])
                cells[name] = f"{cells.get(name, '')} {text}".strip()
            limit = min(int(query.get("limit") or CANDIDATES), SUGGESTIONS)
            if limit < 1 or not cells:
                raise ValueError
            json.dumps(cells, ensure_ascii=False).encode()  # half a character is no text
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            raise InputError(
                f"query {key!r}: give it a `query`, or `properties` with a `pid` and a `v` each, "
                "and a `limit` of 1 or more if any"
            ) from None
        return dict(sorted(cells.items())), limit

    def extend(self, request: Any) -> dict[str, Any]:
        try:
            ids = pa.array(request["ids"], pa.string()).drop_null()
            names = [str(entry["id"]) for entry in request["properties"]]
        except (KeyError, TypeError, ValueError):
            raise InputError("extend: give `ids` as texts, and `properties` with an `id`") from None
        if len(ids) * max(len(names), 1) > MOST_CELLS:
            raise TooLarge(f"extend: ask for at most {MOST_CELLS:,} values at a time")
        rows = {
            id_: {name: [{"str": cells[name]}] if cells.get(name) else [] for name in names}
            for id_, cells in zip(ids.to_pylist(), self.cells(ids), strict=True)
        }
        return {"meta": [{"id": name, "name": name} for name in names], "rows": rows}

    def properties(self, prefix: str = "") -> list[dict[str, str]]:
        names = [*self.columns, self.cluster_column]
        return [{"id": n, "name": n} for n in names if prefix.casefold() in n.casefold()]

    def suggestions(self, text: str) -> list[dict[str, str]]:
        """The row with this id, then those whose names are most like the text."""
        queries = Queries.of(pa.table({self.name_column: [text]}), self.finder.schema)
        rows = np.append(
            self._rows(pa.array([text])), self.finder.find(queries, SUGGESTIONS).partners
        )
        return self._entities(np.array([*dict.fromkeys(rows[rows >= 0])], np.int64))

    def cells(self, ids: pa.Array) -> list[Cells]:
        """Nothing for an id that names no row."""
        return [self._cells(row) if row >= 0 else {} for row in self._rows(ids)]

    def _rows(self, ids: pa.Array) -> np.ndarray:
        if not len(ids):  # a search for none would still pass over all the ids
            return np.zeros(0, np.int32)
        return find_rows(self.records, ids, "id", prefer=0, strict=False)

    def _cells(self, row: int) -> Cells:
        position = self.records.source_of[row]
        table = self.records.sources[position].table
        [cells] = table.slice(row - self.records.starts[position], 1).to_pylist()
        return cells | {self.cluster_column: str(self.finder.cluster_id[row])}

    def _entities(self, rows: np.ndarray) -> list[dict[str, str]]:
        entities = []
        for row, id_ in zip(rows, full_ids(self.records, rows).to_pylist(), strict=True):
            cells, source = self._cells(row), self.records.sources[self.records.source_of[row]]
            name = " ".join(cells.pop(column.name) for column in self.naming[source.name]).strip()
            rest = [
                cells[n]
                for n in source.table.column_names
                if n != source.id_column and cells.get(n)
            ]
            entities.append({"id": id_, "name": name or id_, "description": ", ".join(rest)[:200]})
        return entities


def _text(value: Any) -> str:
    """A value is a text, a number, a truth value, an entity or a list of those."""
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return cell_text(value.get("name", value["id"]) if isinstance(value, dict) else value)
