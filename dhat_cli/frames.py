"""The caller's data frames: as text for the engine, and back with their own index and dtypes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError
from dhat_cli.io.read import about, tidy
from dhat_cli.io.typed import as_text

Table = Any  # of pandas or Polars, or anything else that offers itself as an Arrow stream
type Cells = pd.Series | pd.api.extensions.ExtensionArray


class Frame(NamedTuple):
    text: pa.Table
    cells: pd.DataFrame  # as given, under the names of `text`, with a named index as columns too
    index: pd.Index

    @staticmethod
    def of(given: Table, name: str, notes: list[str] | None = None) -> Frame:
        frame = as_pandas(given, name)
        index = frame.index
        is_named = all(index.names) and not set(index.names) & set(frame.columns)
        frame = frame.reset_index(drop=not is_named)
        names = [str(header).strip() or f"column_{at + 1}" for at, header in enumerate(frame)]
        texts, remarks = [_as_text(series) for _, series in frame.items()], list[str]()
        text = tidy(pa.table(texts, names=names), remarks, every_row=True)
        if notes is not None:
            notes += about(name, remarks)
        return Frame(text, frame.set_axis(text.column_names, axis=1), index)


def as_pandas(given: Table, name: str) -> pd.DataFrame:
    if not isinstance(given, pd.DataFrame | pd.Series) and hasattr(given, "__arrow_c_stream__"):
        table = pa.table(given)
        # Arrow cannot yet take rows from the string views that Polars uses.
        plain = [field.with_type(_without_views(field.type)) for field in table.schema]
        given = table.cast(pa.schema(plain)).to_pandas(types_mapper=pd.ArrowDtype)
    if not isinstance(given, pd.DataFrame) or not len(given.columns):
        raise InputError(f"{name}: give a data frame or an Arrow table with at least one column")
    return given


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _without_views(kind.value_type))
    if pa.types.is_large_list(kind):
        return pa.large_list(_without_views(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(
        kind, kind
    )


def _as_text(series: pd.Series) -> pa.ChunkedArray | pa.Array:
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    try:
        column = pa.array(series)
    except (pa.ArrowException, OverflowError):  # mixed types
        column = pa.array(np.where(series.isna(), "", series.map(str).to_numpy(object)))
    return as_text(column)


def taken(values: pd.Series, rows: np.ndarray) -> pd.Series:
    """The values in these rows, and a missing one for -1. Whole numbers stay whole."""
    return pd.Series(cells_at(values, rows), copy=False)


def cells_at(values: pd.Series, rows: np.ndarray) -> Cells:
    """The same without an index, which is quicker to make and to put into a frame."""
    cells = values.array
    if values.dtype.kind in "iub" and (rows < 0).any():
        cells = values.convert_dtypes().array
    cells = cells.take(rows, allow_fill=True)
    # From a bare array of objects, pandas would infer another dtype.
    return pd.Series(cells, dtype=object, copy=False) if values.dtype == object else cells


def stacked(parts: Sequence[tuple[Frame, str | None]]) -> pd.Series:
    """One column of each frame, end to end. A frame without one gives missing values."""
    has_it = np.concatenate([np.full(len(frame.index), name is not None) for frame, name in parts])
    values = pd.concat([frame.cells[name] for frame, name in parts if name is not None])
    return taken(values, np.where(has_it, np.cumsum(has_it) - 1, -1))


def as_given(texts: pa.ChunkedArray, parts: Sequence[tuple[Frame, str]]) -> pd.Series:
    """Texts that came from these columns, as the values that they stand for."""
    known = pa.concat_arrays([frame.text[name].combine_chunks() for frame, name in parts])
    rows = pc.index_in(texts, known).fill_null(-1)
    return taken(stacked(parts), np.asarray(rows))
