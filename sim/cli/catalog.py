"""`queensim games` and `queensim strategies`."""

import inspect
import re
import shutil
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_pairs
from sim.cli.output import print_table, show
from sim.common.errors import SimError
from sim.common.text import printable

if TYPE_CHECKING:
    from sim.games.rules import Rules, TrickRules
    from sim.strategies.strategy import Strategy

Game = Annotated[str | None, typer.Argument(metavar="[GAME]", help="Default: all five.")]
Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME or FILE.py ...]", help="Default: the built-in players."),
]
InGame = Annotated[str, option("--game", "GAME", "Whose defaults to show. Default: hearts.")]
_MOST_IN_OVERVIEW = 8  # More parameters than this are only named, unless the player is asked for.


def _print_wrapped(text: str, label: str = "", indent: int = 2) -> None:
    width = max(min(shutil.get_terminal_size().columns, 100), 40)
    wrapper = textwrap.TextWrapper(width, f"  {label}".ljust(indent), " " * indent)
    wrapper.break_on_hyphens = wrapper.break_long_words = False
    joined = re.sub(r"(?<=[CDHS]) (?=[-+]\d)", "\0", printable(text))  # A card and its points.
    print(wrapper.fill(joined).replace("\0", " "))


def _show_rows(rows: list[dict[str, Any]], style: Style, facts: Mapping[str, Any]) -> None:
    import pandas as pd

    show(pd.DataFrame(rows, dtype=object), style, facts=facts)


def _topics(rules: "Rules") -> list[dict[str, str]]:
    from sim.games.in_words import in_words, option_text

    values = {name: option_text(value) for name, value in rules.options().items()}
    return [
        {
            "game": rules.game,
            "topic": topic.name,
            "text": topic.text,
            "options": " ".join(f"{name}={values[name]}" for name in topic.options),
        }
        for topic in in_words(rules)
    ]


def games(
    game: Game = None, rule: options.Rule = None, style: options.Format = Style.TABLE
) -> None:
    """Show the rules in force, in words. With a GAME, also the options that --rule sets."""
    from sim.games.in_words import rules_text
    from sim.games.presets import ALIASES, GAMES, read_rules

    if game is None and rule:
        raise SimError("--rule needs a game, as in `queensim games hearts --rule passing=none`.")
    chosen = [read_rules(name, read_pairs(rule)) for name in (GAMES if game is None else [game])]
    if style != Style.TABLE:
        each = [{"game": rules.game, "rules": rules.options()} for rules in chosen]
        rows = [row for rules in chosen for row in _topics(rules)]
        _show_rows(rows, style, {"games": each} if game is None else each[0])
        return
    for rules in chosen:
        aliases = "".join(f" (or {alias})" for alias in ALIASES if ALIASES[alias] == rules.game)
        print(f"{rules.game}{aliases}: {rules_text(rules)}\n")
        for row in _topics(rules):
            _print_wrapped(row["text"], row["topic"], 11)
            if game is not None and row["options"]:
                _print_wrapped(f"[{row['options'].replace(',', ', ')}]", indent=11)
        print()
    if game is None:
        print("`queensim games GAME` also shows the options, which --rule K=V changes.")
    else:
        print("Change an option in brackets with --rule K=V.")


def _players_named(name: str) -> list["Strategy"]:
    from sim.players.files import strategies_in
    from sim.players.loading import read_strategy
    from sim.strategies.strategy import code_of

    if not name.strip().lower().endswith(".py"):
        return [read_strategy(name)]
    found = strategies_in(name.strip()).values()
    return sorted(found, key=lambda player: code_of(player).play.__code__.co_firstlineno)


def _entry(player: "Strategy", rules: "TrickRules") -> dict[str, Any]:
    from sim.players.about import attrs_of, explain
    from sim.strategies.strategy import code_of

    facts = attrs_of(player, rules)
    entry = {
        "name": str(player),
        "version": facts["version"],
        "about": " ".join((inspect.getdoc(code_of(player).play) or "").split()),
        "params": {
            name: {"default": facts["params"][name], "low": p.low, "high": p.high, "help": p.help}
            for name, p in player.params.items()
        },
    }
    if not code_of(player).built_in:
        entry["speed"] = explain(player, rules.game, rules=rules.options())
    return entry


def _print_entry(entry: dict[str, Any], *, overview: bool) -> None:
    version = f" (version {entry['version']})" if entry["version"].isdigit() else ""
    print(f"\n{printable(entry['name'])}{version}")
    speeds = entry.get("speed", "").splitlines()
    for line in filter(None, [entry["about"], *speeds]):
        _print_wrapped(line)
    params = entry["params"]
    if not overview:
        print()
        print_table([{"parameter": name} | param for name, param in params.items()])
        return
    own = {name: param for name, param in params.items() if name != "mistakes"}
    if len(own) > _MOST_IN_OVERVIEW:
        _print_wrapped(
            f"{len(own)} parameters; `queensim strategies {entry['name']}` explains them:"
        )
        _print_wrapped(", ".join(f"{name}={p['default']}" for name, p in own.items()), indent=4)
        return
    for name, p in own.items():
        _print_wrapped(
            f"{name}={p['default']} ({p['low']:,} to {p['high']:,}): {p['help']}", indent=4
        )


def strategies(
    names: Names = None,
    game: InGame = "hearts",
    rule: options.Rule = None,
    style: options.Format = Style.TABLE,
) -> None:
    """List players with their parameters. For a file's, also say which speed each gets and why."""
    from sim.games.in_words import rules_text
    from sim.games.presets import read_trick_rules
    from sim.players.built_ins import BUILT_IN_NAMES
    from sim.strategies.strategy import MISTAKES

    rules = read_trick_rules(game, read_pairs(rule), purpose="A strategy")
    players = [player for name in names or BUILT_IN_NAMES for player in _players_named(name)]
    entries = [_entry(player, rules) for player in players]
    if style == Style.TABLE:
        print(f"Players in {rules_text(rules)}. Set parameters as NAME:key=value,key=value.")
        for entry in entries:
            _print_entry(entry, overview=not names)
        if not names:
            print(f"\nEvery player also has mistakes=0 (0 to 1): {MISTAKES.help}.")
    else:
        rows = [
            {"strategy": entry["name"], "parameter": name} | param
            for entry in entries
            for name, param in entry["params"].items()
        ]
        _show_rows(
            rows, style, {"game": rules.game, "rules": rules.options(), "strategies": entries}
        )


COMMANDS = [games, strategies]
