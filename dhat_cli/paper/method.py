"""The method of Liekah and Papadakis, "Deduplication Over Heterogeneous Attribute Types"."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from threading import Lock
from typing import Any

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.options import Options
from dhat_cli.paper import mutmax, similarity
from dhat_cli.paper.blocker import Bags, choose_key, overlap_pairs, possible_pairs, words_of
from dhat_cli.paper.profile import TEXT_TYPES, TYPES, field_values, profile, quantities
from dhat_cli.paper.semantic import SEMANTIC, Embedded, WordVectors, fit_vectors, semantic
from dhat_cli.paper.similarity import Comparison, feature_matrix
from dhat_cli.resolve.links import decide_links, find_labels
from dhat_cli.resolve.rules import Rules, breaks
from dhat_cli.stages import Decision, Labels, Pairs, Scored

MOST_PAIRS = 50_000_000


class PaperMatcher:
    @staticmethod
    def profile(records: Records, options: Options) -> Schema:
        return profile(records, options)

    def __init__(self, records: Records, schema: Schema, options: Options) -> None:
        self.records, self.options, self.notes = records, options, list[str]()
        for name in ("threshold", "cardinality", "model"):
            if getattr(options, name) not in (getattr(Options, name), Options().cut):
                raise InputError(f"the paper's method has no --{name}; use --method auto")
        fields = schema.fields()
        self.columns = {field: columns[0] for field, columns in fields.items()}
        for column in self.columns.values():
            if column.type not in TYPES:
                raise InputError(
                    f"schema.json: column {column.name!r} has the type {column.type!r}; "
                    f"the paper's method knows {', '.join(TYPES)}"
                )
        self.values = {field: field_values(records, columns) for field, columns in fields.items()}
        self.texts = {f: v for f, v in self.values.items() if self.columns[f].type in TEXT_TYPES}
        self.rules = Rules.of(records, schema, options, self.notes)
        self.key: str | None = None  # set by `block`
        self.ranges: dict[str, list[float]] = {}  # of the numeric fields
        self._preparing = Lock()

    def block(self) -> Pairs:
        if (key := self.settle_key(self.records.starts)) is None:
            return Pairs(*np.empty((2, 0), np.int32))
        pairs = overlap_pairs(self.values[key], self.records.starts)
        allowed = ~breaks(self.rules.points, *pairs).any(axis=1)
        return Pairs(pairs.left[allowed], pairs.right[allowed])

    def settle_key(self, starts: np.ndarray) -> str | None:
        """The records may be a sample of files with these starts. None if they hold no pair."""
        if not possible_pairs(starts):
            return None
        files = ", ".join(source.name for source in self.records.sources)
        if not self.texts:
            raise InputError(
                f"{files}: the paper's method needs a text column to block on, and none is in use; "
                "pair columns with --align, or use --method auto"
            )
        self.key, share = choose_key(self.texts, self.records.starts)
        if (expected := round(share * possible_pairs(starts))) > MOST_PAIRS:
            raise InputError(
                f"{files}: the paper's blocker would make about {expected:,} pairs on its best "
                f"key, {self.key!r}, and the limit is {MOST_PAIRS:,}; use --method auto"
            )
        self.notes.append(f"blocking key: {self.key}")
        return self.key

    @cached_property
    def vectors(self) -> dict[str, WordVectors]:
        if self.options.features == "syntactic":
            return {}
        if not self.options.vectors:
            self.notes.append("no --vectors given: trained word2vec and fastText on the input")
        texts = [text for values in self.texts.values() for text in values.texts]
        return fit_vectors(texts, self.options.vectors)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [comparison for field in self.values for comparison in self._comparisons(field)]

    def _comparisons(self, field: str) -> Iterable[Comparison]:
        column, (texts, of_row) = self.columns[field], self.values[field]

        def where(usable: np.ndarray) -> np.ndarray:
            return np.where(np.append(usable, False)[of_row], of_row, -1)

        if column.type == "numeric":
            numbers = quantities(texts, column.unit)
            known = numbers[~np.isnan(numbers)].tolist() or [0.0]
            limits = self.ranges.setdefault(field, [min(known), max(known)])
            compare = partial(similarity.numeric, similarity.min_max(numbers, *limits))
            yield Comparison(field, similarity.NUMERIC, where(~np.isnan(numbers)), compare)
        elif column.type not in TEXT_TYPES:
            yield Comparison(field, similarity.EQUALITY, of_row, similarity.equality)
        elif self.options.features != "semantic":
            words = Bags.of(map(words_of, texts))
            rows = where(words.sizes[:-1] > 0)
            yield Comparison(field, similarity.TOKENS, rows, partial(similarity.tokens, words))
            yield Comparison(field, similarity.BAG, of_row, partial(similarity.bag, Bags.of(texts)))
            if column.type == "short_text":
                compare = partial(similarity.edits, np.array(texts, object))
                yield Comparison(field, similarity.EDITS, of_row, compare)
        for name, vectors in self.vectors.items() if field in self.texts else ():
            embedded = Embedded.of(texts, vectors)
            names = [f"{name}_{measure}" for measure in SEMANTIC]
            rows = where(embedded.bags.sizes[:-1] > 0)
            yield Comparison(field, names, rows, partial(semantic, embedded))

    def feature_names(self) -> list[str]:
        return [f"{each.field}.{name}" for each in self.comparisons for name in each.names]

    def featurize(self, pairs: Pairs) -> np.ndarray:
        with self._preparing:
            comparisons = self.comparisons
        return feature_matrix(comparisons, pairs)

    def match(self, pairs: Pairs, features: Iterable[np.ndarray], labels: Labels) -> Decision:
        self.rules.check(labels, self.records)
        batches = [mutmax.score_batch(batch, self.options.theta) for batch in features]
        scores = np.concatenate([np.empty((2, 0), np.float32), *batches], axis=1)

        # A labelled match outranks its rivals; a labelled non-match leaves the contest.
        labelled, match = find_labels(pairs, labels)
        scores[0, labelled] = np.where(match, 2, 0)
        accepted = np.zeros(len(pairs.left), bool)
        accepted[mutmax.mutual_best(pairs, scores, self.records.source_of)] = True
        scored = Scored(*pairs, scores[0].clip(0, 1))
        # In doubt are the links with the fewest votes, and the rejected pairs with the most.
        clarity = np.where(accepted, scored.score, 1 - scored.score)
        clarity[clarity == 1] = np.inf
        decision = decide_links(scored, accepted, clarity, labels, self.rules, self.model())
        decision.arrays = self._arrays()
        return decision

    def model(self) -> dict[str, Any]:
        weights: dict[str, dict[str, float]] = {field: {} for field in self.values}
        for each in self.comparisons:
            weights[each.field] |= dict.fromkeys(each.names, 1 / len(self.feature_names()))
        return {
            "method": "paper",
            "features": self.options.features,
            "vectors": list(self.vectors),
            "theta": self.options.theta,
            "threshold": 0.0,  # MutMax has no cut: one vote is enough for a mutual best pair
            "ranges": self.ranges,
            "weights": weights,
        }

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for at, vectors in enumerate(self.vectors.values()):
            arrays[f"words_{at}"] = np.frombuffer(" ".join(vectors.words).encode(), np.uint8)
            arrays[f"vectors_{at}"] = vectors.matrix
        return arrays


def explain(
    records: Records,
    schema: Schema,
    model: dict[str, Any],
    arrays: dict[str, np.ndarray],
    pairs: Pairs,
) -> list[dict[str, float]]:
    """Per pair, each field's share of the score. The records need hold only these pairs' rows."""
    matcher = PaperMatcher(records, schema, Options(features=model["features"]))
    matcher.ranges = dict(model["ranges"])
    matcher.vectors = {
        name: WordVectors(arrays[f"words_{at}"].tobytes().decode().split(), arrays[f"vectors_{at}"])
        for at, name in enumerate(model["vectors"])
    }
    owners = np.array([each.field for each in matcher.comparisons for _ in each.names], object)
    return [
        {field: float(shares[owners == field].sum()) for field in matcher.values}
        for shares in mutmax.vote_shares(matcher.featurize(pairs), model["theta"])
    ]
