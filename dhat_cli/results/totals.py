"""The arithmetic of the merge rules sum, min and max."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, localcontext

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError
from dhat_cli.io.schema import Column
from dhat_cli.kinds import quantity
from dhat_cli.kinds.kind import plain_number
from dhat_cli.schema.moments import moments

NEGATIVE = r"\((.+)\)|[-−] ?(.+)|(.+)-"  # as ledgers write it
AMOUNT = re.compile(rf"(?:[-−+() ]|{quantity.CURRENCY})*[\d.,]+(?:[-) ]|{quantity.CURRENCY})*")


def amounts(cells: pa.Array, column: Column, rule: str) -> list[tuple[Decimal, str] | None]:
    """Each cell's exact number with its unit. None for a blank or a filler such as `n/a`."""
    encoded = pc.utf8_trim_whitespace(cells).dictionary_encode()

    def read(text: str) -> tuple[Decimal, str] | None:
        sign = re.fullmatch(NEGATIVE, text)
        bare = sign[sign.lastindex or 0] if sign else text.removeprefix("+")
        if found := quantity.QUANTITY.fullmatch(plain_number(bare).lower()):
            digits = quantity.plain_digits(found[2], column.parsing.get("decimal", "."))
            if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", digits):
                return Decimal(digits) * (-1 if sign else 1), found[1] or found[3] or ""
        if text and text not in map(str.strip, column.fillers):
            raise InputError(
                f"--rule {rule}: {text[:60]!r} in {column.source}'s {column.name!r} is no number; "
                "correct it, or choose another rule"
            )
        return None

    distinct = list(map(read, encoded.dictionary.to_pylist()))
    return [distinct[at] for at in encoded.indices.to_pylist()]


def sums(
    found: list[tuple[Decimal, str] | None], cluster: np.ndarray, count: int, name: str
) -> pa.Array:
    """Plain numbers, added as decimals so that no cent is lost. Blank if a cluster has none."""
    _check_one_unit({amount[1] for amount in found if amount}, f"{name}=sum")
    totals: dict[int, Decimal] = {}
    with localcontext(prec=80):
        for group, amount in zip(cluster.tolist(), found, strict=True):
            if amount:
                totals[group] = totals.get(group, 0) + amount[0]
    return pa.array([f"{totals[at]:f}" if at in totals else "" for at in range(count)], pa.string())


def _check_one_unit(units: set[str], rule: str) -> None:
    if len(units := units - {""}) > 1:
        raise InputError(f"--rule {rule}: the values are in {' and '.join(sorted(units))}; use one")


def in_order(parts: list[tuple[pa.Array, Column]], rule: str) -> np.ndarray:
    """The rank of each cell of these columns: by time, by amount, or else as text."""
    types = {column.type for _, column in parts}
    keys: list = [cell.casefold() for cells, _ in parts for cell in cells.to_pylist()]
    if "date" in types:
        keys = [int(m) for cells, column in parts for m in moments(cells, column, f"--rule {rule}")]
        if 0 in keys:
            cell = pa.concat_arrays([cells for cells, _ in parts])[keys.index(0)].as_py()
            raise InputError(f"--rule {rule}: {cell[:60]!r} is no date; correct it")
    elif "numeric" in types or 2 * sum(bool(AMOUNT.fullmatch(key)) for key in keys) > len(keys):
        found = [size for cells, column in parts for size in _sizes(cells, column, rule)]
        _check_one_unit({unit for _, unit in found}, rule)
        keys = [size for size, _ in found]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([ranks[key] for key in keys], np.int64)


def _sizes(cells: pa.Array, column: Column, rule: str) -> Iterator[tuple[Decimal, str]]:
    """Amounts in base units, and durations in seconds."""
    is_duration = pc.match_substring_regex(cells, f"^{quantity.DURATION}$")
    found = amounts(pc.if_else(is_duration, "", cells), replace(column, fillers=[]), rule)
    for cell, amount in zip(cells.to_pylist(), found, strict=True):
        number, unit = amount or (Decimal(quantity.read_quantity(cell)), "s")
        unit = unit or column.unit or ""
        yield number * Decimal(quantity.UNITS.get(unit, 1)), quantity.BASE_UNITS.get(unit, unit)
