"""Gradient descent over many tasks, one at a time."""

from __future__ import annotations

import pickle
import random
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import trange

from dhat_cli.compare.comparer import selected
from dhat_cli.compare.traits import HEADER_HINTS
from dhat_cli.score.adapt import adapt
from dhat_cli.score.network import Network
from training.examples import CAREERS, HOUSEHOLDS, SERIES, SIMULATED, Example
from training.gradients import Differentiable, first_weights
from training.optimiser import Layer

TASKS_PER_STEP, RATE, DECAY = 3, 7e-3, 0.05
WARM_UP, COOL_DOWN = 50, 0.8  # the rate rises for so many steps, and falls in this last share
# By stage, the highest and the last rate as shares of RATE. The first stage need not settle.
STAGE_RATES = ((1, 0.5), (0.7, 0), (0.25, 0))
# How often the tasks of each group are drawn, in a stage that has them.
SHARES = {SIMULATED: 0.46, "clean": 0.15, "labelled": 0.39}
SHARES |= {HOUSEHOLDS: 0.33, CAREERS: 0.06, SERIES: 0.12}
CHEAP = 600_000  # bytes; a larger example is drawn less often
REVIVED = 0.02  # of the hopeless pairs, the share that later passes see all the same
UNHINTED = 0.2  # the share of draws in which an example loses the hints of its headers
FALSE_LINK = 0.08  # beside a task's matches, the worth of each of its rows
ALONE, RECONSIDERED = (0.12, 0.1, 0.1), (0.07, 0.07, 0.1, 0.1, 0.34)  # shares of the loss, by pass
AVERAGED = 0.006  # the shipped weights follow the trained ones at this rate, which evens out noise

Weights = dict[str, np.ndarray]


def fit(
    examples: dict[str, list[Path]], tasks: int, seed: int, stage: int, start: Weights | None
) -> Weights:
    """From random weights, or going on from `start` with tasks of another draw."""
    seed = 2 * seed + stage
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    rng, steps = np.random.default_rng(seed), tasks // TASKS_PER_STEP
    weights = first_weights() if start is None else {n: torch.tensor(v) for n, v in start.items()}
    for values in weights.values():
        values.requires_grad_()
    highest, lowest = (RATE * share for share in STAGE_RATES[stage])
    averages = {name: values.detach().clone() for name, values in weights.items()}
    network = Network(weights, Differentiable())
    layers = {name: Layer(values.detach().numpy()) for name, values in weights.items()}
    paths, chances = _chances(examples)
    drawn = iter(random.Random(seed).choices(paths, chances, k=tasks))
    recent = 0.0
    for step in (progress := trange(steps, desc="Fitting", mininterval=30)):
        for _ in range(TASKS_PER_STEP):
            # A task with noisy answers has a large loss, and the log keeps it from ruling the step.
            damped = torch.log1p(2 * loss(network, pickle.loads(next(drawn).read_bytes()), rng))
            damped.backward()
            recent += (damped.item() - recent) / 500
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.5)
        rate = lowest + (highest - lowest) * min(1, (1 - step / steps) / COOL_DOWN)
        rate *= min(1, (step + 1) / WARM_UP)
        for name, values in weights.items():
            layers[name].step(values.grad.numpy(), step + 1, rate, DECAY)
            values.grad = None
            averages[name].lerp_(values.detach(), max(AVERAGED, 10 / (steps + 10)))
        progress.set_postfix(loss=f"{recent:.3f}", refresh=False)
    return {name: values.numpy() for name, values in averages.items()}


def _chances(examples: dict[str, list[Path]]) -> tuple[list[Path], list[float]]:
    """Sets from one source, which start with the same word, share some of their chance."""

    def group(name: str) -> str:
        return next((group for group in SHARES if name.startswith(group)), "labelled")

    kin = Counter(name.split("-")[0] for name in examples)
    paths, chances, groups = [], [], []
    for name, files in examples.items():
        share = kin[name.split("-")[0]] ** -0.4
        paths += files
        chances += [share * min(1, CHEAP / path.stat().st_size) ** 0.6 for path in files]
        groups += [group(name)] * len(files)
    totals = Counter[str]()
    for name, chance in zip(groups, chances, strict=True):
        totals[name] += chance
    return paths, [
        SHARES[g] * chance / totals[g] for g, chance in zip(groups, chances, strict=True)
    ]


def loss(network: Network, example: Example, rng: np.random.Generator) -> Tensor:
    """The cross-entropy of every pass, per match that the task holds."""
    sample, answers, say, is_surrounded = example
    if rng.random() < UNHINTED:
        sample.field_traits[:, -len(HEADER_HINTS) :] = 0
    pins = np.full(len(answers), np.nan, np.float32)
    adapted = adapt(network, sample, pins, rng.random(len(answers)) < REVIVED)
    rows = len(sample.graph.files)

    def entropy(log_odds: Tensor, pairs: np.ndarray, own_say: np.ndarray) -> Tensor:
        wanted, weight = torch.from_numpy(answers[pairs]), torch.from_numpy(own_say[pairs])
        total = binary_cross_entropy_with_logits(log_odds, wanted, weight, reduction="sum")
        return total / float(answers @ own_say + FALSE_LINK * rows * own_say.sum() / say.sum() + 3)

    live, in_view = adapted.live, say * is_surrounded
    total = sum(w * entropy(z, live, say) for w, z in zip(ALONE, adapted.alone, strict=True))
    for share, log_odds in zip(RECONSIDERED, adapted.reconsidered, strict=True):
        total = total + share * entropy(log_odds, live, in_view)
    # A match that the first pass gave up is lost to all the later ones.
    if len(lost := np.setdiff1d(np.flatnonzero(answers > 0.5), live, assume_unique=True)):
        features = selected(sample.features, lost)
        log_odds = network.judge(features, adapted.first)[:, 0]
        total = total + entropy(log_odds, lost, say)
    return total
