"""The one error that users are meant to see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message is one line that names the file, the place and the fix."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the import of packages that only some inputs need."""
    try:
        yield
    except ImportError:
        raise InputError(
            f"{purpose} needs the extra '{extra}'; in a checkout of dhat, run: "
            f'pip install ".[{extra}]"'
        ) from None


def without_passwords(text: str) -> str:
    """Any URL in the text, also one that lost a slash by being taken for a path."""
    text = re.sub(r"(\w\w:/+[^:/@\s]*):[^@]*@(\S*@)?", r"\1:***@", text)
    return re.sub(r"([?&]\w*password=)[^&\s]*", r"\1***", text)
