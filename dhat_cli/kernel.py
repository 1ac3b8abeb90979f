"""The ways in which loops are compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    return cast(Callable[[Function], Function], numba.njit(error_model="numpy", **options))


# Compiled on first use and kept on disk. Threads come from `parallel`.
kernel = _compiler(cache=True, nogil=True)
# For a kernel that makes no array. It counts no references, which threads would fight over.
lean_kernel = _compiler(cache=True, nogil=True, _nrt=False)
# A small helper that is compiled into the kernels that call it.
inlined = _compiler(inline="always")
