"""The five games, and a game's rules after a user's overrides."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from sim.common.errors import SimError, match_name, shown
from sim.common.inputs import whole_number
from sim.games.cards import FEWEST_SEATS, MOST_SEATS, NUMBERS, RANKS
from sim.games.options import by_card, card_point_pairs, is_off, named_points
from sim.games.pile import FindQueenRules, draw_pairs, named_draws
from sim.games.rules import Rules, TrickRules

FIND_QUEEN = "find-queen"
_FULL_CYCLE = ("left", "right", "across", "none")
_REMOVED = {3: "2D", 4: "none", 5: "2D 2C", 6: "2D 2C 3D 3C"}
_FACE_VALUES = range(2, 15)
_TRUMP_GAME_VALUES = [*range(2, 11), 10, 10, 10, 20]


def _suit(suit: str, values: Any, sign: int = 1) -> dict[str, int]:
    return {rank + suit: sign * value for rank, value in zip(RANKS, values, strict=True)}


_DAMA_POINTS = _suit("H", _FACE_VALUES, -1) | {"QS": -26}

TRICK_GAMES: dict[str, dict[str, Any]] = {
    "fekete-macska": {
        "goal": "low",
        "direction": "clockwise",
        "passing": _FULL_CYCLE,
        "opening": "two-of-clubs",
        "first_trick_points": False,
        "hearts_must_break": True,
        "card_points": _suit("H", [1] * 13) | {"QS": 13},
        "moon": "others",
        "target": 100,
    },
    "fekete-dama": {
        "goal": "high",
        "direction": "clockwise",
        "passing": _FULL_CYCLE,
        "trick_points": 10,
        "card_points": _DAMA_POINTS,
        "moon": "flip",
        "match_deals": 12,
    },
    "pikk-dama": {
        "goal": "high",
        "direction": "counterclockwise",
        "passing": "none",
        "trick_points": 10,
        "card_points": _DAMA_POINTS,
        "match_deals": 12,
    },
    "pikk-dama-trump": {
        "goal": "high",
        "direction": "counterclockwise",
        "passing": "none",
        "trump": "hearts",
        "card_points": _suit("H", _TRUMP_GAME_VALUES)
        | _suit("S", _TRUMP_GAME_VALUES, -1)
        | {"QS": -50},
        "match_deals": 12,
    },
}
GAMES = (*TRICK_GAMES, FIND_QUEEN)
ALIASES = {"hearts": "fekete-macska"}
TITLES = {
    "fekete-macska": "Hearts (Fekete macska)",
    "fekete-dama": "Fekete dáma",
    "pikk-dama": "Pikk dáma",
    "pikk-dama-trump": "Pikk dáma with trumps",
    FIND_QUEEN: "Find Queen",
}


def game_name(game: object) -> str:
    """The game's own name, however it was spelt."""
    name = match_name(game, [*GAMES, *ALIASES], "game")
    return ALIASES.get(name, name)


def option_name(game: str, name: object) -> str:
    """The name of one of this game's options, however it was spelt."""
    model = FindQueenRules if game == FIND_QUEEN else TrickRules
    return match_name(name, [each for each in model.model_fields if each != "game"], f"{game} rule")


def read_overrides(game: str, rules: object) -> dict[str, Any]:
    if not isinstance(rules, Mapping):
        raise SimError(
            f"rules must be a mapping such as {{'passing': 'none'}}, not {shown(rules)}."
        )
    overrides: dict[str, Any] = {}
    for key, value in rules.items():
        head, dot, card = key.partition(".") if isinstance(key, str) else (key, "", "")
        name = option_name(game, head)
        if name == "card_points":
            pairs = [(card, value)] if dot else card_point_pairs(value)
            overrides.setdefault(name, []).extend(pairs)
        elif name == "draws":
            pairs = [(card, value)] if dot else draw_pairs(value)
            overrides[name] = named_draws([*overrides.get(name, {}).items(), *pairs])
        elif dot:
            raise SimError(
                f"The rule {name} has no part {shown(card)}; only card_points and draws have parts."
            )
        elif name in overrides:
            raise SimError(f"The rule {name} is given twice.")
        else:
            overrides[name] = value
    return overrides


def _trick_options(game: str, overrides: dict[str, Any]) -> dict[str, Any]:
    preset = TRICK_GAMES[game]
    if not all(is_off(overrides.get(ending)) for ending in ("target", "match_deals")):
        preset = preset | {"target": None, "match_deals": None}
    seats = whole_number(overrides.get("players", 4), "players", FEWEST_SEATS, MOST_SEATS)
    if overrides.get("remove") is None:
        overrides = overrides | {"remove": _REMOVED[seats]}
    if seats % 2 and preset["passing"] == _FULL_CYCLE:
        preset = preset | {"passing": tuple(each for each in _FULL_CYCLE if each != "across")}
    points = preset["card_points"] | by_card(named_points(overrides.get("card_points", [])))
    # One spelling for one rule set: pack order, and a zero only where it overrides the game.
    listed = [card for card in NUMBERS if points.get(card) or card in preset["card_points"]]
    return preset | overrides | {"card_points": {card: points[card] for card in listed}}


def read_rules(game: object, rules: object = None) -> Rules:
    """The full rules of `game` with the overrides in `rules`."""
    name = game_name(game)
    overrides = read_overrides(name, {} if rules is None else rules)
    try:
        if name == FIND_QUEEN:
            return FindQueenRules(game=name, **overrides)
        return TrickRules(game=name, **_trick_options(name, overrides))
    except ValidationError as error:
        problems = [str(each.get("ctx", {}).get("error", each["msg"])) for each in error.errors()]
        raise SimError(" ".join(problems)) from None


def read_trick_rules(game: object, rules: object = None, *, purpose: str) -> TrickRules:
    """The same for work that only a trick game allows; `purpose` names it in the error."""
    found = read_rules(game, rules)
    if not isinstance(found, TrickRules):
        raise SimError(
            f"{purpose} needs a trick game ({', '.join(TRICK_GAMES)}): "
            f"{FIND_QUEEN} has no hands, decisions or scores."
        )
    return found
