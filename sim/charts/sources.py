"""The frames that charts are made from: what each is, and where it came from."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from sim.charts.words import say
from sim.common.errors import SimError, shown
from sim.common.inputs import Attrs
from sim.engine.tricks.utility import Utility
from sim.games.cards import FEWEST_SEATS, USUAL
from sim.games.in_words import option_text, rules_text
from sim.games.pile import FindQueenRules
from sim.games.presets import TITLES, read_rules
from sim.runs.accumulator import sums_of
from sim.runs.dealers import copies_among, copies_in
from sim.stats.estimates import Bounds, Estimate, Sample, mean_of, rate_of
from sim.studies.paired.results import size_in

Frames: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
Study = TypeVar("Study")
DEALS = "sim.simulate on a trick game"
EITHER = "sim.simulate or sim.summarize on a trick game"
SCORES = [f"score_{seat}" for seat in range(FEWEST_SEATS)]  # Every table has these.
CROSS_CHECK = "cross_check"  # In `attrs`, it marks a run that is counted but not drawn.
_UNSKILLED = "random", "lowest", "highest"


def game_words(game: str) -> str:
    """Only the rules on the page give the other name of Hearts."""
    return say(TITLES[game]).removesuffix(" (Fekete macska)")


class Run:
    """What a result's `attrs` say was played."""

    def __init__(self, attrs: Attrs, size: int, unit: str = "deals") -> None:
        self.rules: Any = read_rules(attrs["game"], attrs["rules"])
        self.of_pile = isinstance(self.rules, FindQueenRules)
        self.game = rules_text(self.rules)
        if attrs.get("totals"):
            self.game += f", from {', '.join(map(str, attrs['totals']))}"
        self.size, self.unit = size, "games" if self.of_pile else unit
        self.seed, self.given = attrs["seed"], attrs.get("given")
        self.seats = list(attrs.get("seats") or ())
        self.players = " / ".join(self.seats if len(set(self.seats)) > 1 else self.seats[:1])
        self.names = [self.players] if self.seats else []  # Of the bots, for the note.
        about = [*attrs.get("strategies", ()), *attrs.get("field", ())]
        self.lenders = {each["name"]: each["passes"] for each in about if "passes" in each}
        self.drawn = not attrs.get(CROSS_CHECK)
        self.copies, self._attrs = copies_in(attrs), attrs
        self.first: Hashable = 0  # The label of its frame's first row.
        self.selected = False  # Whether rows were left out of it.
        self.loading = ""  # The arguments of `sim.load` that give all that the chart needs.

    @property
    def labels(self) -> dict[str, Any]:
        """The columns that tell this run's rows from another's."""
        if self.of_pile:
            usual = {"decks": self.rules.decks, "draws": option_text(self.rules.draws)}
            return self.rules.options() | usual | {"seed": self.seed}
        return {"game": self.game, "players": self.players, "seed": self.seed}

    @property
    def name(self) -> str:
        """The game, for a reader. That of Find Queen leaves its rules to the panels."""
        changes = self.game.removeprefix(TITLES[self.rules.game])
        return game_words(self.rules.game) + ("" if self.of_pile else changes)

    @property
    def is_a_check(self) -> bool:
        """Whether it is a cross-check by players who try to win, so that findings should hold."""
        return not self.drawn and self.players.partition(":")[0] not in _UNSKILLED

    @property
    def lead_bounds(self) -> Bounds:
        """Of a score's leads over the other seats, added up, with more being better."""
        return Utility(self.rules).bounds * self.rules.players

    def copies_among(self, rows: int) -> float:
        return copies_among(self._attrs, rows, of=self.size)

    def mean(self, values: np.ndarray, bounds: Bounds, divisor: int = 1) -> Estimate:
        """The mean of whole numbers that the rules keep within `bounds`, over `divisor`."""
        sums = sums_of(np.asarray(values, np.int64))
        return mean_of(Sample(sums, bounds * (1 / divisor), divisor, self.copies_among(sums.n)))


def _is_as_played(frame: pd.DataFrame, columns: Sequence[str]) -> bool:
    """pandas hands `attrs` on to what `describe` and `groupby` make, so they prove nothing."""
    numbered = frame.index.dtype.kind in "iu" and frame.index.name in (None, "deal", "match")
    floats = (frame[name].dropna() for name in columns if frame[name].dtype.kind == "f")
    return numbered and all((column % 1 == 0).all() for column in floats)


