"""The `swing` of a measure's bounds: how far from its mean an unseen outcome is taken to lie.

The rules of Find Queen allow far longer games than ever occur, so its lengths have a swing of their
own. A measure that is computed from them inherits it.
"""

import math
from collections.abc import Sequence

from sim.compiler.graph import Lanes, Value, lift
from sim.compiler.program import needed

LENGTH_SWING, REVIVALS_SWING = 30, 3  # For each deck.


def with_swing(value: Lanes, swing: int) -> Lanes:
    """The same value, marked for `swing_of`."""
    return Lanes("same", (value,), value.low, value.high, value.kind, swing)


def _inherited(value: Lanes, swings: Sequence[float]) -> float:
    """From the swings of its arguments. It is infinite where the operation could jump."""
    match value.op, value.args:
        case "same", _ if isinstance(value.data, int):
            return value.data
        case "same" | "add" | "sub", _:
            return sum(swings)
        case "max" | "min", _:
            return max(swings)
        case "mul", (a, b) if "const" in (a.op, b.op):
            return max(swings) * abs(a.low if a.op == "const" else b.low)
        case "div", (_, divisor) if divisor.op == "const":
            return swings[0] / abs(divisor.low)
    return math.inf


def swing_of(values: Sequence[Value]) -> float:
    """The greatest of these values' swings, or infinity if it says no more than their ranges do."""
    lifted = [lift(each) for each in values]
    swings: dict[int, float] = {}
    for value in needed(lifted):
        inherited = _inherited(value, [swings[arg.serial] for arg in value.args])
        swings[value.serial] = min(inherited, value.high - value.low)
    greatest = max(swings[each.serial] for each in lifted)
    if greatest == max(each.high - each.low for each in lifted):
        return math.inf
    # Records may differ by a constant, as in `turns + 100 * seat`.
    return greatest + max(each.low for each in lifted) - min(each.low for each in lifted)
