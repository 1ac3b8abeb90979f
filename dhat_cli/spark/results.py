"""Decisions, back with their rows: the tables of clusters.csv and pairs.csv, shard by shard."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from dhat_cli.io.pairs import pair_table
from dhat_cli.results.summary import counted, duplicates_line
from dhat_cli.results.tables import cluster_table, rounded
from dhat_cli.spark.rows import Layout
from dhat_cli.spark.shards import Mail, Ranges, Shards, Tables, arrays, as_table, once_each


def decided(
    ranges: Ranges, rows: np.ndarray, first: np.ndarray, confidence: np.ndarray, links: tuple
) -> Mail:
    """How a method ends: for some rows, the first row of their cluster; and links with scores."""
    yield "placed", as_table(rows, first, confidence.astype(np.float32)), ranges.owner(first)
    yield "links", as_table(*links), ranges.owner(links[1])


def conclude(decisions: Shards, rows: Shards, layout: Layout, notes: list[str]) -> Shards:
    """Shards with the tables `clusters` and `pairs`."""
    ranges = layout.ranges

    def tally(_: int, got: Tables) -> tuple:
        firsts, sizes = np.unique(got["placed"][1], return_counts=True)
        per_file = np.bincount(ranges.file_of(firsts), minlength=len(ranges.sizes))
        return per_file, len(got["links"]), np.count_nonzero(sizes > 1), sizes.max(initial=0)

    per_file, links, several, largest = zip(*decisions.collect(tally), strict=True)
    clusters = Ranges(np.array(per_file).T)
    notes.append(duplicates_line(ranges.total, clusters.total, int(sum(several)), max(largest)))
    notes.append(counted(sum(links), "matched pair"))

    def name(shard: int, got: Tables) -> Mail:
        row, first, confidence = arrays(got["placed"])
        cluster_id = clusters.of(shard)[np.unique(first, return_inverse=True)[1]] + 1
        yield "placed", as_table(row, cluster_id, confidence), ranges.owner(row)
        left, right, _ = arrays(got["links"])
        yield "links", got["links"], ranges.owner(left)
        wanted, to = once_each(right, ranges.owner(left))
        places = np.searchsorted(ranges.of(shard), wanted)[to != shard]
        yield "lent", got["rows"].select([0, 1]).take(places), to[to != shard]

    def tables(shard: int, got: Tables) -> Mail:
        _, cluster_id, confidence = arrays(got["placed"].sort_by("0"))
        table = cluster_table(layout.records(got["rows"]), cluster_id.astype(np.int64), confidence)
        yield "clusters", table, part_of(ranges.of(shard))
        ids = pa.concat_tables([got["rows"].select([0, 1]), got["lent"]]).sort_by("0")
        *ends, score = arrays(got["links"].sort_by([("0", "ascending"), ("1", "ascending")]))
        left, right = (np.searchsorted(ids[0], end) for end in ends)
        table = pair_table(layout.records(ids), left, right, score=rounded(score))
        yield "pairs", table, part_of(ends[0])

    def part_of(items: np.ndarray) -> np.ndarray:
        """A shard holds a run of each file, and the parts must follow the input's order."""
        return ranges.file_of(items) * ranges.sizes.shape[1] + ranges.owner(items)

    return ((decisions + rows).send(name) + rows).send(tables, ranges.sizes.size)
