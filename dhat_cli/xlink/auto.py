"""The default method: the main text sets the odds, and the other fields move them."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit

from dhat_cli.arrays import joint
from dhat_cli.stages import Labels, Pairs, Scored
from dhat_cli.xlink import candidates, channels, decide
from dhat_cli.xlink.channels import COUNTED, Arrays, Channels, Lessons
from dhat_cli.xlink.decide import Scores
from dhat_cli.xlink.fields import Field, record_keys
from dhat_cli.xlink.weights import Weights

NO_TEXT = -4.0  # the main text's log-odds where a record lacks it
RIVALS = 5  # a text that resembles many others says less about any of them
# A title names a subject, which several objects share; with other fields it cannot decide alone.
TITLE_SUFFICES, BEYOND = 3.0, 0.3
LEVELS = np.array([0.3, 0.6, 0.85, 0.97])  # of similarity, in the other fields
LEVEL_NAMES = ("unlike", "distant", "near", "very near", "same")
USUAL_IN_MATCHES = np.array([0.04, 0.05, 0.11, 0.2, 0.6])
USUAL_IN_RIVALS = np.array([0.45, 0.17, 0.13, 0.1, 0.15])
LEVEL_PAIRS = 100_000  # enough to weigh the levels of a field
CAUTION = 10.0  # pairs that weigh as much as those beliefs
# A few wrong links teach little harm, so a round learns from those that would win at better odds.
HOPE = 3.0
ALL_PARTNERED = 8.0  # the shift of the odds under which nearly every record takes a partner
ROUNDS = 3
PUPILS = 25_000  # rows of the first table that take part in the rounds that only learn
# Folders from release 0.1.0 hold only the weights of the channels.
FIRST_PRIOR, FIRST_SAME_TEXT = -3.6, 18.0


def score(
    fields: list[Field], lessons: Lessons, labels: Labels, top: int, weights: Weights
) -> Scores:
    """Each round learns from the links of the one before."""
    main, sizes = fields[0], np.array([len(side.texts.of_row) for side in fields[0].sides])
    texts = [field for field in fields if field.is_text]
    few = candidates.neighbours(sizes.sum() * len(texts))
    known = Pairs(labels.left, labels.right)
    searched = _search(fields, few, top)
    found = candidates.union(searched)
    # The first search is made long to fill the ranking, which the rounds that learn can spare.
    is_near = candidates.ranks(searched[0].left, searched[0].score) < few
    near = candidates.union([Scored(*(part[is_near] for part in searched[0])), *searched[1:]])
    sure, shift = Pairs(labels.left[labels.match], labels.right[labels.match]), 0.0
    by_level = [np.log(USUAL_IN_MATCHES / USUAL_IN_RIVALS)] * (len(fields) - 1)
    for number in range(1, ROUNDS + 1):
        # A word met in only one of its own links would merely confirm that link.
        learned = channels.learn([(f.channels, *f.values(*sure)) for f in texts], support=2)
        for field, own in zip(texts, learned, strict=True):
            field.channels.apply(lessons.plus(own))
        step = 1 if number == ROUNDS else 1 + (sizes[0] - 1) // PUPILS
        some = found if number == ROUNDS else Pairs(*(e[near.left % step == 0] for e in near))
        pairs = candidates.union([known, some, *_by_translation(main, few // 2, step)])
        alike = [field.similarity(*pairs, weights) for field in fields]
        handicaps = _handicaps(main, pairs, alike[0], weights)
        evidence = _evidence(fields, pairs, alike, handicaps, by_level, weights)
        odds = decide.with_labels(pairs, weights.prior + np.sum(evidence, axis=0), labels)
        shift = decide.overlap_shift(pairs, odds, sizes / (step, 1), shift)
        if number < ROUNDS:
            won = decide.contest(pairs, odds + weights.overlap * shift + HOPE) > 0
            sure = Pairs(pairs.left[won], pairs.right[won])
            others = zip(alike[1:], evidence[1:], strict=True)
            by_level = [_level_weights(pairs, values, won, odds - own) for values, own in others]

    by_field = {main.name: weights.channels}
    for field, levels in zip(fields[1:], by_level, strict=True):
        by_field[field.name] = dict(zip(LEVEL_NAMES, levels.tolist(), strict=True))
    model = {
        "prior": weights.prior + weights.overlap * shift,
        "usual_prior": weights.prior,
        "same_text": weights.same_text,
        "weights": by_field,
    }
    final = decide.contest(pairs, odds + weights.overlap * shift)
    # The ranking answers "if it has a partner, which?", however unlikely that is.
    strength = decide.contest(pairs, odds + ALL_PARTNERED)
    return Scores(pairs, strength, expit(final), model, _arrays(fields, handicaps))


def explain(
    fields: list[Field], model: dict[str, Any], arrays: Arrays, pairs: Pairs
) -> list[dict[str, float]]:
    """Log-odds by field for any pairs, before their rivals are heard."""
    for at, field in enumerate(fields):
        if field.is_text:
            left, right = (side.texts for side in field.sides)
            field.channels = Channels(left, right, {n: arrays[f"{at}.{n}"] for n in COUNTED})
            field.channels.apply(Lessons(*(arrays[f"{at}.{name}"] for name in Lessons._fields)))
    fields[0].channels.meanings = fields[0].recall(arrays, "meanings")
    prior, same = model.get("usual_prior", FIRST_PRIOR), model.get("same_text", FIRST_SAME_TEXT)
    weights = Weights(
        model["weights"][fields[0].name], prior, crowding=0, overlap=0, same_text=same
    )
    alike = [field.similarity(*pairs, weights) for field in fields]
    by_level = [np.array([*model["weights"][field.name].values()]) for field in fields[1:]]
    handicaps = fields[0].recall(arrays, "handicaps")  # which hold the crowding already
    evidence = _evidence(fields, pairs, alike, handicaps, by_level, weights)
    names = [field.name for field in fields]
    return [
        {**dict(zip(names, row, strict=True)), "prior odds": model["prior"]}
        for row in np.transpose(evidence).tolist()
    ]


def _arrays(fields: list[Field], handicaps: list[np.ndarray]) -> Arrays:
    arrays = fields[0].remember(handicaps=handicaps, meanings=fields[0].channels.meanings)
    for at, field in enumerate(fields):
        if field.is_text:
            fitted = field.channels.counted | field.channels.lessons._asdict()
            arrays |= {f"{at}.{name}": array for name, array in fitted.items()}
    return arrays


def _search(fields: list[Field], few: int, top: int) -> list[Scored]:
    left, right = (side.texts for side in fields[0].sides)
    found = candidates.by_keys(left.sound[left.of_row], right.sound[right.of_row], few, top)
    found += candidates.by_keys(left.skeleton[left.of_row], right.skeleton[right.of_row], few)
    if meanings := fields[0].channels.meanings:
        found += candidates.by_vectors(meanings[0][left.of_row], meanings[1][right.of_row], few)
    for group in (fields, fields[1:]) if len(fields) > 1 else ():
        keys = [record_keys([field.sides[at] for field in group]) for at in (0, 1)]
        found += candidates.by_keys(keys[0], keys[1], few)
    return found


def _by_translation(main: Field, few: int, step: int) -> list[Scored]:
    left, right = (side.texts for side in main.sides)
    likely = (main.channels.translated_unit > 0.2).astype(np.float32)
    found = candidates.by_keys(likely[left.of_row[::step]], right.terms[right.of_row], few)
    return [pairs._replace(left=pairs.left * step) for pairs in found]


def _handicaps(main: Field, pairs: Pairs, alike: np.ndarray, weights: Weights) -> list[np.ndarray]:
    """For each side's values, what is taken off for close rivals and for rows that share it."""
    values = main.values(*pairs)
    distinct = np.unique(joint(*values), return_index=True)[1]
    scores, handicaps = np.nan_to_num(alike[distinct]).clip(0) * weights.same_text, []
    for side, owners in zip(main.sides, (v[distinct] for v in values), strict=True):
        rank, size = candidates.ranks(owners, scores), len(side.texts.values)
        rivals = np.bincount(owners, scores * ((rank > 0) & (rank <= RIVALS)), size) / RIVALS
        handicaps.append(weights.crowding * rivals + side.sharing)
    return handicaps


