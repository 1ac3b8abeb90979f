"""The table teaches: the network is tuned to it, scores it, and is tuned again by what it found.

This is the learned form of Fellegi and Sunter's EM. It finds, for example, that the birth dates of
matching rows often differ in this file.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dhat_cli.compare.comparer import selected, sliced
from dhat_cli.compare.features import Features
from dhat_cli.compare.names import FIELD_FEATURES, RECORD_FEATURES
from dhat_cli.compare.traits import FIELD_TRAITS, TABLE_TRAITS
from dhat_cli.kernel import kernel
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.score import levels, rivals
from dhat_cli.score.arithmetic import Array, probability
from dhat_cli.score.committee import Committee
from dhat_cli.score.levels import COMPARED, LEVELS, RATES
from dhat_cli.score.network import Network, Tuning
from dhat_cli.score.rivals import HABITS, SUREST, Graph
from dhat_cli.score.sample import Sample

TUNINGS, ROUNDS = 2, 3  # after the first tuning, and after the last
HOPELESS = -7.0  # no later pass brings a pair back from these log-odds
NEAR_MISS = -4.0
OWN_FILE_SAY = 0.1  # among several files, the say of a pair within one
PAIRS_PER_BATCH = 4096
FOUND = FIELD_FEATURES.index("found_share_high")
GROUPS = ("closest", "matches", "near misses")
FIELD_INPUTS = FIELD_TRAITS + len(GROUPS) * (len(FIELD_FEATURES) + 2) + LEVELS * RATES
TABLE_INPUTS = TABLE_TRAITS + 2 + len(GROUPS) * (len(RECORD_FEATURES) + 1) + HABITS


class Adapted(NamedTuple):
    tuning: Tuning
    habits: list[np.ndarray]  # one for each of the last rounds
    live: np.ndarray  # the pairs that were not hopeless at first
    verdicts: Array  # theirs, under the last tuning
    log_odds: np.ndarray  # of all pairs, after the last pass that each took part in
    # For training: the first tuning, and the log-odds of those pairs in each pass.
    first: Tuning
    alone: list[Array]
    reconsidered: list[Array]


def adapt(
    network: Network | Committee, sample: Sample, pins: np.ndarray, revived: np.ndarray
) -> Adapted:
    """`pins` holds the log-odds that labels give to pairs, or NaN. `revived` marks pairs that go
    on however they score at first."""
    graph, ops = sample.graph, network.arithmetic
    say = _say(sample)
    weights = np.zeros((len(say), len(GROUPS)), np.float32)
    weights[:, 0] = say * _closest(sample)
    first = _tune(network, sample, weights, None)
    # Most pairs end here, so this pass needs no gradients.
    plain, screen = network.plain(), Tuning(*map(ops.plain, first))
    parts = in_parallel(lambda part: plain.judge(part, screen), _parts(sample.features))
    assessed = np.concatenate(list(parts))
    log_odds = np.where(np.isnan(pins), assessed[:, 0], pins)
    live = np.flatnonzero((log_odds > HOPELESS) | revived)
    hopeful = _parts(selected(sample.features, live))
    tuning, alone, reconsidered, habits = first, [], [], list[np.ndarray]()

    def judge(tuning: Tuning) -> Array:
        judged = in_parallel(lambda part: network.judge(part, tuning), hopeful)
        return ops.join(list(judged), 0)

    def reconsider(verdicts: Array, own: rivals.Standings, now: rivals.Standings) -> Array:
        def some(batch: slice) -> Array:
            ends = rivals.end_features(graph, own, now, live[batch])
            habit_of = graph.habit_of(live[batch])
            return network.reconsider(verdicts[batch], ends, habits[-1], habit_of)

        parts = batches(len(live), PAIRS_PER_BATCH) or [slice(0)]
        return ops.join(list(in_parallel(some, parts)), 0)

    def update(found: Array) -> rivals.Standings:
        log_odds[live] = np.where(np.isnan(pins[live]), ops.plain(found), pins[live])
        return rivals.standings(graph, log_odds)

    for tunings_left in range(TUNINGS, -1, -1):
        # Only training judges by the first tuning again, for the gradients.
        verdicts = assessed[live] if tuning is first and network is plain else judge(tuning)
        alone.append(verdicts[:, 0])
        now = own = update(alone[-1])
        for _ in range(1 if tunings_left else ROUNDS):
            habits.append(rivals.habits(graph, now, sample.core, sample.sizes))
            reconsidered.append(reconsider(verdicts, own, now))
            now = update(reconsidered[-1])
        if tunings_left:
            weights[:, 1:] = say[:, None] * _matches_and_near_misses(graph, now)
            tuning = _tune(network, sample, weights, now)
    return Adapted(tuning, habits[-ROUNDS:], live, verdicts, log_odds, first, alone, reconsidered)


def _parts(features: Features) -> list[Features]:
    parts = batches(len(features.records), PAIRS_PER_BATCH) or [slice(0, 0)]
    return [sliced(features, pairs) for pairs in parts]


def _say(sample: Sample) -> np.ndarray:
    """Per pair: only those of the fair sample count, and above all those that link files."""
    graph = sample.graph
    say = (1.0 * sample.core[graph.left] + sample.core[graph.right]) / 2
    own_file = graph.files[graph.left] == graph.files[graph.right]
    if np.count_nonzero(sample.sizes) > 1:
        say[own_file] *= OWN_FILE_SAY
    return say * (graph.left != graph.right)


def _closest(sample: Sample) -> np.ndarray:
    """A mark on each node's most similar pair, before there is any score to go by."""
    places = [RECORD_FEATURES.index(name) for name in ("likeness", "surprise", "words_found_low")]
    likeness = sample.features.records[:, places].sum(axis=1) / (255 * len(places)) * SUREST
    ranked = rivals.standings(sample.graph, likeness)
    return (ranked.log_odds >= ranked.contests["best"][sample.graph.contests]).mean(axis=0)


