"""What --on, --align and --ignore ask for, read in the same way for every method."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dhat_cli.errors import InputError
from dhat_cli.io.schema import Column
from dhat_cli.options import Options

UNCHOSEN = "not in --on"


def named(name: str, columns: list[Column], option: str) -> list[Column]:
    """The columns called NAME or SOURCE:NAME, in any letter case and spacing."""
    if found := [column for column in columns if column.name == name]:
        return found
    for key in (str.strip, lambda text: bare(text) or text):
        wanted = key(name)
        if found := [c for c in columns if wanted in (key(c.name), key(f"{c.source}:{c.name}"))]:
            return found
    known = ", ".join(dict.fromkeys(column.name for column in columns[:30]))
    raise InputError(f"{option}: there is no column {name!r}; the columns are {known}")


def bare(name: str) -> str:
    """Only its letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", name.casefold())


def leave_out(options: Options, columns: list[Column]) -> None:
    """A file that lacks a column of --on keeps all its own, until one is found to be the
    counterpart. `keep_chosen` then leaves out the rest."""
    chosen = _chosen(options, columns)
    for column in columns if chosen else ():
        has_all = all(column.source in {c.source for c in own} for own in chosen)
        if has_all and not any(column in own for own in chosen):
            column.used, column.reason = False, UNCHOSEN
    for name in options.ignore:
        for column in named(name, columns, "--ignore"):
            column.used, column.reason = False, "ignored"


def keep_chosen(options: Options, columns: list[Column]) -> None:
    """Of aligned columns, use only those of --on and their counterparts."""
    fields = {column.field for own in _chosen(options, columns) for column in own}
    for column in columns:
        if options.on and column.used and column.field not in fields:
            column.used, column.reason = False, UNCHOSEN


def _chosen(options: Options, columns: list[Column]) -> list[list[Column]]:
    return [one_or_both(request, columns, "--on") for request in options.on]


def one_or_both(request: str, columns: list[Column], option: str) -> list[Column]:
    """The columns that NAME or LEFT=RIGHT stands for."""
    left, sign, right = request.partition("=")
    if not sign:
        return named(request, columns, option)
    first = named(left, columns, option)[0]
    others = [column for column in columns if column.source != first.source]
    if not others:
        raise InputError(
            f"{option} {request} pairs the columns of different files, and there is one"
        )
    return [first, *named(right, others, option)]


def sides(requests: Iterable[str]) -> Iterator[tuple[str, str]]:
    for request in requests:
        left, sign, right = request.partition("=")
        if not sign:
            raise InputError(f"--align {request}: write it as LEFT=RIGHT")
        yield left, right


def aligned(requests: Iterable[str], columns: list[Column]) -> list[list[Column]]:
    """The columns that --align puts together. Requests that share a column make one field."""
    fields: list[list[Column]] = []
    for left, right in sides(requests):
        pair = one_or_both(f"{left}={right}", columns, "--align")
        touched = [field for field in fields if any(column in field for column in pair)]
        merged = [column for field in touched for column in field]
        fields = [field for field in fields if field not in touched]
        fields.append(merged + [column for column in pair if column not in merged])
    return fields
