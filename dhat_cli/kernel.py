"""The ways in which loops are compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    """Numba's own imports the whole compiler, and SciPy, only to load finished machine code.

    That is a quarter of a small run. The code needs no more than the memory runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return super().load_overload(sig, _AsItIs(target_context))


class _AsItIs:
    def __init__(self, context: Any) -> None:
        self.context = context

    def refresh(self) -> None:
        """Compiling refreshes the context for itself."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)


def _compiler(kept: bool, **options: Any) -> Callable[[Function], Function]:
    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(error_model="numpy", **options)(function)
        if kept:
            dispatcher._cache = _Cache(function)
        return cast(Function, dispatcher)

    return compiled


# Compiled on first use and kept on disk. Threads come from `parallel`.
kernel = _compiler(kept=True, nogil=True)
# For a kernel that makes no array. It counts no references, which threads would fight over.
lean_kernel = _compiler(kept=True, nogil=True, _nrt=False)
# A small helper that is compiled into the kernels that call it.
inlined = _compiler(kept=False, inline="always")
