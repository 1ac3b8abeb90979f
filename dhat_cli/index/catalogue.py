"""An index that can be saved, and asked for the neighbours of rows that it has not seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dhat_cli.index.candidates import Effort, keys_for, packed_keys
from dhat_cli.index.search import Index, search
from dhat_cli.index.texts import Field, Texts
from dhat_cli.index.tokens import Rarity
from dhat_cli.stages import Pairs

NODE_BITS = 31  # the other 32 bits of a key are enough to tell it from the rest
# A look-up asks about few rows, so each can afford more than a row of a large run.
FEWEST_POSTINGS, NEIGHBOURS = 2000, 10


class Catalogue(NamedTuple):
    keys: np.ndarray  # sorted
    postings: np.ndarray  # beside each key, a node that has it
    norms: np.ndarray  # per node
    rows: np.ndarray  # per node, its first row

    @staticmethod
    def build(texts: Texts, fields: list[Field], rarity: Rarity, rows: np.ndarray) -> Catalogue:
        packed, norms = packed_keys(texts, fields, rarity, rows, lone=True)
        node_mask = (1 << len(rows).bit_length()) - 1
        packed &= -1 << NODE_BITS | node_mask
        packed.sort()
        nodes = packed.astype(np.int32) & node_mask
        packed >>= NODE_BITS
        return Catalogue(packed.astype(np.uint32), nodes, norms, rows)

    def query(
        self, texts: Texts, fields: list[Field], rarity: Rarity, top: int = NEIGHBOURS
    ) -> Pairs:
        """Each of these rows, in order, with the indexed rows that are most like it."""
        nodes, asking = len(self.rows), np.arange(len(texts.starts) - 1, dtype=np.int32)
        keys, sizes, _ = keys_for(texts, fields, rarity, asking, lone=True)
        keys = (keys >> NODE_BITS).astype(np.uint32)
        first, end = np.searchsorted(self.keys, keys), np.searchsorted(self.keys, keys, "right")
        starts = np.append(0, np.cumsum(end > first))[np.append(0, np.cumsum(sizes))]
        entries = ((end - first) << 32 | first)[end > first]
        index = Index(self.postings, starts, entries, self.norms, nodes)
        budget = max(Effort.for_size(nodes).postings, FEWEST_POSTINGS)
        found = search(index, range(nodes, nodes + len(asking)), range(nodes), top, budget)
        return Pairs(found.left - nodes, self.rows[found.right])
