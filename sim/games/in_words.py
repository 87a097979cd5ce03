"""Rule sets in words."""

import itertools
import json
from typing import Any, NamedTuple

from sim.common.text import counted
from sim.games.cards import RANKS, SUIT_NAMES, SUITS
from sim.games.presets import TITLES, read_rules
from sim.games.rules import MORE_DRAWS, FindQueenRules, Rules, TrickRules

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


class Topic(NamedTuple):
    """One part of the rules, and the options that decide it."""

    name: str
    text: str
    options: tuple[str, ...]


def _topic(name: str, options: str, *sentences: str) -> Topic:
    return Topic(name, " ".join(filter(None, sentences)), tuple(options.split()))


def _listed(things: list[str], word: str = "and") -> str:
    return f"{', '.join(things[:-1])} {word} {things[-1]}" if len(things) > 1 else things[0]


def _pass(rules: TrickRules) -> Topic:
    text = "Nobody passes."
    if rules.has_pass:
        cards, cycle = counted(rules.pass_cards, "cards"), ", ".join(rules.passing)
        way = f", deal by deal: {cycle}, and round again" if len(rules.passing) > 1 else f" {cycle}"
        side = "after" if rules.pass_offset("left") == 1 else "before"
        text = f"Everyone passes {cards}{way}. Left is the seat that plays {side} you."
    return _topic("Pass", "passing pass_cards direction", f"Play goes {rules.direction}.", text)


def _opening(rules: TrickRules) -> Topic:
    lead = "Whoever holds 2C leads it."
    if rules.opening == "after-dealer":
        lead = "The seat after the dealer leads."
    barred = "No penalty card may go on the first trick, unless no other card is legal."
    bars = rules.penalty_cards and not rules.first_trick_points
    return _topic("Opening", "opening first_trick_points", lead, barred if bars else "")


def _leads(rules: TrickRules) -> Topic:
    text = "Any suit may be led."
    if rules.hearts_must_break:
        breakers = "a heart or QS" if rules.queen_breaks_hearts else "a heart"
        hand = "hearts and QS" if rules.hearts_instead_of_queen else "hearts"
        text = f"Hearts may be led once {breakers} has been played, or from nothing but {hand}."
    return _topic("Leads", "hearts_must_break queen_breaks_hearts hearts_instead_of_queen", text)


def _tricks(rules: TrickRules) -> Topic:
    text = "Follow suit if you can. There are no trumps: the highest card of the suit led wins."
    if rules.trump != "none":
        duty = "you must play one if you can" if rules.must_trump else "you need not play one"
        text = (
            f"Follow suit if you can. {rules.trump.capitalize()} are trumps; when you cannot "
            f"follow, {duty}. The highest trump wins, or else the highest card of the suit led."
        )
    return _topic("Tricks", "trump must_trump", text, "The winner leads next.")


def _suit_values(rules: TrickRules, suit: str, name: str) -> str:
    """Such as "hearts +1 each", or "9H +9, TH to KH +10 each, AH +20"."""
    values = {rank + suit: rules.card_points.get(rank + suit, 0) for rank in RANKS}
    parts = []
    for value, group in itertools.groupby(values, values.__getitem__):
        run = list(group)
        cards = name if len(run) == len(RANKS) else f"{run[0]} to {run[-1]}"
        if value:
            parts.append(f"{cards} {value:+,} each" if len(run) > 1 else f"{run[0]} {value:+,}")
    return ", ".join(parts)


def _points(rules: TrickRules) -> Topic:
    suits = [_suit_values(rules, *each) for each in zip(SUITS, SUIT_NAMES, strict=True)]
    return _topic(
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
        return _topic("Moon", "moon", "No card works against the goal, so there is no moon.")
    total, named = sum(rules.card_points[card] for card in cards), []
    for suit, name in zip(SUITS, SUIT_NAMES, strict=True):
        held = [card for card in cards if card[1] == suit]
        named += [f"the {name}"] if len(held) == len(RANKS) else held
    result = {
        "others": f"they count 0 for that player and {total:+,} for each of the others",
        "flip": f"they count {-total:+,} instead of {total:+,}",
        "none": "they count as usual",
    }[rules.moon]
    lapses = rules.no_trick_bonus and rules.moon != "none"
    return _topic(
        "Moon",
        "moon",
        f"Penalty cards: {_listed(named)}. If one player takes them all, {result}.",
        "The points for taking no trick then lapse." if lapses else "",
    )


def _match(rules: TrickRules) -> Topic:
    options, endings = "target match_deals ties max_deals", []
    if rules.target is not None:
        beyond = "more" if rules.target > 0 else "less"
        endings.append(f"once a total is {rules.target:,} or {beyond}")
    if rules.match_deals is not None:
        endings.append(f"after {counted(rules.match_deals, 'deals')}")
    if not endings:
        return _topic("Match", options, "A match has no ending, so only single deals are played.")
    fixed = rules.ties == "share" and 0 < (rules.match_deals or 0) <= rules.max_deals
    return _topic(
        "Match",
        options,
        f"A match ends {_listed(endings, 'or')}, and the {rules.goal}est total wins.",
        "Tied seats share the win."
        if rules.ties == "share"
        else "After a tie for it, play goes on.",
        "" if fixed else f"After {counted(rules.max_deals, 'deals')} it stops, won by nobody.",
    )


def _find_queen(rules: FindQueenRules) -> list[Topic]:
    cards = {
        "joker": "the first joker",
        "king": "a king",
        "queen": "a spare queen",
        "jack": "a jack",
    }
    absent = {"joker": not rules.jokers, "queen": not rules.spare_queens}
    more = [f"{cards.get(k, k)} {draws}" for k, draws in MORE_DRAWS.items() if not absent.get(k)]
    spares = (
        "queen drawn is" if rules.spare_queens == 1 else f"{rules.spare_queens} queens drawn are"
    )
    deadly = f"The first {spares} spare; any later one" if rules.spare_queens else "Every queen"
    revival = {
        "last-returns": "is saved, and that second queen is shuffled back",
        "both-return": "is saved, and both queens are shuffled back",
        "none": "stays doomed, and that second queen is shuffled back",
    }[rules.revival]
    shared = rules.revival == "last-returns" and rules.players > 2
    return [
        _topic(
            "Pile",
            "players jokers",
            f"{rules.players} players draw in turn, seat 0 first, from 52 cards and "
            f"{counted(rules.jokers, 'jokers')}. Nobody has a decision to make.",
        ),
        _topic("Turn", "", f"A turn starts with one draw owed. Cards add more: {_listed(more)}."),
        _topic("Queens", "", f"{deadly} dooms its drawer, who is out when the turn ends."),
        _topic("Revival", "revival", f"A doomed player who draws another queen {revival}."),
        _topic(
            "End",
            "",
            "The game ends after the turn that leaves no queen in the pile.",
            "Those left share the win." if shared else "One player is left, and wins.",
        ),
    ]


def in_words(rules: Rules) -> list[Topic]:
    """The rules in force, topic by topic."""
    if isinstance(rules, FindQueenRules):
        return _find_queen(rules)
    assert isinstance(rules, TrickRules)
    return [topic(rules) for topic in (_pass, _opening, _leads, _tricks, _points, _moon, _match)]
