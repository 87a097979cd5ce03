"""Rule sets in words."""

import json
from typing import Any

from sim.games.presets import TITLES, read_rules
from sim.games.rules import FindQueenRules, Rules

_ENDINGS = ("target", "match_deals")


def changed_options(rules: Rules) -> dict[str, str]:
    """The overrides that turn the game's preset into these rules, as `--rule` takes them."""
    preset, options = read_rules(rules.game).options(), rules.options()
    changed = {name: value for name, value in options.items() if value != preset[name]}
    if changed.keys() & set(_ENDINGS):  # Naming one ending replaces the game's own.
        changed |= {name: options[name] for name in _ENDINGS if options[name] is not None}
    if points := changed.pop("card_points", None):
        old = preset["card_points"]
        changed |= {f"card_points.{c}": v for c, v in points.items() if v != old.get(c, 0)}
    return {name: option_text(value) for name, value in changed.items()}


def option_text(value: Any) -> str:
    """An option's value as it is typed."""
    if isinstance(value, dict):
        return ",".join(f"{card}:{points}" for card, points in value.items())
    if isinstance(value, list):
        return ",".join(value)
    return "none" if value is None else json.dumps(value).strip('"')


def rules_text(rules: Rules) -> str:
    """The game's title with what was changed. Find Queen always names its reading and jokers."""
    if isinstance(rules, FindQueenRules):
        changes = {name: option_text(value) for name, value in rules.options().items()}
    else:
        changes = changed_options(rules)
    return ", ".join([TITLES[rules.game], *(f"{name}={text}" for name, text in changes.items())])
