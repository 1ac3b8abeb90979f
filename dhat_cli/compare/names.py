"""The features, by group. Each runs from 0 to 1, and is the same whichever record comes first.

Where each record has its own value of a feature, `_low` and `_high` are the lower and the higher.
"""

from __future__ import annotations

import numpy as np


def _both(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}_{end}" for name in names for end in ("low", "high"))


FIELD_GROUPS = {
    # Whether both cells are filled, or one; and whether they are equal.
    "presence": ("compared", "one_sided", "equal", "same_words"),
    # The cells as strings of letters.
    "letters": (
        *("spelling", "one_edit", "two_edits", "prefix", "suffix", "anagram"),
        *("length", "length_ratio", "triple_cosine", "triples_contained"),
    ),
    # How many records hold the values, and the rarest word that the cells share.
    "rarity": (
        *_both("value_count"),
        *("value_idf", "value_scarcity", "shared_weight", "shared_idf", "shared_scarcity"),
    ),
    # The share of each cell that has a counterpart, and what is left over.
    "words": (
        *_both("equal_share", "aligned_share", "leftover_idf", "leftover_count", "leftover_weight"),
        *("word_count", "leftover_likeness"),
    ),
    # Words that are the same but for their spelling.
    "slips": (
        *("slip_share", "worst_slip", "slip_is_usual", "slip_of_names", "slip_at_start"),
        *("initial", "clipped", "nickname", "joined", "acronym"),
    ),
    # The sorts of the leftover words: on both sides (a conflict), or on one.
    "sorts": (
        *("numbers_agree", "number_conflict", "number_extra", "number_likeness"),
        *("code_shared", "code_conflict", "code_extra", "letter_conflict", "name_conflict"),
        *("marker_conflict", "variant_extra", "generation_extra", "legal_conflict"),
    ),
    # What one cell lacks may be in another field of the other record.
    "elsewhere": _both("found_share"),
    # The distance between numbers, dates and coordinates.
    "distance": ("measured", "ratio", "log_ratio", "log_gap"),
}
RECORD_FEATURES = (
    *_both("triples_found", "words_found", "code_lacked", "information"),
    *("shared_idf", "code_shared", "compared_share", "equal_share", "likeness"),
    *("surprise", "word_surprise", "conflicts", "across", "identical"),
)
FIELD_FEATURES = tuple(name for names in FIELD_GROUPS.values() for name in names)
FIELD, RECORD = (
    np.dtype([(name, "f4") for name in names]) for names in (FIELD_FEATURES, RECORD_FEATURES)
)
