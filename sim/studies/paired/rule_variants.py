"""For a sweep of rule options: the same deals under other rules, and what to measure of them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from sim.common.errors import SimError
from sim.common.inputs import Options
from sim.games.cards import RANKS, SUIT_NAMES, SUITS
from sim.games.in_words import option_text
from sim.games.options import card_point_pairs, named_points
from sim.games.pile import FindQueenRules
from sim.games.presets import read_overrides, read_rules
from sim.games.rules import Rules, TrickRules
from sim.players.learned.house import with_one_net
from sim.players.loading import read_seats
from sim.runs.job import Job, or_default
from sim.runs.kinds import kind_of
from sim.studies.paired.design import Contrast, average, measured
from sim.studies.paired.grid import Grid


def _changed(base: Rules, overrides: Mapping[str, Any], point: Mapping[str, Any]) -> Rules:
    """The rules with the point laid over the user's own overrides."""
    named = read_overrides(base.game, overrides)
    if isinstance(base, FindQueenRules):
        laid = read_overrides(base.game, point)
        draws = named.get("draws", {}) | laid.get("draws", {})
        return read_rules(base.game, named | laid | {"draws": draws})
    own = named_points(named.pop("card_points", ()))
    merged = named | {key: each for key, each in point.items() if "." not in key}
    if (swept := _points_at(point)) or own:
        for letter, suit in zip(SUITS, SUIT_NAMES, strict=True):
            cards = [rank + letter for rank in RANKS]
            if suit in swept and own.keys() >= set(cards):  # That is a suit, spelt out.
                own = {card: worth for card, worth in own.items() if card not in cards}
        merged["card_points"] = own | swept
    return read_rules(base.game, merged)


def _points_at(point: Mapping[str, Any]) -> dict[str, int]:
    parts = [(key.partition(".")[2], each) for key, each in point.items() if "." in key]
    return named_points(card_point_pairs(point.get("card_points")) + parts)


def _under(baseline: Job, rules: Rules) -> Job:
    seats = baseline.seats
    if isinstance(rules, TrickRules) and rules.shape != baseline.game.shape:
        if baseline.dealer is not None:
            raise SimError(
                "Given cards fit one table and pack, so those cannot be swept with them."
            )
        if rules.players != len(seats):
            if len(set(seats)) > 1:
                raise SimError("A sweep of the table's size takes one strategy for all seats.")
            seats = seats[:1] * rules.players
    return dataclasses.replace(baseline, rules=rules, seats=seats)


def _check_they_act(grid: Grid, points: Sequence[Rules], unit: str) -> None:
    """A row of zeros would pass for the finding that a rule does not matter."""
    idle = [rules.idle_options(unit) for rules in points]
    for name in grid.names:
        if all(name in each for each in idle):
            raise SimError(f"{name} changes nothing {idle[0][name]}.")
    choosing = any(rules.options().get("moon") == "choose" for rules in points)
    if choosing and "moon" in grid.names and unit != "matches":
        raise SimError(
            "moon=choose goes by the totals, so in a single deal it is moon=others. Give matches, "
            "not deals."
        )


def variants(baseline: Job, overrides: Options, grid: Grid) -> list[Job]:
    """A job for each point of the grid. A point that changes nothing gets `baseline` itself."""
    jobs = []
    for point in grid.points:
        rules = _changed(baseline.rules, overrides or {}, point)
        # This refuses a match that has no ending, or is over.
        kind_of(rules, baseline.unit, baseline.totals)
        jobs.append(baseline if rules == baseline.rules else _under(baseline, rules))
    _check_they_act(grid, [job.rules for job in jobs], baseline.unit)
    return jobs


def with_one_player(jobs: Sequence[Job], *, named: bool) -> list[Job]:
    """The same tables, where neither the default player nor the net of `learned` changes."""
    rules = dict(zip(jobs, with_one_net([job.game.rules for job in jobs]), strict=True))
    default = None if named else or_default(None, *rules.values())
    changed = {
        job: Job.of(job, read_seats(default, own.players) if default else job.seats, rules=own)
        for job, own in rules.items()
    }
    return [changed[job] for job in jobs]


def values_at(job: Job, names: Sequence[str], point: Mapping[str, Any]) -> list[Any]:
    """The point's values in one spelling: numbers and switches as such, the rest as text."""
    options, values = job.rules.options(), []
    for name in names:
        head, _, part = name.partition(".")
        if head == "draws":
            added = read_overrides(job.rules.game, {name: point[name]})[head]
            values.append(added[part] if part else option_text(added))
            continue
        value = _points_at(point)[part] if part else options[head]
        if name == "card_points":
            value = named_points(card_point_pairs(point[name])) or None
        values.append(value if isinstance(value, int) else option_text(value))
    return values


def contrasts_of(job: Job, everyone: Sequence[Job]) -> dict[str, Contrast]:
    """The measures that all these jobs have."""
    kind, sizes = job.kind, {each.kind.seats for each in everyone}
    contrasts: dict[str, Contrast] = {}
    for name in kind.swept:
        if not kind.measures[name].by_seat:
            contrasts[name] = measured(job, name)
            continue
        seats = {f"{name}_{seat}": measured(job, name, seat) for seat in range(min(sizes))}
        if name in ("score", *(each.name for each in kind.added)):
            contrasts[name] = average(measured(job, name, seat) for seat in range(kind.seats))
        contrasts |= seats
        if len(sizes) > 1:
            contrasts[f"{name}_last"] = measured(job, name, kind.seats - 1)
    return contrasts
