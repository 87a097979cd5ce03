"""Notices when a traced function keeps notes between calls, and takes them back.

A trace runs on paths that no deal has, so what it writes would mislead the same function later,
when it runs as plain Python.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from sim.compiler.graph import NotBranchFree

_LONGEST_WATCHED = 1000  # Longer ones are compared only at the end.


def _contents(container: Any) -> object:
    if isinstance(container, np.ndarray):
        return container.tobytes()
    values = container.values() if isinstance(container, dict) else ()
    return [*map(id, container), *map(id, values)]


class Snapshot:
    """Of the lists, dicts, sets and arrays that a function can reach."""

    def __init__(self, containers: Iterable[Any]) -> None:
        self._all = [(each, copy.copy(each), _contents(each)) for each in containers]
        sizes = (getattr(each, "size", None) or len(each) for each, _, _ in self._all)
        self._short = [
            n for n, size in zip(self._all, sizes, strict=True) if size <= _LONGEST_WATCHED
        ]

    def check(self, *, quickly: bool = True) -> None:
        for container, _, before in self._short if quickly else self._all:
            if _contents(container) != before:
                raise NotBranchFree(
                    "changes a variable outside itself",
                    "Work it out from the view each time, as with view.played_by.",
                )

    def restore(self) -> None:
        for container, saved, before in self._all:
            if _contents(container) == before:
                continue
            if isinstance(container, np.ndarray):
                container[...] = saved
            else:
                container.clear()
                (container.update if isinstance(saved, dict | set) else container.extend)(saved)
