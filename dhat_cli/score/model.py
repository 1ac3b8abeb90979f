"""The network as one table has tuned it: fitting it once, and applying it to any pairs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dhat_cli.compare.comparer import Comparer, selected
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.score import rivals
from dhat_cli.score.adapt import HOPELESS, PAIRS_PER_BATCH, adapt
from dhat_cli.score.arithmetic import logistic_regression, probability
from dhat_cli.score.committee import Committee, trained
from dhat_cli.score.network import Tuning
from dhat_cli.score.rivals import Graph
from dhat_cli.score.sample import Sample
from dhat_cli.score.screen import STATES, fit_screen, gets_through
from dhat_cli.stages import Pairs

DECIMALS = 5  # that model.json holds, so that a saved model scores as the fitted one does
# Leaving a field out costs a pass over all the others, so a wide table has only some explained.
MOST_EXPLAINED, FEWEST_EXPLAINED, EXPLAINED_ENTRIES = 60, 5, 12_000
CLEAR = 4.0  # a pair that stays beyond these log-odds through a round is not weighed again
TYPICAL = 40  # matches, and near misses, on which the fields' evidence is averaged
LABEL_TRUST = 1.5  # about the log-odds by which labels are expected to move the score of a pair


@dataclass(frozen=True)
class Model:
    network: Committee
    tuning: Tuning
    habits: np.ndarray  # per round of `reconsider`: see `rivals.habits`
    screen: np.ndarray  # see `fit_screen`
    # Per field, for people to read: its mean evidence in matches, and in near misses.
    weights: dict[str, dict[str, float]] = field(default_factory=dict)

    def screened(self, comparer: Comparer, rows: Pairs) -> np.ndarray:
        """A mark on the pairs of rows that are worth their features."""
        return gets_through(self.screen, comparer.texts, rows)

    def verdicts(self, comparer: Comparer, rows: Pairs, hide: int = -1) -> np.ndarray:
        """Each pair of rows on its own: see `Network.judge`."""
        judged = comparer.in_batches(
            rows, lambda features: self.network.judge(features, self.tuning), hide
        )
        return np.concatenate(judged)

    def reconsider(
        self, graph: Graph, verdicts: np.ndarray, pins: np.ndarray, settled: Any = np.nan
    ) -> np.ndarray:
        """Each pair's log-odds in view of the others.

        A pair keeps its pin, or what an earlier call `settled` for it, unless that is NaN.
        """
        log_odds = np.where(np.isnan(pins), verdicts[:, 0], pins)
        live = np.flatnonzero((log_odds > HOPELESS) & np.isnan(pins) & np.isnan(settled))
        own = rivals.standings(graph, log_odds)
        np.copyto(log_odds, settled, where=~np.isnan(settled))

        def one_round(now: rivals.Standings, habits: np.ndarray) -> Callable[[np.ndarray], None]:
            def update(pairs: np.ndarray) -> None:
                ends = rivals.end_features(graph, own, now, pairs)
                habit_of = graph.habit_of(pairs)
                log_odds[pairs] = self.network.reconsider(verdicts[pairs], ends, habits, habit_of)

            return update

        for done, habits in enumerate(self.habits):
            now = rivals.standings(graph, log_odds) if done else own
            parts = [live[batch] for batch in batches(len(live), PAIRS_PER_BATCH)]
            list(in_parallel(one_round(now, habits), parts, "Weighing rivals"))
            before, after = now.log_odds[live], log_odds[live]
            live = live[(np.abs(after) < CLEAR) | (before * np.sign(after) < CLEAR)]
        return log_odds

    def evidence(self, comparer: Comparer, rows: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's own log-odds, and per field how far they would fall if it were blank.

        That is NaN for a field that is blank already, and for the least weighty of very many.
        """
        log_odds, features = self.verdicts(comparer, rows)[:, 0], comparer(rows)
        pair_of = np.repeat(np.arange(len(log_odds)), np.diff(features.starts))
        uses = np.bincount(features.fields, minlength=len(comparer.fields))
        weight = self.tuning.gains.sum(axis=1) * np.sqrt(uses)
        evidence = np.full((len(log_odds), len(uses)), np.nan)
        most = np.clip(EXPLAINED_ENTRIES // len(uses), FEWEST_EXPLAINED, MOST_EXPLAINED)
        for hide in np.argsort(-weight, kind="stable")[: min(most, np.count_nonzero(uses))]:
            pairs = pair_of[features.fields == hide]
            without = self.verdicts(comparer, Pairs(rows.left[pairs], rows.right[pairs]), int(hide))
            evidence[pairs, hide] = log_odds[pairs] - without[:, 0]
        return log_odds, evidence


def fit(
    comparer: Comparer, rows: Pairs, sample: Sample, pins: np.ndarray, labelled: np.ndarray
) -> Model:
    """Tune the network to a sample, whose pairs are of these rows. See `adapt` for `pins`.
    `labelled` marks the pins that are answers about just that pair."""
    network = trained()
    adapted = adapt(network, sample, pins, np.zeros(len(pins), bool))
    tuning, log_odds = adapted.tuning, adapted.log_odds
    screen: np.ndarray = np.zeros((len(comparer.fields), STATES))
    if sample.core.sum() < sample.sizes.sum():  # a table that fits the sample needs no short cuts
        screen = fit_screen(comparer.texts, len(screen), rows, log_odds)
        typical = _most_typical(network, adapted.verdicts)
        network, tuning = network.alone(typical), network.tunings(tuning)[typical]
    if labelled.any():
        features = selected(sample.features, np.flatnonzero(labelled))
        own, reasons = network.judge(features, tuning)[:, 0], network.reasons(features, tuning)
        tuning = tuning._replace(lean=_lean(reasons, own, pins[labelled] > 0))
    screen, *parts = (
        np.asarray(np.round(part, DECIMALS), np.float32) for part in (screen, *tuning)
    )
    model = Model(network, Tuning(*parts), np.array(adapted.habits), screen)
    return replace(model, weights=_mean_evidence(model, comparer, rows, log_odds))


def _most_typical(committee: Committee, judged: np.ndarray) -> int:
    """The member that can best stand in for all of them on this table."""
    together = probability(judged[:, 0])
    each = (probability(verdicts[:, 0]) for verdicts in committee.verdicts(judged))
    return int(np.argmin([((beliefs - together) ** 2).sum() for beliefs in each]))


def _mean_evidence(
    model: Model, comparer: Comparer, rows: Pairs, log_odds: np.ndarray
) -> dict[str, dict[str, float]]:
    order, matches = np.argsort(-log_odds, kind="stable"), np.count_nonzero(log_odds > 0)
    groups = order[: matches : matches // TYPICAL + 1], order[matches:][:TYPICAL]
    chosen = np.concatenate(groups)
    _, evidence = model.evidence(comparer, Pairs(rows.left[chosen], rows.right[chosen]))
    parts = np.split(np.nan_to_num(evidence), [len(groups[0])])
    means = np.round([part.sum(axis=0) / max(len(part), 1) for part in parts], 2) + 0.0
    return {
        own.name: {"matches": in_matches, "near misses": in_misses}
        for own, (in_matches, in_misses) in zip(comparer.fields, means.T.tolist(), strict=True)
    }


def _lean(reasons: np.ndarray, log_odds: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """What to add to the last layer: logistic regression on the labels, held near zero."""
    scale = np.sqrt((reasons.astype(float) ** 2).sum(axis=1).mean()) + 1e-6
    inputs = np.hstack([reasons / scale, np.full((len(reasons), 1), 0.5)])
    lean = LABEL_TRUST * logistic_regression(LABEL_TRUST * inputs, 1.0 * answers, offsets=log_odds)
    return np.append(lean[:-1] / scale, lean[-1] * 0.5)
