"""Roles that depend on the other columns of the file or of the field."""

from __future__ import annotations

import re

import numpy as np

from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column
from dhat_cli.kinds import KINDS
from dhat_cli.kinds.person import one_word_each, spelt_in_emails

NAMES = ("given name", "person")
GENERAL = ("description", "category", "text")  # what a column is when nothing narrower fits


def header_words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def find_names(source: Source, columns: list[Column]) -> None:
    """Names that only the other columns give away: given names or e-mail addresses."""
    roles = {column.role for column in columns}
    texts = [column for column in columns if column.role == "text"]
    rows = np.arange(0, len(source.table), 1 + len(source.table) // 300)

    def cells(column: Column) -> list[str]:
        return source.table[column.name].take(rows).to_pylist()

    if "given name" in roles and "surname" not in roles:
        single = [column for column in texts if one_word_each(cells(column))]
        _assign(sorted(single, key=lambda column: column.distinct)[-1:], "surname")
    elif "e-mail" in roles and roles.isdisjoint(NAMES):
        best = max(columns, key=lambda column: (column.role == "e-mail", column.coverage))
        addresses = cells(best)
        _assign([c for c in texts if spelt_in_emails(cells(c), addresses)], "person")


def settle_roles(fields: list[list[Column]]) -> None:
    for columns in fields:
        _assign(columns, common_role(columns))


def common_role(columns: list[Column]) -> str:
    """The role in the file that shows most of the field, unless a sure one is on offer."""
    roles = {column.role for column in columns}
    if len({column.source for column in columns}) < len(columns):  # several joined into one
        return "person" if roles & {*NAMES} else "address" if "address" in roles else "text"
    if len(roles) > 1 and roles <= {*GENERAL}:
        return "description" if "description" in roles else "text"
    return max(
        columns, key=lambda c: (c.role not in GENERAL, c.role != "code", c.distinct, c.role)
    ).role


def _assign(columns: list[Column], role: str) -> None:
    for column in columns:
        column.role, column.type = role, KINDS[role].type
