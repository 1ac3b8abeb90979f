"""Data frames in, an inspectable result out, on the same code as the commands."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dhat_cli import pipeline
from dhat_cli.errors import InputError
from dhat_cli.frames import Cells, Frame, Table, as_given, as_pandas, cells_at, stacked, taken
from dhat_cli.io.folder import Folder
from dhat_cli.io.header import unique_names
from dhat_cli.io.ids import full_ids
from dhat_cli.io.labels import LabelsFile
from dhat_cli.io.read import as_records
from dhat_cli.io.records import Records, Source
from dhat_cli.io.typed import cell_text
from dhat_cli.lookup.queries import Queries
from dhat_cli.options import Options
from dhat_cli.results.evaluate import as_truth, score_candidates, score_decision
from dhat_cli.results.explain import describe
from dhat_cli.results.join import Lines, side_by_side
from dhat_cli.results.memory import load_memory
from dhat_cli.results.merge import OURS, Plan, beside_each_row, merged
from dhat_cli.results.saved import Saved, load_saved
from dhat_cli.results.summary import decision_lines, printable
from dhat_cli.results.tables import Outcome, shared_columns
from dhat_cli.stages import Pairs

if TYPE_CHECKING:
    from dhat_cli.lookup.finder import Finder


def dedupe(
    frame: Table, *, options: Options | None = None, labels: Table | None = None, **chosen: Any
) -> Result:
    """Find the rows of one data frame that describe the same thing.

    Any further keyword is a field of `Options`, such as `on="donor"`.
    """
    return link({"records": frame}, options=options, labels=labels, **chosen)


def link(
    frames: Sequence[Table] | Mapping[str, Table],
    *,
    options: Options | None = None,
    labels: Table | None = None,
    **chosen: Any,
) -> Result:
    """Link the rows of several data frames. A mapping gives them names."""
    if not (isinstance(frames, Sequence | Mapping) and len(frames)):
        raise InputError("link takes a list or a mapping of data frames: link([left, right])")
    if not isinstance(frames, Mapping):
        names = ["left", "right"] if len(frames) == 2 else unique_names(["table"] * len(frames))
        frames = dict(zip(names, frames, strict=True))
    options = dataclasses.replace(options or Options(), **chosen)
    records, given = _read(frames, options)
    return Result(pipeline.resolve(records, options, _labels(labels)), options, given)


def join(
    frame: Table,
    reference: Table,
    *,
    top: int | None = None,
    options: Options | None = None,
    labels: Table | None = None,
    **chosen: Any,
) -> pd.DataFrame:
    """Every row of `frame`, under its own index, with its match from `reference` beside it."""
    _check_top(top)
    options = dataclasses.replace(options or Options(), **chosen)
    frame = as_pandas(frame, "left")
    records, (own, theirs) = _read({"left": frame, "right": reference}, options)
    lines, notes = pipeline.join(records, options, top, _labels(labels))
    ids = records.sources[1].ids
    table = side_by_side(own.text, lines, {"match_id": ids}, theirs.text, top is not None)
    cells = [values for _, values in theirs.cells.items()]
    joined = _typed(table, lines, frame, own, _ids(records.sources[1], theirs), cells)
    joined.attrs["notes"] = notes
    return joined


def load(directory: str | PathLike[str]) -> Result:
    """The result in a folder. Its cells are text."""
    folder = Folder(Path(directory))
    saved, records, memory = load_saved(folder), folder.records.all(), load_memory(folder)
    notes = decision_lines(records, folder.schema, saved.decision)
    outcome = Outcome(
        records, folder.schema, saved.decision, saved.candidates, memory, saved.cluster_id, notes
    )
    tables = [source.table for source in records.sources]
    frames = [Frame(table, table.to_pandas(), pd.RangeIndex(len(table))) for table in tables]
    remembered = folder.manifest["options"] | folder.manifest.get("deciding", {})
    return Result(outcome, Options(**remembered), frames, folder)


class Result:
    """What a run found. Rows keep the caller's index, and cells their dtypes."""

    def __init__(
        self, outcome: Outcome, options: Options, frames: list[Frame], folder: Folder | None = None
    ) -> None:
        self._outcome, self._options, self._frames = outcome, options, frames
        self._folder = folder
        self.schema = outcome.schema
        self.model = outcome.decision.model
        self.notes = outcome.notes

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.notes))

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """The rows in the order given, as in clusters.csv."""
        return self._with_rows(self._outcome.clusters(), [])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        pairs, records = self._outcome.pairs().to_pandas(), self._outcome.records
        ids = list(map(_ids, records.sources, self._frames))
        for at, (name, rows) in enumerate(
            zip(pairs, self._outcome.decision.links[:2], strict=False)
        ):
            if len(ids) == 2 and (records.source_of[rows] == at).all():  # each keeps its own dtype
                pairs[name] = taken(ids[at], rows - records.starts[at])
            else:
                pairs[name] = taken(pd.concat(ids), rows)
        return pairs

    @cached_property
    def changes(self) -> pd.DataFrame | None:
        """The clusters that merged or split since `Options.previous`."""
        return None if self._outcome.changes is None else self._outcome.changes.to_pandas()

    def merge(self, *rules: str, keep: str | None = None, each_row: bool = False) -> pd.DataFrame:
        """One row per cluster, by the rules of `dhat merge`, such as "email=all"."""
        outcome, records = self._outcome, self._outcome.records
        found = merged(records, outcome.schema, outcome.cluster_id, Plan(rules, keep), [])
        frames = {source.name: f for source, f in zip(records.sources, self._frames, strict=True)}

        def typed(name: str) -> pd.Series:
            cells, rule = found.table[name], found.rules[name]
            if rule == "sum":
                return pd.to_numeric(cells.to_pandas())
            if rule in ("all", "count"):
                return cells.to_pandas()
            return as_given(cells, [(frames[s], c.name) for s, c in found.columns[name].items()])

        values = list(map(typed, found.columns))
        if each_row:
            values = [taken(own, found.cluster) for own in values]
            return self._with_rows(beside_each_row(records, found), values)
        ours = [found.table[name].to_pandas() for name in OURS]
        return _frame(found.table.column_names, ours + values, pd.RangeIndex(len(found.table)))

    def lookup(
        self,
        query: Table | Mapping[str, object] | None = None,
        /,
        *,
        top: int | None = None,
        align: str | Sequence[str] = (),
        **cells: object,
    ) -> pd.DataFrame:
        """New rows with their matches beside them: a table, or one row such as `name="Ada"`."""
        _check_top(top)
        finder, is_one = self._finder, query is None or isinstance(query, Mapping | pd.Series)
        if is_one:
            query = pd.DataFrame([{**dict({} if query is None else query), **cells}])
        elif cells:
            raise InputError("lookup takes either a table or the cells of one row")
        frame = as_pandas(query, "query")
        own, aligned = Frame.of(frame, "query"), [align] if isinstance(align, str) else align
        queries = Queries.of(own.text, finder.schema, aligned, strict=is_one)
        lines = finder.find(queries, top)
        table = finder.table(own.text, lines, top is not None)
        return _typed(table, lines, frame, own, *self._matched)

    @cached_property
    def _finder(self) -> Finder:
        from dhat_cli.lookup.finder import Finder
        from dhat_cli.lookup.saved import Indexed

        outcome, records = self._outcome, self._outcome.records
        if self._folder and Folder(self._folder.path).manifest == self._folder.manifest:
            return Finder.open(self._folder, records)
        indexed = Indexed.build(records, outcome.schema, outcome.decision.cluster)
        return Finder(indexed, outcome.decision, outcome.cluster_id, records.some, self._options)

    @cached_property
    def _matched(self) -> tuple[pd.Series, list[pd.Series]]:
        """What a look-up shows of each row: its id and its cells."""
        records, [frame, *others] = self._outcome.records, self._frames
        if others:
            ids = full_ids(records, np.arange(len(records))).to_pandas()
            return ids, [values for _, values in self.clusters.iloc[:, 2:].items()]
        return _ids(records.sources[0], frame), [values for _, values in frame.cells.items()]

    def explain(self, first: object, second: object = None) -> str:
        """Why two records match or not; with one id, that record's cluster."""
        outcome, records = self._outcome, self._outcome.records
        saved = Saved(outcome.decision, outcome.candidates, outcome.labels, outcome.cluster_id)
        # A row of `pairs` makes floats of whole ids, since it also holds the score.
        names = [cell_text(name) for name in (first, second) if name is not None]
        lines = describe(records, records.some, outcome.schema, saved, names, self._options)
        return "\n".join(lines)

    def evaluate(self, truth: Table) -> dict[str, float]:
        """The measures of `dhat evaluate`, against left_id,right_id or id,cluster."""
        records, decision = self._outcome.records, self._outcome.decision
        true = as_truth(records, Frame.of(truth, "truth").text, "truth")
        links = Pairs(*decision.links[:2]) if len(records.sources) == 2 else None
        scores = score_decision(records, true, decision.cluster, links)
        candidates = self._outcome.candidates
        return scores | (score_candidates(records, true, candidates) if candidates else {})

    def save(self, directory: str | PathLike[str]) -> None:
        """Write the folder that `dhat run -o` writes, for the other commands to work on."""
        pipeline.write_outcome(Path(directory), self._outcome, self._options)

    def _with_rows(self, table: pa.Table, last: list[pd.Series]) -> pd.DataFrame:
        """A table of our columns, then every input row's, then `last`."""
        sources = self._outcome.records.sources
        frames = [
            frame
            if source.id_column
            else frame._replace(cells=frame.cells.assign(id=_ids(source, frame)))
            for source, frame in zip(sources, self._frames, strict=True)
        ]
        cells = [
            stacked(list(zip(frames, names, strict=True)))
            for names in shared_columns(sources).values()
        ]
        ours = table.columns[: table.num_columns - len(cells) - len(last)]
        index = frames[0].index.append([frame.index for frame in frames[1:]])
        return _frame(table.column_names, [c.to_pandas() for c in ours] + cells + last, index)


