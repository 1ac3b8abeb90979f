"""Part of a large task. Unlike the matcher's sample, it holds the pairs of the core's neighbours
too, since the loss can judge a pair's rivals only if those at both its ends are there."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from dhat_cli.stages import Pairs

HUB = 200  # candidates of one node; a small file against a huge one is all hubs


def neighbourhoods(starts: np.ndarray, pairs: Pairs, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A mark on the first nodes of each file, and on the pairs of those and their neighbours."""
    left, right = pairs
    if len(left) <= most:
        return np.ones(starts[-1], bool), np.ones(len(left), bool)
    wanted = most * (int(starts[-1]) / len(left)) ** 2 / 2
    hub = np.bincount(left, minlength=starts[-1]) + np.bincount(right, minlength=starts[-1]) > HUB
    ordinary = ~(hub[left] | hub[right])
    while True:
        core = np.zeros(starts[-1], bool)
        for start, end in pairwise(starts):
            core[start:end][: int(wanted / (len(starts) - 1)) + 1] = True
        near, touching = core.copy(), core[left] | core[right]
        near[left[touching & ordinary]] = near[right[touching & ordinary]] = True
        chosen = near[left] | near[right]
        if chosen.sum() <= most:
            return core, chosen
        if wanted < 20:
            return core, touching & (np.cumsum(touching) <= most)
        wanted *= 0.8 * most / chosen.sum()
