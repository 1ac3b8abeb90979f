"""Which columns of different files hold the same thing."""

from __future__ import annotations

from collections import Counter

from dhat_cli.io.header import unique_names
from dhat_cli.io.read import name_key
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema

Counterparts = dict[str, Column]  # by source


def counterparts(
    records: Records, schema: Schema, reserved: tuple[str, ...] = ()
) -> dict[str, Counterparts]:
    """Every column but the ids, grouped with its counterparts under the first one's name.

    A column that stands against several (name against first and last) stays apart from them.
    """
    described = {(column.source, column.name): column for column in schema.columns}
    columns = [
        described.get((source.name, name)) or Column(source.name, name, name, "", used=False)
        for source in records.sources
        for name in source.table.column_names
        if name != source.id_column
    ]
    uses = Counter((column.source, column.field) for column in columns)
    composite = {field for (_, field), count in uses.items() if count > 1}
    groups: dict[str, Counterparts] = {}
    for column in columns:
        key = name_key(column.name if column.field in composite else column.field)
        while column.source in groups.get(key, ()):
            key += " "
        groups.setdefault(key, {})[column.source] = column
    names = unique_names((next(iter(group.values())).name for group in groups.values()), reserved)
    return dict(zip(names, groups.values(), strict=True))
