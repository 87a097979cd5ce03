"""Paired experiments: the same deals played twice, with one seat choosing differently.

Comparing the deals where a player chose to pass the queen with those where they kept her would
mostly compare their hands. A report's rows come from `what_if`, and those of `sim.plots` from a
user's own two frames.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import SIDES, Chart, Finding, records
from sim.charts.queen import PASSES, WITH_HER, random_only, spades_words
from sim.charts.rows import Rows
from sim.charts.sources import DEALS, Frames, Run, each, estimate_of, run_of
from sim.charts.wording import CELLS, MARKS, beyond, points, ranked, sides, within
from sim.charts.words import in_letters, message, say
from sim.common.errors import SimError
from sim.engine.tricks.scoring import score_bounds
from sim.stats.estimates import Estimate

_COLUMNS = ("deal", "passing", "score_0", "queen_dealt", "queen_holder", "dealt_spades")
_MOST_SPADES = 6  # Longer suits are too rare to split by the way of the pass.
_BOTH_WAYS = message("Each deal is played twice, once for each choice.")


def _maxim(during: str, when: str, choose: str) -> dict[str, Any]:
    return {"during": during, "when": when, "choose": choose, "instead": f"~({choose})"}


_BY_WAY = {"to": "pass_to"}
_RANDOM_PASS = {"during": "pass", "choose": "legal", "instead": "random_card(legal)"}
RANDOM_PASSES = _RANDOM_PASS | {"by": _BY_WAY}, _RANDOM_PASS
QUEEN_PASS = _maxim("pass", "QS in hand", "QS")
QUEEN_PASS["by"] = {"spades": f"min(count(hand & SPADES), {_MOST_SPADES})"} | _BY_WAY
MAXIMS = {
    message("Never pass a low spade"): _maxim("pass", "hand & below(QS)", "~below(QS)"),
    message("Never pass the ace of clubs"): _maxim("pass", 'cards("AC") in hand', '~cards("AC")'),
    message("Keep a club for the first trick"): _maxim(
        "pass", "count(legal & CLUBS) == 1", "~CLUBS"
    ),
    message("Lead low spades to flush out the queen"): _maxim(
        "play",
        "leading and QS in unseen and hand & SPADES and hand & SPADES in below(QS)",
        "SPADES",
    ),
    message("Duck the second round of clubs or diamonds"): _maxim(
        "play", "legal in led - HEARTS - SPADES and count(played & led - trick) == 4", "~beating"
    ),
    message("Stop a moon at any price"): _maxim(
        "play",
        "max(scores[1:]) == sum(scores) > 0 and points(trick) and legal & beating",
        "beating",
    ),
}


def _start(found: Rows, table: pd.DataFrame) -> pd.DataFrame:
    """Begin the run of a what-if, and name the ways of its passes."""
    rules = found.start(Run(table.attrs, table.attrs["deals"])).rules
    ways = {rules.pass_offset(way): way for way in rules.passing}
    return table.assign(way=table["to"].map(ways)) if "to" in table else table


def _pairs(found: Rows, ones: Frames, others: Frames) -> Iterator[tuple[Any, Any, str]]:
    """Each pair of frames, and a note on who played."""
    for one, other in itertools.zip_longest(each(ones), each(others)):
        run, twin = (run_of(frame, DEALS, *_COLUMNS) for frame in (one, other))
        same = [(r.rules, r.seed, r.given, r.seats[1:]) for r in (run, twin)]
        if same[0] != same[1] or not np.array_equal(one["deal"], other["deal"]):
            raise SimError(
                "A paired chart needs the same deals played twice: give both frames the same "
                "game, rules, deals, seed and other seats."
            )
        if not found.start(run).rules.has_pass:
            raise SimError(f"{run.game} has no pass. Set the rule passing, or choose another game.")
        twice = message("Each deal is played twice, with {one} and then {other} in one seat.")
        yield one, other, say(twice, one=run.seats[0], other=twin.seats[0])


def _gain(run: Run, one: pd.DataFrame, other: pd.DataFrame, among: pd.Series) -> Estimate:
    """How much better seat 0 scored in the first frame."""
    gains = one["score_0"].to_numpy(np.int64) - other["score_0"].to_numpy()
    bounds = score_bounds(run.rules) - score_bounds(run.rules)
    return run.mean(run.rules.sign * gains[among.to_numpy()], bounds)


def _queen_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    """The title follows the clear cells, so that it never says more than their colours."""
    rows = rows.assign(side=sides(rows), length=rows["spades"].str[0].astype(int))
    gains, losses = rows[rows["side"] > 0], rows[rows["side"] < 0]
    if gains.empty:
        return Finding(say("Passing the queen does not pay")) if (rows["side"] < 0).all() else None
    best = ranked(gains)[-1]
    fields = {"hand": best.key, "way": best.series, "points": points(best.estimate)}
    sentence = say("With {hand}, passing her {way} saves {points} points.", **fields)
    for _, same in gains.groupby("length"):
        if len(worse := losses[losses["length"] == same["length"].iloc[0]]):
            fields = {"hand": same["key"].iloc[0], "way": ranked(same)[-1].series}
            turn = message("With {hand}, it pays to pass her {way}, but not {other}.")
            sentence += " " + say(turn, other=ranked(worse)[0].series, **fields)
    clear = rows.groupby("length")["side"].agg(["min", "max"])
    most = int((clear["min"] > 0).cummin().sum()) if clear.index[0] == 1 else 0
    # The claim is the length at which the advice turns. It lies between the clear cases.
    keep = min(clear.index[clear["max"] < 0], default=_MOST_SPADES + 1)
    claim = sentence, (most + keep) / 2, (keep - most) / 2 - 0.1
    if most == _MOST_SPADES:
        return Finding(say("Pass the queen, whatever your spades"), *claim)
    if most > 1:
        return Finding(
            say("With up to {count} spades, pass the queen", count=in_letters(most)), *claim
        )
    if len(losses) and losses["length"].min() > gains["length"].max():
        return Finding(say("Pass the queen only when you are short of spades"), *claim)
    return None


def _add_cell(found: Rows, gain: Estimate, spades: int, way: str) -> None:
    length = f"{spades}{'+' * (spades == _MOST_SPADES)}"
    found.add(gain, spades=length, passing=way, key=spades_words(length), series=say(PASSES[way]))


def _queen_chart(found: Rows, twice: str) -> Chart:
    rows = found.rows.assign(order=found.rows["passing"].map(list(PASSES).index))
    rows = rows.assign(colour=sides(rows).map(SIDES)).sort_values(["run", "spades", "order"])
    return found.chart(
        say("Should you pass the queen?"),
        _queen_finding,
        f"{say('points saved by passing Q♠ instead of keeping her.')} {say(WITH_HER)}",
        found.panels("heatmap", rows, baseline=0),
        twice,
        say(CELLS),
        within(rows),
        random_only(found.drawn),
    )


def queen_what_ifs(tables: Iterable[pd.DataFrame]) -> Chart:
    found = Rows()
    for table in tables:
        for row in records(_start(found, table)):
            _add_cell(found, estimate_of(row), row.spades, row.way)
    return _queen_chart(found, say(_BOTH_WAYS))


def queen_passing(passed: Frames, kept: Frames) -> Chart:
    """Draw what it is worth to pass Q♠ and not keep her, by spades and by the way of the pass.

    `passed` and `kept` are frames of `simulate` with the same deals and other seats. The deals that
    count are those where seat 0 passes her in the first and keeps her in the second.

    >>> def play(first):
    ...     return sim.simulate("hearts", 1000, seats=[first, *["careful"] * 3], seed=1)
    >>> figure = sim.plots.queen_passing(play("lowest"), play("highest"))
    """
    found, notes = Rows(), []
    for one, other, twice in _pairs(found, passed, kept):
        notes.append(twice)
        tried = (one["queen_dealt"] == 0) & (one["queen_holder"] != 0)
        tried &= other["queen_holder"].to_numpy() == 0
        if not tried.any():
            raise SimError(
                f"In no deal of {found.runs[-1].game}, out of {len(one):,}, does seat 0 pass Q♠ in "
                "the first frame and keep her in the second. Check their order, or play more deals."
            )
        lengths = one["dealt_spades"].clip(upper=_MOST_SPADES)
        for spades, way in itertools.product(range(1, _MOST_SPADES + 1), PASSES):
            if (among := tried & (lengths == spades) & (one["passing"] == way)).any():
                _add_cell(found, _gain(found.runs[-1], one, other, among), spades, way)
    return _queen_chart(found, " ".join(dict.fromkeys(notes)))


def _value_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    overall = records(rows)[-1]
    title = say("The chosen pass saves {points} points a deal", points=points(overall.estimate))
    if overall.estimate < 0:
        title = say("The chosen pass costs {points} points a deal", points=points(overall.estimate))
    return Finding(title, claim=np.sign(overall.estimate)) if beyond(overall, 0) else None


def _value_chart(found: Rows, subtitle: str, twice: str) -> Chart:
    rows = found.rows.assign(key=[say(PASSES[way]) for way in found.rows["passing"]])
    panels = found.panels("bars", rows.assign(colour=sides(rows).map(SIDES)), baseline=0)
    question = say("What is a good pass worth?")
    return found.chart(question, _value_finding, subtitle, panels, twice, within(rows))


def passing_what_ifs(pairs: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> Chart:
    """From two tables for each run: by the way of the pass, and over all deals."""
    found = Rows()
    for by_way, overall in pairs:
        for row in records(pd.concat([_start(found, by_way), overall.assign(way="any")])):
            found.add(estimate_of(row), passing=row.way)
    subtitle = say("points saved by choosing the cards to pass, against passing at random.")
    return _value_chart(found, subtitle, say(_BOTH_WAYS))


def passing_value(chosen: Frames, other: Frames) -> Chart:
    """Draw what seat 0 gains by one way to pass over another.

    `chosen` and `other` are frames of `simulate` with the same deals and other seats.

    >>> def play(first):
    ...     return sim.simulate("hearts", 1000, seats=[first, *["careful"] * 3], seed=1)
    >>> figure = sim.plots.passing_value(play("careful"), play("careful:guards=9"))
    """
    found, notes = Rows(), []
    for one, two, twice in _pairs(found, chosen, other):
        notes.append(twice)
        run, passed = found.runs[-1], one["passing"] != "none"
        if not passed.any():
            raise SimError(f"None of these deals of {run.game} has a pass. Play more deals.")
        for way in PASSES:
            if (among := passed & ((one["passing"] == way) | (way == "any"))).any():
                found.add(_gain(run, one, two, among), passing=way)
    subtitle = say("points saved by one way to pass, against another.")
    return _value_chart(found, subtitle, " ".join(dict.fromkeys(notes)))


def _maxims_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    worst = ranked(rows)[0]
    if worst.estimate > 0 or not beyond(worst, 0, len(rows)):
        return None
    loss = points(worst.estimate)
    sentence = say("Following it costs {points} points in a deal where it arises.", points=loss)
    title = say("This maxim backfires: “{maxim}”", maxim=worst.key)
    return Finding(title, sentence, list(MAXIMS).index(worst.maxim))


def maxims(runs: Iterable[Sequence[pd.DataFrame]]) -> Chart:
    """From the table of `what_if` for each of `MAXIMS`, in each run."""
    found = Rows()
    for tables in runs:
        _start(found, tables[0])
        for maxim, row in zip(MAXIMS, records(pd.concat(tables)), strict=True):
            found.add(estimate_of(row), maxim=maxim, arises=row.arises, key=say(maxim))
    rows = found.rows.sort_values(["run", "estimate"], ascending=[True, False])
    return found.chart(
        say("Which of the old maxims pay?"),
        _maxims_finding,
        say("points saved by following a maxim rather than breaking it, per deal where it arises."),
        found.panels("bars", rows.assign(colour=sides(rows).map(SIDES)), baseline=0),
        say(_BOTH_WAYS),
        say(MARKS),
        within(rows),
    )
