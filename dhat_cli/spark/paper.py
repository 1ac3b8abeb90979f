"""The paper's method: each task blocks and votes on the rows of two groups."""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import distinct
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.options import Options
from dhat_cli.paper import mutmax
from dhat_cli.paper.blocker import overlap_pairs
from dhat_cli.paper.method import PaperMatcher
from dhat_cli.paper.profile import field_values, quantities
from dhat_cli.pipeline import feature_batches
from dhat_cli.resolve.links import confidence
from dhat_cli.spark.components import connect, to_both_ends
from dhat_cli.spark.results import decided
from dhat_cli.spark.rows import Layout
from dhat_cli.spark.shards import Mail, Shards, Tables, arrays
from dhat_cli.stages import Pairs, Scored

MOST_GROUPS = 32  # a row is sent to one task per group


def match(
    rows: Shards,
    layout: Layout,
    schema: Schema,
    options: Options,
    notes: list[str],
    sample: Records,
) -> tuple[Shards, dict[str, Any]]:
    """The decisions (see `results.decided`), and the content of model.json."""
    ranges, shards, groups = layout.ranges, len(rows), min(len(rows), MOST_GROUPS)
    cells = list(combinations_with_replacement(range(groups), 2))
    on_sample = PaperMatcher(sample, schema, options)
    key = on_sample.settle_key(ranges.starts)
    notes += on_sample.notes
    numeric = {f: columns for f, columns in schema.fields().items() if columns[0].type == "numeric"}

    def extremes(_: int, got: Tables) -> dict[str, list[float]]:
        records, found = layout.records(got["rows"]), {}
        for field, columns in numeric.items():
            numbers = quantities(field_values(records, columns).texts, columns[0].unit)
            numbers = np.sort(numbers[~np.isnan(numbers)]).tolist()
            found[field] = numbers[:1] + numbers[-1:]
        return found

    found = rows.collect(extremes) if numeric else []
    known = {field: [n for part in found for n in part[field]] or [0.0] for field in numeric}
    on_sample.ranges = limits = {field: [min(ns), max(ns)] for field, ns in known.items()}

    def spread(shard: int, got: Tables) -> Mail:
        # Groups take every nth row, so the holders of a common word are shared by all tasks.
        group = ranges.of(shard) % groups
        for at, cell in enumerate(cells):
            yield "rows", got["rows"].filter(np.isin(group, cell)), at

    def vote(at: int, got: Tables) -> Mail:
        table = got["rows"].sort_by("0")
        own, matcher = np.array(table[0]), PaperMatcher(layout.records(table), schema, options)
        matcher.ranges, left, right = limits, own[:0], own[:0]
        if key is not None:
            left, right = overlap_pairs(matcher.values[key], matcher.records.starts)
        here = own[left] % groups + own[right] % groups == sum(cells[at])
        pairs = Pairs(left[here], right[here])
        parts = [mutmax.score_batch(b, options.theta) for b in feature_batches(matcher, pairs)]
        scores = np.concatenate([np.empty((2, 0), np.float32), *parts], axis=1)
        columns = own[pairs.left], own[pairs.right], *scores
        yield from to_both_ends("votes", ranges, *(column[scores[0] > 0] for column in columns))

    def prefer(shard: int, got: Tables) -> Mail:
        """Each shard sees all rivals of its own rows. A pair must win in the shards of both."""
        left, right, *scores = arrays(
            got["votes"].sort_by([("0", "ascending"), ("1", "ascending")])
        )
        seen = distinct(np.append(left, right))
        pairs = Pairs(np.searchsorted(seen, left), np.searchsorted(seen, right))
        best = mutmax.mutual_best(pairs, np.array(scores), ranges.file_of(seen))
        yield from to_both_ends("won", ranges, left[best], right[best], scores[0][best])

    def agree(shard: int, got: Tables) -> Mail:
        wins = got["won"].group_by(["0", "1", "2"], False).aggregate([([], "count_all")])
        left, right, _, count = arrays(wins)
        needed = 1 + (ranges.owner(left) != ranges.owner(right))
        yield "links", wins.select(["0", "1", "2"]).filter(count == needed), shard

    def conclude(shard: int, got: Tables) -> Mail:
        own, links = ranges.of(shard), arrays(got["links"])

        def among_own(table: pa.Table) -> Scored:  # other shards' rows share one spare place
            left, right, score = arrays(table)[:3]
            ends = (np.where(np.isin(e, own), np.searchsorted(own, e), -1) for e in (left, right))
            return Scored(next(ends), next(ends), score)

        sure = confidence(among_own(got["votes"]), among_own(got["links"]), len(own) + 1)
        once = tuple(column[ranges.owner(links[0]) == shard] for column in links)
        yield from decided(ranges, own, np.array(got["roots"][0]), sure[:-1], once)

    votes = rows.send(spread, len(cells)).send(vote, shards)
    links = votes.send(prefer).send(agree)
    roots = connect(links, ranges).send(lambda shard, got: iter([("roots", got["roots"], shard)]))
    return (votes + links + roots).send(conclude), on_sample.model()
