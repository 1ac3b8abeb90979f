"""Which columns are compared. Headers are in two languages, so mostly the values tell."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from dhat_cli.errors import InputError
from dhat_cli.io.read import name_key
from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column
from dhat_cli.options import Options
from dhat_cli.schema import requests
from dhat_cli.schema.profile import describe
from dhat_cli.stages import Pairs
from dhat_cli.xlink import candidates
from dhat_cli.xlink.fields import Field, Side, record_keys
from dhat_cli.xlink.figures import FAMILIES, catalogue_role

UNKNOWN = {"不明", "不詳", "未詳", "なし", "不详", "未知", "미상"}
SAMPLE = 300
MOST_TEXTS, MOST_FIGURES = 8, 8  # columns of the first table; more add time, and little else
LEFT_OUT = "other columns tell the records apart better"
WEAKEST = 0.3  # the lowest correlation that makes two columns counterparts


def profile(sources: Sequence[Source], options: Options) -> list[list[Column]]:
    tables = [
        [_describe(source, name) for name in source.table.column_names if name != source.id_column]
        for source in sources
    ]
    requests.leave_out(options, tables[0] + tables[1])
    for source, columns in zip(sources, tables, strict=True):
        kept = [column for column in columns if column.reason not in ("ignored", requests.UNCHOSEN)]
        if len(kept) == 1:
            kept[0].used, kept[0].reason, kept[0].role = True, "", "text"
        if len(source.ids) and not any(c.used and c.role not in FAMILIES for c in columns):
            raise InputError(
                f"{source.name}: no column holds text to link by; for codes, dates and numbers"
                " alone, use `dhat run`"
            )
    return tables


def _describe(source: Source, name: str) -> Column:
    column, distinct = describe(source, name), sorted(source.table[name].unique().to_pylist())
    column.fillers += [value for value in distinct if value in UNKNOWN]
    values = [value[:200] for value in distinct if value and value not in column.fillers]
    sample = values[:: 1 + len(values) // SAMPLE]
    # Unspaced titles that hold a number look like codes.
    if column.role == "code" and sum(not value.isascii() for value in sample) > len(sample) / 2:
        column.role, column.type = "text", "short text"
    if FAMILIES.get(column.role) != "date" and (role := catalogue_role(sample)):
        column.role, column.type = role, "date" if role == "years" else "numeric"
    return column


def pair_up(
    sources: Sequence[Source],
    tables: list[list[Column]],
    order: list[int],
    languages: Sequence[str],
    options: Options,
) -> list[Field]:
    """The fields, the main text first. Marks each column with its field, or as not used."""

    def side(at: int, columns: list[Column]) -> Side:
        return Side(sources[order[at]], columns, languages[at])

    chosen = [
        [[column for column in table if column in field] for table in tables]
        for field in requests.aligned(options.alignments, tables[0] + tables[1])
    ]
    fields = [Field(side(0, both[order[0]]), side(1, both[order[1]])) for both in chosen]
    taken = [column for both in chosen for columns in both for column in columns]
    unused = [[c for c in tables[at] if c.used and c not in taken] for at in order]
    unused = _most_telling(unused)
    free = [[side(at, [column]) for column in unused[at]] for at in (0, 1)]
    if all(free) and len(fields + unused[0] + unused[1]) > 2:
        seeds = _seeds([free[at] + [field.sides[at] for field in fields] for at in (0, 1)])
        offers = [Field(a, b) for a, b in product(*free) if a.family == b.family]
        strengths = [_strength(field, seeds) + _same_header(field) for field in offers]
        for at in np.argsort(strengths)[::-1]:
            left, right = offers[at].sides
            if strengths[at] > WEAKEST and left in free[0] and right in free[1]:
                fields.append(offers[at])
                free[0].remove(left)
                free[1].remove(right)
    # Titles that are translated throughout share no sounds, but they are the most varied text.
    if all(free):
        spare = Field(max(free[0], key=_variety), max(free[1], key=_variety))
        if _weight(spare) > 2 * max(map(_weight, fields), default=0):
            fields.append(spare)
    _mark(tables, fields)
    requests.keep_chosen(options, tables[0] + tables[1])
    fields = [field for field in fields if field.sides[0].columns[0].used]
    main = max(fields, key=_weight, default=None)
    if not (main and main.is_text):
        raise InputError("no pair of text columns to link by; name one with --align LEFT=RIGHT")
    fields.sort(key=lambda field: (field is not main, field.name))
    return fields


def _most_telling(tables: list[list[Column]]) -> list[list[Column]]:
    """The first table's most varied columns, and those of the second that could answer to them."""
    kept: list[list[Column]] = [[], []]
    for is_text, most in ((True, MOST_TEXTS), (False, MOST_FIGURES)):
        first, second = ([c for c in t if (c.role not in FAMILIES) == is_text] for t in tables)
        if len(first) > most:
            first = sorted(first, key=lambda column: -column.distinct)[:most]
            # The tables may differ in size, so the second is measured against its own columns.
            varied = sorted((column.distinct for column in second), reverse=True)[:most]
            second = [column for column in second if column.distinct >= varied[-1] / 2]
        kept[0] += first
        kept[1] += second
    for table, own in zip(tables, kept, strict=True):
        for column in table:
            column.reason = column.reason if column in own else LEFT_OUT
    return [[c for c in table if c in own] for table, own in zip(tables, kept, strict=True)]


