"""Rule sets in words."""

import itertools
import json
from typing import Any

from sim.common.text import counted
from sim.games.cards import RANKS, SUIT_NAMES, SUITS, names_in
from sim.games.pile import FindQueenRules, pile_in_words
from sim.games.presets import TITLES, read_rules
from sim.games.rules import Rules, TrickRules
from sim.games.topics import Topic, joined_by, topic

_OF_MOONS = "moon moon_points sun_points"
_ENDINGS = ("target", "match_deals")


def changed_options(rules: Rules) -> dict[str, str]:
    """The overrides that turn the game's preset into these rules, as `--rule` takes them."""
    preset, options = read_rules(rules.game).options(), rules.options()
    if isinstance(rules, TrickRules):  # The size of the table brings its own pack and passes.
        preset = read_rules(rules.game, {"players": rules.players}).options() | {"players": 4}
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
        return ",".join(f"{card}:{points}" for card, points in value.items()) or "none"
    if isinstance(value, list):
        return ",".join(value) or "none"
    return "none" if value is None else json.dumps(value).strip('"')


def named_options(rules: Rules) -> dict[str, str]:
    """The options that a caption gives. Find Queen has no one standard, so it always names some."""
    always = ("players", "jokers", "revival") if isinstance(rules, FindQueenRules) else ()
    return {name: option_text(getattr(rules, name)) for name in always} | changed_options(rules)


def rules_text(rules: Rules) -> str:
    """The game's title with what was changed."""
    changes = named_options(rules)
    return ", ".join([TITLES[rules.game], *(f"{name}={text}" for name, text in changes.items())])


def _table(rules: TrickRules) -> Topic:
    without = f", from a pack without {joined_by(list(rules.remove))}" if rules.remove else ""
    text = f"{rules.players} players get {rules.shape.hand} cards each{without}."
    return topic("Table", "players remove", text)


def _pass(rules: TrickRules) -> Topic:
    text = "Nobody passes."
    if rules.has_pass:
        cards, cycle = counted(rules.pass_cards, "cards"), ", ".join(rules.passing)
        way = f", deal by deal: {cycle}, and round again" if len(rules.passing) > 1 else f" {cycle}"
        side = "after" if rules.pass_offset("left") == 1 else "before"
        text = f"Everyone passes {cards}{way}. Left is the seat that plays {side} you."
    return topic("Pass", "passing pass_cards direction", f"Play goes {rules.direction}.", text)


def _opening(rules: TrickRules) -> Topic:
    lead = f"Whoever holds {names_in(rules.shape.pack)[0]} leads it."
    if rules.opening == "after-dealer":
        lead = "The seat after the dealer leads."
    barred = "No penalty card may go on the first trick, unless no other card is legal."
    bars = rules.penalty_cards and not rules.first_trick_points
    return topic("Opening", "opening first_trick_points", lead, barred if bars else "")


def _leads(rules: TrickRules) -> Topic:
    text = "Any suit may be led."
    if rules.hearts_must_break:
        breakers = "a heart or QS" if rules.queen_breaks_hearts else "a heart"
        hand = "hearts and QS" if rules.hearts_instead_of_queen else "hearts"
        text = f"Hearts may be led once {breakers} has been played, or from nothing but {hand}."
    return topic("Leads", "hearts_must_break queen_breaks_hearts hearts_instead_of_queen", text)


def _tricks(rules: TrickRules) -> Topic:
    text = "Follow suit if you can. There are no trumps: the highest card of the suit led wins."
    if rules.trump != "none":
        duty = "you must play one if you can" if rules.must_trump else "you need not play one"
        text = (
            f"Follow suit if you can. {rules.trump.capitalize()} are trumps; when you cannot "
            f"follow, {duty}. The highest trump wins, or else the highest card of the suit led."
        )
    return topic("Tricks", "trump must_trump", text, "The winner leads next.")


def _suit_values(rules: TrickRules, suit: str, name: str) -> str:
    """Such as "hearts +1 each", or "9H +9, TH to KH +10 each, AH +20"."""
    values = {rank + suit: rules.points_in_pack.get(rank + suit, 0) for rank in RANKS}
    parts = []
    for value, group in itertools.groupby(values, values.__getitem__):
        run = list(group)
        cards = name if len(run) == len(RANKS) else f"{run[0]} to {run[-1]}"
        if value:
            parts.append(f"{cards} {value:+,} each" if len(run) > 1 else f"{run[0]} {value:+,}")
    return ", ".join(parts)


def _points(rules: TrickRules) -> Topic:
    suits = [_suit_values(rules, *each) for each in zip(SUITS, SUIT_NAMES, strict=True)]
    return topic(
        "Points",
        "goal trick_points no_trick_bonus card_points",
        f"A {rules.goal} score is good.",
        f"Each trick counts {rules.trick_points:+,}." if rules.trick_points else "",
        f"Cards taken count: {'; '.join(filter(None, suits)) or 'nothing'}.",
        f"Taking no trick counts {rules.no_trick_bonus:+,}." if rules.no_trick_bonus else "",
    )


def _moon(rules: TrickRules) -> Topic:
    cards = rules.penalty_cards
    if not cards:
        return topic("Moon", _OF_MOONS, "No card works against the goal, so there is no moon.")
    total, stake, named = rules.stake, rules.moon_stake(), []
    for suit, name in zip(SUITS, SUIT_NAMES, strict=True):
        held = [card for card in cards if card[1] == suit]
        named += [f"the {name}"] if len(held) == len(RANKS) else held
    to_others = f"they count 0 for that player and {stake:+,} for each of the others"
    sun = rules.sun_points and rules.moon != "none"
    result = {
        "others": to_others,
        "flip": f"they count {-stake:+,} instead of {total:+,}",
        "choose": f"{to_others}; but if that would end the match with that player not among its "
        f"winners, they count {-stake:+,} for that player alone",
        "none": "they count as usual",
    }[rules.moon]
    lapses = rules.no_trick_bonus and rules.moon != "none"
    return topic(
        "Moon",
        _OF_MOONS,
        f"Penalty cards: {joined_by(named)}. If one player takes them all, {result}.",
        f"With every trick too, it is {rules.sun_points:,} points instead." if sun else "",
        "The points for taking no trick then lapse." if lapses else "",
    )


def _match(rules: TrickRules) -> Topic:
    options, endings = "target reset_to match_deals ties max_deals", []
    if rules.target is not None:
        beyond = "more" if rules.target > 0 else "less"
        endings.append(f"once a total is {rules.target:,} or {beyond}")
    if rules.match_deals is not None:
        endings.append(f"after {counted(rules.match_deals, 'deals')}")
    if not endings:
        return topic("Match", options, "A match has no ending, so only single deals are played.")
    fixed = rules.ties == "share" and 0 < (rules.match_deals or 0) <= rules.max_deals
    return topic(
        "Match",
        options,
        f"A match ends {joined_by(endings, 'or')}, and the {rules.goal}est total wins.",
        ""
        if rules.reset_to is None
        else f"A total of exactly {rules.target:,} first becomes {rules.reset_to:,}.",
        "Tied seats share the win."
        if rules.ties == "share"
        else "After a tie for it, play goes on.",
        "" if fixed else f"After {counted(rules.max_deals, 'deals')} it stops, won by nobody.",
    )


def in_words(rules: Rules) -> list[Topic]:
    """The rules in force, topic by topic."""
    if isinstance(rules, FindQueenRules):
        return pile_in_words(rules)
    assert isinstance(rules, TrickRules)
    return [
        part(rules) for part in (_table, _pass, _opening, _leads, _tricks, _points, _moon, _match)
    ]