def run_of(
    frame: pd.DataFrame, maker: str, *columns: str, summary: str | None = None, played: bool = True
) -> Run:
    """The run behind a frame with these columns, or behind a summary with that measure.

    If `played`, a row is a deal, a match or a card's play.
    """
    if not isinstance(frame, pd.DataFrame):
        raise SimError(f"This chart needs a frame from {maker}, not {shown(frame)}.")
    summed = summary is not None and is_summary(frame) and summary in frame.index
    missing = [] if summed else [name for name in columns if name not in frame]
    if missing:
        raise SimError(f"This chart needs a frame from {maker}; this one has no {missing[0]!r}.")
    if not {"game", "rules", "seed"} <= frame.attrs.keys():
        raise SimError(
            "The frame has lost its attrs, which name the game, rules and seed. Pass it as "
            f"{maker} returned it, or copy them back: frame.attrs = original.attrs."
        )
    if frame.empty:
        raise SimError("The frame has no rows, so there is nothing to chart.")
    if summed:
        return Run(frame.attrs, measure(frame, str(summary)).n)
    if played and not _is_as_played(frame, columns):
        raise SimError(
            f"This chart needs the numbered rows of {maker}, or some of them, not statistics of "
            "them such as describe() and groupby() make."
        )
    run = Run(frame.attrs, len(frame))
    run.first = frame.index[0]
    run.selected = played and np.ptp(frame.index) >= len(frame)
    if "score_1" in columns:  # The chart takes every seat's.
        columns = (*columns, *(f"score_{seat}" for seat in range(FEWEST_SEATS, run.rules.players)))
    run.loading = "summary=True" if summary else f"columns={list(columns)}"
    return run


def is_summary(frame: pd.DataFrame) -> bool:
    return bool(frame.index.name == "measure")


def each(frames: Any) -> Iterator[Any]:
    """One frame, or those of a list or a generator, which need not fit in memory together."""
    if isinstance(frames, Mapping):
        frames = frames.values()
    if isinstance(frames, pd.DataFrame | pd.Series | str) or not isinstance(frames, Iterable):
        frames = [frames]
    frame = None
    for frame in frames:
        yield frame
    if frame is None:
        raise SimError("There is no frame to chart.")


def studies(results: Any, kind: type[Study], maker: str) -> dict[Run, Study]:
    """One result of a study or several, each with its run."""
    found = {}
    for result in each(results):
        if not isinstance(result, kind):
            what = "a frame" if isinstance(result, pd.DataFrame) else shown(result)
            raise SimError(f"This chart needs what {maker} returns, not {what}.")
        attrs = result.attrs  # type: ignore[attr-defined]
        found[run := Run(attrs, *size_in(attrs))] = result
        run.seats, run.names = [], [player["text"] for player in attrs["strategies"]]
        run.players = " / ".join(dict.fromkeys(run.names))
        run.names += [player["text"] for player in attrs.get("field", ())]
    if {"deals", "matches"} <= {run.unit for run in found}:
        raise SimError("Some results count points and others matches won. Chart them apart.")
    return found


def check_apart(run: Run, others: Sequence[Run]) -> None:
    """A chart must be able to tell its runs from each other."""
    for old in others:
        if (run.game, run.players) != (old.game, old.players):
            continue
        if run.seed == old.seed and run.first != old.first and run.loading:
            raise SimError(
                "These frames are batches of one run, and a chart takes a run as one frame. "
                f"To save memory, give sim.load {run.loading} in place of batch=."
            )
        raise SimError(
            f"Two frames have the same rules and players ({run.game}), so the chart could "
            "not tell them apart. Chart them one at a time."
        )


def measure(summary: pd.DataFrame, name: str) -> Estimate:
    estimate, se, low, high, n = (summary[column][name] for column in Estimate._fields)
    return Estimate(float(estimate), float(se), float(low), float(high), int(n))


def rate_in(
    run: Run, frame: pd.DataFrame, name: str, column: str, holds: Callable[[Any], Any]
) -> Estimate:
    """A summary's row `name`, or else the share of the rows whose `column` passes a test."""
    if is_summary(frame):
        return measure(frame, name)
    return rate_of(int(np.count_nonzero(holds(frame[column]))), len(frame), run.copies)


def estimate_of(row: Any, name: str = "estimate") -> Estimate:
    """From a row of a study's table."""
    return Estimate(getattr(row, name), row.se, row.low, row.high, getattr(row, "n", 0))


def scores_of(frame: pd.DataFrame) -> np.ndarray:
    """A line of scores for each seat."""
    names = [f"score_{seat}" for seat in range(frame.attrs["rules"].get("players", USUAL.seats))]
    if missing := [name for name in names if name not in frame]:
        raise SimError(f"This chart needs every seat's score, and the frame has no {missing[0]!r}.")
    return np.stack([frame[name].to_numpy(np.int64) for name in names])


def leads_of(run: Run, frame: pd.DataFrame) -> np.ndarray:
    """For each seat, its leads over the others added up, with more being better."""
    scores = scores_of(frame)
    return run.rules.sign * (len(scores) * scores - scores.sum(axis=0))
