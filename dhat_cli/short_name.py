"""Find the records that describe the same thing. This is installed as the package `dhat`."""

from dhat_cli import InputError, Options, Result, __version__, dedupe, join, link, load

__all__ = ["InputError", "Options", "Result", "__version__", "dedupe", "join", "link", "load"]
