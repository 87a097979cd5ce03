"""queensim: Monte Carlo for Hearts, three Hungarian relatives and Find Queen.

The public names are those listed here, in `sim.kit` and in `sim.plots`. All other modules are
private. Names load on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sim.common.errors import SimError as SimError
from sim.common.memory import importing
from sim.version import __version__ as __version__

if TYPE_CHECKING:
    from sim.learning.env import Env as Env
    from sim.learning.env import SingleEnv as SingleEnv
    from sim.learning.train import train as train
    from sim.runs.plays import plays as plays
    from sim.runs.simulate import matches as matches
    from sim.runs.simulate import simulate as simulate
    from sim.runs.simulate import summarize as summarize
    from sim.stepwise.table import Table as Table
    from sim.storage.store import load as load
    from sim.storage.store import store as store
    from sim.studies.advise import advise as advise
    from sim.studies.compare import compare as compare
    from sim.studies.exact import exact as exact
    from sim.studies.luck import luck as luck
    from sim.studies.measure import measure as measure
    from sim.studies.review import review as review
    from sim.studies.sweep import sweep as sweep
    from sim.studies.tournament import tournament as tournament
    from sim.studies.tune import tune as tune
    from sim.studies.what_if import what_if as what_if

_HOMES = {
    "Env": "sim.learning.env",
    "SingleEnv": "sim.learning.env",
    "Table": "sim.stepwise.table",
    "advise": "sim.studies.advise",
    "compare": "sim.studies.compare",
    "exact": "sim.studies.exact",
    "load": "sim.storage.store",
    "luck": "sim.studies.luck",
    "matches": "sim.runs.simulate",
    "measure": "sim.studies.measure",
    "plays": "sim.runs.plays",
    "review": "sim.studies.review",
    "simulate": "sim.runs.simulate",
    "store": "sim.storage.store",
    "summarize": "sim.runs.simulate",
    "sweep": "sim.studies.sweep",
    "tournament": "sim.studies.tournament",
    "train": "sim.learning.train",
    "tune": "sim.studies.tune",
    "what_if": "sim.studies.what_if",
}
_MODULES = ("kit", "plots")
__all__ = ["SimError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"sim.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    with importing():
        globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])
