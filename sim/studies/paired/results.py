"""What the studies' results share: a sentence, and a view in a notebook."""

import copy
import html
import re
from typing import TypedDict

import pandas as pd

from sim.common.inputs import Attrs
from sim.common.text import borrowed_passes, decimals
from sim.games.in_words import rules_text
from sim.games.presets import read_rules

_SCALES = {
    "deals": (1, "points a seat and deal"),
    "matches": (100, "percentage points of wins a seat"),
}
_SETTINGS = re.compile(r":(\w+=[-+.\w]+,?)+$")


class Result:
    """`str` gives the answer in one line. `attrs` records what was played."""

    attrs: Attrs

    @property
    def seed(self) -> int:
        """The seed that repeats this study."""
        return self.attrs["seed"]

    def _answer(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self._answer() + self._remarks()

    def _remarks(self) -> str:
        return "".join(f" Note that {remark}." for remark in borrowed_passes(self.attrs))

    def _frames(self) -> dict[str, pd.DataFrame]:
        return {name: v for name, v in vars(self).items() if isinstance(v, pd.DataFrame)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def _repr_html_(self) -> str:
        game = rules_text(read_rules(self.attrs["game"], self.attrs["rules"]))
        parts = [f"<p><strong>{html.escape(str(self))}</strong></p>"]
        for name, frame in self._frames().items():
            table = frame.to_html(
                float_format="{:.4g}".format, max_rows=40, index=any(frame.index.names)
            )
            parts.append(f"<p><code>.{name}</code></p>{table}")
        parts.append(f"<p><small>{html.escape(game)}; seed {self.seed}</small></p>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Sizes(TypedDict):
    deals: int | None
    matches: int | None


def sizes(unit: str, count: int) -> Sizes:
    """A result's `deals` and `matches`."""
    return (
        {"deals": count, "matches": None} if unit == "deals" else {"deals": None, "matches": count}
    )


def size_in(attrs: Attrs) -> tuple[int, str]:
    """How much a study played, and of what."""
    return next((attrs[unit], unit) for unit in _SCALES if unit in attrs)


def short_names(attrs: Attrs) -> tuple[str, str]:
    """The two sides of a study. Variants of one strategy lose the settings that they share."""
    a, b = attrs["strategies"]
    names = [a["text"], b["text"]]
    base, other = (_SETTINGS.sub("", name) for name in names)
    of_a, of_b = (set(name.removeprefix(f"{base}:").split(",")) for name in names)
    if base == other and of_a & of_b and a["params"].keys() == b["params"].keys():
        differing = [key for key, value in a["params"].items() if value != b["params"][key]]
        own = (",".join(f"{key}={side['params'][key]}" for key in differing) for side in (a, b))
        names = [f"{base}:{settings}" if settings else base for settings in own]
    first, second = names
    return (first, second) if first != second else (f"{first} (a)", f"{second} (b)")


def with_attrs(frame: pd.DataFrame, attrs: Attrs) -> pd.DataFrame:
    frame.attrs.update(copy.deepcopy(attrs).items())
    return frame


def amounts(unit: str, estimate: float, low: float, high: float) -> tuple[str, str]:
    """An advantage and its interval in words, to the digits that the interval supports."""
    times, kind = _SCALES[unit]
    digits = decimals(times * (high - low) / 2)
    middle, start, end = (f"{times * x:z,.{digits}f}" for x in (estimate, low, high))
    return f"{middle} {kind}", f"95% interval {start} to {end}"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"
