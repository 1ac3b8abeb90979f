from itertools import combinations

import numpy as np
import pytest

from dhat_cli.paper import mutmax as paper
from dhat_cli.resolve.linkage import components
from dhat_cli.resolve.links import with_labels
from dhat_cli.stages import Labels, Pairs, Scored


def test_votes_count_at_theta_and_missing_features_abstain():
    features = np.array([[0.7, 0.69, np.nan, 1], [np.nan] * 4], np.float32)
    assert paper.score_batch(features, 0.7)[0] == pytest.approx([2 / 3, 0])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("files", [1, 2, 3])
def test_mutmax_keeps_the_mutual_best_pairs(seed, files):
    random, file = np.random.default_rng(seed), np.sort(np.arange(18) % files)
    pairs = [(a, b) for a, b in combinations(range(18), 2) if files == 1 or file[a] != file[b]]
    scores = random.integers(0, 3, (2, len(pairs))) / 2  # many ties

    def best(row, other):
        own = [at for at, p in enumerate(pairs) if row in p and file[sum(p) - row] == file[other]]
        return max(own, key=lambda at: (*scores[:, at], -at))

    expected = [
        at for at, (a, b) in enumerate(pairs) if best(a, b) == at == best(b, a) and scores[0, at]
    ]
    assert paper.mutual_best(Pairs(*np.array(pairs).T), scores, file).tolist() == expected


def test_a_chain_between_records_labelled_apart_breaks_at_its_weakest_link():
    links = Scored(np.array([0, 1, 4]), np.array([1, 2, 5]), np.array([0.9, 0.4, 0.2]))
    labels = Labels(np.array([0, 3]), np.array([3, 2]), np.array([False, True]))
    kept = with_labels(links, labels, 6)
    assert components(6, kept.left, kept.right).tolist() == [0, 0, 2, 2, 4, 4]
