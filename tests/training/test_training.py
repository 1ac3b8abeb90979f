"""The simulator and the fitting. The shipped weights are not trained here."""

import pickle

import numpy as np
import pytest

from dhat_cli.compare.features import Features
from dhat_cli.score.committee import WEIGHTS, trained
from training import cuts
from training.examples import as_example
from training.simulate.tables import DOMAINS, simulate
from training.simulate.world import World
from training.task import load


@pytest.mark.parametrize("domain", range(len(DOMAINS)))
def test_a_simulated_task_depends_only_on_its_seed(domain):
    one, again, other = (simulate(seed, 60, DOMAINS[domain][0]) for seed in (1, 1, 2))
    cells = [[file.cells.tolist() for file in task.files] for task in (one, again, other)]
    assert cells[0] == cells[1] != cells[2]
    assert sum(map(len, cells[0])) == len(one.entities) > 10


def test_a_cut_keeps_each_row_with_its_thing(samples):
    whole = load(samples / "contacts")
    [file] = whole.files
    owner = dict(zip(map(tuple, file.cells.tolist()), file.entities, strict=True))
    [part] = cuts.thinned(cuts.sampled(whole, 200, rng := np.random.default_rng(0)), 1, rng).files
    assert [owner[tuple(row)] for row in part.cells.tolist()] == part.entities.tolist()
    assert 100 < len(part.entities) == len(set(part.entities)) <= 200


def test_the_weights_are_small_plain_arrays():
    assert WEIGHTS.stat().st_size < 2_000_000
    arrays = [values for member in trained().members for values in member.weights.values()]
    assert {values.dtype for values in arrays} == {np.dtype(np.float32)}


@pytest.mark.neural
def test_pooling_has_the_gradient_of_its_plain_form():
    import torch

    from training.gradients import Differentiable

    torch.manual_seed(0)
    inputs = [
        torch.rand(rows, 5).sub(shift).requires_grad_()
        for rows, shift in ((6, 0.3), (3, 0.2), (3, 0))
    ]
    hidden, offsets, gains = inputs
    features, mix = (
        Features(np.array([0, 3, 6]), np.int32([0, 1, 2] * 2), None, None),
        torch.rand(2, 10),
    )
    units = (hidden.reshape(2, 3, 5) + offsets).relu() * gains
    plain = torch.cat([units.sum(1) / 2, units.amax(1)], 1)
    fast = Differentiable().pool(hidden, features, offsets, gains)
    assert torch.allclose(fast, plain)
    slopes = (torch.autograd.grad((pooled * mix).sum(), inputs) for pooled in (fast, plain))
    assert all(torch.allclose(a, b, atol=1e-6) for a, b in zip(*slopes, strict=True))


@pytest.mark.neural
def test_fitting_is_seeded_and_lowers_the_loss(samples, tmp_path):
    import torch

    from dhat_cli.score.network import Network
    from training.fit import fit, loss
    from training.gradients import Differentiable

    task = cuts.sampled(load(samples / "contacts"), 80, np.random.default_rng(0))
    example = as_example(task, World(0, 0))
    (tmp_path / "example").write_bytes(pickle.dumps(example))
    brief, again, longer = (
        fit({"set": [tmp_path / "example"]}, tasks, 0, 0, None) for tasks in (6, 6, 150)
    )
    assert all(np.array_equal(brief[name], again[name]) for name in brief)
    before, after = (
        loss(
            Network({k: torch.from_numpy(v) for k, v in weights.items()}, Differentiable()),
            example,
            np.random.default_rng(0),
        )
        for weights in (brief, longer)
    )
    assert after < before / 2
