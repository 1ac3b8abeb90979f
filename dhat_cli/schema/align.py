"""Which columns of different files hold the same thing, by their headers and their values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column
from dhat_cli.options import Options
from dhat_cli.schema import requests
from dhat_cli.schema.likeness import Group
from dhat_cli.schema.roles import GENERAL

WEAKEST, SURE = 0.45, 1.3  # likenesses of counterparts
JOIN_GAIN = 0.12  # what a further column must add to be joined on
MOST_JOINED = 5
FULLER = 0.3  # of several likely counterparts, a well-filled one brings the most evidence

Field = list[Group]  # at most one from each file
Measure = Callable[[list[Group], list[Group]], np.ndarray]  # see `Likeness`


def align(records: Records, columns: list[Column], options: Options, likeness: Measure) -> None:
    """Give counterparts one field. Each file in turn is matched to the fields so far."""
    requested = requests.aligned(options.alignments, columns)
    for column in (column for chosen in requested for column in chosen):
        column.used, column.reason, column.role = True, "", column.role or "text"
    fields = [
        [Group(source, part) for source in records.sources if (part := _of(source.name, chosen))]
        for chosen in requested
    ]
    free = [c for c in columns if c.used and not any(c in chosen for chosen in requested)]
    for source in records.sources:
        own = _of(source.name, free)
        groups = [Group(source, [column]) for column in own]
        open_fields = [field for field in fields if all(g.source is not source for g in field)]
        _match_headers(groups, open_fields)
        is_unlinked = len(groups) == len(own) and not requested
        _match_values(groups, open_fields, likeness, is_unlinked)
        fields = [field for field in fields if field] + [[group] for group in groups]
    _name(fields, columns)


def _match_headers(groups: list[Group], fields: list[Field]) -> None:
    """Groups and fields that find each other leave their lists."""
    for group in list(groups):
        for field in fields:
            if any(g.header == group.header and _akin(g.role, group.role) for g in field):
                field.append(group)
                fields.remove(field)
                groups.remove(group)
                break


def _match_values(
    groups: list[Group], fields: list[Field], likeness: Measure, is_unlinked: bool
) -> None:
    """The most alike first. Placed groups leave their list; a field joined on is emptied."""
    if not (groups and fields):
        return
    field_of, heads = {field[0]: field for field in fields}, [field[0] for field in fields]
    alike = likeness(heads, groups)
    # A file with no counterpart at all cannot be linked, so its likeliest one is taken.
    weakest = min(WEAKEST, alike.max()) if is_unlinked and alike.any() else WEAKEST
    lone = [len(field) == 1 for field in fields]
    theirs = heads + list(_joins(heads, groups, alike * np.array(lone)[:, None], likeness))
    own = groups + list(_joins(groups, heads, alike.T, likeness))
    alike, taken = likeness(theirs, own), set[Group]()
    filled = ([group.columns[0].coverage for group in side] for side in (theirs, own))
    worth = alike + FULLER * np.minimum.outer(*filled)
    offers = [(theirs[a], own[b], worth[a, b]) for a, b in np.argwhere(alike >= weakest).tolist()]
    for head, group, _ in sorted(offers, key=lambda o: (-o[2], o[0].header, o[1].header)):
        if taken.isdisjoint(head.parts) and taken.isdisjoint(group.parts):
            taken.update(head.parts, group.parts)
            first, *joined_on = (field_of[part] for part in head.parts)
            first[:1] = [Group(head.source, head.columns), group]  # one part from now on
            for field in joined_on:
                field.clear()
    groups[:] = [group for group in groups if group not in taken]


def _joins(
    parts: list[Group], wholes: list[Group], alike: np.ndarray, likeness: Measure
) -> Iterator[Group]:
    """Columns, such as `first` and `last`, that together are more like one of `wholes`."""
    for at, whole in enumerate(wholes):
        if whole.columns[0].coverage < 0.3 or whole.words_per_cell < 1.5:
            continue
        elsewhere = np.delete(alike, at, axis=1).max(axis=1, initial=0)
        spoken_for = (elsewhere > SURE) & (elsewhere > alike[:, at])
        spare = [parts[p] for p in np.flatnonzero(~spoken_for & (alike[:, at] > 0))]
        spare = [p for p in spare if p.columns[0].coverage > 0.5 and p.share_in(whole) > 0.3]
        joined, best, trials = None, 0.0, spare
        while trials and len(trials[0].parts) <= MOST_JOINED:
            scores = likeness(trials, [whole])[:, 0]
            if scores.max() < best + JOIN_GAIN:
                break
            joined, best = trials[scores.argmax()], scores.max()
            rest = [p for p in spare if p.source is joined.source and p not in joined.parts]
            trials = [joined.join(part) for part in rest]
        if joined and len(joined.parts) > 1:
            yield joined


def _name(fields: list[Field], columns: list[Column]) -> None:
    names = {"whole record"}
    place_of = {id(column): place for place, column in enumerate(columns)}
    for field in fields:
        name = min(field, key=lambda group: len(group.columns)).header.replace(" ", "_")
        while name in names:
            name += "_"
        names.add(name)
        for group in field:
            # The schema's order is the order in which they are joined.
            places = sorted(place_of[id(column)] for column in group.columns)
            for place, column in zip(places, group.columns, strict=True):
                column.field, columns[place] = name, column


def _akin(role: str, other: str) -> bool:
    return role == other or role in GENERAL or other in GENERAL


def _of(source: str, columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.source == source]
