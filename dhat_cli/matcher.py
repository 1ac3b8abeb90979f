"""The default method: a network, trained on many tables, that tunes itself to this one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dhat_cli.arrays import pair_numbers
from dhat_cli.compare.comparer import Comparer
from dhat_cli.compare.names import FIELD_FEATURES, RECORD_FEATURES
from dhat_cli.compare.remarks import remark
from dhat_cli.index.candidates import (
    Effort,
    Nodes,
    candidates,
    distinct_pairs,
    distinct_rows,
    hashed,
)
from dhat_cli.index.texts import Field, encode, fields_of
from dhat_cli.index.tokens import Rarity
from dhat_cli.io.documents import load_model
from dhat_cli.io.labels import no_labels
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.options import Options
from dhat_cli.parallel import one_blas_thread
from dhat_cli.resolve import cardinality
from dhat_cli.resolve.decide import decide
from dhat_cli.resolve.judge import Known, judge, tune
from dhat_cli.resolve.rules import Rules
from dhat_cli.schema.profile import profile
from dhat_cli.score import sample
from dhat_cli.score.arithmetic import probability
from dhat_cli.score.model import Model
from dhat_cli.score.saved import Files, Saved, as_document, from_document, network_of
from dhat_cli.stages import Decision, Evidence, Labels, Pairs, Scored

# features.parquet shows these for each field. All of them would make it ten times as large.
SHOWN = ("equal", "spelling", "aligned_share_low", "aligned_share_high", "value_idf")


class AutoMatcher:
    def __init__(self, records: Records, schema: Schema, options: Options) -> None:
        self.records, self.options, self.notes = records, options, list[str]()
        self.fields, self.files = fields_of(schema), files_of(records)
        self.given = given_model(self.fields, self.files, options, self.notes)
        texts = encode(records, self.fields)
        self.rules = Rules.of(records, schema, options, self.notes)
        self.nodes = distinct_rows(texts.fingerprints, records.starts)
        self.comparer = Comparer.fit(texts, self.fields, self.nodes.rows)
        # A rule parts equal rows, but that makes their values no commoner as evidence.
        self.fingerprints = hashed(texts.fingerprints, self.rules.points)
        if self.rules.names:
            self.nodes = distinct_rows(self.fingerprints, records.starts)

    @staticmethod
    @one_blas_thread()
    def profile(records: Records, options: Options) -> Schema:
        return profile(records, options)

    def block(self) -> Pairs:
        if not self.fields:
            return Pairs(*np.zeros((2, 0), np.int32))
        comparer, effort = self.comparer, Effort.for_size(len(self.nodes.rows))
        points = self.rules.points[self.nodes.rows]
        if self.rules.names:  # a key must be counted as often as the search will meet it
            comparer = Comparer.fit(comparer.texts, self.fields, self.nodes.rows)
        return candidates(comparer.texts, self.fields, comparer.rarity, self.nodes, effort, points)

    def feature_names(self) -> list[str]:
        own = [f"{field.name}.{name}" for field in self.fields for name in SHOWN]
        return own + [f"whole record.{name}" for name in RECORD_FEATURES]

    def featurize(self, pairs: Pairs) -> np.ndarray:
        features = self.comparer(pairs)
        shown = np.full((len(pairs.left), len(self.fields), len(SHOWN)), np.nan, np.float32)
        pair_of = np.repeat(np.arange(len(shown)), np.diff(features.starts))
        both = features.entries[:, FIELD_FEATURES.index("compared")] > 0
        values = features.entries[:, [FIELD_FEATURES.index(name) for name in SHOWN]]
        shown[pair_of[both], features.fields[both]] = values[both]
        return np.hstack([shown.reshape(len(shown), -1), features.records]) / np.float32(255)

    @one_blas_thread()
    def match(self, pairs: Pairs, features: Iterable[np.ndarray], labels: Labels) -> Decision:
        """It compares the pairs itself, which is quicker than reading all their features back."""
        nodes, known, model, scored = self.judged(pairs, labels)
        decision = decide(scored, nodes, known, self.given.threshold)
        decision.model = as_document(self.given._replace(model=model), self.fields, self.files)
        decision.notes += cardinality.describe(self.records, decision.cluster, self.given.exclusive)
        decision.arrays = self.comparer.rarity.as_arrays()
        return decision

    def partners(self, labels: Labels) -> tuple[Scored, np.ndarray, dict[str, Any]]:
        """Of two files: the scored pairs of a node of the first and a row of the second, the node
        of each row of the first, and the content of model.json."""
        nodes, known, model, (left, right, log_odds) = self.judged(self.block(), labels)
        answers = known.answers(Pairs(left, right))
        kept = (left < nodes.starts[1]) & (right >= nodes.starts[1]) & (answers >= 0)
        kept &= ~known.forbids(Pairs(left, right), nodes.files)
        scores = np.where(answers > 0, 1, probability(log_odds.astype(np.float64)))
        found = Scored(left[kept], nodes.rows[right[kept]], scores[kept])
        document = as_document(self.given._replace(model=model), self.fields, self.files)
        return found, nodes.of_row[: self.records.starts[1]], document

    @one_blas_thread()
    def judged(self, pairs: Pairs, labels: Labels) -> tuple[Nodes, Known, Model | None, Scored]:
        """The final log-odds of these pairs of rows, as pairs of nodes."""
        self.rules.check(labels, self.records)
        exclusive = np.array(self.given.exclusive or [False] * len(self.files))
        nodes = self._nodes_apart(labels, exclusive)
        labelled = Labels(nodes.of_row[labels.left], nodes.of_row[labels.right], labels.match)
        known = Known(labelled, exclusive, self.rules.points[nodes.rows])
        pairs = nodes.pairs(Pairs(*map(np.append, pairs, labels[:2])))
        model = self.given.model
        if not (self.fields and len(nodes.rows)):
            return nodes, known, model, Scored(*pairs, np.zeros(len(pairs.left), np.float32))
        model, comparer = (model, self.comparer) if model else self.fit(nodes, pairs, known)
        return nodes, known, model, judge(model, comparer, nodes, pairs, known)

    def fit(self, nodes: Nodes, pairs: Pairs, known: Known) -> tuple[Model, Comparer]:
        most = sample.room(len(pairs.left), len(self.fields), len(self.files))
        core, chosen = sample.draw(nodes.starts, pairs, most)
        numbers = [
            pair_numbers(pairs.left[chosen], pairs.right[chosen]),
            pair_numbers(*known.labels[:2]),
        ]
        pairs = distinct_pairs(np.concatenate(numbers))
        return tune(self.comparer, nodes, pairs, known, core, np.diff(nodes.starts))

    def _nodes_apart(self, labels: Labels, exclusive: np.ndarray) -> Nodes:
        """Identical rows are one node, unless a label or --cardinality tells them apart."""
        alone = np.flatnonzero(exclusive[self.records.source_of])
        rows = np.concatenate([labels.left, labels.right, alone])
        rows = rows[self.nodes.copies[self.nodes.of_row[rows]] > 1]
        if not len(rows):
            return self.nodes
        fingerprints = self.fingerprints.copy()
        fingerprints[rows] += rows + 1
        return distinct_rows(fingerprints, self.records.starts)


def files_of(records: Records) -> Files:
    return {source.name: source.table.column_names for source in records.sources}


def given_model(fields: list[Field], files: Files, options: Options, notes: list[str]) -> Saved:
    """What --model holds, if it is given, under the options that the user gave beside it."""
    saved = Saved(None, options.cut, None)
    if options.model:
        saved = from_document(load_model(options.model), fields, files, str(options.model))
        if saved.model is None:
            notes.append(
                f"warning: {options.model} is from another release; its cut and cardinality "
                "carry over, and the rest was worked out afresh"
            )
    exclusive = cardinality.exclusive_files(options.cardinality, len(files)) or saved.exclusive
    return Saved(
        saved.model, saved.threshold if options.threshold is None else options.cut, exclusive
    )


def needs_all_records(document: dict[str, Any]) -> bool:
    """To explain the result of another release, today's network must be tuned to the table."""
    return network_of(document) is None


