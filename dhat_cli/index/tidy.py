"""Cells as lower-case words, without the punctuation that tells nothing apart."""

from __future__ import annotations

import numpy as np

from dhat_cli.kernel import inlined, kernel, part

# BREAK parts two words where a comma, a bracket or a dash stood, and END closes each cell.
BREAK, END, SPACE = 30, 31, 32
LONGEST_CELL = 1000  # letters that are compared
SHORTEST_WORD = 5  # letters in a row that are a word of their own, and no part of a code
ZERO, POINT, COMMA, PLUS, HASH, HYPHEN, SLASH = b"0.,+#-/"
IS_BREAK = np.isin(np.arange(256), list(b",;:()[]|*"))
IS_APOSTROPHE = np.isin(np.arange(256), list(b"'`\\"))


@inlined
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inlined
def is_letter(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122 or byte >= 128


@kernel
def tidy(
    raw: np.ndarray, raw_starts: np.ndarray, is_code: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The letters of all rows, where each row starts, and a hash of each row."""
    rows = len(raw_starts) - 1
    text = np.empty(len(raw) + rows, np.uint8)
    starts, fingerprints = np.zeros(rows + 1, np.int64), np.empty(rows, np.int64)
    size = 0
    for row in range(rows):
        start = raw_starts[row]
        for field in range(len(is_code)):
            end = start
            while end < raw_starts[row + 1] and raw[end] != END:
                end += 1
            cell = raw[start : min(end, start + LONGEST_CELL)]
            size += _code(cell, text[size:]) if is_code[field] else _words(cell, text[size:])
            text[size] = END
            size, start = size + 1, end + 1
        fingerprint = 0
        for at in range(starts[row], size):
            fingerprint = (fingerprint ^ text[at]) * 0x2545F4914F6CDD1D
            fingerprint ^= fingerprint >> 29 & 0x7FFFFFFFF
        starts[row + 1], fingerprints[row] = size, fingerprint
    return text[:size], starts, fingerprints


@inlined
def _lower(byte: int) -> int:
    return byte + 32 * (65 <= byte <= 90)


@part
def _code(cell: np.ndarray, text: np.ndarray) -> int:
    """Write one word with no leading zeros, and return its length."""
    size = 0
    for byte in cell:
        if is_letter(byte) or is_digit(byte):
            size -= size == 1 and text[0] == ZERO
            text[size] = _lower(byte)
            size += 1
    return size


@part
def _words(cell: np.ndarray, text: np.ndarray) -> int:
    """Write the words, and return their length.

    `KX-TS600`, `S.A.`, `1.5` and `C++` each stay one word, and `3-octanol` and `10-12` become two.
    """
    size = gap = 0
    for at in range(len(cell)):
        byte = _lower(cell[at])
        if not (is_letter(byte) or is_digit(byte)):
            before, after = _at(cell, at - 1), _at(cell, at + 1)
            if (byte in (POINT, COMMA)) and is_digit(before) and is_digit(after):
                if byte == COMMA and _digits_from(cell, at + 1) == 3:
                    continue
                byte = POINT
            elif not (byte in (PLUS, HASH) and size and not gap and _ends_word(after)):
                if IS_BREAK[byte] or (byte == HYPHEN and before == after == SPACE):
                    gap = BREAK
                elif not gap and not _joins(cell, at):
                    gap = SPACE
                continue
        if gap and size:
            text[size] = gap
            size += 1
        text[size], gap = byte, 0
        size += 1
    return size


@inlined
def _at(cell: np.ndarray, at: int) -> int:
    return cell[at] if 0 <= at < len(cell) else SPACE


@part
def _ends_word(byte: int) -> bool:
    return not (is_letter(byte) or is_digit(byte))


@part
def _digits_from(cell: np.ndarray, start: int) -> int:
    end = start
    while end < len(cell) and is_digit(cell[end]):
        end += 1
    return end - start


@part
def _letters(cell: np.ndarray, start: int, step: int) -> int:
    """How many letters follow one another from here, in one direction."""
    count = 0
    while is_letter(_at(cell, start + count * step)):
        count += 1
    return count


@part
def _joins(cell: np.ndarray, at: int) -> bool:
    """Whether this mark stands inside a word."""
    mark, before, after = cell[at], _at(cell, at - 1), _at(cell, at + 1)
    if IS_APOSTROPHE[mark]:
        return True
    if mark == POINT and is_letter(before) and is_letter(after):
        return _ends_word(_at(cell, at - 2)) and _ends_word(_at(cell, at + 2))
    if mark not in (HYPHEN, SLASH, POINT) or (is_digit(before) and is_digit(after)):
        return False
    if max(_letters(cell, at - 1, -1), _letters(cell, at + 1, 1)) >= SHORTEST_WORD:
        return False
    start = at
    while start and cell[start - 1] > SPACE:
        start -= 1
    while start < len(cell) and cell[start] > SPACE:
        if is_digit(cell[start]):
            return True
        start += 1
    return False
