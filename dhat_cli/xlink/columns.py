"""Which columns of the two tables are compared, and which of them is the main text."""

from __future__ import annotations

from collections.abc import Sequence

from dhat_cli.errors import InputError
from dhat_cli.io.records import Records, Source
from dhat_cli.io.schema import Column, Schema
from dhat_cli.options import Options
from dhat_cli.schema import requests
from dhat_cli.schema.align import align
from dhat_cli.schema.profile import describe
from dhat_cli.xlink.fields import Field, Side
from dhat_cli.xlink.figures import FAMILIES, catalogue_role
from dhat_cli.xlink.likeness import Likeness

UNKNOWN = {"不明", "不詳", "未詳", "なし", "不详", "未知", "미상"}
SAMPLE = 300
MOST_TEXTS, MOST_FIGURES = 8, 8  # columns of the first table; more add time, and little else
LEFT_OUT = "other columns tell the records apart better"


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
    columns = tables[0] + tables[1]
    _keep_most_telling([tables[at] for at in order])
    likeness = Likeness([sources[at] for at in order], [tables[at] for at in order], languages)
    align(Records(tuple(sources[at] for at in order)), columns, options, likeness)
    fields, free = [], [list[Side](), list[Side]()]
    for own in Schema("xlink", tables[0] + tables[1]).fields().values():
        sides = [[c for c in own if c.source == sources[at].name] for at in order]
        if all(sides):
            fields.append(Field(*map(likeness.side, sides)))
        else:
            free[not sides[0]].append(likeness.side(own))
    # Titles that are translated throughout share no sounds, but they are the most varied text.
    if all(free):
        spare = Field(max(free[0], key=_variety), max(free[1], key=_variety))
        if _weight(spare) > 2 * max(map(_weight, fields), default=0):
            fields.append(spare)
    _mark(columns, fields)
    requests.keep_chosen(options, columns)
    fields = [field for field in fields if field.sides[0].columns[0].used]
    main = max(fields, key=_weight, default=None)
    if not (main and main.is_text):
        raise InputError("no pair of text columns to link by; name one with --align LEFT=RIGHT")
    fields.sort(key=lambda field: (field is not main, field.name))
    return fields


def _keep_most_telling(tables: list[list[Column]]) -> None:
    """The first table's most varied columns, and those of the second that could answer to them."""
    for is_text, most in ((True, MOST_TEXTS), (False, MOST_FIGURES)):
        first, second = (
            [c for c in table if c.used and (c.role not in FAMILIES) == is_text] for table in tables
        )
        if len(first) > most:
            # The tables may differ in size, so the second is measured against its own columns.
            varied = sorted((column.distinct for column in second), reverse=True)[:most]
            dull = [column for column in second if column.distinct < varied[-1] / 2]
            for column in dull + sorted(first, key=lambda column: -column.distinct)[most:]:
                column.used, column.reason = False, LEFT_OUT


def _weight(field: Field) -> float:
    return field.is_text * (1 + min(map(_variety, field.sides)))


def _variety(side: Side) -> float:
    """Distinct values; single words and long notes count for less than titles and names."""
    if side.family != "text":
        return 0.0
    length = side.texts.mean_length
    return int(side.texts.filled.sum()) * min(length, 30) ** 0.25 / (1 + length / 100)


def _mark(columns: list[Column], fields: list[Field]) -> None:
    for column in columns:
        column.used, column.reason = False, column.reason or "no counterpart"
    for field in fields:
        for column in field.sides[0].columns + field.sides[1].columns:
            column.field, column.used, column.reason = field.name, True, ""
