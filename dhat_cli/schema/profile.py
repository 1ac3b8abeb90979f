"""Each column's role, fillers and conventions, read from its content."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.io.records import Records, Source
from dhat_cli.io.schema import Column, Schema
from dhat_cli.kinds import KINDS
from dhat_cli.kinds.kind import Sample, plain_number
from dhat_cli.options import Options
from dhat_cli.parallel import in_parallel
from dhat_cli.schema import fillers, requests
from dhat_cli.schema.align import align
from dhat_cli.schema.likeness import Likeness
from dhat_cli.schema.roles import find_names, header_words, settle_roles

SAMPLE_SIZE = 300
LONGEST_SAMPLED = 300
# In these, one value on many unrelated rows is a default or a switchboard, not a fact.
IDENTIFYING = {"birth date", "phone", "e-mail", "coordinate", "identifier"}
# In these it may be a popular size or a town's postcode, unless it is like 0, -1 or 999.
POPULAR, DEFAULT = {"quantity", "code"}, r"\W*(0[0.,]*|-1|9{3,})\W*"


def profile(records: Records, options: Options) -> Schema:
    headers = [
        Column(source.name, name, name, "")
        for source in records.sources
        for name in source.table.column_names
        if name != source.id_column
    ]
    requests.leave_out(options, headers)
    unchosen = {(h.source, h.name) for h in headers if h.reason == requests.UNCHOSEN}
    places = []
    for source in records.sources:
        names = [header.name for header in headers if header.source == source.name]
        # With --on, the other columns have no say in what counts as a filler or as a name.
        chosen = [name for name in names if (source.name, name) not in unchosen]
        record = replace(source, table=source.table.select(chosen)) if options.on else source
        places += [(source if (source.name, n) in unchosen else record, n) for n in names]
    columns = list(in_parallel(lambda place: describe(*place), places, "profile"))
    for source in records.sources:
        own = [column for column in columns if column.source == source.name]
        find_names(source, [c for c in own if (c.source, c.name) not in unchosen])
    requests.leave_out(options, columns)
    align(records, columns, options, Likeness())
    schema = Schema("auto", columns)
    settle_roles(list(schema.fields().values()))
    return schema


def describe(source: Source, name: str) -> Column:
    cells = source.table[name]
    values, counts = pc.value_counts(cells).flatten()
    counts = np.asarray(counts)
    column = Column(source.name, name, field=name, type="empty")
    column.fillers = sorted(fillers.placeholders(values, counts))
    values, counts = _except(values, counts, ["", *column.fillers])
    if not len(values):
        column.used, column.reason = False, "empty"
        return column

    sample = Sample(header_words(name), _sample(values, counts))
    kind = next(kind for kind in KINDS.values() if kind.detect(sample))
    column.role, column.type, column.parsing = kind.role, kind.type, kind.settle(sample)
    column.unit = column.parsing.pop("unit", None)
    if kind.role in IDENTIFYING | POPULAR:
        suspects = fillers.overused(values, counts)
        suspects = [s for s in suspects if kind.role in IDENTIFYING or re.fullmatch(DEFAULT, s)]
        column.fillers += sorted(text for text in suspects if _rows_differ(source, name, text, 2))
        values, counts = _except(values, counts, column.fillers)

    rows = len(cells)
    column.coverage, column.distinct = round(float(counts.sum()) / rows, 4), len(values)
    if rows >= 100 and counts.sum() < 3:
        column.reason = "nearly empty"
    elif len(values) == 1 and counts[0] > 2 and _rows_differ(source, name, values[0].as_py(), 1):
        column.reason = "constant"
    elif len(values) == rows >= 5 and counts_rows(rows, sample):
        column.reason = "row counter"
    column.used = not column.reason
    return column


def _except(values: pa.Array, counts: np.ndarray, texts: list[str]) -> tuple[pa.Array, np.ndarray]:
    unwanted = pc.is_in(values, pa.array(texts, values.type)).cast(pa.int8())
    kept = np.flatnonzero(np.asarray(unwanted) == 0)
    return values.take(kept), counts[kept]


def _sample(values: pa.Array, counts: np.ndarray) -> list[str]:
    """Evenly spaced among the sorted values, so that the order of the rows does not matter."""
    step = max(1, len(values) // 50_000)
    order = np.asarray(pc.sort_indices(values.take(np.arange(0, len(values), step)))) * step
    ends = np.cumsum(counts[order])
    places = np.linspace(0, ends[-1] - 1, min(SAMPLE_SIZE, ends[-1]))
    chosen = values.take(order[np.searchsorted(ends, places, side="right")])
    return [plain_number(text.strip()[:LONGEST_SAMPLED]) for text in chosen.to_pylist()]


def _rows_differ(source: Source, name: str, text: str, enough: int) -> bool:
    """Whether the rows that hold this value are about different things.

    They are if `enough` other columns, or half of them, have no prevailing value there.
    """
    rows = np.asarray(pc.indices_nonzero(pc.equal(source.table[name], text)))[:1000]
    others = [other for other in source.table.column_names if other not in (name, source.id_column)]
    varied = 0
    for cells in source.table.select(others).take(rows).columns:
        counts = Counter(filter(None, cells.to_pylist())).values()
        varied += len(counts) > max(1, len(rows) / 5) and max(counts) <= sum(counts) / 2
        if varied >= min(enough, len(others) / 2):
            return True
    return False


def counts_rows(rows: int, sample: Sample) -> bool:
    """Distinct numbers, perhaps behind a prefix, that fill their range."""
    prefix = re.sub(r"\d+$", "", sample.values[0])
    if sample.share(re.escape(prefix) + "[0-9]{1,18}") < 1:
        return False
    numbers = [int(value[len(prefix) :]) for value in sample.values]
    return max(numbers) - min(numbers) < 1.5 * rows
