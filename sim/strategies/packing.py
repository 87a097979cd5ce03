"""Pickles work for a process that has queensim, but none of the user's files."""

import contextlib
import copyreg
import functools
import io
import pickle
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from sim.common.errors import SimError
from sim.strategies.backends.fingerprint import fingerprint_of
from sim.strategies.ownership import home_of, is_users, modules_lock
from sim.strategies.sources import with_source
from sim.strategies.strategy import Strategy, code_of

_CACHED = type(functools.cache(len))


def _travels(thing: object) -> bool:
    """Whether its code must go by value. Libraries are the other process's own to have."""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(home_of(thing))
    file = getattr(module, "__file__", None) or ".py"
    return bool(home_of(thing)) and is_users(thing) and file.endswith(".py")


def _fill_module(module: ModuleType, contents: dict[str, Any]) -> None:
    vars(module).update(contents)


def _cache_again(function: FunctionType, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


class _Packer(cloudpickle.Pickler):
    """`only` limits the user's modules to these names."""

    def __init__(self, file: io.BytesIO, noting: type, only: set[str] | None) -> None:
        super().__init__(file)
        self.noting, self.only = noting, only
        self.noted: list[object] = []
        self.players: list[Strategy] = []
        self.registered: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Strategy):
            self.players.append(value)
            return object.__new__, (Strategy,), vars(value)
        if isinstance(value, CodeType):
            return with_source(value)
        if type(value) is type(Path()):  # Linux cannot make a WindowsPath, nor the reverse.
            return Path, (value.as_posix(),)
        if isinstance(value, self.noting):
            self.noted.append(value)
        elif isinstance(value, ModuleType) and _travels(value):
            contents = {
                name: each
                for name, each in vars(value).items()
                if not name.startswith("__") and (self.only is None or name in self.only)
            }
            # Made empty and filled afterwards, so that modules may import one another.
            return ModuleType, (value.__name__,), contents, None, None, _fill_module
        elif isinstance(value, _CACHED) and _travels(value):  # It pickles as a name.
            return _cache_again, (value.__wrapped__, value.cache_parameters())
        elif isinstance(value, functools.cached_property):  # In Python 3.11 it holds a lock.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        elif isinstance(value, FunctionType | type) and _travels(value):
            module = sys.modules.get(value.__module__)
            if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.registered.append(module)
        return super().reducer_override(value)

    def pack(self, value: Any) -> None:
        with modules_lock:  # Also, cloudpickle has one list of by-value modules for the process.
            try:
                self.dump(value)
                self.dump(list(self.noted))  # The same objects, by way of the pickle's memo.
            finally:
                for module in self.registered:
                    cloudpickle.unregister_pickle_by_value(module)


def pack(value: object, noting: type = Strategy) -> bytes:
    """Two pickles for one unpickler: the value, and a list of what it holds of type `noting`."""
    file = io.BytesIO()
    whole = _Packer(file, noting, None)
    with contextlib.suppress(Exception):  # Objects refuse in ways of their own.
        whole.pack(value)
        return file.getvalue()
    # A module may hold what cannot travel, such as an open file, and no strategy needs.
    seated = [seat for each in whole.noted for seat in getattr(each, "seats", ())]
    players = {player for player in whole.players + seated if not code_of(player).built_in}
    names = {name for player in players for name in fingerprint_of(player).names}
    try:
        file = io.BytesIO()
        _Packer(file, noting, names).pack(value)
    except Exception as error:
        who = ", ".join(sorted({player.name for player in players})) or "The work"
        raise SimError(
            f"{who} cannot be sent to another process: {str(error).rstrip('.')}. Keep open files, "
            "locks and connections out of the values that a strategy uses."
        ) from None
    return file.getvalue()


def _unpack(packed: bytes) -> Strategy:
    return pickle.loads(packed)


# Plain pickle would look for the function under its name, and find the strategy there instead.
copyreg.pickle(Strategy, lambda player: (_unpack, (pack(player),)))
