"""Packages that only some inputs need."""

from __future__ import annotations

import importlib
from types import ModuleType

from dhat_cli.errors import InputError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs the extra '{extra}'; in a checkout of dhat, run: "
            f'pip install ".[{extra}]"'
        ) from None
