"""Files that name pairs of records: ours, the truth, and a user's labels."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError
from dhat_cli.io.ids import find_rows
from dhat_cli.io.read import find_column
from dhat_cli.io.records import Records

YES = ("1", "1.0", "true", "yes", "y", "t", "same", "match")
NO = ("0", "0.0", "false", "no", "n", "f", "different", "distinct")
UNDECIDED = ("", "?", "unsure", "skip")


def pair_table(records: Records, left: np.ndarray, right: np.ndarray, **more: object) -> pa.Table:
    """The ids of pairs of rows, then any more columns."""
    columns = {"left_id": records.ids.take(left), "right_id": records.ids.take(right), **more}
    if len(records.sources) > 2:
        columns["left_source"] = records.source_names(left)
        columns["right_source"] = records.source_names(right)
    return pa.table(columns)


def pair_rows(
    records: Records, table: pa.Table, where: str, strict: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the columns left_id and right_id name."""
    sides = []
    for position, side in enumerate(("left", "right")):
        names = named_ids(table, f"{side}_id", f"{side}_source", where)
        prefer = position if len(records.sources) == 2 else None
        sides.append(find_rows(records, names, where, prefer, strict))
    return sides[0], sides[1]


def named_ids(table: pa.Table, id_name: str, source_name: str, where: str) -> pa.Array:
    ids = required_column(table, id_name, where)
    if sources := find_column(table, source_name):
        return pc.binary_join_element_wise(table[sources].combine_chunks(), ids, ":")
    return ids


def required_column(table: pa.Table, name: str, where: str) -> pa.Array:
    column = find_column(table, name)
    if column is None:
        found = ", ".join(table.column_names[:10])
        raise InputError(f"{where}: it needs a column named {name}; it has {found}")
    return table[column].combine_chunks()


def answers(table: pa.Table, where: str) -> tuple[np.ndarray, np.ndarray]:
    """From the column `match`: which rows say yes, and which say no."""
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(required_column(table, "match", where)))
    for cell in cells.unique().to_pylist():
        if cell not in YES + NO + UNDECIDED:
            raise InputError(f"{where}: {cell!r} in the column match; write 1, 0 or nothing")
    yes, no = (pc.is_in(cells, pa.array(w)).to_numpy(zero_copy_only=False) for w in (YES, NO))
    return yes, no
