"""The default method: typed comparisons, weighed by a model that the file itself teaches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dhat_cli.block.auto import Nodes, candidates, distinct_rows, pair_numbers
from dhat_cli.featurize.auto import Comparer, feature_names, fit_comparer, known
from dhat_cli.featurize.texts import encode, fields_of
from dhat_cli.featurize.tokens import Rarity
from dhat_cli.io.documents import load_model
from dhat_cli.io.records import Records
from dhat_cli.match import cardinality, model
from dhat_cli.match.decide import decide
from dhat_cli.match.graph import Graph
from dhat_cli.match.learn import fit
from dhat_cli.match.model import Model
from dhat_cli.options import Options
from dhat_cli.profile.auto import profile
from dhat_cli.profile.schema import Schema
from dhat_cli.stages import Decision, Labels, Pairs

TEACHING_PAIRS, TEACHING_CELLS = 150_000, 20_000_000  # the most that the model is fitted on


class AutoMatcher:
    profile = staticmethod(profile)

    def __init__(self, records: Records, schema: Schema, options: Options) -> None:
        self.records, self.options, self.notes = records, options, list[str]()
        self.fields = fields_of(schema)
        self.names = feature_names(self.fields)
        self.exclusive = cardinality.exclusive_files(options.cardinality, len(records.sources))
        self.saved = None
        if options.model:
            files, where = len(records.sources), str(options.model)
            self.saved = model.load(load_model(options.model), self.names, files, where)
        texts = encode(records, self.fields)
        self.nodes = distinct_rows(texts.fingerprints, records.starts)
        self.comparer = fit_comparer(texts, self.fields, self.nodes.rows)

    def block(self) -> Pairs:
        return candidates(self.comparer, self.nodes)

    def feature_names(self) -> list[str]:
        return [f"{group}.{feature}" for group, feature in self.names]

    def featurize(self, pairs: Pairs) -> np.ndarray:
        return self.comparer(pairs)

    def match(self, pairs: Pairs, features: Iterable[np.ndarray], labels: Labels) -> Decision:
        nodes = self._nodes_apart(labels)
        labels = Labels(nodes.of_row[labels.left], nodes.of_row[labels.right], labels.match)
        one, other = nodes.of_row[pairs.left], nodes.of_row[pairs.right]
        left, right, apart = np.minimum(one, other), np.maximum(one, other), one != other
        blank = Model(np.zeros(len(self.names)), 0.0)

        def compare(pairs: Pairs) -> np.ndarray:
            return known(self.comparer(Pairs(nodes.rows[pairs.left], nodes.rows[pairs.right])))

        def graph_of(model: Model, pairs: np.ndarray, log_odds: np.ndarray) -> Graph:
            return Graph(nodes.starts, compare, model, left[pairs], right[pairs], log_odds[pairs])

        fitted, most = self.saved, min(TEACHING_PAIRS, TEACHING_CELLS // len(self.names))
        features = map(known, features)
        if fitted is None:
            lesson = graph_of(blank, np.zeros(0, int), np.zeros(0, np.float32))
            lesson.features = np.zeros((0, len(self.names)), np.float32)
            if len(left) <= most:
                features = [np.concatenate([lesson.features, *features])]
                order = np.flatnonzero(apart)[np.argsort(pair_numbers(left, right)[apart])]
                lesson = graph_of(blank, order, np.zeros(len(left), np.float32))
                lesson.features, core = features[0][order], np.ones(len(nodes.rows), bool)
            else:
                core, chosen = neighbourhoods(nodes.starts, left, right, apart, most)
                lesson.add(pair_numbers(left[chosen], right[chosen]))
            lesson.label(labels)
            fitted = fit(lesson, self.fields, core, self.exclusive)
            del lesson
        fitted = cardinality.overruled(fitted, self.exclusive)

        log_odds = np.concatenate([np.zeros(0, np.float32), *map(fitted.log_odds, features)])
        own_log_odds = np.full(len(nodes.rows), np.inf, np.float32)
        own_log_odds[left[~apart]] = log_odds[~apart] + fitted.own_bias
        graph = graph_of(fitted, apart, log_odds)
        graph.label(labels)
        decision = decide(graph, nodes, own_log_odds, self.options.threshold)
        decision.notes += cardinality.describe(
            self.records, decision.cluster, self.options.cardinality
        )
        decision.model = {
            "threshold": self.options.threshold,
            "typical_weight": self.comparer.typical_weight,
            **fitted.saved(self.names),
        }
        decision.arrays = self.comparer.rarity._asdict()
        return decision

    def _nodes_apart(self, labels: Labels) -> Nodes:
        """Identical rows are one node, unless a label or the user's cardinality tells them apart."""
        rows = [labels.left, labels.right]
        starts = self.records.starts
        rows += [
            np.arange(*starts[at : at + 2]) for at, alone in enumerate(self.exclusive) if alone
        ]
        rows_apart = np.concatenate(rows)
        shared = np.bincount(self.nodes.of_row)[self.nodes.of_row[rows_apart]] > 1
        if not shared.any():
            return self.nodes
        fingerprints = self.comparer.texts.fingerprints.copy()
        fingerprints[rows_apart[shared]] += rows_apart[shared] + 1
        return distinct_rows(fingerprints, starts)


def neighbourhoods(
    starts: np.ndarray, left: np.ndarray, right: np.ndarray, apart: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Some nodes of each file, and the pairs of those and of their neighbours.

    Nodes are in the order of their hashes, so the first ones are a fair sample.
    """
    wanted = most * 4 * int(starts[-1]) / len(left) / 16
    while True:
        core = np.zeros(starts[-1], bool)
        for start, end in zip(starts, starts[1:], strict=False):
            core[start:end][: int(wanted / (len(starts) - 1)) + 1] = True
        near, touching = core.copy(), core[left] | core[right]
        near[left[touching]] = near[right[touching]] = True
        chosen = np.flatnonzero((near[left] | near[right]) & apart)
        if len(chosen) <= most or wanted < 50:
            return core, chosen[:: 1 + len(chosen) // (2 * most)]
        wanted *= 0.8 * most / len(chosen)


def explain(
    records: Records,
    schema: Schema,
    saved: dict[str, Any],
    arrays: Mapping[str, np.ndarray],
    pairs: Pairs,
) -> list[dict[str, float]]:
    """Per pair, the log-odds that each field adds."""
    fields = fields_of(schema)
    names = feature_names(fields)
    fitted = model.load(saved, names, len(records.sources), "model.json")
    rarity = Rarity(*(np.array(arrays[name]) for name in Rarity._fields))
    comparer = Comparer(encode(records, fields), fields, rarity, saved["typical_weight"])
    files = zip(records.source_of[pairs.left], records.source_of[pairs.right], strict=True)
    explained = []
    for terms, (a, b) in zip(known(comparer(pairs)) * fitted.weights, files, strict=True):
        parts: dict[str, float] = {}
        for (group, _), term in zip(names, terms.tolist(), strict=True):
            parts[group] = parts.get(group, 0.0) + term
        shift = fitted.shifts[min(a, b), max(a, b)] + fitted.own_bias * (a == b)
        explained.append({**parts, "prior": fitted.bias + float(shift)})
    return explained
