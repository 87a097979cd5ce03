"""What the studies' results share: a sentence, and a view in a notebook."""

import copy
import html
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from sim.games.describe import rules_text
from sim.games.presets import read_rules
from sim.text import borrowed_passes


class Result:
    """`str` gives the answer in one line. `attrs` records what was played."""

    attrs: dict[str, Any]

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


def recorded(frame: pd.DataFrame, attrs: Mapping[str, Any]) -> pd.DataFrame:
    frame.attrs.update(copy.deepcopy(attrs).items())
    return frame


def amounts(unit: str, estimate: float, low: float, high: float) -> tuple[str, str]:
    """An advantage and its interval in words, to the digits that the interval supports."""
    times = 100 if unit == "matches" else 1
    half = times * (high - low) / 2
    digits = min(max(1 - math.floor(math.log10(half)), 1), 8) if half > 0 else 1
    middle, start, end = (f"{times * x:z,.{digits}f}" for x in (estimate, low, high))
    kind = "percentage points of wins a seat" if unit == "matches" else "points a seat and deal"
    return f"{middle} {kind}", f"95% interval {start} to {end}"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"
