"""`tournament`: every strategy against every other, on the same deals."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import Attrs, Count, Options
from sim.common.text import counted
from sim.games.rules import TrickRules
from sim.players.about import identity_of
from sim.runs.dealers import Given
from sim.runs.playing import Scheduler, open_runner
from sim.runs.setup import read_setup
from sim.stats.estimates import ALPHA, Sample
from sim.stats.paired import Finding, holm, judge
from sim.strategies.backends.fingerprint import version_of
from sim.strategies.strategy import Strategy
from sim.studies.paired import seatings
from sim.studies.paired.design import Contrast, Design, Key, Samples, average, play_design
from sim.studies.paired.results import Result, amounts, size_in, sizes, with_attrs
from sim.studies.paired.seatings import Entrant, merit

MOST_ENTRANTS = 100
_COLUMNS = ["advantage", *Finding._fields[1:]]


@dataclass(frozen=True, repr=False, eq=False)
class Tournament(Result):
    """All three frames are in the order of the ranking."""

    ranking: pd.DataFrame  # By each strategy's mean advantage over the others.
    matrix: pd.DataFrame  # The advantage of the row over the column.
    pairs: pd.DataFrame  # Each matchup, with a verdict after Holm's correction.
    deals: int | None
    matches: int | None
    attrs: Attrs

    def _answer(self) -> str:
        count, unit = size_in(self.attrs)
        top, others = self.ranking.iloc[0], len(self.ranking) - 1
        amount, interval = amounts(unit, top["advantage"], top["low"], top["high"])
        size, wins = counted(count, unit), int(top["wins"])
        lead = f"{top.name} leads the others by {amount} on average ({interval}; {size})"
        if wins == others:
            return f"{lead}, and beats each of them."
        return f"No clear winner: {lead}, and is shown to beat {wins} of {others}."


def _entrants(players: Sequence[Strategy], rules: TrickRules) -> dict[str, Strategy]:
    """By name, in an order of their own."""
    if len(players) < 2:
        raise SimError(f"A tournament needs two strategies or more, and has only {players[0]}.")
    seen: dict[Hashable, Strategy] = {}
    named: dict[str, Strategy] = {}
    texts = [str(player) for player in players]
    for text, player in zip(texts, players, strict=True):
        if (key := identity_of(player, rules)) in seen:
            twice = f"{text} is entered twice"
            same = twice if str(seen[key]) == text else f"{seen[key]} and {text} are one strategy"
            raise SimError(f"{same}, which would count double in the ranking. Enter it once.")
        seen[key] = player
        name = text if texts.count(text) == 1 else f"{text} ({version_of(player)})"
        named[f"{name} ({len(seen)})" if name in named else name] = player
    return dict(sorted(named.items()))


def _matchup(samples: Samples, a: str, b: str) -> Sample:
    return samples[a, b] if (a, b) in samples else -samples[b, a]


def _pairs(samples: Samples, order: Sequence[str]) -> pd.DataFrame:
    rows = [(a, b, *judge(_matchup(samples, a, b))) for a, b in itertools.combinations(order, 2)]
    pairs = pd.DataFrame(rows, columns=["a", "b", *_COLUMNS])
    pairs["p_holm"] = holm(pairs["p_value"].tolist())
    pairs["verdict"] = [
        "undecided" if p >= ALPHA else "a" if advantage > 0 else "b"
        for p, advantage in zip(pairs["p_holm"], pairs["advantage"], strict=True)
    ]
    return pairs


def _ranking(samples: Samples, order: Sequence[str], pairs: pd.DataFrame) -> pd.DataFrame:
    rows = [judge(samples[name,])[:4] for name in order]
    ranking = pd.DataFrame(rows, pd.Index(order, name="strategy"), _COLUMNS[:4])
    ranking.insert(0, "rank", ranking["advantage"].rank(method="min", ascending=False).astype(int))
    decided = [
        (a, b) if verdict == "a" else (b, a)
        for a, b, verdict in zip(pairs["a"], pairs["b"], pairs["verdict"], strict=True)
        if verdict != "undecided"
    ]
    ranking["wins"] = [sum(winner == name for winner, _ in decided) for name in order]
    ranking["losses"] = [sum(loser == name for _, loser in decided) for name in order]
    return ranking


def tournament(
    game: str,
    strategies: Iterable[Entrant],
    *,
    deals: Count | None = None,
    matches: Count | None = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    totals: Sequence[int] | str | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Tournament:
    """Compare every pair of strategies, two against two on the same deals, and rank them.

    - `game`: the name of a trick game, such as "hearts".
    - `strategies`: a list of 2 to 100 different strategies.
    - `deals`: how many deals to play. The default is 100,000, or 400 with a slow strategy.
    - `matches`: play this many whole matches instead, and judge by the share won.
    - `totals`: the totals, by seat, from which every match starts.
    - `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    The result has three frames. `ranking` is indexed by strategy, best first. `matrix` holds the
    advantage of the row over the column, and `pairs`, indexed from 0, has a row for each matchup.

    >>> result = sim.tournament("hearts", ["lowest", "careful"], deals=200, seed=1)
    >>> list(result.ranking.index)
    ['careful', 'lowest']
    """
    setup = read_setup(**locals(), purpose="A tournament")
    players = seatings.read_players(strategies, "A tournament", MOST_ENTRANTS)
    entrants = _entrants(players, setup.game.rules)
    contrasts: dict[Key, Contrast] = {}
    for a, b in itertools.combinations(entrants, 2):
        of_a, of_b = seatings.half_against_half(setup, entrants[a], entrants[b])
        contrasts[a, b] = merit(of_a) - merit(of_b)
    jobs = [job for contrast in contrasts.values() for job, _ in contrast.terms]
    for a in entrants:
        contrasts[a,] = average(
            contrasts[a, b] if a < b else -contrasts[b, a] for b in entrants if b != a
        )
    count = setup.count(seatings.usual_size(jobs))
    with open_runner(setup) as runner:
        samples = play_design(runner, Design(contrasts | seatings.finishing(jobs)), count)
    seatings.warn_if_unfinished(samples)

    order = sorted(entrants, key=lambda name: -samples[name,].sums.total)
    pairs = _pairs(samples, order)
    cells = [[0.0 if a == b else _matchup(samples, a, b).mean for b in order] for a in order]
    matrix = pd.DataFrame(cells, pd.Index(order, name="advantage of"), order)
    attrs = seatings.study_attrs(setup, list(entrants.values()), [], count)
    return Tournament(
        ranking=with_attrs(_ranking(samples, order, pairs), attrs),
        matrix=with_attrs(matrix, attrs),
        pairs=with_attrs(pairs, attrs),
        **sizes(setup.unit, count),
        attrs=attrs,
    )
