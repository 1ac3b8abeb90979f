"""Machine code on disk. A file that is stale, damaged or out of reach only costs compiling.

Numba's own cache sees changes in the kernel's file alone, and fails on all of the rest.
"""

from __future__ import annotations

import atexit
import hashlib
import logging
import os
import pickle
import stat
import sys
import uuid
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

from dhat_cli.kernel_key import key_of
from dhat_cli.parallel import settings

VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
SETTINGS = [repr(getattr(config, name)) for name in ("BOUNDSCHECK", "OPT")]
SEAL_BYTES = hashlib.sha256().digest_size
FIRST_KERNEL, SLOWEST_KERNEL = "tidy", "compare"  # of the default method


class KernelCache(NullCache):
    """One file for each signature: a seal over the key and the code, and then the code."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if found := self._load(sig, target_context):
            return found
        _announce_once()
        name = self.dispatcher.py_func.__name__
        if settings.is_program and settings.jobs > 1 and name in (FIRST_KERNEL, SLOWEST_KERNEL):
            progress = _head_start()
            if name == SLOWEST_KERNEL and progress.readline():
                return self._load(sig, target_context)
        return None

    def _load(self, sig: Any, target_context: Any) -> Any:
        name, key = self._name(sig), key_of(self.dispatcher, sig)
        for folder in _folders():
            content = _read(folder / name)
            if content[:SEAL_BYTES] == _seal(key, code := content[SEAL_BYTES:]):
                # Finished code needs only the memory runtime. Refreshing the context, as numba
                # does, imports the whole compiler and SciPy, which is a quarter of a small run.
                rtsys.initialize(target_context)
                return CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        code = serialize.dumps(cres._reduce())
        content = _seal(key_of(self.dispatcher, sig), code) + code
        if not any(_write(folder / self._name(sig), content) for folder in _folders()):
            _warn_once()

    def _name(self, sig: Any) -> str:
        """Installations and machines that share a folder must not replace each other's files."""
        function, cpu = self.dispatcher.py_func, self.dispatcher.targetctx.codegen().magic_tuple()
        variant = key_of(function.__code__.co_filename, sig, cpu, VERSIONS, SETTINGS)
        return f"{function.__name__}-{variant.hex()[:24]}"


def _seal(key: bytes, code: bytes) -> bytes:
    return hashlib.sha256(key + code).digest()


@cache
def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        places = [os.path.abspath(os.path.join(chosen, "dhat"))]
    else:
        places = [user_cache_dir("dhat", False)]  # not absolute for a user with no home
        if os.name == "posix":  # elsewhere we cannot tell who may write beside the package
            places.insert(0, str(Path(__file__).with_name("__pycache__")))
    return [Path(os.path.realpath(place), "kernels") for place in places if os.path.isabs(place)]


def _is_safe(path: Path) -> bool:
    """Whether only this user and root can change what is there. Loading a file runs it."""
    if os.name != "posix":
        return True
    for place in (path, *path.parents):
        status = place.lstat()
        # In a sticky folder, such as /tmp, others can add entries but cannot replace ours.
        sticky = place != path and status.st_mode & stat.S_ISVTX
        if status.st_uid not in (0, os.geteuid()) or (status.st_mode & 0o022 and not sticky):
            return False
    return True


def _read(path: Path) -> bytes:
    with suppress(OSError):
        if _is_safe(path.parent) and _is_safe(path):
            return path.read_bytes()
    return b""


def _write(path: Path, content: bytes) -> bool:
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        for folder in reversed(path.parents):
            if not folder.is_dir():
                folder.mkdir(0o755, exist_ok=True)
        if not _is_safe(path.parent):
            return False
        draft.touch(0o644, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        return False
    return True


@cache
def _head_start() -> IO[bytes]:
    """The output of `head_start.py`. If that fails, this process compiles everything itself."""
    # With -P, no module comes from the folder that the user happens to be in.
    command = [sys.executable, "-P", "-m", "dhat_cli.head_start"]
    try:
        process = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    except OSError:  # a sandbox may allow no further process
        return BytesIO()
    atexit.register(process.kill)
    assert process.stdout
    return process.stdout


@cache
def _announce_once() -> None:
    if settings.is_program and not settings.quiet:
        print("compiling for this machine, which only a first run waits for", file=sys.stderr)


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "warning: compiled code cannot be kept, so every run starts slowly; "
        "set NUMBA_CACHE_DIR to a folder that only you can write to"
    )
