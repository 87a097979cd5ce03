"""All that the engine takes from Numba's private modules. Without them it compiles uncached."""

import contextlib
import pickle
import threading
from typing import Any, Protocol, TypeAlias

import numba
from numba import types

from sim.compiler import cache

try:
    from numba.core import compiler, serialize
    from numba.core.caching import NullCache
    from numba.core.ccallback import CFunc
    from numba.core.compiler_lock import global_compiler_lock as llvm_lock
    from numba.core.runtime import rtsys

    _CAN_CACHE = True
except ImportError:
    NullCache, llvm_lock, _CAN_CACHE = object, threading.RLock(), False

Context: TypeAlias = Any  # What Numba hands to the code of an intrinsic.
Signature: TypeAlias = Any
_CHANGED = (AttributeError, TypeError)  # How a private name that is gone or different shows.


class Kernel(Protocol):
    """Machine code, which lives as long as this object."""

    @property
    def address(self) -> int | None: ...


class _Cache(NullCache):
    """Numba's own cache watches one file. This one is keyed on all that the code depends on."""

    def __init__(self, ingredients: object) -> None:
        self._ingredients = ingredients

    def _key(self, signature: Signature) -> str:
        return cache.key_of(self._ingredients, str(signature))

    def load_overload(self, sig: Signature, target_context: Context) -> Any:
        if (stored := cache.load(self._key(sig))) is not None:
            with contextlib.suppress(*_CHANGED):
                rtsys.initialize(target_context)  # All the rest of Numba would take 0.3 s.
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))
        return None

    def save_overload(self, sig: Signature, data: Any) -> None:
        with contextlib.suppress(*_CHANGED):
            if not data.library.has_dynamic_globals:
                cache.save(self._key(sig), serialize.dumps(data._reduce()))


def use_cache(dispatcher: Any, ingredients: object) -> None:
    """Keep what one of our own jitted functions compiles."""
    if _CAN_CACHE:
        dispatcher._cache = _Cache(ingredients)


def compile_kernel(function: Any, ingredients: object) -> Kernel:
    """A function of four integers as a kernel; see `native`."""
    # Its name becomes a symbol, which no other code from the cache may share.
    function.__qualname__ = f"kernel_{cache.key_of(ingredients)}"
    signature, kernel, options = ((types.int64,) * 4, types.int64), None, {"error_model": "numpy"}
    with contextlib.suppress(*_CHANGED):
        if _CAN_CACHE and callable(CFunc.compile):
            kernel = CFunc(function, signature, locals={}, options=options)
    if kernel is None:
        return numba.cfunc(types.int64(*signature[0]), **options)(function)
    vars(kernel)["_cache"] = _Cache(ingredients)
    kernel.compile()
    return kernel
