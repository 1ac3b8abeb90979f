"""The ways in which loops are compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba.core import config
from numba.core.registry import CPUDispatcher

from dhat_cli import interrupts
from dhat_cli.kernel_cache import KernelCache


class _Kernel(CPUDispatcher):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        # Numba runs Python to hand arrays back, and LLVM does to fetch machine code. Neither
        # expects a KeyboardInterrupt there, and both go on with a null pointer.
        with interrupts.held():
            return super().__call__(*arguments, **named)


def _compiler[**P, R](kept: bool, **options: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    def compiled(function: Callable[P, R]) -> Callable[P, R]:
        if config.DISABLE_JIT:  # type: ignore[attr-defined]
            return function
        settings = {"nopython": True, "error_model": "numpy", **options}
        dispatcher: Any = _Kernel(function, targetoptions=settings)
        if kept:
            dispatcher._cache = KernelCache(dispatcher)
        return dispatcher

    return compiled


# Compiled on first use and kept on disk. Threads come from `parallel`.
kernel = _compiler(kept=True, nogil=True)
# For a kernel that makes no array. It counts no references, which threads would fight over.
lean_kernel = _compiler(kept=True, nogil=True, _nrt=False)
# A small helper that is compiled into the kernels that call it.
inlined = _compiler(kept=False, inline="always")
