"""The keys under which a record can be found."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dhat_cli.index.texts import Texts
from dhat_cli.index.tokens import (
    BRIDGE,
    STEPS,
    TRIPLES,
    Rarity,
    Tokens,
    fetch_ahead,
    lexicon,
    mix,
    new_tokens,
    slot_of,
    tokenise,
)
from dhat_cli.kernel import inlined, lean_kernel
from dhat_cli.kinds.words import CODE, LEGAL, NUMBER, STOP

LEADING = 16  # words of a cell; after these only its numbers are keys, or it would drown the others
ANCHORS = 6  # words of a record that are also keys in twos
MOST_NAMING = 3  # anchors from the fields that tell relatives apart
COMMON = np.log(12) * STEPS  # a word that a dozen rows hold needs a second one
SHORT = 7  # words of a record that is found by its spelling, however large the input
AMPLE = 150  # keys a record; with as many, every record is

DRAFT = np.dtype(
    [
        ("size", "i8"),  # of the keys so far, through all records
        # Of the record at hand.
        ("place", "i8"),  # among the rows
        ("limit", "i8"),  # on `size`
        ("norm", "f8"),  # the squared length of its vector of IDFs
        ("words", "i8"),  # distinct ones, in fields with a counterpart
        ("anchors", "i8"),
        ("naming", "i8"),  # anchors from the fields that tell relatives apart
    ]
)


class Plan(NamedTuple):
    """What is the same for all records."""

    most: int  # keys of one record
    rarest: float  # of the tokens that may be keys, in steps of log count
    commonest: float
    log_nodes: float
    is_shared: np.ndarray  # per field
    is_naming: np.ndarray
    order: np.ndarray  # in which the fields get room for their keys


class Work(NamedTuple):
    """The keys so far, and scratch space."""

    keys: np.ndarray
    drafts: np.ndarray  # one DRAFT
    tokens: Tokens
    anchors: np.ndarray  # the rank of a word << 32 | its place in the record; the lowest first
    last_met: np.ndarray  # by slot of a triple or word, the last record that held it


def record_keys(
    texts: Texts, rarity: Rarity, plan: Plan, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys of all these rows, and for each row their number and its norm."""
    work = Work(
        keys=np.empty(len(rows) * plan.most + 1, np.int64),
        drafts=np.zeros(1, DRAFT),
        tokens=new_tokens(texts, rows, len(plan.order)),
        anchors=np.empty(ANCHORS + 1, np.int64),
        last_met=np.full(2 * TRIPLES, -1, np.int32),
    )
    sizes, norms = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    _fill(texts, lexicon(), rarity.log_counts, plan, rows, work, sizes, norms)
    return work.keys[: sizes.sum()], sizes, norms


