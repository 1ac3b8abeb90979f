"""How alike two columns are across languages, where headers and words tell nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dhat_cli.arrays import joint
from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column
from dhat_cli.schema.align import WEAKEST
from dhat_cli.schema.likeness import Group
from dhat_cli.stages import Pairs
from dhat_cli.xlink import candidates
from dhat_cli.xlink.fields import Field, Side, record_keys
from dhat_cli.xlink.grams import dots

MOST_SEEDS = 300
CORRELATED = 0.3  # the lowest correlation that makes two columns counterparts


class Likeness:
    """The measure with which `align` pairs the columns of two tables, in working order."""

    def __init__(
        self, sources: Sequence[Source], tables: list[list[Column]], languages: Sequence[str]
    ) -> None:
        self.tables = [[column for column in table if column.used] for table in tables]
        self.readers = {s.name: (s, code) for s, code in zip(sources, languages, strict=True)}
        self.sides: dict[tuple[int, ...], Side] = {}
        self.strengths: dict[tuple[Side, Side], float] = {}

    def side(self, columns: list[Column]) -> Side:
        """Each is made once, since reading its texts aloud takes long."""
        if (key := tuple(map(id, columns))) not in self.sides:
            source, language = self.readers[columns[0].source]
            self.sides[key] = Side(source, columns, language)
        return self.sides[key]

    def __call__(self, left: list[Group], right: list[Group]) -> np.ndarray:
        return np.array([[self._of(ours, theirs) for theirs in right] for ours in left])

    def _of(self, *groups: Group) -> float:
        order = list(self.readers)
        a, b = (
            self.side(g.columns) for g in sorted(groups, key=lambda g: order.index(g.source.name))
        )
        if a.family != b.family or all(len(table) == 1 for table in self.tables):
            return 0.0  # two lone texts are paired without evidence, as the most varied ones
        if (a, b) not in self.strengths:
            self.strengths[a, b] = _strength(Field(a, b), self._seeds) / CORRELATED
        return self.strengths[a, b] * WEAKEST * (self.strengths[a, b] > 1)

    @cached_property
    def _seeds(self) -> Pairs:
        """The records that most clearly prefer each other, by everything that they hold."""
        ours, theirs = (record_keys([self.side([c]) for c in table]) for table in self.tables)
        onward, back = candidates.by_keys(ours, theirs, 2)
        lead = []
        for found, owners in ((onward, onward.left), (back, back.right)):
            second = np.bincount(owners, found.score)[owners] - found.score
            lead.append((joint(found.left, found.right), found.score - second))
        _, i, j = np.intersect1d(lead[0][0], lead[1][0], return_indices=True)
        margin = np.minimum(lead[0][1][i], lead[1][1][j])
        clear = int((margin > 0).sum())
        best = i[np.argsort(-margin, kind="stable")[: min(MOST_SEEDS, max(10, clear // 2), clear)]]
        return Pairs(onward.left[best], onward.right[best])


def _strength(field: Field, seeds: Pairs) -> float:
    """How much more alike the values are within seeds than across, or how they repeat together."""
    count = len(seeds.left)
    if count < 2:
        return 0.0
    shifts = range(min(count, 4))
    others = np.concatenate([np.roll(seeds.right, shift) for shift in shifts])
    alike = _first_impression(field, np.tile(seeds.left, len(shifts)), others)
    known = ~np.isnan(alike)
    strength = _correlation(alike[known], (np.arange(len(alike)) < count)[known])
    i, j = field.values(*seeds)
    filled = field.sides[0].texts.filled[i] & field.sides[1].texts.filled[j]
    one, other = np.triu_indices(int(filled.sum()), 1)
    repeats = [values[filled][one] == values[filled][other] for values in (i, j)]
    together = _correlation(*repeats) if min(map(np.sum, repeats)) >= count else 0.0
    return max(strength, together - CORRELATED)


def _first_impression(field: Field, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A similarity of pairs of rows that is cheap enough to try on every pair of columns."""
    (a, b), (i, j) = (side.texts for side in field.sides), field.values(left, right)
    if field.is_text:
        sizes = np.diff(a.sound.indptr)[i] * np.diff(b.sound.indptr)[j]
        found = dots(a.sound, b.sound, i, j) / np.sqrt(sizes.clip(1))
    else:
        found = field.sides[0].figures.similarity(field.sides[1].figures, i, j)
    return np.where(a.filled[i] & b.filled[j], found, np.nan)


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if len(a) and a.std() > 0 and b.std() > 0 else 0.0
