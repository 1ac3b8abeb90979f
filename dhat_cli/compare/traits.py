"""What each field looks like, from its header and from a sample of its values.

No trait decides anything alone. The model weighs them all, so a blank header costs little.
"""

from __future__ import annotations

import re

import numpy as np

from dhat_cli.compare.comparer import Comparer
from dhat_cli.index.tidy import SPACE
from dhat_cli.index.tokens import STEPS, TRIPLES, UNSEEN_ROWS, new_tokens, tokenise
from dhat_cli.kinds.words import SORTS
from dhat_cli.schema.roles import header_words

SAMPLED_CELLS, SAMPLED_ROWS = 100_000, 300
# Training has few tables past these sizes, so a larger one counts as this large.
MOST_CELLS, MOST_NODES = 40, 200_000
ROLES = (
    *("date|birth date", "e-mail", "url", "phone", "coordinate", "quantity", "identifier|doi"),
    *("code", "address", "given name", "surname", "person", "list"),
)
# What the words of a header suggest, in a few languages. Each pattern starts a word.
HEADER_HINTS = {
    "name": r"\w*name|nom\b|nome|nombre|naam|nm\b|label|nazwa|имя|назв|名",
    "given name": r"first|given|fore|middle|fname|vorname|pr[eé]nom|nick",
    "surname": r"last|surname|family|lname|nachname|apellido|cognome|фамил|姓",
    "person": r"person|player|patient|customer|client|donor|member|employee|student|contact|full",
    "organisation": r"compan|organi[sz]|org\b|firm|business|vendor|supplier|employer|institut"
    r"|affiliation|agency|empresa|soci[eé]t|unternehmen",
    "title": r"tit[elru]|product|produkt|item|song|track|film|book|work",
    "credit": r"author|artist|director|editor|manager|owner|publisher|brand|maker|manufact|studio",
    "place": r"city|town|state|countr|county|region|provinc|district|place|zip|post|locat|ville"
    r"|ciudad|stadt|ort\b|plz|suburb|город",
    "street": r"addr|street|stra(ss|ß)e|adres|direcci|rue|адрес",
    "birth": r"birth|dob|born|geb|naiss|nacim|death|found",
    "time": r"\w*date|time|year|season|term|month|day|week|period|quarter|datum|fecha|jahr|ann[eéo]"
    r"|age\b|visit|дата",
    "amount": r"amount|total|paid|sum|score|points|goals|count\b|quantity|qty|salary|balance"
    r"|betrag|montant|importe|minutes|games|votes",
    "price": r"price|cost|msrp|preis|pr(ix|ecio|ezzo)|fare|цена",
    "variant": r"size|colou?r|weight|capacity|memory|storage|length|width|height|pack|flavou?r"
    r"|edition|version|vintage|platform|model|variant|format|farbe|taille",
    "part": r"suffix|unit|flat|apt|apartment|suite|floor|page|vol|issue|chapter|episode|house",
    "identifier": r"\w*id\b|no\b|nr\b|num|code|sku|isbn|issn|doi|ean|upc|gtin|ssn|key|ref|account",
    "contact": r"\w*phone|tel|mobile|fax|e ?mail|web|url",
    "description": r"desc|note|comment|detail|abstract|summary|remark|text|purpose",
    "category": r"type|categ|class|group|genre|status|source|kind|sector|party|team",
    "sex": r"sex|gender|geschlecht",
}
CONTENT_TRAITS = 17 + SORTS
FIELD_TRAITS, TABLE_TRAITS = CONTENT_TRAITS + len(ROLES) + len(HEADER_HINTS), 7


