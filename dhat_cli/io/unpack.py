"""A file's bytes, out of any compression and within the limits."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from dhat_cli.errors import InputError
from dhat_cli.io import limits

ZIP = b"PK\x03\x04"


def read_bytes(path: Path | str, data: bytes | None) -> bytes:
    if str(path) == "-":
        data = _read_within_limits(sys.stdin.buffer)
    elif data is None:
        with open(path, "rb") as file:
            data = _read_within_limits(file)
    openers: list[tuple[str, bytes, Callable[[IO[bytes]], Any]]] = [
        ("gzip", rb"\x1f\x8b", gzip.open),
        ("bzip2", rb"BZh\d1AY&SY", bz2.open),
        ("xz", rb"\xfd7zXZ", lzma.open),
        ("zip", ZIP, _open_zip),
    ]
    for name, magic, opener in openers:
        try:
            if re.match(magic, data) and (inner := opener(io.BytesIO(data))):
                data = _read_within_limits(inner)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
            kind = "workbook or zip" if name == "zip" else name
            raise InputError(f"a damaged {kind} file; save or compress it again") from None
    return data


def _open_zip(file: IO[bytes]) -> IO[bytes] | None:
    """The archive's one file; None for a workbook, which is a zip archive too."""
    archive = zipfile.ZipFile(file)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    # macOS adds hidden files of its own.
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
    if len(names) != 1:
        raise InputError(
            f"a zip archive of {len(names):,} files ({', '.join(names[:5])}); unpack it and name "
            "the files to read"
        )
    try:
        return archive.open(names[0])
    except RuntimeError:
        raise InputError("a zip archive with a password or a rare method; unpack it") from None


def _read_within_limits(file: IO[bytes]) -> bytes:
    data, one_line, unended = io.BytesIO(), False, 0
    while block := file.read(limits.LINE_BYTES):
        one_line |= not data.tell() and block.startswith((b"[", b"{"))  # as JSON often is
        # A line over the limit is longer than a block, so it is the one that a block continues.
        first = min(block.find(end) % (len(block) + 1) for end in (b"\n", b"\r"))
        if unended + first > limits.LINE_BYTES and not one_line:
            limit = limits.LINE_BYTES >> 20
            raise InputError(f"a line is over the limit of {limit} MiB; is it a table?")
        last = max(block.rfind(b"\n"), block.rfind(b"\r"))
        unended = len(block) - 1 - last + unended * (last < 0)
        data.write(block)
        if data.tell() > limits.FILE_BYTES:
            raise InputError(f"over the limit of {limits.FILE_BYTES >> 30} GiB; split the file")
    return data.getvalue()
