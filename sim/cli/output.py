"""Results on standard output, as a table, JSON or CSV."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sim.cli.options import Style
from sim.common.inputs import Attrs
from sim.common.text import borrowed_passes, counted, decimals, printable, spreadsheet_safe

if TYPE_CHECKING:
    from pandas import DataFrame

_ROUNDED_BY_ERROR = ("estimate", "advantage", "difference", "se", "low", "high")


def _cell(name: str, value: Any, error: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else printable(str(value))
    if isinstance(value, int):
        return f"{value:,}"
    if name in ("p_value", "p_holm") and value < 0.0001:
        return "< 0.0001"
    if name in _ROUNDED_BY_ERROR and isinstance(error, float) and 0 < error < math.inf:
        return f"{value:.{decimals(error)}f}"
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows as aligned text. An estimate shows the digits that its `se` supports."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in rows[0] if rows else ():
        numeric = all(isinstance(row[name], int | float | None) for row in rows)
        table.add_column(
            Text(printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_cell(name, value, row.get("se"))) for name, value in row.items()))
    console = Console(width=None if sys.stdout.isatty() else 500)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def caption(attrs: Attrs) -> str:
    """One line that says what was played: the game, changed rules, seats and seed."""
    from sim.games.in_words import rules_text
    from sim.games.presets import read_rules

    seats = list(attrs.get("seats") or ())
    parts = [rules_text(read_rules(attrs["game"], attrs["rules"]))]
    parts += [f"seats {' '.join(seats if len(set(seats)) > 1 else seats[:1])}"] if seats else []
    parts += borrowed_passes(attrs) if seats else []  # A study says it in its sentence.
    parts += [f"given {attrs['given']}"] if attrs.get("given") else []
    parts += [f"{attrs['repeats']['distinct']:,} distinct"] if "repeats" in attrs else []
    parts += [f"from totals {', '.join(map(str, attrs['totals']))}"] if attrs.get("totals") else []
    parts += (
        [f"after {counted(attrs['deals_played'], 'deals')}"] if attrs.get("deals_played") else []
    )
    parts += [f"seed {attrs['seed']}"] if "seed" in attrs else []
    return "; ".join(parts)


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def show(
    frame: "DataFrame", style: Style, *lines: str, facts: Mapping[str, Any] | None = None
) -> None:
    """Print a frame, with its index if that has a name.

    A table comes under `lines`; beside CSV they go to standard error, so that the seed is not
    lost. JSON is one object: `frame.attrs`, `facts`, and the `rows`.
    """
    flat = frame.reset_index() if any(frame.index.names) else frame
    rows = flat.astype(object).where(flat.notna(), None).to_dict("records")
    if style == Style.JSON:
        print(json.dumps(_finite({**frame.attrs, **(facts or {}), "rows": rows}), indent=2))
        return
    for line in lines:
        print(printable(line), file=sys.stderr if style == Style.CSV else sys.stdout)
    if style == Style.CSV:
        print(spreadsheet_safe(flat).to_csv(index=False, lineterminator="\n"), end="")
    else:
        print()
        print_table(rows)
