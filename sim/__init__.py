"""queensim: Monte Carlo for Hearts, three Hungarian relatives and Find Queen.

The public names are those listed here, in `sim.kit` and in `sim.plots`. All other modules are
private. Names load on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sim.errors import SimError as SimError
from sim.version import __version__ as __version__

if TYPE_CHECKING:
    from sim.runs.api import matches as matches
    from sim.runs.api import simulate as simulate
    from sim.runs.api import summarize as summarize

_HOMES = {
    "matches": "sim.runs.api",
    "simulate": "sim.runs.api",
    "summarize": "sim.runs.api",
}
_MODULES = ("kit", "plots")
__all__ = ["SimError", *_HOMES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"sim.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])
