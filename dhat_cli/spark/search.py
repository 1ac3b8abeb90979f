"""The search of `index.search`, with the postings in the shards of their keys.

A record learns how common its keys are, spends its budget on the rarest, and asks for only
those postings. So the bytes that move per record do not grow with the input.
"""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import distinct, spans
from dhat_cli.index.candidates import Effort, keys_for, neighbourhood_salts
from dhat_cli.index.search import NO_POINTS, Index, weight
from dhat_cli.index.search import search as nearest
from dhat_cli.kernel import kernel
from dhat_cli.spark.nodes import Counted
from dhat_cli.spark.shards import Mail, Ranges, Shards, Tables, arrays, as_table

if TYPE_CHECKING:
    from pyspark import Broadcast

MOST_HOLDERS = 2**16  # a key that is commoner is searched within each shard, not gathered in one
HOLDER_BITS = 17  # enough to put a record's keys in order; a commoner one counts as the commonest


def search(nodes: Shards, ranges: Ranges, counted: Counted, known: Broadcast) -> Shards:
    """Shards with the table `found`: pairs of nodes, with repeats, where the higher one is."""
    shards, files, effort = len(nodes), len(ranges.sizes), Effort.for_size(ranges.total)
    crowd = max(effort.postings, MOST_HOLDERS // shards)

    def post_keys(shard: int, got: Tables) -> Mail:
        own, texts = ranges.of(shard), got["texts"]
        rows = np.flatnonzero(np.array(texts["leader"]) == own).astype(np.int32)
        comparer = counted.comparer(texts)
        keys, sizes, norms = keys_for(comparer.texts, comparer.fields, comparer.rarity, rows)
        owners, norms = np.repeat(rows, sizes), np.repeat(norms, sizes)
        if known.value.points.size:  # as on one machine, the keys also serve by neighbourhood
            salted = keys ^ neighbourhood_salts(known.value.points[own])[owners]
            keys, owners, norms = np.append(keys, salted), np.tile(owners, 2), np.tile(norms, 2)
        ordered = np.sort(keys)
        stays = np.isin(keys, ordered[crowd:][ordered[crowd:] == ordered[:-crowd]])
        table = as_table(keys, own[owners], norms, stays)
        yield "keys", table, np.where(stays, shard, (keys >> 32 & 0x7FFFFFFF) * shards >> 31)

    def offer(shard: int, got: Tables) -> Mail:
        keys, node, norm, stays = arrays(got["keys"])
        bits = ranges.total.bit_length()
        order = np.argsort(keys >> bits << bits | node)
        keys, node, norm, stays = keys[order] >> bits, node[order], norm[order], stays[order]
        group = np.cumsum(np.diff(keys, prepend=keys[:1]) != 0)
        holders = np.bincount(group)
        shared = holders[group] > 1
        group, node, norm, stays = group[shared], node[shared], norm[shared], stays[shared]
        yield "postings", as_table(node, norm), shard
        runs = np.bincount(group * files + ranges.file_of(node), minlength=len(holders) * files)
        holders, firsts = holders[group] * np.where(stays, shards, 1), np.cumsum(runs) - runs
        for target in range(files):
            size, first = runs[group * files + target], firsts[group * files + target]
            columns = node, target, holders, shard, first, size, np.arange(len(node)) - first
            table = as_table(*(np.broadcast_to(c, len(node)).astype(np.int32) for c in columns))
            yield f"offers {target}", table.filter(size > 0), ranges.owner(node[size > 0])

    def ask(shard: int, got: Tables) -> Mail:
        offers = pa.concat_tables(got[f"offers {target}"] for target in range(files))
        node, target, holders = arrays(offers.select([0, 1, 2]))
        walk = node.astype(np.int64) * files + target
        order = np.argsort(walk << HOLDER_BITS | holders.clip(0, (1 << HOLDER_BITS) - 1))
        walk, (holders, home, first, size, place) = walk[order], arrays(offers.take(order))[2:]
        taken = _spend(walk, size, effort.postings)
        first += np.clip(place - taken // 2, 0, size - taken)
        asks = home.astype(np.int64) << 48 | first.astype(np.int64) << 16 | taken
        asks, span = np.unique(asks[taken > 0], return_inverse=True)
        yield "walks", as_table(walk[taken > 0], holders[taken > 0], span.astype(np.int32)), shard
        yield "asks", as_table(asks, np.full(len(asks), shard, np.int32)), asks >> 48

    def answer(_: int, got: Tables) -> Mail:
        asks, asker = arrays(got["asks"])
        starts = np.append(0, np.cumsum(asks & 0xFFFF))
        places = spans(asks >> 16 & 0xFFFFFFFF, asks & 0xFFFF)
        columns = (column[places] for column in arrays(got["postings"]))
        yield "spans", as_table(*(pa.LargeListArray.from_arrays(starts, c) for c in columns)), asker

    def choose(shard: int, got: Tables) -> Mail:
        """What was fetched makes a small index of its own, over the nodes that it mentions."""
        (walk, holders, span), own = arrays(got["walks"]), ranges.of(shard)
        others, norms = (column.combine_chunks() for column in got["spans"].columns)
        offsets, encoded = np.array(others.offsets), others.values.dictionary_encode()
        seen = distinct(np.append(own, encoded.dictionary))
        places = np.searchsorted(seen, encoded.dictionary).astype(np.int32)
        postings = places.take(np.asarray(encoded.indices))
        own_norms, weights = np.ones(len(seen), np.float32), np.zeros(len(postings), np.float32)
        own_norms[postings], weights[offsets[span]] = norms.values, weight(ranges.total, holders)
        starts = np.append(np.searchsorted(walk // files, seen), len(walk))
        entries = np.diff(offsets)[span] << 32 | offsets[span]
        index = Index(postings, starts, entries, own_norms, weights=weights)
        points = known.value.points[seen] if known.value.points.size else NO_POINTS
        bounds, firsts = (
            np.searchsorted(seen, ranges.starts),
            np.cumsum([0, *ranges.sizes[:, shard]]),
        )
        tops, found = effort.tops(ranges.starts), [np.zeros((2, 0), np.int32)]
        for file, target in product(np.flatnonzero(ranges.sizes[:, shard]), range(files)):
            first = np.searchsorted(seen, own[firsts[file]])
            queries = range(first, first + ranges.sizes[file, shard])
            targets, top = range(*bounds[target : target + 2]), int(tops[file, target])
            found.append(
                seen.take(nearest(index, queries, targets, top, effort.postings, points)[:2])
            )
        left, right = np.sort(np.hstack(found), axis=0)
        yield "found", as_table(left, right), ranges.owner(right)

    index = nodes.send(post_keys).send(offer)
    asked = index.send(ask)
    return ((index + asked).send(answer) + asked).send(choose)


@kernel
def _spend(walk: np.ndarray, sizes: np.ndarray, budget: int) -> np.ndarray:
    """How many postings each walk takes from each of its keys, which come rarest first."""
    taken, spent = np.zeros(len(walk), np.int32), 0
    for at in range(len(walk)):
        if at and walk[at] != walk[at - 1]:
            spent = 0
        if sizes[at] <= budget - spent:
            taken[at] = sizes[at]
        elif spent <= budget // 2:
            taken[at] = budget // 4
        else:
            spent = budget
        spent += taken[at]
    return taken
