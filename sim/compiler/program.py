"""A recorded computation as a flat list of instructions, each done once."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sim.compiler.graph import Lanes

Row = int | tuple[str, int]  # A row of a record, or ("at step", the first of one for each step).


class Instruction(NamedTuple):
    op: str
    args: tuple[int, ...]  # Earlier instructions, by position.
    low: Any
    high: Any
    kind: str
    data: Any  # Which row, constant or input it is.


class Program(NamedTuple):
    """Its text identifies it: equal programs compile to equal code."""

    instructions: list[Instruction]
    stores: list[tuple[Row, int]]
    results: list[int]


def needed(roots: Iterable[Lanes]) -> list[Lanes]:
    found: dict[int, Lanes] = {}
    waiting = list(roots)
    while waiting:
        value = waiting.pop()
        if value.serial not in found:
            found[value.serial] = value
            waiting.extend(value.args)
    return [found[serial] for serial in sorted(found)]


def flatten(stores: Iterable[tuple[Row, Lanes]], results: Sequence[Lanes]) -> Program:
    """What `stores` and `results` depend on, in the order written, without repeats."""
    stores = list(stores)
    positions: dict[Instruction, int] = {}
    placed: dict[int, int] = {}

    def place(value: Lanes) -> int:
        if value.serial not in placed:
            args = tuple([place(arg) for arg in value.args])
            instruction = Instruction(value.op, args, value.low, value.high, value.kind, value.data)
            placed[value.serial] = positions.setdefault(instruction, len(positions))
        return placed[value.serial]

    for value in needed([*(value for _, value in stores), *results]):
        if value.args:  # A load waits for its first use, which spares a register.
            place(value)
    stored = [(row, place(value)) for row, value in stores]
    returned = [place(value) for value in results]
    return Program(list(positions), stored, returned)
