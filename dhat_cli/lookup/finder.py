"""For each new row, the clusters of a result that it may belong to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from dhat_cli.arrays import joint, places_in_groups, spans
from dhat_cli.compare.comparer import Comparer
from dhat_cli.index.catalogue import NEIGHBOURS
from dhat_cli.index.texts import Field, encode, fields_of, rows_of, stacked
from dhat_cli.io.folder import Folder
from dhat_cli.io.ids import full_ids
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema
from dhat_cli.lookup.queries import Queries
from dhat_cli.lookup.rehearsal import rehearsed
from dhat_cli.lookup.saved import Indexed, kept_index
from dhat_cli.options import Options
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.resolve.rules import Rules, breaks
from dhat_cli.results.join import Lines, best_partners, side_by_side
from dhat_cli.results.saved import load_saved, stored_rules
from dhat_cli.results.tables import cluster_table
from dhat_cli.score.arithmetic import probability
from dhat_cli.score.committee import trained
from dhat_cli.score.model import Model
from dhat_cli.score.rivals import Graph
from dhat_cli.score.saved import network_of
from dhat_cli.stages import Decision, Pairs, Scored

QUERIES_PER_BATCH = 1024
CROWD = 20  # times as many neighbours are sought where rules may forbid the nearest
TUNINGS_KEPT = 64


class Finder:
    """A query's answer does not depend on the other queries. Threads may share a finder."""

    def __init__(
        self,
        indexed: Indexed,
        decision: Decision,
        cluster_id: np.ndarray,
        fetch: Callable[[np.ndarray], Records],
        rules: Options,
    ) -> None:
        """`fetch` gives the records in some rows, and `rules` holds --same and --within."""
        self.indexed, self.fetch, self.rules = indexed, fetch, rules
        self.fields, sources = fields_of(indexed.schema), fetch(np.zeros(0, int)).sources
        # A query may bring an id along, though it is no evidence.
        ids = [
            Column(s.name, name, name, "code", used=False) for s in sources if (name := s.id_column)
        ]
        self.schema = Schema("auto", indexed.schema.columns + ids)
        self.cluster, self.cluster_id = decision.cluster, cluster_id
        self.document = decision.model
        self.cut = float(self.document.get("threshold", 0.5))
        self._tuned = lru_cache(TUNINGS_KEPT)(self._tune)

    @staticmethod
    def open(folder: Folder, records: Records | None = None) -> Finder:
        """Answers come sooner if the caller has read all the `records`."""
        saved, stored = load_saved(folder), folder.records
        indexed = kept_index(folder, lambda: records or stored.all(), saved.decision.cluster)
        return Finder(
            indexed,
            saved.decision,
            saved.cluster_id,
            (records or stored).some,
            stored_rules(folder),
        )

    def find(self, queries: Queries, top: int | None = None) -> Lines:
        """A line for each cluster, with its row that is most like the query."""
        given = frozenset(column.field for column in queries.columns if column.used)
        (fields, model), source = self._tuned(given), queries.source

        def score(batch: slice) -> Scored:
            part = replace(source, table=source.table[batch], ids=source.ids[batch])
            found = self._scored(queries._replace(source=part), fields, model)
            return found._replace(left=found.left + batch.start)

        parts = batches(len(source.ids), QUERIES_PER_BATCH) or [slice(0, 0)]
        found = zip(*in_parallel(score, parts, "Looking up"), strict=True)
        owners = np.arange(len(source.ids))
        return best_partners(Scored(*map(np.concatenate, found)), owners, self.cut, top)

    def table(self, asked: pa.Table, lines: Lines, ranked: bool) -> pa.Table:
        """The rows that were asked about, with their matches beside them."""
        rows = np.unique(lines.partners[lines.partners >= 0])
        places = np.where(lines.partners < 0, -1, np.searchsorted(rows, lines.partners))
        records, clusters = self.fetch(rows), self.cluster_id[rows]
        keys = {
            "match_id": full_ids(records, np.arange(len(rows))),
            "cluster_id": pa.array(clusters),
        }
        cells = records.sources[0].table
        if len(records.sources) > 1:
            cells = cluster_table(records, clusters, None).drop_columns("cluster_id")
        return side_by_side(asked, lines._replace(partners=places), keys, cells, ranked)

    def _tune(self, given: frozenset[str]) -> tuple[list[Field], Model]:
        fields = [replace(field, is_shared=field.name in given) for field in self.fields]
        network = network_of(self.document)
        model = rehearsed(network or trained(), self.indexed, self.cluster, fields)
        if network:  # what the result learned from labels still holds
            lean = np.array(self.document["lean"], np.float32)
            model = replace(model, tuning=model.tuning._replace(lean=lean))
        return fields, model

    def _scored(self, queries: Queries, fields: list[Field], model: Model) -> Scored:
        _, stored, rarity, catalogue, _ = self.indexed
        own = [
            replace(field, columns=[c for c in queries.columns if c.used and c.field == field.name])
            for field in fields
        ]
        texts = encode(Records((queries.source,)), own)
        if self.rules.same or self.rules.within:
            pairs = self._allowed(
                queries, catalogue.query(texts, fields, rarity, CROWD * NEIGHBOURS)
            )
        else:
            pairs = catalogue.query(texts, fields, rarity)
        asking, rows = pairs
        met, places = np.unique(rows, return_inverse=True)
        comparer = Comparer(stacked([rows_of(stored, met), texts]), fields, rarity)
        verdicts = model.verdicts(comparer, Pairs(len(met) + asking, places))

        # Rows of one cluster are no rivals, so the best of them gives it its score. Of several
        # likely ones, the one that the search found most alike is shown.
        orders = (np.argsort(-verdicts[:, 0].clip(None, top), stable=True) for top in (np.inf, 0))
        joins = self._with_cluster(pairs)
        best, shown = (order[np.unique(joins[order], return_index=True)[1]] for order in orders)
        # Each pair gets a node of its own for the stored row, so that queries never meet.
        files = np.repeat(np.array([0, 1], np.int16), [len(best), len(texts.files)])
        ends = np.arange(len(best), dtype=np.int32), (len(best) + asking[best]).astype(np.int32)
        graph = Graph.of(*ends, files, np.ones(len(files), np.int32))
        log_odds = model.reconsider(graph, verdicts[best], np.full(len(best), np.nan, np.float32))
        return Scored(asking[best], rows[shown], probability(log_odds.astype(np.float64)))

    def _with_cluster(self, pairs: Pairs) -> np.ndarray:
        return joint(pairs.left, self.cluster[pairs.right])

    def _allowed(self, queries: Queries, pairs: Pairs) -> Pairs:
        """Each query's nearest rows among the clusters that no rule keeps it from."""
        members = np.flatnonzero(np.isin(self.cluster, self.cluster[pairs.right]))
        records = Records((*self.fetch(members).sources, queries.source))
        schema = Schema("auto", self.schema.columns + queries.columns)
        points = Rules.of(records, schema, self.rules, []).points
        joins, join_of = np.unique(self._with_cluster(pairs), return_inverse=True)
        order = np.argsort(self.cluster[members], kind="stable")
        first, end = (
            np.searchsorted(self.cluster[members[order]], joins.astype(np.int32), side)
            for side in ("left", "right")
        )
        each = np.repeat(np.arange(len(joins)), end - first)
        member = order[spans(first, end - first)]
        broken = breaks(points, len(members) + (joins >> 32)[each], member).any(axis=1)
        kept = np.flatnonzero(np.bincount(each, broken, len(joins))[join_of] == 0)
        kept = kept[places_in_groups(pairs.left[kept]) < NEIGHBOURS]
        return Pairs(pairs.left[kept], pairs.right[kept])