@lean_kernel
def _fill(
    texts: Texts,
    known: np.ndarray,
    counts: np.ndarray,
    plan: Plan,
    rows: np.ndarray,
    work: Work,
    sizes: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Words and values come first, then pairs of words, then spellings while there is room."""
    draft, (cells, words, _) = work.drafts[0], work.tokens
    for place, row in enumerate(rows):
        fetch_ahead(texts, rows, place)
        tokenise(texts, row, known, work.tokens)
        for word in words[: cells[-1].words_end]:
            word.log_count = counts[slot_of(word.key, len(counts))]
        for cell in cells:
            cell.log_count = counts[slot_of(cell.key, len(counts))]
        first, draft.place = draft.size, place
        draft.norm = draft.words = draft.anchors = draft.naming = 0
        draft.limit = first + plan.most * 2 // 3
        _add_words_and_values(plan, work)
        draft.limit = first + plan.most
        _add_pairs_of_words(plan, work)
        if draft.words <= SHORT or plan.most >= AMPLE:
            _add_spellings(texts.letters, counts, plan, work)
        sizes[place], norms[place] = draft.size - first, np.sqrt(draft.norm) + 1


@inlined
def _add_words_and_values(plan: Plan, work: Work) -> None:
    """Names and common words also become anchors."""
    draft, (cells, words, _) = work.drafts[0], work.tokens
    for field in plan.order:
        cell, is_shared = cells[field], plan.is_shared[field]
        for at in range(cell.words_start, cell.words_end):
            word, slot = words[at], slot_of(words[at].key, 2 * TRIPLES)
            if work.last_met[slot] == draft.place or _is_late(word, at, cell):
                continue
            work.last_met[slot] = draft.place
            draft.words += is_shared
            _offer(plan, work, word.key, word.log_count, is_shared)
            is_name = plan.is_naming[field] and word.log_count >= plan.rarest
            is_name &= draft.naming < MOST_NAMING
            if is_shared and (is_name or word.log_count >= COMMON):
                draft.naming += is_name
                rank = 0 if is_name else int(word.log_count)
                draft.anchors = _insert(work.anchors, draft.anchors, rank << 32 | at)
        if cell.end > cell.start:
            # The value of one word says no more than the word, unless other fields use it too.
            excess = words[cell.words_start].log_count - cell.log_count
            is_one_word = cell.words_end == cell.words_start + 1
            if not (is_one_word and cell.log_count >= plan.rarest and 0 <= excess < STEPS / 2):
                _offer(plan, work, cell.key, cell.log_count, is_shared)


@inlined
def _add_pairs_of_words(plan: Plan, work: Work) -> None:
    draft, words, anchors = work.drafts[0], work.tokens.words, work.anchors
    # Where room is short, pairs without a name would only find the rest of the street.
    for one in range(draft.naming if draft.naming and plan.most < AMPLE else draft.anchors):
        for other in range(one + 1, draft.anchors):
            both = words[anchors[one] & 0xFFFFFFFF].key + words[anchors[other] & 0xFFFFFFFF].key
            _add(work, mix(both))


@inlined
def _add_spellings(text: np.ndarray, counts: np.ndarray, plan: Plan, work: Work) -> None:
    """Each cell's initials, and the letter triples of its words."""
    draft, (cells, words, triples) = work.drafts[0], work.tokens
    for field in plan.order:
        cell = cells[field]
        if not plan.is_shared[field]:
            continue
        if plan.most >= AMPLE and 2 <= cell.words_end - cell.words_start <= LEADING:
            _add(work, _acronym(text, words, cell))
        start = cell.triples_start
        for at in range(cell.words_start, cell.words_end):
            for triple in triples[start : words[at].triples_end]:
                is_new = triple < BRIDGE and work.last_met[triple] != draft.place
                if is_new and draft.size < draft.limit and not _is_late(words[at], at, cell):
                    work.last_met[triple] = draft.place
                    _offer(plan, work, mix(triple + 1), counts[triple], True)
            start = words[at].triples_end


@inlined
def _is_late(word: Any, at: int, cell: Any) -> bool:
    return at - cell.words_start >= LEADING and word.sort != NUMBER and word.sort != CODE


@inlined
def _add(work: Work, key: int) -> None:
    draft = work.drafts[0]
    work.keys[draft.size] = key
    draft.size += draft.size < draft.limit


@inlined
def _offer(plan: Plan, work: Work, key: int, steps: float, in_norm: bool) -> None:
    work.drafts[0].norm += in_norm * (plan.log_nodes - steps / STEPS) ** 2
    if plan.rarest <= steps <= plan.commonest:
        _add(work, key)


@inlined
def _insert(anchors: np.ndarray, size: int, entry: int) -> int:
    """Keep the lowest entries, in order, and return their number."""
    place = size
    while place and anchors[place - 1] > entry:
        anchors[place] = anchors[place - 1]
        place -= 1
    anchors[place] = entry
    return min(size + 1, ANCHORS)


@inlined
def _acronym(text: np.ndarray, words: np.ndarray, cell: Any) -> int:
    """The key that a word made of the cell's initials has."""
    spelling = 0
    for word in words[cell.words_start : cell.words_end]:
        if word.sort != STOP and word.sort != LEGAL:
            spelling = spelling * 257 + text[word.start]
    return mix(spelling)