def _matches_and_near_misses(graph: Graph, now: rivals.Standings) -> np.ndarray:
    """A node has the same say however many partners it has."""
    partners = now.contests["partners"][graph.contests].mean(axis=0).clip(1)
    near = (1 - now.beliefs) * probability(now.log_odds - NEAR_MISS)
    return np.stack([now.beliefs, near], axis=1) / partners[:, None]


def _tune(
    network: Network | Committee, sample: Sample, weights: np.ndarray, now: rivals.Standings | None
) -> Tuning:
    features, totals = sample.features, weights.sum(axis=0)
    means, rates = _field_means(features, weights, totals, len(sample.field_traits))
    records = weights.T @ features.records.astype(np.float32) / 255 / (totals[:, None] + 1)
    habits = np.zeros(HABITS)
    if now is not None:
        # Of the file that finds most partners across, or of the only one.
        each = rivals.habits(sample.graph, now, sample.core, sample.sizes)
        several = np.count_nonzero(sample.sizes) > 1
        each = each[int(several) :: 2][sample.sizes > 0]
        habits = each[each[:, rivals.LEVELS.index(0)].argmax()]
    sureness = totals / (totals + 10)
    table = np.r_[sample.table_traits, now is not None, records.ravel(), sureness, habits]
    found = [part.reshape(len(means), -1) for part in (means, rates / 2)]
    fields = np.hstack([sample.field_traits, *found])
    return network.tune(fields, rates, table)


def _field_means(
    features: Features, weights: np.ndarray, totals: np.ndarray, fields: int
) -> tuple[np.ndarray, np.ndarray]:
    """Per field and group: its mean features where both cells are filled, how sure those means
    are, and how much of a lone cell the other record holds. Then the rates of its levels."""
    sums, lone, counts = _field_sums(features, levels.slots(features), weights, fields)
    compared = sums[:, :, COMPARED].copy()
    means = sums / (compared[..., None] + 1)
    means[:, :, COMPARED] = compared / (totals + 1)
    more = np.stack([compared / (compared + 10), lone / (totals + 1)], axis=2)
    return np.concatenate([means, more], axis=2), levels.rates(counts.reshape(fields, LEVELS, -1))


@kernel
def _field_sums(
    features: Features, slots: np.ndarray, weights: np.ndarray, fields: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    entries = features.entries
    sums = np.zeros((fields, weights.shape[1], entries.shape[1]), np.float32)
    lone = np.zeros((fields, weights.shape[1]), np.float32)
    counts = np.zeros((fields * LEVELS, weights.shape[1]), np.float32)
    for pair in range(len(weights)):
        for group in range(weights.shape[1]):
            weight = weights[pair, group] / np.float32(255)
            if weight < 1e-6:
                continue
            for entry in range(features.starts[pair], features.starts[pair + 1]):
                field = features.fields[entry]
                counts[slots[entry], group] += weights[pair, group]
                if not entries[entry, COMPARED]:
                    lone[field, group] += weight * entries[entry, FOUND]
                    continue
                for at in range(entries.shape[1]):
                    sums[field, group, at] += weight * entries[entry, at]
    return sums, lone, counts
