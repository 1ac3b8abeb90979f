"""Every candidate's final log-odds: alone, then with the pairs that test its group, then in view
of them all."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dhat_cli.arrays import distinct, pair_numbers, parted
from dhat_cli.compare.comparer import Comparer
from dhat_cli.index.candidates import Nodes
from dhat_cli.index.search import NO_POINTS
from dhat_cli.resolve.linkage import agglomerate, cut, leaf_order
from dhat_cli.resolve.rules import breaks
from dhat_cli.score.model import Model, fit
from dhat_cli.score.rivals import SUREST, Graph
from dhat_cli.score.sample import take_sample
from dhat_cli.stages import Labels, Pairs, Scored

MOST_TESTS = 10  # rounds, in each of which the groups that changed are tested
FEW_TESTS = 0.004  # new pairs per node, too few to be worth another round over all pairs
VOTE = 7.0  # the most log-odds by which one pair speaks for a merge of two groups, or against it
STRIDES = (1, 2, 3, 5, 9, 17, 40, 100, 300, 1000, 3000)


class Known(NamedTuple):
    """What the user has said."""

    labels: Labels  # on pairs of nodes
    exclusive: np.ndarray  # per file: it is free of duplicates
    points: np.ndarray = NO_POINTS  # per node: see `Rules`

    def forbids(self, pairs: Pairs, files: np.ndarray) -> np.ndarray:
        """A mark on the pairs of nodes that a rule or the cardinality keeps apart."""
        forbidden = breaks(self.points, *pairs).sum(axis=1) > 0
        if self.exclusive.any():
            own = files[pairs.left]
            forbidden |= self.exclusive[own] & (own == files[pairs.right])
        return forbidden

    def answers(self, pairs: Pairs) -> np.ndarray:
        """For sorted pairs: 1 if labelled the same, -1 if different, and otherwise 0."""
        answers = np.zeros(len(pairs.left), np.int8)
        if len(self.labels.left):
            numbers, wanted = pair_numbers(*pairs), pair_numbers(*self.labels[:2])
            answers[np.searchsorted(numbers, wanted)] = np.where(self.labels.match, 1, -1)
        return answers

    def pins(self, pairs: Pairs, files: np.ndarray) -> np.ndarray:
        """The log-odds that the user's word gives to sorted pairs of nodes, or NaN."""
        pins = np.full(len(pairs.left), np.nan, np.float32)
        pins[self.forbids(pairs, files)] = -SUREST
        answers = self.answers(pairs)
        pins[answers != 0] = SUREST * answers[answers != 0]
        return pins


def tune(
    comparer: Comparer,
    nodes: Nodes,
    pairs: Pairs,
    known: Known,
    core: np.ndarray,
    sizes: np.ndarray,
) -> tuple[Model, Comparer]:
    """The model of a sample of sorted pairs of nodes, and a comparer that remembers their features.

    See `Sample` for `core` and `sizes`.
    """
    sample, rows = take_sample(comparer, nodes, pairs, core, sizes), nodes.rows_of(pairs)
    model = fit(comparer, rows, sample, known.pins(pairs, nodes.files), known.answers(pairs) != 0)
    return model, replace(comparer, compared=(rows, sample.features)) if core.all() else comparer


def judge(model: Model, comparer: Comparer, nodes: Nodes, pairs: Pairs, known: Known) -> Scored:
    """From sorted pairs of nodes. The result is sorted, without the pairs that the screen rules
    out, and with those that tested a group."""
    kept = model.screened(comparer, nodes.rows_of(pairs)) | (known.answers(pairs) != 0)
    pairs, files = Pairs(pairs.left[kept], pairs.right[kept]), nodes.files
    verdicts, pins = model.verdicts(comparer, nodes.rows_of(pairs)), known.pins(pairs, files)
    log_odds = np.where(np.isnan(pins), verdicts[:, 0], pins)
    group = np.arange(len(files))
    for done in range(MOST_TESTS):
        group, tests = _untested_pairs(pairs, log_odds, group)
        if done and len(tests.left) <= FEW_TESTS * len(files):
            break
        places = np.searchsorted(pair_numbers(*pairs), pair_numbers(*tests))
        pairs = Pairs(*(np.insert(old, places, new) for old, new in zip(pairs, tests, strict=True)))
        verdicts = np.insert(
            verdicts, places, model.verdicts(comparer, nodes.rows_of(tests)), axis=0
        )
        # After the first round, only the pairs that touch a new one are weighed again.
        is_touched = np.full(len(files), not done)
        is_touched[tests.left] = is_touched[tests.right] = True
        settled = np.insert(log_odds, places, np.nan)
        settled[is_touched[pairs.left] | is_touched[pairs.right]] = np.nan
        graph = Graph.of(*pairs, files, nodes.copies)
        log_odds = model.reconsider(graph, verdicts, known.pins(pairs, files), settled)
    return Scored(*pairs, log_odds)


def _untested_pairs(
    pairs: Pairs, log_odds: np.ndarray, before: np.ndarray
) -> tuple[np.ndarray, Pairs]:
    """Each node's group, and new pairs at every distance within the groups that have gained nodes.

    The search proposes only the most similar pairs of two groups, and those flatter a merge.
    """
    nodes, apart = len(before), pairs.left != pairs.right
    votes = np.clip(log_odds[apart], -VOTE, VOTE)
    merges = agglomerate(nodes, pairs.left[apart], pairs.right[apart], votes, 0.0)
    now, order = cut(nodes, merges, 0.0), leaf_order(nodes, merges.one, merges.other)
    has_gained = np.bincount(now, before != before[now], nodes) > 0
    group, found = now[order], []
    first = np.flatnonzero(has_gained[group])
    for stride in STRIDES:
        first = first[first + stride < nodes]
        first = first[group[first] == group[first + stride]]
        found.append(pair_numbers(order[first], order[first + stride]))
    numbers, old = distinct(np.concatenate(found)), np.append(pair_numbers(*pairs), -1)
    return now, Pairs(*parted(numbers[old[np.searchsorted(old[:-1], numbers)] != numbers]))
