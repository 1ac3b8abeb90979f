"""Bibliographies: RIS and BibTeX to a table of strings, and a table to RIS."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from string import ascii_uppercase, digits
from typing import Any

import pyarrow as pa

from dhat_cli.errors import InputError

# Some databases put a few lines about the search, or a number, before the first record.
RIS = re.compile(rb"(?:[^\r\n]{0,200}(?:\r\n?|\n)){0,12}?TY  - *[A-Za-z]* *[\r\n]+[A-Z]\w  -")
BIBTEX = re.compile(rb"(?:(?:%[^\n]*|[^\n,;\t@]{0,200})\n){0,200}?\s*@[A-Za-z]+\s*[{(]")
# Databases choose among these tags. The first that a record has fills the column, and the
# column is written under the first of all. Any other tag is a column of its own name.
TAGS = {
    "type": "TY",
    "title": "TI T1",
    "authors": "AU A1",
    "year": "PY Y1",
    "journal": "T2 JF JO JA J2",
    "volume": "VL",
    "issue": "IS",
    "start_page": "SP",
    "end_page": "EP",
    "doi": "DO",
    "issn": "SN",
    "abstract": "AB N2",
    "keywords": "KW",
    "url": "UR",
    "publisher": "PB",
    "language": "LA",
    "editors": "A2",
    "notes": "N1",
    "record_key": "ID",
}
ALL_TAGS = [first + second for first in ascii_uppercase for second in ascii_uppercase + digits]
PROSE, PEOPLE = ("TI", "T1", "T2", "JF", "JO", "AB", "N2"), ("authors", "editors")
OTHER_NAMES = {"author": "authors", "editor": "editors", "number": "issue", "note": "notes"}
OTHER_NAMES |= {"booktitle": "journal", "journaltitle": "journal", "isbn": "issn"}
TYPES = {"article": "JOUR", "book": "BOOK", "inbook": "CHAP", "incollection": "CHAP"}
TYPES |= {"inproceedings": "CPAPER", "conference": "CPAPER", "proceedings": "CONF"}
TYPES |= {"phdthesis": "THES", "mastersthesis": "THES", "techreport": "RPRT", "online": "ELEC"}
VERBATIM = ("url", "doi", "file", "eprint")  # BibTeX fields that hold no LaTeX


def parse_ris(data: bytes) -> pa.Table:
    import rispy

    text = re.sub(r"\r\n?", "\n", data.decode())
    # The library would run a record without an end into the next one, or drop the last.
    for found in re.finditer(r"(?m)^TY  -.*\n(?:(?!ER  -|TY  -).*\n)*+(?!ER  -)", text + "\n"):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"the record in line {line} has no end; add a line `ER  -` after it")
    mapping = dict(zip(ALL_TAGS, ALL_TAGS, strict=True))
    records = rispy.loads(text, mapping=mapping, list_tags=ALL_TAGS, delimiter_tags_mapping={})
    return _table(map(_ris_cells, records))


def _ris_cells(record: dict[str, Any]) -> dict[str, str]:
    lines = {tag: [own] if isinstance(own, str) else own for tag, own in record.items()}
    cells = {
        tag: (" " if tag in PROSE else "\n").join(filter(None, own)) for tag, own in lines.items()
    }
    row = {
        name: next((cells.pop(tag) for tag in tags.split() if cells.get(tag)), "")
        for name, tags in TAGS.items()
    }
    row |= {name: row[name].replace("\n", "; ") for name in PEOPLE}
    # RIS writes a year as 2019/// or 2019/04/01/, and some databases both pages as one.
    year, _, rest = row["year"].partition("/")
    if re.fullmatch(r"\d{4}", year):
        if rest.strip("/"):
            cells.setdefault("DA", row["year"])
        row["year"] = year
    return _with_pages(row, row["start_page"]) | cells


def _with_pages(row: dict[str, str], pages: str) -> dict[str, str]:
    if not row.get("end_page") and (found := re.fullmatch(r"(\w+) ?[-–—]+ ?(\w+)", pages)):
        return row | {"start_page": found[1], "end_page": found[2]}
    return row | {"start_page": pages}


def parse_bibtex(data: bytes) -> pa.Table:
    import bibtexparser
    from bibtexparser.middlewares import (
        RemoveEnclosingMiddleware,
        ResolveStringReferencesMiddleware,
    )
    from bibtexparser.model import DuplicateBlockKeyBlock, Entry, ParsingFailedBlock
    from pylatexenc.latex2text import LatexNodes2Text

    for name in ("bibtexparser", "pylatexenc"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    library, entries = bibtexparser.parse_string(data.decode(), parse_stack=[]), []
    for block in library.blocks:
        # Duplicates often have one key, and finding them is the point.
        if isinstance(block, DuplicateBlockKeyBlock):
            block = block.ignore_error_block or block
        if isinstance(block, ParsingFailedBlock):
            raise InputError(
                f"the entry in line {(block.start_line or 0) + 1} is broken; correct it"
            )
        entries += [block] if isinstance(block, Entry) else []
    keys = [entry.key for entry in entries]
    for number, entry in enumerate(entries):
        entry.key = str(number)
    library = bibtexparser.Library([*library.strings, *entries])
    for step in (ResolveStringReferencesMiddleware(), RemoveEnclosingMiddleware()):
        library = step.transform(library)
    decoder = LatexNodes2Text(keep_comments=True)

    def plain(name: str, value: str) -> str:
        if name not in VERBATIM and re.search(r"[\\{}]", value):
            value = decoder.latex_to_text(re.sub(r"(?<!\\)[%&]", r"\\\g<0>", value))
        return " ".join(value.split())

    def cells(entry: Entry, key: str) -> dict[str, str]:
        row = {"type": TYPES.get(entry.entry_type.lower(), "GEN"), "record_key": key}
        for field in entry.fields:
            name, value = field.key.lower(), str(field.value)
            if name in ("author", "editor"):
                value = "; ".join(
                    bibtexparser.middlewares.names.split_multiple_persons_names(value)
                )
            column = OTHER_NAMES.get(name, name)
            row[f"bibtex_{name}" if column in row else column] = plain(name, value)
        return _with_pages(row, row.pop("pages", ""))

    return _table(map(cells, library.entries, keys))


def _table(records: Iterable[dict[str, str]]) -> pa.Table:
    rows = list(records)
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    names = [name for name in dict.fromkeys([*TAGS, *filled]) if name in filled] or ["title"]
    return pa.table({n: pa.array([row.get(n, "") for row in rows], pa.string()) for n in names})


def as_ris(table: pa.Table) -> str:
    """A column that RIS has no tag for goes into the notes, after its name."""
    import rispy

    class Writer(rispy.RisWriter):
        REFERENCE_TYPE_KEY = "ty"

        def set_header(self, count: int) -> str:
            return ""

    tags = [_tag(name) for name in table.column_names]
    if not {"TI", "T1"} & set(tags):
        raise InputError("RIS needs a column named title; choose another ending, such as .csv")
    records = []
    for cells in zip(*(column.to_pylist() for column in table.columns), strict=True):
        record: dict[str, Any] = {}
        for name, tag, cell in zip(table.column_names, tags, cells, strict=True):
            text = "" if cell is None else str(cell)
            # Every line of a cell gets a tag of its own, so that none can pass for another tag.
            lines = text.splitlines() if tag else [f"{name}: {' '.join(text.split())}"] * bool(text)
            if tag in ("AU", "A2"):
                lines = [person for line in lines for person in line.split(";")]
            if lines := [line.strip() for line in lines if line.strip()]:
                record.setdefault((tag or "N1").lower(), []).extend(lines)
        kind = record.get("ty", ["JOUR"])[0]
        records.append(record | {"ty": kind if re.fullmatch("[A-Z]+", kind) else "GEN"})
    mapping = {tag: tag.lower() for tag in ALL_TAGS}
    return rispy.dumps(records, implementation=Writer, mapping=mapping, list_tags=ALL_TAGS)


def _tag(column: str) -> str | None:
    if column in ALL_TAGS and column != "ER":
        return column
    name = OTHER_NAMES.get(column.lower(), column.lower())
    return {"pages": "SP"}.get(name) or TAGS.get(name, "")[:2] or None