def field_traits(comparer: Comparer, rows: np.ndarray) -> np.ndarray:
    """A row for each field, from a sample of these rows. The hints of its headers come last."""
    fields = comparer.fields
    wanted = min(SAMPLED_ROWS, SAMPLED_CELLS // len(fields) + 1)
    content = _content(comparer, rows[:: -(-len(rows) // wanted)])
    roles = [[field.kind.role in role.split("|") for role in ROLES] for field in fields]
    patterns = [re.compile(rf"\b({pattern})") for pattern in HEADER_HINTS.values()]
    headers = [" ".join(header_words(c.name) for c in field.columns) for field in fields]
    hints = [[pattern.search(header) is not None for pattern in patterns] for header in headers]
    return np.hstack([content, roles, hints]).astype(np.float32)


def table_traits(traits: np.ndarray, nodes: int, files: int) -> np.ndarray:
    coverage, idf, is_shared = traits[:, 0], traits[:, 1], traits[:, 2]
    cells = min((coverage * is_shared).sum(), MOST_CELLS)
    # An information of 1 is just enough to tell the rows apart.
    information = min((coverage * is_shared * idf).sum(), MOST_CELLS / 2)
    size = np.log(np.clip(nodes, 2, MOST_NODES))
    found = (
        size / 6 - 1,
        4 / (4 + nodes**0.7),
        files > 1,
        files > 2,
        np.log1p(cells) / 2,
        1 / max(cells, 1),
    )
    return np.array([*found, np.log1p(information) / 2], np.float32)


def _content(comparer: Comparer, rows: np.ndarray) -> np.ndarray:
    texts, layout, count = comparer.texts, comparer.layout, len(comparer.fields)
    tokens, cells, words = new_tokens(texts, rows, count), [], []
    for row in rows:
        tokenise(texts, row, layout.known, tokens)
        cells.append(tokens.cells.tobytes())
        words.append(tokens.words[: tokens.cells[-1]["words_end"]].tobytes())
    cell = np.frombuffer(b"".join(cells), tokens.cells.dtype)
    word = np.frombuffer(b"".join(words), tokens.words.dtype)
    sizes, lengths = cell["words_end"] - cell["words_start"], cell["end"] - cell["start"]
    owner, filled = np.repeat(np.arange(len(cell)), sizes), sizes > 0
    cells_filled = filled.reshape(-1, count).sum(axis=0)

    def mean(values: np.ndarray) -> np.ndarray:
        """Per field, over its filled cells."""
        return (values * filled).reshape(-1, count).sum(axis=0) / cells_filled.clip(1)

    def share(marked: np.ndarray) -> np.ndarray:
        """Of the cells, those with a marked word."""
        return mean(np.bincount(owner, marked, len(cell)) > 0)

    def log_counts(keys: np.ndarray) -> np.ndarray:
        return comparer.rarity.log_counts[TRIPLES:].take(keys, mode="wrap") / STEPS

    slots = len(comparer.rarity.log_counts) - TRIPLES
    value_counts, word_counts = log_counts(cell["key"] % slots), log_counts(word["key"] % slots)
    log_nodes, is_name = np.log(comparer.rarity.nodes + UNSEEN_ROWS), word["given_name"] >= 0
    mean_length = mean(lengths)
    elsewhere = _repeats(word["key"], owner // count) - _repeats(word["key"], owner)
    elsewhere *= word["end"] - word["start"] > 2  # short numbers meet by chance
    traits = [
        cells_filled / len(rows),
        1 - mean(value_counts) / log_nodes,
        layout.is_shared,
        mean(value_counts == 0),
        mean(value_counts / (value_counts + 3)),
        share(word_counts == 0),
        share(word_counts > np.log(comparer.rarity.nodes / 10 + 2)),
        np.log1p(mean_length) / 4,
        mean(np.abs(lengths - np.tile(mean_length, len(rows)))) / (mean_length + 1) * 2,
        np.log1p(mean(sizes)) / 2,
        share(is_name),
        share(is_name & (word["start"] == cell["start"][owner])),
        share(word["in_head"] == 0),
        share(texts.letters[word["start"]] >= 4 * SPACE),
        # A name that stands again in a column of its own is not twice the evidence.
        mean(np.bincount(owner, elsewhere > 0, len(cell)) / sizes.clip(1)),
        mean(np.bincount(owner, elsewhere / (elsewhere + 2), len(cell)) / sizes.clip(1)),
        _spreads(texts.numbers[rows], layout.number_column),
        *(share(word["sort"] == sort) for sort in range(SORTS)),
    ]
    return np.stack(traits, axis=1)


def _repeats(keys: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each word, how often its row or its cell holds it."""
    _, which, counts = np.unique(keys >> 20 << 20 | places, return_inverse=True, return_counts=True)
    return counts[which]


def _spreads(numbers: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The usual gap between two values, on the scale of the feature `log_gap`; 0 for text."""
    gaps = np.abs(numbers - np.roll(numbers, 1, axis=0))
    known = np.isfinite(gaps)
    scaled = (5 - np.log10(np.where(known, gaps, 1) + 1e-4)) / 9
    means = (scaled.clip(0, 1) * known).sum(axis=0) / known.sum(axis=0).clip(1)
    return np.append(means, 0)[columns]
