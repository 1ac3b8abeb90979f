"""The keys under which a record can be found."""

from __future__ import annotations

import numpy as np

from dhat_cli.featurize.texts import Texts
from dhat_cli.featurize.tokens import (
    BRIDGE,
    NUMBER,
    STEPS,
    TRIPLES,
    VALUE,
    WORD,
    Rarity,
    mix,
    new_tokens,
    slot_of,
    tokenise,
)
from dhat_cli.kernel import kernel

LEADING = 90  # tokens of a cell; after these only its numbers are keys
ANCHORS = 5  # a record's rarest common words, which are also keys in twos
COMMON = 12  # rows that hold a word before it needs a second one


@kernel
def record_keys(
    texts: Texts, table: Rarity, longest: int, rows: np.ndarray, most: int, commonest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `most` keys for each row, with their number and the row's weight.

    Words come first, then pairs of words, then letter triples while there is room.
    """
    tokens = new_tokens(texts, len(table.log_sizes) - 1, longest)
    hashes, sorts, fields, log_counts = tokens.hash, tokens.sort, tokens.field, table.log_counts
    keys, size = np.empty(len(rows) * most, np.int64), 0
    sizes, norms = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    steps, last_row = np.empty(len(hashes), np.int64), np.full(2 * TRIPLES, -1, np.int32)
    anchors = np.empty(ANCHORS + 1, np.int64)
    common, limit, log_rows = np.log(COMMON) * STEPS, np.log(commonest) * STEPS, table.log_sizes[-1]
    for place, row in enumerate(rows):
        count, first, anchored, norm = tokenise(texts, row, tokens), size, 0, 0.0
        kept = opened = 0
        for at in range(count):  # the tail of a long cell would drown the short ones
            opened = at if at and fields[at] != fields[at - 1] else opened
            if at - opened < LEADING or sorts[at] >= NUMBER:
                hashes[kept], sorts[kept], kept = hashes[at], sorts[at], kept + 1
        count = kept
        for at in range(count):
            steps[at] = log_counts[slot_of(hashes[at], sorts[at], len(log_counts))]
        for at in range(count):
            recent = slot_of(hashes[at], sorts[at], 2 * TRIPLES)
            one_word = sorts[at] == VALUE and steps[at] <= steps[at - 1] < steps[at] + STEPS // 2
            if sorts[at] < WORD or last_row[recent] == place or (one_word and steps[at]):
                continue
            last_row[recent] = place
            norm += (log_rows - steps[at] / STEPS) ** 2
            if 0 < steps[at] <= limit and size - first < most * 2 // 3:
                keys[size] = hashes[at]
                size += 1
            if steps[at] >= common and sorts[at] != VALUE:
                rank = anchored
                while rank and steps[anchors[rank - 1]] > steps[at]:
                    anchors[rank] = anchors[rank - 1]
                    rank -= 1
                anchors[rank], anchored = at, min(anchored + 1, ANCHORS)
        for one in range(anchored):
            for other in range(one):
                if size - first < most:
                    keys[size] = mix(hashes[anchors[one]] + hashes[anchors[other]])
                    size += 1
        spare = most - (size - first) >= count // 2 or most > 100
        for at in range(count if spare else 0):
            if BRIDGE < sorts[at] < WORD and last_row[hashes[at]] != place and size - first < most:
                last_row[hashes[at]] = place
                norm += (log_rows - steps[at] / STEPS) ** 2
                if 0 < steps[at] <= limit:
                    keys[size] = mix(hashes[at] + 1)
                    size += 1
        sizes[place], norms[place] = size - first, np.sqrt(norm) + 1e-6
    return keys[:size], sizes, norms
