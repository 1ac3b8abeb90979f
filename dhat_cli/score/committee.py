"""Several networks that judge as one, by the mean of their log-odds.

On an unfamiliar kind of table, one network now and then goes wholly wrong, and the pairs that it
believes then teach it to go further. Here all are tuned by the pairs that they believe together.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from dhat_cli.compare.comparer import selected
from dhat_cli.compare.features import Features
from dhat_cli.score.arithmetic import Arithmetic
from dhat_cli.score.network import Network, Tuning

WEIGHTS = Path(__file__).with_name("weights.npz")
DISMISSED = -8.0  # log-odds


@dataclass(frozen=True)
class Committee:
    """It answers as a `Network` does. Its arrays hold those of the members side by side."""

    members: tuple[Network, ...]
    arithmetic = Arithmetic()

    @property
    def checksum(self) -> int:
        arrays = (own.weights[name] for own in self.members for name in sorted(own.weights))
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))

    def plain(self) -> Committee:
        return self

    def width(self, layer: str) -> int:
        """The outputs of a layer, in all members."""
        return sum(member.weights[layer].shape[1] for member in self.members)

    def alone(self, at: int) -> Committee:
        return Committee((self.members[at],))

    def tunings(self, tuning: Tuning) -> list[Tuning]:
        """Each member's part."""
        offsets, gains, table, lean = (
            part.reshape(*part.shape[:-1], len(self.members), -1).swapaxes(0, -2)
            for part in (tuning.offsets, tuning.gains, tuning.table, tuning.lean[:-1])
        )
        return [
            Tuning(offsets[at], gains[at], tuning.rates, table[at], np.append(own, tuning.lean[-1]))
            for at, own in enumerate(lean)
        ]

    def tune(self, fields: np.ndarray, rates: np.ndarray, table: np.ndarray) -> Tuning:
        each = (member.tune(fields, rates, table) for member in self.members)
        offsets, gains, [own_rates, *_], tables, _ = zip(*each, strict=True)
        lean = np.zeros(self.width("pair") + 1, np.float32)
        return Tuning(np.hstack(offsets), np.hstack(gains), own_rates, np.hstack(tables), lean)

    def reasons(self, features: Features, tuning: Tuning) -> np.ndarray:
        """On the scale at which `lean` moves the mean."""
        each = zip(self.members, self.tunings(tuning), strict=True)
        reasons = [member.reasons(features, tuned) for member, tuned in each]
        return np.hstack(reasons) / len(reasons)

    def judge(self, features: Features, tuning: Tuning) -> np.ndarray:
        """Per pair, the mean log-odds and then each member's verdict.

        The first member alone dismisses the pairs that are plainly no match.
        """
        (leader, tuned), *others = zip(self.members, self.tunings(tuning), strict=True)
        first = leader.judge(features, tuned)
        judged = np.hstack([first[:, :1], *[first] * len(self.members)])
        if others and len(rest := np.flatnonzero(first[:, 0] > DISMISSED)):
            features = selected(features, rest) if len(rest) < len(first) else features
            verdicts = [first[rest], *(member.judge(features, tuned) for member, tuned in others)]
            mean = sum(own[:, :1] for own in verdicts) / len(verdicts)
            judged[rest] = np.hstack([mean, *verdicts])
        return judged

    def verdicts(self, judged: np.ndarray) -> list[np.ndarray]:
        """Each member's part of what `judge` gave."""
        return np.hsplit(judged[:, 1:], len(self.members))

    def reconsider(
        self, judged: np.ndarray, ends: np.ndarray, habits: np.ndarray, habit_of: np.ndarray
    ) -> np.ndarray:
        each = zip(self.members, self.verdicts(judged), strict=True)
        found = [member.reconsider(own, ends, habits, habit_of) for member, own in each]
        return np.mean(found, axis=0)


def trained() -> Committee:
    """A few networks, each from a seed of its own."""
    return _load(WEIGHTS)


@cache
def _load(path: Path) -> Committee:
    with np.load(path) as arrays:
        names, members = list(arrays), zip(*arrays.values(), strict=True)
        return Committee(tuple(Network(dict(zip(names, own, strict=True))) for own in members))