def _read(frames: Mapping[str, Table], options: Options) -> tuple[Records, list[Frame]]:
    notes: list[str] = []
    given = {name: Frame.of(frame, name, notes) for name, frame in frames.items()}
    records = as_records({name: frame.text for name, frame in given.items()}, options, notes)
    return records, list(given.values())


def _check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise InputError("top must be 1 or more")


def _typed(
    table: pa.Table,
    lines: Lines,
    given: pd.DataFrame,
    own: Frame,
    ids: pd.Series,
    theirs: list[pd.Series],
) -> pd.DataFrame:
    """A table of `side_by_side`, with the index and the dtypes that its cells came in."""
    added = table.columns[own.text.num_columns + 1 : table.num_columns - len(theirs)]
    whole = {pa.int32(): pd.Int64Dtype(), pa.int64(): pd.Int64Dtype()}
    columns = [
        *(cells_at(values, lines.rows) for _, values in own.cells.items()),
        cells_at(ids, lines.partners),
        *(values.to_pandas(types_mapper=whole.get).array for values in added),
        *(cells_at(values, lines.partners) for values in theirs),
    ]
    levels = len(own.cells.columns) - len(given.columns)  # of a named index
    return _frame(table.column_names[levels:], columns[levels:], own.index[lines.rows])


def _labels(labels: Table | None) -> LabelsFile | None:
    return None if labels is None else LabelsFile(Frame.of(labels, "labels").text, "labels")


def _ids(source: Source, frame: Frame) -> pd.Series:
    """The id column, or row numbers from 1. Ids that had to be made unique are text."""
    if source.id_column is None:
        return pd.Series(np.arange(1, len(frame.index) + 1))
    is_unique = source.ids.equals(source.table[source.id_column].combine_chunks())
    return frame.cells[source.id_column] if is_unique else source.ids.to_pandas()


def _frame(names: list[str], columns: list[Cells], index: pd.Index) -> pd.DataFrame:
    # Numbers that came from Arrow are read-only, and a caller may want to edit the frame.
    frame = pd.DataFrame({at: cells.copy() for at, cells in enumerate(columns)}, copy=False)
    frame.columns, frame.index = names, index
    # A named index came in as a column too, and pandas would find its name ambiguous.
    return frame.rename_axis([None] * index.nlevels) if set(index.names) & set(names) else frame
