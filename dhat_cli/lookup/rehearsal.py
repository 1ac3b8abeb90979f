"""The result's network, tuned for look-ups by some of its columns.

As it was saved, it expects whole rows, and only as many duplicates as the table had. For a clean
list that is none, and it would find nothing. So it rehearses: some of the result's own rows are
looked up by those columns, half of them with their cluster hidden, and it adapts to that.
"""

from __future__ import annotations

from random import Random

import numpy as np

from dhat_cli.arrays import pair_numbers
from dhat_cli.compare.comparer import Comparer
from dhat_cli.index.candidates import Nodes, distinct_pairs
from dhat_cli.index.texts import Field, Texts, rows_of, stacked
from dhat_cli.index.tidy import BREAK, END
from dhat_cli.lookup.saved import Indexed
from dhat_cli.score.adapt import adapt
from dhat_cli.score.committee import Committee
from dhat_cli.score.model import Model
from dhat_cli.score.rivals import SUREST
from dhat_cli.score.sample import take_sample

PROBES, PROBED_CELLS = 200, 5000  # rows that are in the result, and again as many that are not
SLIPPED = 0.5  # the share of the cells that differ, in a row that stands in for a duplicate
SCANNED = 100_000  # nodes, for those that have a real duplicate


def rehearsed(
    network: Committee, indexed: Indexed, cluster: np.ndarray, fields: list[Field]
) -> Model:
    """The fields that are shared are those that the queries give."""
    catalogue, count = indexed.catalogue, min(PROBES, PROBED_CELLS // len(fields) + 10)
    # Nodes are in the order of their hashes. Real duplicates teach more than made-up ones.
    present = np.argsort(~indexed.has_mates[:SCANNED], kind="stable")[:count]
    chosen = np.append(present, np.arange(len(catalogue.rows))[-count:])
    origins, is_real = catalogue.rows[chosen], indexed.has_mates[chosen]
    is_hidden = np.arange(len(chosen)) >= len(present)
    probes = _as_queries(rows_of(indexed.texts, origins), fields, ~is_real & ~is_hidden)

    asking, rows = catalogue.query(probes, fields, indexed.rarity)
    kept = ~(is_hidden[asking] & (cluster[rows] == cluster[origins[asking]]))
    kept &= ~(is_real[asking] & (rows == origins[asking]))
    met, places = np.unique(np.append(origins, rows[kept]), return_inverse=True)
    texts = stacked([rows_of(indexed.texts, met), probes])
    every = np.arange(len(texts.files), dtype=np.int32)
    pairs = distinct_pairs(pair_numbers(places[len(origins) :], len(met) + asking[kept]))
    core = every >= len(met)
    core[places[: len(origins)]] = True
    sample = take_sample(
        Comparer(texts, fields, indexed.rarity),
        Nodes(every, every, np.array([0, len(met), len(every)])),
        pairs,
        core,
        np.array([len(catalogue.rows), max(len(catalogue.rows) // 2, len(origins))]),
    )
    pins = np.full(len(pairs.left), np.nan, np.float32)
    if all(field.kind.is_code for field in fields if field.is_shared):
        # Relatives share a phone, so the network would trust no lone code. Here it is told.
        pins[cluster[met[pairs.left]] == cluster[origins[pairs.right - len(met)]]] = SUREST
    adapted = adapt(network, sample, pins, np.zeros(len(pairs.left), bool))
    return Model(network, adapted.tuning, np.array(adapted.habits), screen=np.zeros(0))


def _as_queries(texts: Texts, fields: list[Field], with_slips: np.ndarray) -> Texts:
    """These rows with only the shared fields, and the marked ones as another hand might write."""
    random, width, end = Random(0), len(fields), bytes([END])
    originals = texts.letters.tobytes().split(end)[:-1]
    cells, numbers = list(originals), texts.numbers.copy()
    columns = np.cumsum([field.kind.has_numbers for field in fields]) - 1
    given = sum(field.is_shared for field in fields)
    for at, cell in enumerate(originals):
        row, place = divmod(at, width)
        if not fields[place].is_shared:
            cells[at] = b""
        elif cell and with_slips[row] and random.random() < SLIPPED:
            other = random.randrange(len(with_slips))
            foreign = originals[other * width + place]
            if not fields[place].kind.has_numbers:
                cells[at] = _slipped(cell, foreign, given, random)
            elif given > 2:
                cells[at] = foreign
                numbers[row, columns[place]] = texts.numbers[other, columns[place]]
    letters = np.frombuffer(bytearray(end.join([*cells, b""])), np.uint8)
    starts = np.cumsum([0, *(len(cell) + 1 for cell in cells)])[::width].copy()
    return texts._replace(letters=letters, starts=starts, numbers=numbers)


def _slipped(cell: bytes, foreign: bytes, given: int, random: Random) -> bytes:
    """Another row's value, a blank, a word fewer or more, or a letter fewer."""
    words, others = (text.replace(bytes([BREAK]), b" ").split() for text in (cell, foreign))
    draw, at = random.random(), random.randrange(len(words))
    if draw < 0.15 and given > 2:
        return foreign
    if draw < 0.25 and given > 1:
        return b""
    if draw < 0.5 and len(words) > 2:
        del words[max(at, 1)]
    elif draw < 0.7 and len(words) > 1:
        words += others[-1:]
    elif len(words[at]) > 3:
        lost = random.randrange(1, len(words[at]))
        words[at] = words[at][:lost] + words[at][lost + 1 :]
    return b" ".join(words)
