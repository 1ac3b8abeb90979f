"""What the reading options say about one file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dhat_cli.errors import InputError
from dhat_cli.io.database import Place, Table
from dhat_cli.options import Options


class Layout(NamedTuple):
    """None leaves it to the reader."""

    encoding: str | None
    delimiter: str | None
    sheet: str | None
    header_row: int | None  # from 1; 0 is no header


def layout_of(path: Place, options: Options) -> Layout:
    row = _value_for(path, options.header_row)
    header_row = int(row) if row else 0 if options.no_header else None
    return Layout(_value_for(path, options.encoding), options.delimiter, options.sheet, header_row)


def check_files_named(paths: Sequence[Place], options: Options) -> None:
    for flag, values in (("--encoding", options.encoding), ("--header-row", options.header_row)):
        for file in _by_file(values):
            if file and not any(_names(file, path) for path in paths):
                inputs = ", ".join(map(str, paths[:10]))
                raise InputError(f"{flag}: {file!r} is not an input; name one of {inputs}")


def stem(path: Place) -> str:
    """The file's name without its endings."""
    if isinstance(path, Table):
        return path.title
    return "stdin" if str(path) == "-" else Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", str(path))).stem


def _by_file(values: int | str | Sequence[str] | None) -> dict[str, str]:
    """Values written as FILE=VALUE. One for all files is under the empty name."""
    listed = [str(values)] if isinstance(values, int | str) else values or ()
    return dict(value.rpartition("=")[::2] for value in listed)


def _value_for(path: Place, values: int | str | Sequence[str] | None) -> str | None:
    by_file = _by_file(values)
    own = (value for file, value in reversed(by_file.items()) if file and _names(file, path))
    return next(own, by_file.get(""))


def _names(file: str, path: Place) -> bool:
    return file in (Path(path).name, stem(path)) or os.path.abspath(file) == os.path.abspath(path)
