"""Distinct records as comparable texts, in the shards of their fingerprints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dhat_cli.compare.comparer import Comparer
from dhat_cli.index import tokens
from dhat_cli.index.candidates import Nodes, distinct_rows
from dhat_cli.index.texts import Texts, encode, fields_of
from dhat_cli.io.schema import Schema
from dhat_cli.spark.rows import Layout
from dhat_cli.spark.shards import Mail, Ranges, Shards, Tables, arrays, as_table

if TYPE_CHECKING:
    from pyspark import Broadcast


def as_texts(table: pa.Table, ranges: Ranges) -> Texts:
    """A table of texts holds the node, its letters, its numbers, and its count of rows."""
    letters, numeric = table[1].combine_chunks(), table.drop_columns(["0", "1", "copies"])
    numbers = np.array(arrays(numeric)).reshape(numeric.num_columns, len(table))
    files, no_prints = ranges.file_of(np.array(table[0])).astype(np.int16), np.zeros(0, np.int64)
    starts = np.array(letters.offsets)
    return Texts(np.array(letters.values), starts, numbers.T.copy(), files, no_prints)


@dataclass(frozen=True)
class Counted:
    """What was counted on all records, as the tasks get it."""

    schema: Schema
    ranges: Ranges  # of the nodes
    rarity: Broadcast

    def comparer(self, texts: pa.Table) -> Comparer:
        return Comparer(as_texts(texts, self.ranges), fields_of(self.schema), self.rarity.value)


def make_nodes(rows: Shards, layout: Layout, schema: Schema) -> tuple[Shards, Ranges]:
    """Shards with the tables `texts` and `members` (node, row), numbered as on one machine."""
    shards = len(rows)

    def by_fingerprint(shard: int, got: Tables) -> Mail:
        records = layout.records(got["rows"])
        texts = encode(records, fields_of(schema))
        letters = pa.LargeListArray.from_arrays(texts.starts, texts.letters)
        copy = np.ones(len(records), bool)
        copy[distinct_rows(texts.fingerprints, records.starts).rows] = False
        letters = letters.take(pa.array(np.arange(len(copy)), mask=copy))
        table = as_table(layout.ranges.of(shard), letters, *texts.numbers.T)
        to = ((texts.fingerprints >> 32) + 2**31) * shards >> 32
        yield "rows", table.append_column("print", [texts.fingerprints]), to

    def nodes_of(got: Tables) -> tuple[pa.Table, Nodes]:
        table = got["rows"].sort_by("0")
        starts = np.searchsorted(table[0], layout.ranges.starts)
        return table.drop_columns("print"), distinct_rows(np.array(table["print"]), starts)

    def number(shard: int, got: Tables) -> Mail:
        (table, nodes), own = nodes_of(got), ranges.of(shard)
        texts = table.take(nodes.rows).set_column(0, "0", [own])
        yield "texts", texts.append_column("copies", [nodes.copies]), shard
        yield "members", as_table(own[nodes.of_row], table[0]), shard

    met = rows.send(by_fingerprint)
    ranges = Ranges(np.array(met.collect(lambda _, got: np.diff(nodes_of(got)[1].starts))).T)
    return met.send(number), ranges


def texts_of(nodes: Shards, wanted: np.ndarray) -> pa.Table:
    """A few nodes' texts, in order, on the driver."""
    found = nodes.collect(lambda _, got: got["texts"].filter(np.isin(got["texts"][0], wanted)))
    return pa.concat_tables(found).sort_by("0")


def count_tokens(nodes: Shards, ranges: Ranges, schema: Schema) -> Counted:
    slots = tokens.table_size(ranges.total)
    fields, span = len(fields_of(schema)), -(-slots // len(nodes))

    def count(_: int, got: Tables) -> Mail:
        rows = np.arange(len(got["texts"]), dtype=np.int32)
        counts = tokens.count(as_texts(got["texts"], ranges), rows, fields, slots)
        used = np.flatnonzero(counts).astype(np.int32)
        yield "tokens", as_table(used % span, counts[used]), used // span

    def add_up(_: int, got: Tables) -> np.ndarray:
        slot, counts = arrays(got["tokens"])
        return np.bincount(slot, counts, span).astype(np.int32)

    counts = np.concatenate(nodes.send(count).collect(add_up))[:slots]
    return Counted(schema, ranges, nodes.rdd.context.broadcast(tokens.rarity(counts, ranges.total)))
