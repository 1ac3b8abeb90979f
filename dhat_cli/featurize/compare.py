"""The features of a pair: above zero for agreement, below it for conflict, NaN if missing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dhat_cli.featurize.texts import Texts
from dhat_cli.featurize.tokens import (
    BRIDGE,
    NUMBER,
    STEPS,
    TRIPLE,
    TRIPLES,
    VALUE,
    WORD,
    Rarity,
    Tokens,
    new_tokens,
    slot_of,
    tokenise,
)
from dhat_cli.kernel import kernel
from dhat_cli.kinds.kind import CODE, DATE, DEGREES, RATIO, WORDS
from dhat_cli.kinds.measures import are_kin, nearness, ratio, spelt_alike

FIELD_FEATURES = (
    "agreement",
    "elsewhere",
    "difference",
    "unequal",
    "uncontained",
    "numbers",
    "word",
    "clash",
)
RECORD_FEATURES = (
    "triples", "triples_contained", "words", "words_contained", "rarest_shared", "code_shared",
    "code_conflict", "word_conflict", "fields", "thin",
)  # fmt: skip
PER_FIELD, PER_RECORD = len(FIELD_FEATURES), len(RECORD_FEATURES)
FULL_WEIGHT_LETTERS = 60  # a longer cell counts for less per letter

# What is summed per cell: the weight of its triples and words, then the part of it
# that the other record holds in the same field, then the part that it holds anywhere.
ALL, HERE, ANYWHERE, WORD_SUMS = 0, 1, 2, 3
SHARED_WORD, SHARED_CODE, LACKED_WORD, LACKED_NUMBER, SUMS = 6, 7, 8, 9, 10


class Layout(NamedTuple):
    measures: np.ndarray  # per field
    weights: np.ndarray  # per field
    number_column: np.ndarray  # per field, its place in `Texts.numbers`, or -1
    nicknames: np.ndarray
    typical_weight: float  # of a whole record


class Side(NamedTuple):
    """One record of the pair, unpacked."""

    tokens: Tokens
    slot: np.ndarray
    rarity: np.ndarray  # per token; 0 for a repeat within its cell
    holds: np.ndarray  # per slot, a bit for each field that holds the token
    value: np.ndarray  # per field: hash of the cell, or -1
    value_rarity: np.ndarray
    sums: np.ndarray
    size: np.ndarray


@kernel
def _new_side(texts: Texts, fields: int, longest: int) -> Side:
    tokens = new_tokens(texts, fields, longest)
    room = len(tokens.hash)
    return Side(
        tokens,
        np.empty(room, np.int32),
        np.empty(room, np.float32),
        np.zeros(2 * TRIPLES, np.uint32),
        np.empty(fields, np.int64),
        np.empty(fields, np.float32),
        np.empty((fields, SUMS), np.float32),
        np.zeros(1, np.int64),
    )


@kernel
def _unpack(texts: Texts, row: int, table: Rarity, side: Side) -> None:
    tokens, slots, rarity, holds = side.tokens, side.slot, side.rarity, side.holds
    hashes, sorts, fields, log_counts = tokens.hash, tokens.sort, tokens.field, table.log_counts
    for at in range(side.size[0]):
        holds[slots[at]] = 0
    size = side.size[0] = tokenise(texts, row, tokens)
    # A loop of its own lets the processor fetch many counts at once.
    for at in range(size):
        rarity[at] = log_counts[slot_of(hashes[at], sorts[at], len(log_counts))]
    side.value[:] = -1
    log_rows = table.log_sizes[-1]
    for at in range(size):
        field, sort = fields[at], sorts[at]
        slot = slots[at] = slot_of(hashes[at], sort, 2 * TRIPLES)
        if sort == VALUE:
            side.value[field] = hashes[at]
            side.value_rarity[field] = max(
                0.0, table.log_sizes[field] - max(rarity[at] / STEPS, 0.69)
            )
            continue
        bit = 1 << (field & 31)
        rarity[at] = 0.0 if holds[slot] & bit else max(0.1, log_rows - rarity[at] * (1 / STEPS))
        holds[slot] |= bit


@kernel
def _look_up(side: Side, other: np.ndarray) -> None:
    """Sum, per cell, how much of it the other record holds."""
    sums, slots, rarities = side.sums, side.slot, side.rarity
    sorts, fields = side.tokens.sort, side.tokens.field
    sums[:] = 0
    triples = triples_found = 0
    total = here = anywhere = np.float32(0)
    for at in range(side.size[0]):
        sort, field, rarity, held = sorts[at], fields[at], rarities[at], other[slots[at]]
        weight = rarity * rarity * np.float32(sort != BRIDGE)
        in_field, in_record = np.float32(held >> (field & 31) & 1), np.float32(held != 0)
        if sort < WORD:
            total, here = total + weight, here + weight * in_field
            anywhere += weight * in_record
            triples += sort == TRIPLE
            triples_found += (sort == TRIPLE) & (held != 0)
        elif sort == VALUE:
            sums[field, ALL], sums[field, HERE], sums[field, ANYWHERE] = total, here, anywhere
            total = here = anywhere = np.float32(0)
        else:
            sums[field, WORD_SUMS + ALL] += weight
            sums[field, WORD_SUMS + HERE] += weight * in_field
            sums[field, WORD_SUMS + ANYWHERE] += weight * in_record
            sums[field, SHARED_WORD] = max(sums[field, SHARED_WORD], rarity * in_record)
            found = 1.0 if held else triples_found / max(triples, 1)
            if sort != NUMBER:
                sums[field, LACKED_WORD] = max(sums[field, LACKED_WORD], rarity * (1 - found))
            elif found < 1:
                sums[field, LACKED_NUMBER] = max(sums[field, LACKED_NUMBER], rarity)
            elif triples >= 2:
                sums[field, SHARED_CODE] = max(sums[field, SHARED_CODE], rarity)
            triples = triples_found = 0


@kernel
def _summarise(side: Side, measures: np.ndarray, totals: np.ndarray) -> None:
    """The same sums over the whole record."""
    totals[:] = 0
    sums, starts = side.sums, side.tokens.cell_starts
    for field in range(len(measures)):
        if side.value[field] < 0 or measures[field] == RATIO or measures[field] == DEGREES:
            continue
        scale = min(1.0, FULL_WEIGHT_LETTERS / (starts[field + 1] - starts[field]))
        for at in range(SHARED_WORD):
            totals[at] += sums[field, at] * scale * np.sqrt(scale)
        if measures[field] == WORDS or measures[field] == CODE:
            for at in range(SHARED_WORD, SUMS):
                fade = scale if at >= LACKED_WORD else np.sqrt(np.sqrt(scale))
                totals[at] = max(totals[at], sums[field, at] * fade)


@kernel
def compare(
    texts: Texts, table: Rarity, layout: Layout, longest: int, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Quickest when pairs with the same left row come together."""
    measures, fields, text, numbers = (
        layout.measures,
        len(layout.measures),
        texts.letters,
        texts.numbers,
    )
    features = np.full((len(left), fields * PER_FIELD + PER_RECORD), np.nan, np.float32)
    a, b = _new_side(texts, fields, longest), _new_side(texts, fields, longest)
    a_sums, b_sums, a_starts, b_starts = a.sums, b.sums, a.tokens.cell_starts, b.tokens.cell_starts
    a_all, b_all, letters = np.empty(SUMS), np.empty(SUMS), np.zeros(256, np.int64)
    unit = 1 / table.log_sizes[-1]
    tiny = 1e-6
    for pair in range(len(left)):
        if pair == 0 or left[pair] != left[pair - 1]:
            _unpack(texts, left[pair], table, a)
        _unpack(texts, right[pair], table, b)
        _look_up(a, b.holds)
        _look_up(b, a.holds)
        agreed = compared = 0.0
        for field in range(fields):
            has_a, has_b, at = a.value[field] >= 0, b.value[field] >= 0, field * PER_FIELD
            if not (has_a or has_b):
                continue
            measure, column = measures[field], layout.number_column[field]
            a_triples, b_triples = a_sums[field, ALL] + tiny, b_sums[field, ALL] + tiny
            a_found, b_found = (
                a_sums[field, ANYWHERE] / a_triples,
                b_sums[field, ANYWHERE] / b_triples,
            )
            if not (has_a and has_b):
                rarity = a.value_rarity[field] if has_a else b.value_rarity[field]
                features[pair, at + 1] = rarity * unit * max(a_found, b_found) ** 4
                continue
            rarity = min(a.value_rarity[field], b.value_rarity[field])
            equal = a.value[field] == b.value[field]
            alike, moved, contained = 1.0, 0.0, 1.0
            x = numbers[left[pair], column] if column >= 0 else np.nan
            y = numbers[right[pair], column] if column >= 0 else np.nan
            if equal:
                pass
            elif measure == RATIO and not np.isnan(x + y):
                alike = contained = ratio(x, y)
            elif measure == DEGREES and not np.isnan(x + y):
                alike = nearness(x, y)
                for other in range(fields):  # latitude and longitude are often swapped
                    if other != field and measures[other] == DEGREES:
                        swapped = layout.number_column[other]
                        u, v = numbers[left[pair], swapped], numbers[right[pair], swapped]
                        if not np.isnan(u + v):
                            alike = max(alike, min(nearness(x, v), nearness(u, y)))
                contained = alike
            else:
                a_words = a_sums[field, WORD_SUMS] + tiny
                b_words = b_sums[field, WORD_SUMS] + tiny
                overlap = np.sqrt(a_sums[field, HERE] / a_triples * b_sums[field, HERE] / b_triples)
                word_overlap = np.sqrt(
                    a_sums[field, WORD_SUMS + HERE]
                    / a_words
                    * b_sums[field, WORD_SUMS + HERE]
                    / b_words
                )
                alike = spelt_alike(
                    measure, text, a_starts[field], a_starts[field + 1] - 1,
                    b_starts[field], b_starts[field + 1] - 1, letters,
                    are_kin(x, y, layout.nicknames), max(word_overlap, (2 * overlap + word_overlap) / 3),
                )  # fmt: skip
                moved = max(0.0, (a_found * b_found) ** 2 - alike)
                contained = alike if measure in (CODE, DATE) else max(alike, a_found, b_found)
            features[pair, at] = rarity * unit * alike * alike
            features[pair, at + 1] = rarity * unit * moved
            features[pair, at + 2] = alike + moved - 1
            features[pair, at + 3] = equal - 1.0
            features[pair, at + 4] = contained - 1
            worded = measure == WORDS and not equal
            features[pair, at + 5] = (
                -unit * worded * min(a_sums[field, LACKED_NUMBER], b_sums[field, LACKED_NUMBER])
            )
            features[pair, at + 6] = (
                -unit * worded * min(a_sums[field, LACKED_WORD], b_sums[field, LACKED_WORD])
            )
            features[pair, at + 7] = min(0.0, max(alike + moved, contained**2) / 0.45 - 1)
            rarity = (rarity + 2) * layout.weights[field] ** 2
            agreed, compared = agreed + rarity * (alike + moved), compared + rarity
        _summarise(a, measures, a_all)
        _summarise(b, measures, b_all)
        at = fields * PER_FIELD
        for sums in (0, WORD_SUMS):
            a_share = a_all[sums + ANYWHERE] / (a_all[sums] + tiny)
            b_share = b_all[sums + ANYWHERE] / (b_all[sums] + tiny)
            features[pair, at], features[pair, at + 1] = (
                np.sqrt(a_share * b_share),
                max(a_share, b_share),
            )
            at += 2
        features[pair, at] = unit * min(a_all[SHARED_WORD], b_all[SHARED_WORD])
        features[pair, at + 1] = unit * max(a_all[SHARED_CODE], b_all[SHARED_CODE])
        features[pair, at + 2] = -unit * min(a_all[LACKED_NUMBER], b_all[LACKED_NUMBER])
        features[pair, at + 3] = -unit * min(a_all[LACKED_WORD], b_all[LACKED_WORD])
        features[pair, at + 4] = agreed / (compared + 1)
        features[pair, at + 5] = min(
            0.0, 2.5 * min(a_all[ALL], b_all[ALL]) / layout.typical_weight - 1
        )
    return features


@kernel
def record_weights(
    texts: Texts, table: Rarity, measures: np.ndarray, longest: int, rows: np.ndarray
) -> np.ndarray:
    side, totals = _new_side(texts, len(measures), longest), np.empty(SUMS)
    weights = np.empty(len(rows))
    for at in range(len(rows)):
        _unpack(texts, rows[at], table, side)
        _look_up(side, side.holds)
        _summarise(side, measures, totals)
        weights[at] = totals[ALL]
    return weights
