"""Records made ready for comparison."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dhat_cli.arrays import spans
from dhat_cli.compare.features import Features, Layout, compare, new_scratch
from dhat_cli.compare.names import FIELD_FEATURES, RECORD_FEATURES
from dhat_cli.compare.sides import new_sides
from dhat_cli.index import tokens
from dhat_cli.index.texts import Field, Texts
from dhat_cli.index.tokens import Rarity
from dhat_cli.kinds.person import nickname_pairs
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.stages import Pairs

ENTRIES_PER_BATCH = 40_000  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Comparer:
    """Any batch of texts, with what was counted on all of them."""

    texts: Texts
    fields: list[Field]
    rarity: Rarity
    # Pairs of rows that have been compared, with their features. A small table is tuned on the
    # same pairs that it then scores.
    compared: tuple[Pairs, Features] | None = None

    @staticmethod
    def fit(texts: Texts, fields: list[Field], rows: np.ndarray) -> Comparer:
        counts = tokens.count(texts, np.sort(rows), len(fields), tokens.table_size(len(rows)))
        return Comparer(texts, fields, tokens.rarity(counts, len(rows)))

    @cached_property
    def layout(self) -> Layout:
        numeric = np.array([field.kind.has_numbers for field in self.fields], bool)
        return Layout(
            is_shared=np.array([field.is_shared for field in self.fields], bool),
            is_text=np.array([field.kind.type != "numeric" for field in self.fields], bool),
            number_column=np.where(numeric, np.cumsum(numeric) - 1, -1),
            known=tokens.lexicon(),
            nicknames=nickname_pairs(),
        )

    def in_batches[Result](
        self, pairs: Pairs, use: Callable[[Features], Result], hide: int = -1
    ) -> list[Result]:
        """What `use` makes of the features of each batch, of which there is at least one."""
        earlier, features = self.compared or (None, None)
        is_known = hide < 0 and earlier and all(map(np.array_equal, pairs, earlier))

        def some(batch: slice) -> Result:
            if is_known and features:
                return use(sliced(features, batch))
            return use(self(Pairs(pairs.left[batch], pairs.right[batch]), hide))

        size = ENTRIES_PER_BATCH // (len(self.fields) + 2) + 1
        return list(in_parallel(some, batches(len(pairs.left), size) or [slice(0, 0)], "Comparing"))

    def __call__(self, pairs: Pairs, hide: int = -1) -> Features:
        """The features of pairs of rows, as if the field at the place `hide` were blank."""
        left, right = (np.array(rows, np.int32) for rows in pairs)
        room = len(left) * len(self.fields)
        features = Features(
            np.zeros(len(left) + 1, np.int64),
            np.empty(room, np.int32),
            np.empty((room, len(FIELD_FEATURES)), np.uint8),
            np.empty((len(left), len(RECORD_FEATURES)), np.uint8),
        )
        one, other = new_sides(self.texts, left, right, len(self.fields))
        scratch = new_scratch()
        compare(
            self.texts, self.rarity, self.layout, scratch, one, other, left, right, hide, features
        )
        size = features.starts[-1]
        return features._replace(fields=features.fields[:size], entries=features.entries[:size])


def joined(parts: list[Features]) -> Features:
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    _, *others = zip(*parts, strict=True)
    return Features(np.cumsum(sizes), *map(np.concatenate, others))


def sliced(features: Features, pairs: slice) -> Features:
    starts = features.starts[pairs.start : pairs.stop + 1]
    entries = slice(starts[0], starts[-1])
    return Features(
        starts - starts[0],
        features.fields[entries],
        features.entries[entries],
        features.records[pairs],
    )


def selected(features: Features, pairs: np.ndarray) -> Features:
    """The features of the pairs at these places."""
    sizes = np.diff(features.starts)[pairs]
    starts = np.append(0, np.cumsum(sizes))
    entries = spans(features.starts[pairs], sizes)
    return Features(
        starts,
        features.fields[entries],
        features.entries.take(entries, axis=0),
        features.records.take(pairs, axis=0),
    )
