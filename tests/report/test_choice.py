from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from dhat_cli.report.choice import SAMPLED, random_matches


@pytest.mark.parametrize("rows", [0, 1, 20, 300])
def test_the_sample_is_drawn_from_all_pairs_within_clusters(rows):
    cluster = np.random.default_rng(rows).integers(0, 6, rows)
    every = {(a, b) for a, b in combinations(range(rows), 2) if cluster[a] == cluster[b]}
    pairs, total = random_matches(SimpleNamespace(cluster=cluster), files=1)
    drawn = set(zip(*pairs, strict=True))
    assert total == len(every) and drawn <= every and len(drawn) == min(SAMPLED, total)