def _seeds(sides: list[list[Side]]) -> Pairs:
    """The records that most clearly prefer each other, by everything that they hold."""
    onward, back = candidates.by_keys(record_keys(sides[0]), record_keys(sides[1]), 2)
    lead = []
    for found, owners in ((onward, onward.left), (back, back.right)):
        second = np.bincount(owners, found.score)[owners] - found.score
        lead.append((candidates.numbers(found.left, found.right), found.score - second))
    _, i, j = np.intersect1d(lead[0][0], lead[1][0], return_indices=True)
    margin = np.minimum(lead[0][1][i], lead[1][1][j])
    wanted = min(SAMPLE, max(10, int((margin > 0).sum()) // 2), int((margin > 0).sum()))
    best = i[np.argsort(-margin, kind="stable")[:wanted]]
    return Pairs(onward.left[best], onward.right[best])


def _strength(field: Field, seeds: Pairs) -> float:
    """How much more alike the values are within seeds than across, or how they repeat together."""
    count = len(seeds.left)
    if count < 2:
        return 0.0
    shifts = range(min(count, 4))
    others = np.concatenate([np.roll(seeds.right, shift) for shift in shifts])
    alike = field.first_impression(np.tile(seeds.left, len(shifts)), others)
    known = ~np.isnan(alike)
    strength = _correlation(alike[known], (np.arange(len(alike)) < count)[known])
    i, j = field.values(*seeds)
    filled = field.sides[0].texts.filled[i] & field.sides[1].texts.filled[j]
    one, other = np.triu_indices(int(filled.sum()), 1)
    repeats = [values[filled][one] == values[filled][other] for values in (i, j)]
    together = _correlation(*repeats) if min(map(np.sum, repeats)) >= count else 0.0
    return max(strength, together - WEAKEST)


def _same_header(field: Field) -> bool:
    return len({name_key(side.columns[0].name) for side in field.sides}) == 1


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if len(a) and a.std() > 0 and b.std() > 0 else 0.0


def _weight(field: Field) -> float:
    return field.is_text * (1 + min(map(_variety, field.sides)))


def _variety(side: Side) -> float:
    """Distinct values; single words and long notes count for less than titles and names."""
    if side.family != "text":
        return 0.0
    length = side.texts.mean_length
    return int(side.texts.filled.sum()) * min(length, 30) ** 0.25 / (1 + length / 100)


def _mark(tables: list[list[Column]], fields: list[Field]) -> None:
    for column in tables[0] + tables[1]:
        column.used, column.reason = False, column.reason or "no counterpart"
    for field in fields:
        for column in field.sides[0].columns + field.sides[1].columns:
            column.field, column.used, column.reason = field.name, True, ""
