"""The features of pairs of records: a row for each field that says something, and one for all."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dhat_cli.compare.align import align
from dhat_cli.compare.fields import (
    TALLY,
    TINY,
    distance_features,
    saturated,
    shared_weight,
    tally,
    value_features,
    word_features,
)
from dhat_cli.compare.names import FIELD, RECORD
from dhat_cli.compare.sides import Side, load, look_up, mark_equal
from dhat_cli.index.texts import Texts
from dhat_cli.index.tokens import Rarity, fetch_ahead, log_size
from dhat_cli.kernel import inlined, lean_kernel, part

FULL_WEIGHT_LETTERS = 60  # in the whole record, a longer cell counts for less per letter
MOST_SURPRISE = 2.0  # IDFs that one cell can add, since the words of a text are not independent
NOTABLE = 0.3  # of a cell with no counterpart, the share that the other record must hold

# One record's cells, summed up.
TOTAL = np.dtype(
    [
        (name, "f4")
        for name in (
            *("triples", "triples_found", "words", "words_found"),
            *("found_idf", "code_found", "code_lacked", "information"),
        )
    ]
)


class Features(NamedTuple):
    """As bytes, where 255 stands for 1. An entry is one field of one pair."""

    starts: np.ndarray  # per pair, its first entry; then the number of entries
    fields: np.ndarray  # per entry
    entries: np.ndarray  # per entry, the FIELD_FEATURES
    records: np.ndarray  # per pair, the RECORD_FEATURES


class Layout(NamedTuple):
    """What is the same for all pairs."""

    is_shared: np.ndarray  # per field
    is_text: np.ndarray  # per field; the digits of a measurement are not sought in other fields
    number_column: np.ndarray  # per field, its place in `Texts.numbers`, or -1
    known: np.ndarray  # the lexicon
    nicknames: np.ndarray


class Scratch(NamedTuple):
    """The features of one field, and of one pair, each by name and as plain numbers."""

    field: np.ndarray
    field_values: np.ndarray
    record: np.ndarray
    record_values: np.ndarray
    tallies: np.ndarray
    totals: np.ndarray
    total_values: np.ndarray
    letters: np.ndarray  # for `edits`


def new_scratch() -> Scratch:
    field, record, totals = np.zeros(1, FIELD), np.zeros(1, RECORD), np.zeros(2, TOTAL)
    return Scratch(
        *(field, field.view(np.float32), record, record.view(np.float32)),
        *(np.zeros(2, TALLY), totals, totals.view(np.float32), np.zeros(256, np.int64)),
    )


@lean_kernel
def compare(
    texts: Texts,
    rarity: Rarity,
    layout: Layout,
    scratch: Scratch,
    a: Side,
    b: Side,
    left: np.ndarray,
    right: np.ndarray,
    hide: int,
    features: Features,
) -> None:
    """Fill in the features, as if the field `hide` were blank. Quickest if `left` is sorted."""
    text, log_nodes, size = texts.letters, log_size(rarity), 0
    (a_cells, a_words, a_triples), (b_cells, b_words, b_triples) = a.tokens, b.tokens
    out, whole = scratch.field[0], scratch.record[0]
    a_tally, b_tally = scratch.tallies[0], scratch.tallies[1]
    a_total, b_total = scratch.totals[0], scratch.totals[1]
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        fetch_ahead(texts, left, pair)
        fetch_ahead(texts, right, pair)
        if pair == 0 or one != left[pair - 1]:
            load(a, texts, one, layout.known, rarity, hide)
        load(b, texts, other, layout.known, rarity, hide)
        _clear(scratch.total_values)
        across = texts.files[one] != texts.files[other]
        filled = compared = equal = alike = say = surprise = word_surprise = conflicts = 0.0
        for field in range(len(a_cells)):
            ours, theirs = a_cells[field], b_cells[field]
            has_ours, has_theirs = ours.end > ours.start, theirs.end > theirs.start
            counts = layout.is_shared[field] or not across
            if not (has_ours or has_theirs):
                continue
            our_words = a_words[ours.words_start : ours.words_end]
            their_words = b_words[theirs.words_start : theirs.words_end]
            _clear(scratch.field_values)
            if has_ours and has_theirs and ours.key == theirs.key:
                mark_equal(a_words, ours)
                mark_equal(b_words, theirs)
            else:
                look_up(ours, field, a_words, a_triples, a.triple_weights, b.holders)
                look_up(theirs, field, b_words, b_triples, b.triple_weights, a.holders)
                align(text, our_words, their_words, layout.nicknames, scratch.letters, out)
            tally(our_words, a_tally)
            tally(their_words, b_tally)
            if counts:
                filled += 1
                _add(a_total, ours, a_tally, layout.is_text[field], log_nodes)
                _add(b_total, theirs, b_tally, layout.is_text[field], log_nodes)

            if has_ours and has_theirs:
                value_features(text, ours, theirs, log_nodes, scratch.letters, out)
                word_features(a_tally, b_tally, out)
                column = layout.number_column[field]
                if column >= 0:
                    x, y = texts.numbers[one, column], texts.numbers[other, column]
                    if np.isfinite(x - y):
                        distance_features(x, y, out)
                likeness = max(out.aligned_share_low + out.aligned_share_high, 2 * out.spelling) / 2
                compared, equal = compared + 1, equal + out.equal
                alike, say = alike + likeness * out.value_idf, say + out.value_idf
                surprise += likeness**4 * out.value_idf * log_nodes
                # Words that chance would not bring together tell one name from its namesakes.
                word_surprise += min(shared_weight(a_tally, b_tally), MOST_SURPRISE) * log_nodes
                conflicts += likeness < 0.5
            else:
                lone, cell = (a_tally, ours) if has_ours else (b_tally, theirs)
                if not counts and lone.found < NOTABLE:
                    continue
                out.one_sided, out.found_share_high = 1, lone.found
                out.shared_idf, out.value_idf = lone.found_idf, 1 - cell.log_count / log_nodes
                out.length = saturated(cell.end - cell.start, 12)
            features.fields[size] = field
            _store(scratch.field_values, features.entries[size])
            size += 1

        _record_features(a_total, b_total, log_nodes, whole)
        whole.compared_share, whole.equal_share = (
            compared / (filled + TINY),
            equal / (compared + TINY),
        )
        whole.likeness, whole.conflicts = alike / (say + TINY), saturated(conflicts, 3)
        whole.surprise = _beyond_chance(surprise, log_nodes)
        whole.word_surprise = _beyond_chance(word_surprise, log_nodes)
        whole.across, whole.identical = across, one == other
        _store(scratch.record_values, features.records[pair])
        features.starts[pair + 1] = size


@inlined
def _clear(values: np.ndarray) -> None:
    for at in range(len(values)):
        values[at] = 0


@inlined
def _store(values: np.ndarray, stored: np.ndarray) -> None:
    for at in range(len(values)):
        value = min(max(values[at], np.float32(0)), np.float32(1))
        stored[at] = np.int32(value * np.float32(255) + np.float32(0.5))


@inlined
def _beyond_chance(information: float, log_nodes: float) -> float:
    """A half where one other row is expected to agree this well by chance."""
    excess = information - log_nodes
    return 0.5 + 0.5 * excess / (abs(excess) + 8)


@part
def _add(total: Any, cell: Any, sums: Any, is_text: bool, log_nodes: float) -> None:
    if cell.end == cell.start:
        return
    total.information += log_nodes - cell.log_count
    if is_text:
        scale = min(1.0, FULL_WEIGHT_LETTERS / (cell.end - cell.start))
        fade = np.sqrt(scale)
        total.triples += cell.triples * scale * fade
        total.triples_found += cell.triples_anywhere * scale * fade
        total.words += sums.weight * scale * fade
        total.words_found += sums.weight * sums.found * scale * fade
        total.found_idf = max(total.found_idf, sums.found_idf * np.sqrt(fade))
        total.code_found = max(total.code_found, sums.code_found * np.sqrt(fade))
        total.code_lacked = max(total.code_lacked, sums.code_lacked * scale)


@inlined
def _record_features(a: Any, b: Any, log_nodes: float, out: Any) -> None:
    ours, theirs = a.triples_found / (a.triples + TINY), b.triples_found / (b.triples + TINY)
    out.triples_found_low, out.triples_found_high = min(ours, theirs), max(ours, theirs)
    ours, theirs = a.words_found / (a.words + TINY), b.words_found / (b.words + TINY)
    out.words_found_low, out.words_found_high = min(ours, theirs), max(ours, theirs)
    out.code_lacked_low = min(a.code_lacked, b.code_lacked)
    out.code_lacked_high = max(a.code_lacked, b.code_lacked)
    out.information_low = _beyond_chance(min(a.information, b.information), log_nodes)
    out.information_high = _beyond_chance(max(a.information, b.information), log_nodes)
    out.shared_idf, out.code_shared = min(a.found_idf, b.found_idf), max(a.code_found, b.code_found)
