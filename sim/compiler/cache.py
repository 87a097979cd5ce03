"""Compiled code on disk, filed under a hash of everything that it was made from."""

import contextlib
import functools
import hashlib
import logging
import os
import sys
from pathlib import Path

import llvmlite.binding as llvm
import numba
import platformdirs
from numpy._core._multiarray_umath import __cpu_features__

from sim.common.files import replacing, source_hash

log = logging.getLogger("sim.compiling")


def folder() -> Path | None:
    """Where compiled code is kept, which is safe to delete; None for a user without a home."""
    if chosen := os.environ.get("QUEENSIM_CACHE"):
        return Path(chosen)
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR) / "queensim"
    try:
        usual = platformdirs.user_cache_path("queensim")
    except RuntimeError:
        return None
    return usual if usual.is_absolute() else None  # An older platformdirs leaves the ~ in it.


@functools.cache
def processor() -> tuple[str, str, str]:
    """The target triple, CPU name and CPU features that Numba compiles for, by its settings."""
    name, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    if features is None:
        try:
            features = llvm.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell on every system.
            features = ""
        features = features if numba.config.ENABLE_AVX else features.replace("+avx", "-avx")
        if __cpu_features__.get("ASIMDDP"):  # LLVM does not report ARM's dot product.
            features = f"{features},+dotprod".lstrip(",")
    return llvm.get_process_triple(), llvm.get_host_cpu_name() if name is None else name, features


# Hashed now, not at first use: after an upgrade, a process that is still running the old code
# must not file it under the new code's name.
_COMPILER = source_hash("compiler")
ENGINE = source_hash("games", "engine")
KIT = source_hash("strategies", "players")


@functools.cache
def _toolchain() -> str:
    flags = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
    return repr((_COMPILER, sys.version, numba.__version__, processor(), flags))


def key_of(*ingredients: object) -> str:
    """The name of the code that this compiler, on this processor, makes from `ingredients`."""
    return hashlib.sha256(repr((_toolchain(), ingredients)).encode()).hexdigest()[:32]


def load(key: str) -> bytes | None:
    """What was saved under this key, unless it is missing or damaged."""
    if (cache := folder()) is None:
        log.info("Compiling for this machine. Set QUEENSIM_CACHE to a folder to keep the code.")
        return None
    with contextlib.suppress(OSError):
        stored = (cache / key).read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    log.info("Compiling for this machine; later runs start at once.")
    return None


def save(key: str, code: bytes) -> None:
    """Keep the code if the folder allows. Without a cache everything works, but compiles anew."""
    if (cache := folder()) is None:
        return
    with contextlib.suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        with replacing(cache / key, durable=False, patient=False) as file:
            file.write(hashlib.sha256(code).digest() + code)
