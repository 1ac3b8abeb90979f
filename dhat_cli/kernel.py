"""The ways in which loops are compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config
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
        settings = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        settings |= options
        dispatcher: Any = _Kernel(function, targetoptions=settings)
        if kept:
            dispatcher._cache = KernelCache(dispatcher)
        return dispatcher

    return compiled


# Compiled on first use and kept on disk. Threads come from `parallel`.
kernel = _compiler(kept=True, nogil=True)
# For a kernel that makes no array. It counts no references, which threads would fight over.
lean_kernel = _compiler(kept=True, nogil=True, _nrt=False)
# A part of a kernel, which makes no array. Python cannot call it, and so it compiles sooner.
part = _compiler(kept=False, _nrt=False, no_cpython_wrapper=True)
# A small part that is compiled into the kernels that call it.
inlined = _compiler(kept=False, inline="always")


@extending.intrinsic
def _count_bits(typing: Any, bits: Any) -> Any:
    return types.intp(types.uint64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@extending.intrinsic
def _prefetch(typing: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = cgutils.pointer_add(builder, view.data, offset, cgutils.voidptr_t)
        # To be read, kept in every cache, and as data.
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, *hints])

    return types.void(array, types.intp), emit


count_bits: Any = np.bitwise_count if config.DISABLE_JIT else _count_bits  # type: ignore[attr-defined]
# Asks the processor for `array[place]` ahead of its use. A place outside the array does no harm.
# In a large table, waiting for memory would otherwise take longer than the work itself.
prefetch: Any = (lambda array, place: None) if config.DISABLE_JIT else _prefetch  # type: ignore[attr-defined]