@one_blas_thread()
def explain(
    records: Records,
    schema: Schema,
    document: dict[str, Any],
    arrays: Mapping[str, np.ndarray],
    pairs: Pairs,
) -> list[Evidence]:
    """Per pair: its own log-odds, and how far they would fall if each field were blank."""
    fields = fields_of(schema)
    if not fields:
        return [Evidence({}, 0.0, {})] * len(pairs.left)
    if needs_all_records(document):
        matcher = AutoMatcher(records, schema, Options())
        nothing = Known(no_labels(), np.zeros(len(records.sources), bool))
        model, comparer = matcher.fit(matcher.nodes, matcher.nodes.pairs(matcher.block()), nothing)
    else:
        rarity = Rarity(np.array(arrays["log_counts"]), int(arrays["nodes"][0]))
        comparer = Comparer(encode(records, fields), fields, rarity)
        saved = from_document(document, fields, files_of(records), "model.json").model
        assert saved is not None
        model = saved
    # Identical rows of a file were judged as one node, paired with itself.
    prints, files = comparer.texts.fingerprints, records.source_of
    same = (prints[pairs.left] == prints[pairs.right]) & (files[pairs.left] == files[pairs.right])
    pairs = Pairs(pairs.left, np.where(same, pairs.left, pairs.right))
    (log_odds, evidence), features = model.evidence(comparer, pairs), comparer(pairs)
    explained = []
    for pair, total in enumerate(log_odds.tolist()):
        entries = slice(*features.starts[pair : pair + 2])
        places = features.fields[entries].tolist()
        parts = {
            fields[at].name: evidence[pair, at] for at in places if np.isfinite(evidence[pair, at])
        }
        remarks = {
            fields[at].name: remark(entry)
            for at, entry in zip(places, features.entries[entries], strict=True)
        }
        explained.append(Evidence(parts, total, remarks))
    return explained
