"""One record of a pair: its tokens with their rarity, and how much of them the other one holds."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dhat_cli.compare.align import EQUAL, LEFT_OVER
from dhat_cli.index.texts import Texts
from dhat_cli.index.tokens import (
    BRIDGE,
    STEPS,
    TRIPLES,
    Rarity,
    Tokens,
    log_size,
    new_tokens,
    slot_of,
    tokenise,
)
from dhat_cli.kernel import inlined, part

COMMON = 0.1  # the mean weight of triples that perhaps a tenth of the records hold


class Side(NamedTuple):
    tokens: Tokens
    triple_weights: np.ndarray
    holders: np.ndarray  # by slot of a triple or word: a bit for each field that holds it


def new_sides(texts: Texts, left: np.ndarray, right: np.ndarray, fields: int) -> list[Side]:
    # The two records hold much the same tokens, so their holders share the processor's cache.
    holders = np.zeros((2 * TRIPLES, 2), np.uint32).T
    tokens = [new_tokens(texts, rows, fields) for rows in (left, right)]
    return [
        Side(own, np.zeros(len(own.triples), np.float32), held)
        for own, held in zip(tokens, holders, strict=True)
    ]


@inlined
def field_bit(field: int) -> int:
    return 1 << (field & 31)


@part
def load(side: Side, texts: Texts, row: int, known: np.ndarray, rarity: Rarity, hide: int) -> None:
    """Put a record in place of the last one. The field `hide` counts as blank."""
    (cells, words, triples), holders, counts = side.tokens, side.holders, rarity.log_counts
    for at in range(cells[-1].triples_end):
        holders[triples[at] & (TRIPLES - 1)] = 0
    for at in range(cells[-1].words_end):
        holders[slot_of(words[at].key, 2 * TRIPLES)] = 0
    tokenise(texts, row, known, side.tokens)
    # Loops of their own let the processor fetch many counts at once.
    step, per_log = np.float32(1 / STEPS), np.float32(1 / log_size(rarity))
    for at in range(cells[-1].words_end):
        words[at].log_count = counts[slot_of(words[at].key, len(counts))] * step
    for cell in cells:
        cell.log_count = counts[slot_of(cell.key, len(counts))] * step
    for field, cell in enumerate(cells):
        if field == hide:
            cell.end = cell.start
            continue
        bit, total = field_bit(field), np.float32(0)
        for at in range(cell.words_start, cell.words_end):
            words[at].idf = 1 - words[at].log_count * per_log
            holders[slot_of(words[at].key, 2 * TRIPLES)] |= bit
        for at in range(cell.triples_start, cell.triples_end):
            slot = triples[at] & (TRIPLES - 1)
            idf = np.float32(1) - counts[slot] * step * per_log
            side.triple_weights[at] = idf * idf * np.float32(triples[at] < BRIDGE)
            total += side.triple_weights[at]
            holders[slot] |= bit
        cell.triples = total


@inlined
def mark_equal(words: np.ndarray, cell: Any) -> None:
    cell.triples_here = cell.triples_anywhere = cell.triples
    for at in range(cell.words_start, cell.words_end):
        words[at].fate, words[at].found = EQUAL, 1


@part
def look_up(
    cell: Any, field: int, words: np.ndarray, triples: np.ndarray, weights: np.ndarray, other: Any
) -> None:
    """Mark what the other record, by its holders, has of this cell."""
    bit, start = field_bit(field), cell.triples_start
    here = anywhere = np.float32(0)
    for word in words[cell.words_start : cell.words_end]:
        total = found = np.float32(0)
        for at in range(start, word.triples_end):
            held = other[triples[at] & (TRIPLES - 1)]
            total += weights[at]
            found += weights[at] * np.float32(held != 0)
            here += weights[at] * np.float32(held & bit != 0)
        held = other[slot_of(word.key, 2 * TRIPLES)]
        # Triples that most records hold are found by chance, and so are a short word's few.
        sureness = min(
            np.float32(1), total / (word.triples_end - start + 1) * np.float32(1 / COMMON)
        )
        start = word.triples_end
        word.fate = EQUAL if held & bit else LEFT_OVER
        is_long = word.end - word.start > 3
        word.found = 1 if held else is_long * (sureness * found / (total + np.float32(1e-6))) ** 3
        anywhere += sureness * found
    cell.triples_here, cell.triples_anywhere = here, anywhere
