"""The second process of a first run. It compiles the later kernels while the first one indexes.

A kernel is compiled for the types of its arguments, so each is called here on a blank table.
"""

from __future__ import annotations

import numpy as np

from dhat_cli.compare.comparer import Comparer
from dhat_cli.index.texts import Field, Texts
from dhat_cli.index.tidy import END
from dhat_cli.index.tokens import Rarity, table_size
from dhat_cli.kinds import KINDS
from dhat_cli.resolve.linkage import agglomerate, leaf_order
from dhat_cli.score import rivals
from dhat_cli.stages import Pairs


def main() -> None:
    files, nothing, scores = np.zeros(1, np.int16), np.zeros(0, np.int32), np.zeros(0, np.float32)
    letters = np.array([END], np.uint8)
    texts = Texts(letters, np.arange(2), np.zeros((1, 0)), files, np.zeros(1, np.int64))
    rarity = Rarity(np.zeros(table_size(1), np.uint8), 1)
    Comparer(texts, [Field("", KINDS["text"], [], True)], rarity)(Pairs(nothing, nothing))
    print(flush=True)  # the first process waits for this much
    # The rest is in reverse order, so that the two processes meet in the middle.
    leaf_order(1, *agglomerate(1, nothing, nothing, scores, 0.0)[:2])
    graph = rivals.Graph.of(nothing, nothing, files, np.ones(1, np.int32))
    standings = rivals.standings(graph, scores)
    rivals.end_features(graph, standings, standings, np.arange(0))


if __name__ == "__main__":
    main()