def _evidence(
    fields: list[Field],
    pairs: Pairs,
    alike: list[np.ndarray],
    handicaps: list[np.ndarray],
    by_level: list[np.ndarray],
    weights: Weights,
) -> list[np.ndarray]:
    """Each field's log-odds for each pair."""
    i, j = fields[0].values(*pairs)
    main = alike[0] * weights.same_text - handicaps[0][i] - handicaps[1][j]
    if len(fields) > 1:
        main -= (1 - BEYOND) * (main + weights.prior - TITLE_SUFFICES).clip(0)
    others = [
        np.where(np.isnan(similarity), 0, levels[np.digitize(similarity, LEVELS)])
        for similarity, levels in zip(alike[1:], by_level, strict=True)
    ]
    return [np.nan_to_num(main, nan=NO_TEXT), *others]


def _level_weights(
    pairs: Pairs, alike: np.ndarray, won: np.ndarray, other_evidence: np.ndarray
) -> np.ndarray:
    """How much likelier each level is in a link than in its closest rivals.

    Rivals, not strangers: prints of one series share artist, date and size, which then say little.
    """
    some = pairs.left % (1 + len(won) // LEVEL_PAIRS) == 0
    alike, won = alike[some], won[some]
    rank = candidates.ranks(pairs.left[some], np.where(won, np.inf, other_evidence[some]))
    rivals = (rank == 1) | (rank == 2)
    shares = []
    for chosen, usual in ((alike[won], USUAL_IN_MATCHES), (alike[rivals], USUAL_IN_RIVALS)):
        levels = np.digitize(chosen[~np.isnan(chosen)], LEVELS)
        counts = np.bincount(levels, minlength=len(usual)) + CAUTION * usual
        shares.append(counts / counts.sum())
    return np.maximum.accumulate(np.log(shares[0] / shares[1]))
