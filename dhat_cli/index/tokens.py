"""A record's tokens (letter triples, words and whole values), and how rare each one is."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dhat_cli.index.texts import Texts
from dhat_cli.index.tidy import BREAK, END, POINT, SPACE, ZERO, is_digit
from dhat_cli.kernel import inlined, kernel, lean_kernel, prefetch
from dhat_cli.kinds.words import CODE, LETTER, NUMBER, PLAIN, entries
from dhat_cli.parallel import batches, in_parallel

TRIPLES = 1 << 16  # hashes of letter triples, which are also the first slots of the counts
BRIDGE = TRIPLES  # marks a triple across a space, by which `sr60e` is found in `sr 60e`
STEPS = 12  # per unit of log count, which then fits a byte
UNSEEN_ROWS = 50  # a tiny file is taken as part of a larger one, so that its words can be rare
LEXICON_SLOTS = 16_381  # a prime, with ample room
CACHE_LINE = 64  # bytes
POSITIVE = (1 << 63) - 1

ENTRY = np.dtype([("spelling", "i8"), ("key", "i8"), ("sort", "i4"), ("given_name", "i4")])
WORD = np.dtype(
    [
        ("key", "i8"),  # a hash, equal for words that mean the same
        ("start", "i8"),  # in `Texts.letters`
        ("end", "i8"),
        ("triples_end", "i4"),
        ("sort", "i4"),
        ("given_name", "i4"),
        ("in_head", "i4"),  # it comes before the cell's first comma, bracket or dash
        # The rest is filled in by comparisons.
        ("log_count", "f4"),
        ("idf", "f4"),
        ("found", "f4"),  # the share of it that the other record holds, in any field
        ("fate", "i4"),
    ]
)
CELL = np.dtype(
    [
        ("key", "i8"),  # a hash of the value, whatever its spaces
        ("start", "i8"),
        ("end", "i8"),
        ("words_start", "i4"),
        ("words_end", "i4"),
        ("triples_start", "i4"),
        ("triples_end", "i4"),
        # The rest is filled in by comparisons.
        ("log_count", "f4"),
        ("triples", "f4"),  # their weight: in all, in the same field of the other record, or in any
        ("triples_here", "f4"),
        ("triples_anywhere", "f4"),
    ]
)


class Tokens(NamedTuple):
    """Scratch space for one record."""

    cells: np.ndarray
    words: np.ndarray
    triples: np.ndarray


class Rarity(NamedTuple):
    log_counts: np.ndarray  # by slot: the log of the number of nodes that hold a token, in STEPS
    nodes: int

    def as_arrays(self) -> dict[str, np.ndarray]:
        return {"log_counts": self.log_counts, "nodes": np.array([self.nodes])}


def new_tokens(texts: Texts, rows: np.ndarray, fields: int) -> Tokens:
    """With room for any of these rows."""
    longest = int((texts.starts[rows + 1] - texts.starts[rows]).max(initial=0))
    return Tokens(
        np.zeros(fields, CELL), np.zeros(longest // 2 + 2, WORD), np.zeros(2 * longest, np.int32)
    )


@cache
def lexicon() -> np.ndarray:
    """The known words, as a hash table that `tokenise` can read."""

    def spelling(word: str) -> int:
        value = 0
        for byte in word.encode():
            value = value * 257 + byte & POSITIVE
        return value

    slots: dict[int, tuple[int, int, int, int]] = {}
    for word, (same_as, sort, given_name) in entries().items():
        slot = spelling(word) % LEXICON_SLOTS
        while slot in slots:
            slot = (slot + 1) % LEXICON_SLOTS
        slots[slot] = spelling(word), spelling(same_as), sort, given_name
    table = np.zeros(LEXICON_SLOTS, ENTRY)
    table[list(slots)] = list(slots.values())
    return table


@inlined
def mix(value: int) -> int:
    # Unsigned, since the compiler may assume that a signed product does not overflow.
    product = np.uint64(value) * np.uint64(0x2545F4914F6CDD1D)
    return np.int64(product ^ product >> np.uint64(31)) & POSITIVE  # type: ignore[return-value]


@inlined
def slot_of(key: int, slots: int) -> int:
    """Where a word or a value is counted."""
    return TRIPLES + (key & (slots - TRIPLES - 1))


@inlined
def log_size(rarity: Rarity) -> float:
    return np.log(rarity.nodes + UNSEEN_ROWS)


@inlined
def fetch_ahead(texts: Texts, rows: np.ndarray, place: int) -> None:
    """For a loop over these rows that has come to this place."""
    if place + 2 < len(rows):
        prefetch(texts.starts, rows[place + 2])
        prefetch(texts.numbers, rows[place + 2])
        prefetch(texts.files, rows[place + 2])
        for line in range(3):
            prefetch(texts.letters, texts.starts[rows[place + 1]] + CACHE_LINE * line)


@lean_kernel
def tokenise(texts: Texts, row: int, known: np.ndarray, tokens: Tokens) -> None:
    text, (cells, words, triples) = texts.letters, tokens
    at: Any = texts.starts[row]
    word_count = triple_count = 0
    for field in range(len(cells)):
        cell = cells[field]
        cell.start, cell.words_start, cell.triples_start = at, word_count, triple_count
        value = window = 0
        in_head = True
        while text[at] != END:
            in_head &= text[at] != BREAK
            at += text[at] <= SPACE
            # Spaces do not count in a value, except between numbers: `1 23` is not `12 3`.
            value += at > cell.start and is_digit(text[at]) and is_digit(text[at - 2])
            word = words[word_count]
            word.start, word.in_head = at, in_head
            spelling = digits = 0
            while text[at] > SPACE:
                letter: Any = np.int64(text[at])
                window, value = (window << 8 | letter) & 0xFFFFFF, value * 257 + letter
                is_padding = spelling == ZERO and is_digit(letter)
                spelling = letter if is_padding else spelling * 257 + letter & POSITIVE
                digits += is_digit(letter) or letter == POINT
                at += 1
                if window > 0xFFFF:
                    triples[triple_count] = _triple(window) | BRIDGE * (at - word.start < 3)
                    triple_count += 1
                if at - word.start == 2:  # so that words which open alike have more in common
                    triples[triple_count] = _triple(window & 0xFFFF)
                    triple_count += 1
            word.end, word.triples_end = at, triple_count
            _identify(word, spelling, digits, known)
            word_count += 1
        cell.key, cell.end = mix(mix(value) + field), at
        cell.words_end, cell.triples_end = word_count, triple_count
        at += 1


@inlined
def _triple(window: int) -> int:
    return window * 0x9E3779B1 >> 16 & 0xFFFF


@inlined
def _identify(word: Any, spelling: int, digits: int, known: np.ndarray) -> None:
    slot = np.uint64(spelling) % np.uint64(LEXICON_SLOTS)
    while known[slot].spelling and known[slot].spelling != spelling:
        slot = (slot + np.uint64(1)) % np.uint64(LEXICON_SLOTS)
    entry, length = known[slot], word.end - word.start
    if entry.spelling:
        word.key, word.sort, word.given_name = mix(entry.key), entry.sort, entry.given_name
    else:
        word.key, word.given_name = mix(spelling), -1
        word.sort = NUMBER if digits == length else CODE if digits else PLAIN
        if length == 1 and not digits:
            word.sort = LETTER


def table_size(nodes: int) -> int:
    """Ample for the distinct tokens of this many nodes."""
    return TRIPLES + (1 << min(26, max(19, (8 * nodes).bit_length())))


def count(texts: Texts, rows: np.ndarray, fields: int, slots: int) -> np.ndarray:
    """By slot, the number of these rows that hold a token. Counts of separate batches add up."""

    def slots_of(batch: slice) -> tuple[np.ndarray, np.ndarray]:
        return _slots(texts, rows[batch], lexicon(), new_tokens(texts, rows[batch], fields), slots)

    counts = np.zeros(slots, np.int32)
    for found, triples in in_parallel(slots_of, batches(len(rows), 1 << 15)):
        _tally(counts, found)
        counts[:TRIPLES] += triples
    return counts


def rarity(counts: np.ndarray, nodes: int) -> Rarity:
    steps = np.round(np.log(np.arange(min(nodes, 1 << 20) + 2).clip(1)) * STEPS)
    return Rarity(steps.astype(np.uint8).take(counts, mode="clip"), nodes)


@kernel
def _slots(
    texts: Texts, rows: np.ndarray, known: np.ndarray, tokens: Tokens, slots: int
) -> tuple[np.ndarray, np.ndarray]:
    """The slots of the rows' words and values, each once a row, and the counts of their triples."""
    room = 0
    for row in rows:
        room += texts.starts[row + 1] - texts.starts[row]
    found, size = np.empty(room, np.int32), 0
    triples, last_row = np.zeros(TRIPLES, np.int32), np.full(2 * TRIPLES, -1, np.int32)
    last_word = np.zeros(2 * TRIPLES, np.int64)
    for row in rows:
        tokenise(texts, row, known, tokens)
        for cell in tokens.cells:
            for at in range(cell.triples_start, cell.triples_end):
                triple = tokens.triples[at] % TRIPLES
                triples[triple] += last_row[triple] != row
                last_row[triple] = row
            for at in range(cell.words_start, cell.words_end):
                key = tokens.words[at].key
                recent = slot_of(key, 2 * TRIPLES)
                found[size] = slot_of(key, slots)
                size += last_row[recent] != row or last_word[recent] != key
                last_row[recent], last_word[recent] = row, key
            if cell.end > cell.start:
                found[size] = slot_of(cell.key, slots)
                size += 1
    return found[:size], triples


@kernel
def _tally(table: np.ndarray, slots: np.ndarray) -> None:
    for slot in slots:
        table[slot] += 1
