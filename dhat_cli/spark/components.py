"""Connected components of links that no one shard could hold."""

from __future__ import annotations

import numpy as np

from dhat_cli.arrays import distinct, joint, pair_numbers
from dhat_cli.index.candidates import distinct_pairs
from dhat_cli.resolve.linkage import components
from dhat_cli.spark.shards import Mail, Ranges, Shards, Tables, arrays, as_table


def to_both_ends(name: str, ranges: Ranges, *columns: np.ndarray) -> Mail:
    """Pairs, the first two columns, for the shards of both their ends; once if that is one."""
    table, one, other = as_table(*columns), ranges.owner(columns[0]), ranges.owner(columns[1])
    yield name, table, one
    yield name, table.filter(one != other), other[one != other]


def connect(links: Shards, ranges: Ranges) -> Shards:
    """From `links`, held at both ends, to `roots`: for each own item, the lowest that it reaches.

    In each round a shard joins what it sees. Items point at the lowest of their group in their
    own shard, and only that one at the root, so a huge component is never gathered in one place.
    """

    def join(shard: int, got: Tables) -> Mail:
        (left, right), own = arrays(got["links"])[:2], ranges.of(shard)
        seen = distinct(np.concatenate([own, left, right]))
        ends = (np.searchsorted(seen, end).astype(np.int32) for end in (left, right))
        root = seen[components(len(seen), *ends)]
        places = joint(root, ranges.owner(seen))
        _, first, group = np.unique(places, return_index=True, return_inverse=True)
        target = np.where(seen[first[group]] == seen, root, seen[first[group]])
        pairs = distinct_pairs(pair_numbers(target, seen)[target != seen])
        yield from to_both_ends("links", ranges, *pairs)
        yield "roots", as_table(root[np.searchsorted(seen, own)]), shard

    before = None
    while True:  # roots only fall, so an equal sum means that none moved
        links = links.send(join)
        total = sum(links.collect(lambda _, got: int(np.sum(arrays(got["roots"]), dtype=np.int64))))
        if total == before:
            return links
        before = total
