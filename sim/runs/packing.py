"""Pickles work for a process that has queensim, but none of the user's files."""

import contextlib
import functools
import io
import sys
import threading
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from sim.errors import SimError
from sim.runs.job import Job
from sim.strategies.reading import is_users, reading_of

_CACHED = type(functools.cache(len))
_registering = threading.Lock()  # cloudpickle has one list of by-value modules for the process.


def _travels(name: str | None) -> bool:
    """Whether a module's code must go by value. Libraries are the workers' own to have."""
    if not isinstance(name, str) or not is_users(name):
        return False
    file = getattr(sys.modules.get(name), "__file__", None) or ".py"
    return file.endswith(".py") and "site-packages" not in file and "dist-packages" not in file


def _fill_module(module: ModuleType, contents: dict[str, Any]) -> None:
    vars(module).update(contents)


def _cache_again(function: FunctionType, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


class _Packer(cloudpickle.Pickler):
    """`only` limits the user's modules to these names."""

    def __init__(self, file: io.BytesIO, only: set[str] | None) -> None:
        super().__init__(file)
        self.only = only
        self.jobs: list[Job] = []
        self.registered: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Job):
            self.jobs.append(value)
        elif isinstance(value, ModuleType) and _travels(value.__name__):
            contents = {
                name: each
                for name, each in vars(value).items()
                if not name.startswith("__") and (self.only is None or name in self.only)
            }
            # Made empty and filled afterwards, so that modules may import one another.
            return ModuleType, (value.__name__,), contents, None, None, _fill_module
        elif isinstance(value, _CACHED) and _travels(value.__module__):  # It pickles as a name.
            return _cache_again, (value.__wrapped__, value.cache_parameters())
        elif isinstance(value, FunctionType | type) and _travels(value.__module__):
            module = sys.modules.get(value.__module__)
            if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.registered.append(module)
        return super().reducer_override(value)

    def pack(self, value: Any) -> None:
        with _registering:
            try:
                self.dump(value)
                self.dump(list(self.jobs))  # The same objects, by way of the pickle's memo.
            finally:
                for module in self.registered:
                    cloudpickle.unregister_pickle_by_value(module)


def pack(value: Any) -> bytes:
    """Two pickles for one unpickler: the value, and a list of the jobs in it."""
    whole = _Packer(file := io.BytesIO(), None)
    with contextlib.suppress(Exception):  # Objects refuse in ways of their own.
        whole.pack(value)
        return file.getvalue()
    # A module may hold what cannot travel, such as an open file, and no strategy needs.
    players = {seat for job in whole.jobs for seat in job.seats if not seat._version}
    names = {name for player in players for name in reading_of(player).names}
    try:
        _Packer(file := io.BytesIO(), names).pack(value)
    except Exception as error:
        who = ", ".join(sorted({player.name for player in players})) or "The work"
        raise SimError(
            f"{who} cannot be sent to the cluster: {str(error).rstrip('.')}. Keep open files, "
            "locks and connections out of the values that a strategy uses."
        ) from None
    return file.getvalue()
