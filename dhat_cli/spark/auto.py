"""The default method: score every candidate in the shards, and decide group by group."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import distinct, pair_numbers, spans
from dhat_cli.errors import InputError
from dhat_cli.index.candidates import Nodes, distinct_pairs
from dhat_cli.index.texts import fields_of
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.matcher import files_of, given_model
from dhat_cli.options import Options
from dhat_cli.parallel import one_blas_thread
from dhat_cli.resolve.decide import bar_of, decide
from dhat_cli.resolve.judge import Known, judge, tune
from dhat_cli.score import sample
from dhat_cli.score.arithmetic import probability
from dhat_cli.score.model import Model
from dhat_cli.score.saved import Saved, as_document
from dhat_cli.spark.components import connect, to_both_ends
from dhat_cli.spark.nodes import Counted, about_nodes, among, count_tokens, make_nodes, texts_of
from dhat_cli.spark.results import decided
from dhat_cli.spark.rows import Layout
from dhat_cli.spark.search import search
from dhat_cli.spark.shards import (
    Mail,
    Ranges,
    Shards,
    Tables,
    arrays,
    as_table,
    once_each,
)
from dhat_cli.stages import Labels, Pairs

LARGEST_GROUP = 500_000  # nodes that one task decides together
RIVALS = -5.0  # a pair below this hardly ever becomes a match, or weighs on its rivals
MOST_COPIES = 100  # of a node, that the model can tell from more


def match(
    rows: Shards, layout: Layout, schema: Schema, options: Options, notes: list[str], known: Known
) -> tuple[Shards, dict[str, Any], dict[str, np.ndarray]]:
    """The decisions (see `results.decided`), the content of model.json, and what `explain` needs.

    `known` is about rows.
    """
    fields, files = fields_of(schema), files_of(Records(layout.sources))
    if not fields:
        raise InputError("no column is in use, so there is nothing to compare; check the schema")
    given, broadcast = given_model(fields, files, options, notes), rows.rdd.context.broadcast
    known = known._replace(exclusive=np.array(given.exclusive or [False] * len(files)))
    nodes, ranges = make_nodes(rows, layout, schema, broadcast(known))
    counted, told = count_tokens(nodes, ranges, schema), broadcast(about_nodes(known, nodes))

    def pair_up(shard: int, got: Tables) -> Mail:
        own, leaders = ranges.of(shard), np.array(got["texts"]["leader"])
        followers = pair_numbers(own, leaders)[own != leaders]
        left, right = distinct_pairs(np.append(pair_numbers(*arrays(got["found"])), followers))
        yield "pairs", as_table(left, right), ranges.owner(left)
        yield "wanted", as_table(*once_each(right, ranges.owner(left))), shard

    def lend(shard: int, got: Tables) -> Mail:
        """Apart from the pairs, which are read several times without their texts."""
        wanted, to = arrays(got["wanted"])
        places = np.searchsorted(ranges.of(shard), wanted[to != shard])
        yield "lent", got["texts"].take(places), to[to != shard]

    def score(shard: int, got: Tables) -> Mail:
        texts = pa.concat_tables([got["texts"], got["lent"]]).sort_by("0")
        left, right = distinct_pairs(pair_numbers(*arrays(got["pairs"])))
        ends = Pairs(*(np.searchsorted(texts[0], end) for end in (left, right)))
        comparer = counted.comparer(texts)
        kept = fitted.screened(comparer, ends)
        log_odds = fitted.verdicts(comparer, Pairs(ends.left[kept], ends.right[kept]))[:, 0]
        yield from to_both_ends("scored", ranges, left[kept], right[kept], log_odds)
        # Rows that are labelled the same must reach one task, however unlike they are.
        left, right, is_same = told.value.labels
        here = is_same & (ranges.owner(left) == shard)
        sure = np.full(np.count_nonzero(here), np.inf, np.float32)
        yield from to_both_ends("scored", ranges, left[here], right[here], sure)

    # A key must be counted as often as the search will meet it.
    keyed = count_tokens(nodes, ranges, schema, parted=True) if known.points.size else counted
    pairs = (search(nodes, ranges, keyed, told) + nodes).send(pair_up)
    count = sum(pairs.collect(lambda _, got: len(got["pairs"])))
    notes.append(f"{count:,} candidate pairs of distinct records")
    fitted = given.model or _fit(pairs, count, nodes, counted, told.value)
    given = given._replace(model=fitted)
    scored = (pairs + nodes + (pairs + nodes).send(lend)).send(score)
    groups = _group(scored, nodes, ranges, bar_of(given.threshold), notes)
    decisions = groups.send(
        lambda shard, got: _decide(shard, got, layout.ranges, counted, given, told.value)
    )
    return decisions, as_document(given, fields, files), counted.rarity.value.as_arrays()


def _completed(left: np.ndarray, right: np.ndarray, nodes: Nodes, labels: Labels) -> Pairs:
    """With the labelled pairs, and with each node that has several rows paired with itself."""
    repeated = np.flatnonzero(nodes.copies > 1)
    numbers = [(left, right), (repeated, repeated), labels[:2]]
    return distinct_pairs(np.concatenate([pair_numbers(*ends) for ends in numbers]))


@one_blas_thread()
def _fit(pairs: Shards, count: int, nodes: Shards, counted: Counted, known: Known) -> Model:
    """On the driver, from the pairs of the first nodes of each file, as on one machine."""
    ranges, shards, files = counted.ranges, len(pairs), len(counted.ranges.sizes)
    most = sample.room(count, len(fields_of(counted.schema)), files)
    wanted = int(min(most * ranges.total / max(count, 1), 2 * most) / files) + 1
    whole = count <= most and ranges.total <= 2 * most
    sizes = np.diff(ranges.starts).clip(0, None if whole else wanted)
    seeds = spans(ranges.starts[:-1], sizes)

    def touching(_: int, got: Tables) -> np.ndarray:
        left, right = arrays(got["pairs"])
        found = pair_numbers(left, right)[np.isin(left, seeds) | np.isin(right, seeds)]
        return found[: 200 * most // shards]  # one record may be everybody's neighbour

    ends = distinct_pairs(np.concatenate(pairs.collect(touching)))
    seen = distinct(np.concatenate([seeds, *ends, *known.labels[:2]]))
    left, right = (np.searchsorted(seen, end).astype(np.int32) for end in ends)
    core, chosen = sample.draw(np.searchsorted(seen, ranges.starts), Pairs(left, right), most)
    core &= np.isin(seen, seeds)
    labelled = among(known, seen).labels[:2]
    used = distinct(np.concatenate([np.flatnonzero(core), left[chosen], right[chosen], *labelled]))
    texts, rows = texts_of(nodes, seen[used]), np.arange(len(used), dtype=np.int32)
    of_row = np.repeat(rows, np.minimum(texts["copies"], MOST_COPIES))
    own = Nodes(rows, of_row, np.searchsorted(seen[used], ranges.starts))
    known, places = among(known, seen[used]), np.searchsorted(used, (left[chosen], right[chosen]))
    ends = _completed(places[0], places[1], own, known.labels)
    return tune(counted.comparer(texts), own, ends, known, core[used], np.diff(ranges.starts))[0]


def _group(scored: Shards, nodes: Shards, ranges: Ranges, bar: float, notes: list[str]) -> Shards:
    """Bring together the texts, members and scored pairs of nodes that plausible pairs connect."""
    shards, floor = len(nodes), min(bar, 0) + RIVALS

    def plausible(floor: float, huge: list[int]) -> Callable[[int, Tables], Mail]:
        def links(shard: int, got: Tables) -> Mail:
            left, right, log_odds = arrays(got["scored"])
            keep = log_odds > floor
            if huge:  # the other groups stay as they are
                own, [root] = ranges.of(shard), arrays(got["roots"])
                settled = ~np.isin(root, huge)
                yield from to_both_ends("links", ranges, root[settled], own[settled])
                keep &= np.isin(left, own[~settled])
            keep &= ranges.owner(left) == shard
            yield from to_both_ends("links", ranges, left[keep], right[keep])

        return links

    def sizes(_: int, got: Tables) -> Mail:
        roots, counts = np.unique(got["roots"][0], return_counts=True)
        yield "sizes", as_table(roots, counts), roots % shards

    def too_large(_: int, got: Tables) -> list[int]:
        roots, counts = arrays(got["sizes"])
        roots, group = np.unique(roots, return_inverse=True)
        return roots[np.bincount(group, counts) > LARGEST_GROUP].tolist()

    def gather(shard: int, got: Tables) -> Mail:
        own, to = ranges.of(shard), np.array(got["roots"][0]) % shards
        yield "texts", got["texts"], to
        yield "members", got["members"], to[np.searchsorted(own, got["members"][0])]
        left, right, log_odds = arrays(got["scored"])
        for one, other in ((left, right), (right, left)):
            here = ranges.owner(one) == shard
            table = as_table(one[here], other[here], log_odds[here])
            yield "scored", table, to[np.searchsorted(own, one[here])]

    roots, step = connect(scored.send(plausible(floor, [])), ranges), 2.0
    while ranges.total > LARGEST_GROUP and (
        huge := [root for found in roots.send(sizes).collect(too_large) for root in found]
    ):
        floor, step = floor + step, 2 * step
        roots = connect((scored + roots).send(plausible(floor, huge)), ranges)
    if floor > bar:
        notes.append(
            f"warning: matches chain together over {LARGEST_GROUP:,} distinct records; that group "
            f"was split where scores are below {probability(np.array(floor)):.6f}"
        )
    return (scored + roots + nodes).send(gather)


def _decide(
    shard: int, got: Tables, row_ranges: Ranges, counted: Counted, given: Saved, known: Known
) -> Mail:
    texts, (member_of, rows) = got["texts"].sort_by("0"), arrays(got["members"].sort_by("1"))
    own, comparer, fitted = np.array(texts[0]), counted.comparer(texts), given.model
    assert fitted is not None
    _, first, of_row, copies = np.unique(member_of, True, True, True)
    starts = np.searchsorted(own, counted.ranges.starts)
    nodes = Nodes(first.astype(np.int32), of_row.astype(np.int32), starts)

    one, other, log_odds = arrays(got["scored"])
    left, right = (np.searchsorted(own, end).astype(np.int32) for end in (one, other))
    here = np.isin(other, own)
    known = among(known, own)
    pairs = _completed(left[here], right[here], nodes, known.labels)
    # These texts hold one row for each node.
    in_texts = nodes._replace(rows=np.arange(len(own), dtype=np.int32))
    scored = judge(fitted, comparer, in_texts, pairs, known)
    decision = decide(scored, nodes, known, given.threshold)

    # A lone record's best candidate may have gone to another task.
    against = np.ones(len(own))
    np.minimum.at(against, left[~here], probability(-log_odds[~here]))
    alone = (np.bincount(decision.cluster)[decision.cluster] == 1) & (copies[of_row] == 1)
    confidence = np.minimum(decision.confidence, np.where(alone, against[of_row], 1))
    links = rows[decision.links.left], rows[decision.links.right], decision.links.score
    yield from decided(row_ranges, rows, rows[decision.cluster], confidence, links)
    assert decision.doubtful is not None
    one, other, scores = decision.doubtful
    yield "doubts", as_table(rows[one], rows[other], scores), shard
    yield "histogram", as_table(decision.histogram), shard
