"""Ctrl-C, kept away from the code that cannot survive it."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from dhat_cli.parallel import settings


@contextmanager
def held() -> Iterator[None]:
    """A Ctrl-C inside the block takes effect at its end."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # Python runs handlers on the main thread only
        return
    pressed = False

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        pressed = True
        if handler is _stop:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(signal.SIGINT, None)


def run_program(command: Callable[[], object]) -> None:
    """The first Ctrl-C lets the command clean up, and a second ends the process at once.

    As an exception, the second would let Python shut down under threads that are still at work.
    """
    settings.is_program = True
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # not in a background job
        signal.signal(signal.SIGINT, _stop)
    try:
        command()
    except (KeyboardInterrupt, Exception):
        # A library that is interrupted while it loads raises an error of its own instead.
        if signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:
            raise
        sys.exit("\nAborted!")
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _stop(number: int, frame: FrameType | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt
