"""`review`: what each of a player's choices cost, against the best that it could have known."""

import contextlib
import dataclasses
import heapq
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from sim.common.errors import SimError, match_name
from sim.common.inputs import Attrs, Count, Options, whole_number
from sim.common.progress import progress
from sim.common.text import counted
from sim.engine.tricks.scoring import game_of
from sim.engine.tricks.utility import Utility
from sim.games.cards import names_in
from sim.games.records import read_records, rows
from sim.games.records.record import RecordedDeal
from sim.games.rules import TrickRules
from sim.players.about import attrs_of
from sim.players.loading import read_strategy
from sim.players.search.rollouts import seated
from sim.runs.dealers import Given
from sim.runs.job import Job, read_players
from sim.runs.playing import Scheduler, open_runner
from sim.runs.plays import plays_frame
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup, read_setup
from sim.runs.simulate import Seats
from sim.stepwise import recorded
from sim.strategies.backends.faults import placing_faults
from sim.strategies.backends.select import in_python, needs_one_thread
from sim.strategies.strategy import Strategy, hint_of
from sim.strategies.view import View
from sim.studies.review.assumptions import about_record
from sim.studies.review.charges import charges
from sim.studies.review.judge import Judge, Verdict

USUAL_REVIEWED, MOST_REVIEWED = 200, 10**6
USUAL_WORLDS, MOST_WORLDS = 2048, 10**6
_RECORD_FILE = re.compile(r"\.(pbn|csv|tsv|txt|jsonl?|parquet)$", re.IGNORECASE)
_TYPES = {"deal": "int64", "trick": "int32", "seat": "int8", "loss": "float64", "se": "float64"}


class _Row(NamedTuple):
    deal: int
    trick: int
    seat: int
    situation: str
    chosen: str
    best: str
    loss: float
    se: float
    # Only the costliest positions show these.
    behind: float
    missed_at: list[int]
    position: tuple[str, ...]


class _ReviewedDeal(NamedTuple):
    """A deal, and the seats to review in it."""

    record: RecordedDeal
    seats: range


def _situation(view: View) -> str:
    if view.passing:
        return "pass"
    return "lead" if view.leading else "follow" if view.legal & view.led else "discard"


@dataclasses.dataclass
class _Review:
    judge: Judge
    reviewed_deals: list[_ReviewedDeal]

    @property
    def one_thread(self) -> bool:
        return needs_one_thread(self.judge.from_me, game_of(self.judge.utility.rules))

    def _verdict(self, decision: recorded.Decision, deal: int) -> Verdict:
        seat, view, chosen = decision
        place = f"in the hidden deals that judge seat {seat}'s {_situation(view)} in deal {deal},"
        with placing_faults(lambda _: place, self.judge.seed):
            return self.judge.verdict(view, chosen)

    def _rows(self, reviewed: _ReviewedDeal) -> list[_Row]:
        deal, rows = reviewed.record.number, {}
        decisions = list(
            recorded.decisions(reviewed.record, self.judge.utility.rules, reviewed.seats)
        )
        for seat in reviewed.seats:
            own = {at: each for at, each in enumerate(decisions) if each.seat == seat}
            tricks = [int(each.view.trick_number) for each in own.values()]
            verdicts = [self._verdict(each, deal) for each in own.values()]
            for at, trick, verdict, charge in zip(
                own, tricks, verdicts, charges(verdicts), strict=True
            ):
                rows[at] = _Row(
                    deal,
                    trick,
                    seat,
                    _situation(own[at].view),
                    chosen=" ".join(names_in(own[at].chosen)),
                    best=" ".join(names_in(verdict.best)),
                    loss=charge.loss,
                    se=charge.se,
                    behind=verdict.behind,
                    missed_at=[tricks[miss] for miss in charge.misses],
                    position=verdict.position,
                )
        return [rows[at] for at in sorted(rows)]

    def play(self, first: int, count: int) -> list[_Row]:
        return [
            row
            for reviewed in self.reviewed_deals[first : first + count]
            for row in self._rows(reviewed)
        ]

    def rows(self, runner: Runner) -> list[_Row]:
        rules, found = self.judge.utility.rules, []
        for record in {
            reviewed.record.passing: reviewed.record for reviewed in self.reviewed_deals
        }.values():
            self.judge.players(recorded.game_for(record, rules))  # Compile where Ctrl-C is heard.
        results = runner.map(_Review.play, self, chunks_of(len(self.reviewed_deals), 1))
        bar = progress(len(self.reviewed_deals), "review", hint_of(self.judge.from_me))
        with bar as advance, contextlib.closing(results):
            for more in results:
                found += more
                advance(1)
        return found


def _played(jobs: dict[int, Job], count: int) -> list[_ReviewedDeal]:
    """The strategy keeps a seat for a whole pass cycle, so that it meets each pass in each seat."""
    reviewed_deals, turns = [], list(jobs.items())
    with progress(count, "playing") as advance:
        for turn, (first, size) in enumerate(chunks_of(count, turns[0][1].kind.cycle)):
            seat, job = turns[turn % len(turns)]
            frame = plays_frame(job.play(first, size), first, job.game.shape)
            only = range(seat, seat + 1)
            reviewed_deals += [
                _ReviewedDeal(record, only) for record in rows.records(frame, job.game.rules)
            ]
            advance(size)
    return reviewed_deals


def _checked(
    records: list[RecordedDeal], rules: TrickRules, seat: int | str | None
) -> list[_ReviewedDeal]:
    """An illegal card in the last deal must not wait for the review of all the others."""
    reviewed_deals = []
    with progress(len(records), "checking") as advance:
        for record in records:
            recorded.check(record, rules)
            chair = record.names.index(seat) if isinstance(seat, str) else seat
            reviewed_deals.append(_ReviewedDeal(record, _seats(chair, rules)))
            advance(1)
    return reviewed_deals


def _read_judge(setup: Setup, player: object, opponents: object, worlds: object) -> Judge:
    from_me = read_players(player, opponents, setup.game.rules)
    if worlds is None and (slow := [each for each in from_me if in_python([each], setup.game)]):
        raise SimError(
            f"{slow[0]} is not compiled, and a review would play it through a hundred thousand "
            "hidden deals for each deal. Use it as the strategy under review, or give few worlds."
        )
    count = whole_number(USUAL_WORLDS if worlds is None else worlds, "worlds", 2, MOST_WORLDS)
    return Judge(Utility(setup.game.rules, setup.relative), from_me, count, setup.seed)


def _read(strategy: object) -> Strategy:
    recording = isinstance(strategy, str | os.PathLike) and _RECORD_FILE.search(str(strategy))
    if recording or isinstance(strategy, pd.DataFrame):
        raise SimError("That is a record, not a strategy. Give it as plays=, or with --plays.")
    return read_strategy(strategy)


def _read_seat(seat: object, rules: TrickRules, records: list[RecordedDeal]) -> int | str | None:
    """A seat's number, or a name that the record has for one."""
    names = dict.fromkeys(name for record in records for name in record.names)
    if names and isinstance(seat, str) and not re.fullmatch(r"\s*\d\s*", seat):
        return match_name(seat, names, "player")
    return None if seat is None else whole_number(seat, "seat", 0, rules.players - 1)


def _seats(seat: int | None, rules: TrickRules) -> range:
    return range(rules.players) if seat is None else range(seat, seat + 1)


def _read_record(
    setup: Setup, plays: object, overrides: Options, seat: object
) -> tuple[Setup, list[RecordedDeal], int | str | None]:
    """The setup with the rules that the record names, its deals to review, and whose."""
    if setup.dealer is not None:
        raise SimError("A record has its own cards: leave out given (--given, --deal-file).")
    rules, records = read_records(plays, setup.rules.game, overrides)
    whose, of = _read_seat(seat, rules, records), ""
    if isinstance(whose, str):
        records, of = [record for record in records if whose in record.names], f" of {whose}"
    if (setup.size or 0) > len(records):
        deals = counted(len(records), "deals")
        raise SimError(f"The record has {deals}{of}, so not {setup.size:,} to review.")
    return dataclasses.replace(setup, rules=rules), records[: setup.size], whose


def _worst(found: list[_Row], top: int, judge: Judge, jobs: dict[int, Job]) -> Iterator[Attrs]:
    for row in heapq.nlargest(top, (row for row in found if row.loss > 0), lambda row: row.loss):
        facts = row._asdict()
        facts["command"] = judge.command(facts.pop("position"))
        yield facts | ({"replay": jobs[row.seat].replay_command(row.deal)} if jobs else {})


def review(
    game: str,
    strategy: Strategy | str | None = None,
    *,
    deals: Count | None = None,
    plays: pd.DataFrame | str | os.PathLike[str] | None = None,
    seat: int | str | None = None,
    opponents: Seats = None,
    player: Strategy | str | None = None,
    relative: bool = True,
    worlds: Count | None = None,
    top: Count = 5,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Say what each choice of a strategy, or of a recorded player, cost against the best one.

    - `game`: the name of a trick game, such as "hearts".
    - `strategy`: the strategy to review. It plays against `opponents`, in each seat in turn.
    - `plays`: recorded deals to review instead, as a frame of `sim.plays` or the path of a file.
    - `deals`: how many deals to review. The default is 200, or all those of a record.
    - `seat`: review only this seat, counted from 0, or the player of this name in a record.
    - `opponents`, `player`: who plays on after a choice, as in `advise`.
    - `relative`: judge by the score less the table's mean. False judges by the own score alone.
    - `worlds`: the best choice is found in this many deals of the hidden cards, and its gain is
      measured in as many others. The default is 2,048, and under 1,024 are too few.
    - `top`: how many of the costliest positions `attrs["worst"]` lists.
    - `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    The frame is indexed from 0, with a row for each decision. It gives the card or pass `chosen`,
    the `best` one, and the `loss` in points with its standard error `se`. A chance that was missed
    at several tricks is charged once. `attrs["assumed"]` lists what a record left to be assumed.

    >>> frame = sim.review("hearts", "careful", deals=1, seed=1)
    >>> list(frame.columns)
    ['deal', 'trick', 'seat', 'situation', 'chosen', 'best', 'loss', 'se']
    """
    setup = read_setup(**locals(), unit="plays", purpose="A review")
    if (strategy is None) == (plays is None):
        raise SimError("Give a strategy to review, or recorded deals as plays, and not both.")
    top = whole_number(top, "top", 0, 1000)
    if setup.size:
        whole_number(setup.size, "deals", 1, MOST_REVIEWED)
    if plays is not None:
        setup, records, seat = _read_record(setup, plays, rules, seat)
    judge = _read_judge(setup, player, opponents, worlds)
    found = setup.game.rules
    if plays is not None:
        jobs, reviewed_deals = {}, _checked(records, found, seat)
        about = {"strategy": None, **about_record(records, found)}
    else:
        seat = None if seat is None else whole_number(seat, "seat", 0, found.players - 1)
        reviewed, seats = _read(strategy), _seats(seat, found)
        jobs = {each: Job.of(setup, seated((reviewed, *judge.from_me[1:]), each)) for each in seats}
        reviewed_deals = _played(jobs, setup.count(USUAL_REVIEWED))
        about = {"strategy": {"text": str(reviewed), **attrs_of(reviewed, found)}, "assumed": []}
    with open_runner(setup) as runner:
        judged = _Review(judge, reviewed_deals).rows(runner)

    frame = pd.DataFrame(judged, columns=_Row._fields).loc[:, :"se"].astype(_TYPES)
    frame.attrs = {
        **setup.attrs(len(reviewed_deals)),
        **about,
        "seat": seat,
        "player": str(judge.from_me[0]),
        "opponents": list(map(str, judge.from_me[1:])),
        "strategies": [attrs_of(each, found) for each in judge.from_me],
        "relative": setup.relative,
        "deals": len(reviewed_deals),
        "worlds": judge.worlds,
        "worst": list(_worst(judged, top, judge, jobs)),
    }
    return frame
