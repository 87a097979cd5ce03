"""What an object holds, as values that a fingerprint can follow."""

import copyreg
import enum
import functools
import random
import sys
from types import FunctionType, MappingProxyType, MethodType
from typing import Any

import numpy as np

from sim.strategies.ownership import home_of, is_users

# Their state is no setting: it moves with every draw, and libraries seed theirs by chance.
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator)
# From Python 3.14 on, a class's annotations are a function, which closes over the whole class.
ANNOTATIONS = {"__annotate__", "__annotate_func__"}


class Opaque(Exception):
    """There is no way to tell what it holds."""


def _is_pythons(name: str) -> bool:
    return name.startswith("_abc_") or (name.startswith("_") and name.endswith("_"))


def _of_class(kind: type) -> object:
    members = [
        (name, member)
        for base in filter(is_users, kind.__mro__)
        for name, member in sorted(vars(base).items())
        if (isinstance(member, FunctionType) and name not in ANNOTATIONS) or not _is_pythons(name)
    ]
    return members, dict(kind.__members__) if isinstance(kind, enum.EnumType) else None


def _as_pickled(value: object) -> object:
    reduce = copyreg.dispatch_table.get(type(value))
    parts = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(parts, str):
        return parts, getattr(value, "__wrapped__", None)
    _, arguments, state, items, pairs, *_ = *parts, None, None, None
    if isinstance(state, dict):  # A cached property is filled in by playing.
        state = {
            name: each
            for name, each in state.items()
            if not isinstance(getattr(type(value), str(name), None), functools.cached_property)
        }
    return arguments, state, list(items or ()), list(pairs or ())


def _of_tensor(tensor: Any) -> object:
    """PyTorch gives NumPy no tensor that is being trained, is on a GPU, or is bfloat16."""
    plain = tensor.detach().cpu()
    return str(plain.dtype), np.asarray(plain.double() if plain.is_floating_point() else plain)


def _of_script(module: Any) -> object:
    return str(module.inlined_graph), dict(module.state_dict())


def _of_instance(value: object) -> object:
    kind = type(value)
    if isinstance(value, _GENERATORS):
        raise Opaque
    if isinstance(value, enum.Enum):
        return value.value, {n: each for n, each in vars(value).items() if not _is_pythons(n)}
    if isinstance(value, MappingProxyType):
        return dict(value)
    if not is_users(kind):
        library = getattr(sys.modules.get(home_of(kind)), "__dict__", {})
        if any(value is each for each in list(library.values())):  # As `scipy.stats.norm` is.
            return None
        if hasattr(kind, "inlined_graph"):  # TorchScript, which cannot be pickled.
            return _of_script(value)
        if hasattr(kind, "__array__") and hasattr(kind, "detach"):
            return _of_tensor(value)
        if hasattr(kind, "__array__") and not isinstance(value, np.ndarray):
            return np.asarray(value), getattr(value, "axes", None)
    return _as_pickled(value)


def state_of(value: object) -> object:
    """A class's members, a method's owner, a library function's closure, an object's fields."""
    try:
        if isinstance(value, type):
            return _of_class(value)
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, FunctionType):
            return [cell.cell_contents for cell in value.__closure__ or ()]
        if isinstance(value, property):
            return value.fget
        if isinstance(value, functools.cached_property):
            return value.func
        if isinstance(value, staticmethod | classmethod):
            return value.__func__
        return type(value), _of_instance(value)
    except Exception:  # Objects refuse in ways of their own.
        raise Opaque from None
