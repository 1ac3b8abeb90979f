"""The keys under which a record can be found."""

from __future__ import annotations

from typing import Any

import numpy as np

from dhat_cli.index.texts import Texts
from dhat_cli.index.tokens import (
    BRIDGE,
    STEPS,
    TRIPLES,
    Rarity,
    Tokens,
    fetch_ahead,
    mix,
    slot_of,
    tokenise,
)
from dhat_cli.kernel import inlined, kernel
from dhat_cli.kinds.words import CODE, LEGAL, NUMBER, STOP

LEADING = 16  # words of a cell; after these only its numbers are keys, or it would drown the others
ANCHORS = 6  # words of a record that are also keys in twos
MOST_NAMING = 3  # anchors from the fields that tell relatives apart
COMMON = 12  # rows that hold a word before it needs a second one
SHORT = 7  # words of a record that is found by its spelling, however large the input
AMPLE = 150  # keys a record; with as many, every record is

DRAFT = np.dtype(
    [
        ("size", "i8"),  # of the keys so far, through all records
        ("limit", "i8"),  # on that size, for this record
        ("norm", "f8"),  # the squared length of this record's vector of IDFs
        ("log_nodes", "f8"),
        # The caller sets the rest: the keys of one record, and the tokens that may be keys.
        ("most", "i8"),
        ("rarest", "f8"),  # in steps of log count
        ("commonest", "f8"),
    ]
)


@kernel
def record_keys(
    texts: Texts,
    known: np.ndarray,
    rarity: Rarity,
    tokens: Tokens,
    drafts: np.ndarray,
    is_shared: np.ndarray,
    is_naming: np.ndarray,
    order: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys of each row, with their number and the row's norm.

    Words and values come first, then pairs of words, then spellings while there is room. The
    fields are taken in the given `order`.
    """
    counts, (cells, words, triples) = rarity.log_counts, tokens
    draft, most = drafts[0], drafts[0].most
    keys = np.empty(len(rows) * most + 1, np.int64)
    sizes, norms = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    last_row, anchors = np.full(2 * TRIPLES, -1, np.int32), np.empty(ANCHORS + 1, np.int64)
    draft.log_nodes = np.log(rarity.nodes + 10)
    common = np.log(COMMON) * STEPS
    for place, row in enumerate(rows):
        fetch_ahead(texts, rows, place)
        tokenise(texts, row, known, tokens)
        for at in range(cells[-1].words_end):
            words[at].log_count = counts[slot_of(words[at].key, len(counts))]
        first, anchored, naming, used = draft.size, 0, 0, 0
        draft.norm, draft.limit = 0.0, first + most * 2 // 3
        for field in order:
            cell = cells[field]
            for at in range(cell.words_start, cell.words_end):
                word, recent = words[at], slot_of(words[at].key, 2 * TRIPLES)
                if last_row[recent] == place or _is_late(word, at, cell):
                    continue
                last_row[recent], used = place, used + is_shared[field]
                _offer(keys, draft, word.key, word.log_count, is_shared[field])
                names = is_naming[field] and naming < MOST_NAMING and word.log_count >= draft.rarest
                if is_shared[field] and (names or word.log_count >= common):
                    naming += names
                    rank = 0 if names else int(word.log_count)
                    anchored = _insert(anchors, anchored, rank << 32 | at)
            if cell.end > cell.start:
                steps = counts[slot_of(cell.key, len(counts))]
                alone = cell.words_end == cell.words_start + 1
                # The value of one word says no more than the word, unless other fields use it too.
                if not (
                    alone and draft.rarest <= steps <= words[cell.words_start].log_count < steps + 6
                ):
                    _offer(keys, draft, cell.key, steps, is_shared[field])

        draft.limit = first + most
        # Pairs without a name would only find the rest of the street.
        for one in range(naming if naming and most < AMPLE else anchored):
            for other in range(one + 1, anchored):
                both = words[anchors[one] & 0xFFFFFFFF].key + words[anchors[other] & 0xFFFFFFFF].key
                _add(keys, draft, mix(both))
        for field in order:
            cell = cells[field]
            if not is_shared[field] or (used > SHORT and most < AMPLE):
                break
            if most >= AMPLE and 2 <= cell.words_end - cell.words_start <= LEADING:
                _add(keys, draft, _acronym(texts.letters, words, cell))
            start = cell.triples_start
            for at in range(cell.words_start, cell.words_end):
                for triple in triples[start : words[at].triples_end]:
                    is_new = triple < BRIDGE and last_row[triple] != place
                    if is_new and draft.size < draft.limit and not _is_late(words[at], at, cell):
                        last_row[triple] = place
                        _offer(keys, draft, mix(triple + 1), counts[triple], True)
                start = words[at].triples_end
        sizes[place], norms[place] = draft.size - first, np.sqrt(draft.norm) + 1
    return keys[: draft.size], sizes, norms


@inlined
def _is_late(word: Any, at: int, cell: Any) -> bool:
    return at - cell.words_start >= LEADING and word.sort != NUMBER and word.sort != CODE


@inlined
def _add(keys: np.ndarray, draft: Any, key: int) -> None:
    keys[draft.size] = key
    draft.size += draft.size < draft.limit


@inlined
def _offer(keys: np.ndarray, draft: Any, key: int, steps: float, in_norm: bool) -> None:
    draft.norm += in_norm * (draft.log_nodes - steps / STEPS) ** 2
    if draft.rarest <= steps <= draft.commonest:
        _add(keys, draft, key)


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
