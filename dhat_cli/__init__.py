"""Find the records that describe the same thing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dhat_cli.errors import InputError
from dhat_cli.options import Options

if TYPE_CHECKING:
    from dhat_cli.api import Result, dedupe, join, link, load

__version__ = "0.1.0"
__all__ = ["InputError", "Options", "Result", "dedupe", "join", "link", "load"]


def __getattr__(name: str) -> Any:
    # The API needs pandas, which the commands must not wait for.
    if name in __all__:
        return getattr(import_module("dhat_cli.api"), name)
    raise AttributeError(f"module 'dhat_cli' has no attribute {name!r}")
