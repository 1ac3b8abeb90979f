"""Distinct records as comparable texts, in the shards of their fingerprints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dhat_cli.compare.comparer import Comparer
from dhat_cli.index import tokens
from dhat_cli.index.candidates import Nodes, distinct_rows, hashed
from dhat_cli.index.texts import Texts, encode, fields_of
from dhat_cli.io.schema import Schema
from dhat_cli.resolve.judge import Known
from dhat_cli.spark.rows import Layout
from dhat_cli.spark.shards import Mail, Ranges, Shards, Tables, arrays, as_table
from dhat_cli.stages import Labels

if TYPE_CHECKING:
    from pyspark import Broadcast

NO_LETTERS = pa.array([], pa.large_binary())


def as_texts(table: pa.Table, ranges: Ranges) -> Texts:
    """A table of texts holds the node, its letters and numbers, their hash, its leader, and its
    count of rows. Of identical rows that no rule parts, the first leads, and is searched for all.
    """
    _, starts, letters = pa.concat_arrays([NO_LETTERS, *table[1].chunks]).buffers()
    numeric = table.drop_columns(["0", "1", "content", "leader", "copies"])
    numbers = np.array(arrays(numeric)).reshape(numeric.num_columns, len(table))
    files, no_prints = ranges.file_of(np.array(table[0])).astype(np.int16), np.zeros(0, np.int64)
    starts = np.frombuffer(starts, np.int64, len(table) + 1).copy()
    return Texts(
        np.frombuffer(letters, np.uint8).copy(), starts, numbers.T.copy(), files, no_prints
    )


@dataclass(frozen=True)
class Counted:
    """What was counted on all records, as the tasks get it."""

    schema: Schema
    ranges: Ranges  # of the nodes
    rarity: Broadcast

    def comparer(self, texts: pa.Table) -> Comparer:
        return Comparer(as_texts(texts, self.ranges), fields_of(self.schema), self.rarity.value)


def make_nodes(
    rows: Shards, layout: Layout, schema: Schema, known: Broadcast
) -> tuple[Shards, Ranges]:
    """Shards with the tables `texts` and `members` (node, row), numbered as on one machine.

    `known` holds a `Known` about rows, which may tell identical ones apart.
    """
    shards = len(rows)

    def by_fingerprint(shard: int, got: Tables) -> Mail:
        records = layout.records(got["rows"])
        texts = encode(records, fields_of(schema))
        (labels, exclusive, points), own = known.value, layout.ranges.of(shard)
        ruled = hashed(texts.fingerprints, points[own] if points.size else points)
        is_alone = exclusive[records.source_of] | np.isin(own, labels[:2])
        prints = ruled + is_alone * (own + 1)
        buffers = [None, pa.py_buffer(texts.starts), pa.py_buffer(texts.letters)]
        letters = pa.Array.from_buffers(pa.large_binary(), len(records), buffers)
        copy = np.ones(len(records), bool)
        copy[distinct_rows(prints, records.starts).rows] = False
        letters = letters.take(pa.array(np.arange(len(copy)), mask=copy))
        table = as_table(own, letters, *texts.numbers.T)
        to = ((texts.fingerprints >> 32) + 2**31) * shards >> 32
        table = table.append_column("content", [texts.fingerprints]).append_column(
            "leader", [ruled]
        )
        yield "rows", table.append_column("print", [prints]), to

    def nodes_of(got: Tables) -> tuple[pa.Table, Nodes]:
        table = got["rows"].sort_by("0")
        starts = np.searchsorted(table[0], layout.ranges.starts)
        return table.drop_columns("print"), distinct_rows(np.array(table["print"]), starts)

    def number(shard: int, got: Tables) -> Mail:
        (table, nodes), own = nodes_of(got), ranges.of(shard)
        alike = distinct_rows(
            np.array(table["leader"]), np.searchsorted(table[0], layout.ranges.starts)
        )
        leaders = own[nodes.of_row[alike.rows[alike.of_row[nodes.rows]]]]
        texts = table.take(nodes.rows).set_column(0, "0", [own]).drop_columns("leader")
        texts = texts.append_column("leader", [leaders])
        yield "texts", texts.append_column("copies", [nodes.copies]), shard
        yield "members", as_table(own[nodes.of_row], table[0]), shard

    met = rows.send(by_fingerprint)
    ranges = Ranges(np.array(met.collect(lambda _, got: np.diff(nodes_of(got)[1].starts))).T)
    return met.send(number), ranges


def about_nodes(known: Known, nodes: Shards) -> Known:
    """What is known about rows, in terms of their nodes."""
    (left, right, match), _, points = known
    if not (len(left) or points.size):
        return known
    [of_row, _] = arrays(nodes.gather("members").sort_by("1"))
    points = points[np.unique(of_row, return_index=True)[1]]
    return known._replace(labels=Labels(of_row[left], of_row[right], match), points=points)


def among(known: Known, own: np.ndarray) -> Known:
    """What is known about some sorted nodes, by their places."""
    (left, right, match), _, points = known
    here = np.isin(left, own) & np.isin(right, own)
    labels = Labels(
        np.searchsorted(own, left[here]), np.searchsorted(own, right[here]), match[here]
    )
    return known._replace(labels=labels, points=points[own] if points.size else points)


def texts_of(nodes: Shards, wanted: np.ndarray) -> pa.Table:
    """A few nodes' texts, in order, on the driver."""
    found = nodes.collect(lambda _, got: got["texts"].filter(np.isin(got["texts"][0], wanted)))
    return pa.concat_tables(found).sort_by("0")


def count_tokens(nodes: Shards, ranges: Ranges, schema: Schema, parted: bool = False) -> Counted:
    """Identical rows count once, or if `parted`, once for each group that rules make of them."""
    slots = tokens.table_size(ranges.total)
    fields, span = len(fields_of(schema)), -(-slots // len(nodes))

    def count(shard: int, got: Tables) -> Mail:
        own = ranges.of(shard)
        content = np.array(got["texts"]["leader" if parted else "content"])
        rows = np.sort(distinct_rows(content, np.searchsorted(own, ranges.starts)).rows)
        counts = tokens.count(as_texts(got["texts"], ranges), rows, fields, slots)
        used = np.flatnonzero(counts).astype(np.int32)
        yield "tokens", as_table(used % span, counts[used]), used // span
        yield "rows", as_table([len(rows)]), 0

    def add_up(_: int, got: Tables) -> tuple[np.ndarray, int]:
        slot, counts = arrays(got["tokens"])
        return np.bincount(slot, counts, span).astype(np.int32), int(
            np.sum(got["rows"][0].to_numpy())
        )

    counts, sizes = zip(*nodes.send(count).collect(add_up), strict=True)
    rarity = tokens.rarity(np.concatenate(counts)[:slots], sum(sizes))
    return Counted(schema, ranges, nodes.rdd.context.broadcast(rarity))
