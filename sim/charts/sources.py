"""The frames that charts are made from: what each is, and what to say about where it came from."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sim.charts.wording import listed
from sim.common.errors import SimError, shown
from sim.common.inputs import Attrs
from sim.common.text import borrowed_passes, counted, in_letters
from sim.engine.tricks.utility import Utility
from sim.games.cards import FEWEST_SEATS, USUAL
from sim.games.in_words import named_options, option_text, rules_text
from sim.games.pile import FindQueenRules
from sim.games.presets import read_rules
from sim.runs.accumulator import sums_of
from sim.runs.dealers import copies_among, copies_in
from sim.runs.kinds import kind_of
from sim.runs.measures import Weights
from sim.stats.estimates import Bounds, Estimate, Sample, mean_of, rate_of

Frames: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
MOST_SERIES = 8  # The style sheet's colours.


class Run:
    """What a result's `attrs` say was played."""

    def __init__(self, attrs: Attrs, size: int) -> None:
        self.rules: Any = read_rules(attrs["game"], attrs["rules"])
        self.game = rules_text(self.rules)
        self.seats = list(attrs.get("seats") or ())
        self.remarks = borrowed_passes(attrs)
        self.seed, self.given, self.size = attrs["seed"], attrs.get("given"), size
        if attrs.get("totals"):
            self.game += f", from {', '.join(map(str, attrs['totals']))}"
        self.copies, self._attrs = copies_in(attrs), attrs
        self.variants = ("", "")  # In a paired experiment, seat 0 in each of the two runs.
        self.first: Hashable = 0  # The label of its frame's first row.
        self.loading = ""  # The arguments of `sim.load` that give all that the chart needs.

    @property
    def players(self) -> str:
        return " / ".join(self.seats if len(set(self.seats)) > 1 else self.seats[:1])

    @property
    def labels(self) -> dict[str, Any]:
        """The columns that tell this run's rows from another's."""
        if isinstance(self.rules, FindQueenRules):
            draws = option_text(self.rules.draws)
            return self.rules.options() | {"draws": draws, "seed": self.seed}
        return {"game": self.game, "players": self.players, "seed": self.seed}

    @property
    def better(self) -> str:
        return "higher is better" if self.rules.sign > 0 else "lower is better"

    def bounds(self, name: str, weights: Weights = (1,), unit: str = "deals") -> Bounds:
        return kind_of(self.rules, unit).measures[name].bounds(weights)

    @property
    def lead_bounds(self) -> Bounds:
        """Of a score's leads over the other seats, added up, with more being better."""
        return Utility(self.rules).bounds * self.rules.players

    def copies_among(self, rows: int) -> float:
        return copies_among(self._attrs, rows, of=self.size)

    def rate(self, flags: np.ndarray) -> Estimate:
        return rate_of(int(np.count_nonzero(flags)), len(flags), self.copies_among(len(flags)))

    def mean(self, values: np.ndarray, bounds: Bounds, divisor: int = 1) -> Estimate:
        """The mean of whole numbers that the rules keep within `bounds`, over `divisor`."""
        sums = sums_of(np.asarray(values, np.int64))
        return mean_of(Sample(sums, bounds * (1 / divisor), divisor, self.copies_among(sums.n)))

    def frequencies(self, values: np.ndarray) -> Iterator[tuple[int, Estimate]]:
        """The share of each whole number from the least to the greatest."""
        least = int(np.min(values))
        for at, count in enumerate(np.bincount(np.asarray(values, np.int64) - least).tolist()):
            yield least + at, rate_of(count, len(values), self.copies)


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


class Rows:
    """Gathers a chart's estimates, run by run."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._rows: list[dict[str, Any]] = []
        self._noted: list[dict[str, Any]] = []

    def start(self, run: Run) -> Run:
        """Begin a run's rows."""
        check_apart(run, self.runs)
        self.runs.append(run)
        return run

    def read(
        self, frames: Frames, maker: str, *columns: str, summary: str | None = None
    ) -> Iterator[tuple[Run, pd.DataFrame]]:
        for frame in each(frames):
            yield self.start(run_of(frame, maker, *columns, summary=summary)), frame

    def add(self, found: Estimate, **keys: Any) -> None:
        self._rows.append(self.runs[-1].labels | keys | found._asdict())

    def note(self, **figures: Estimate) -> None:
        """Keep figures that are quoted, and not drawn."""
        labels = self.runs[-1].labels
        self._noted += [labels | each._asdict() | {"name": name} for name, each in figures.items()]

    def by_game(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Each game, with the rows of these noted figures."""
        for game, rows in pd.DataFrame(self._noted).groupby("game", sort=False):
            yield game, *(rows[rows["name"] == name] for name in names)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows)


def series_of(rows: pd.DataFrame, column: str) -> list[str]:
    """The values of the column that colours a chart."""
    names = list(dict.fromkeys(rows[column]))
    if len(names) > MOST_SERIES:
        raise SimError(f"A chart has {MOST_SERIES} colours, too few for {len(names)} {column}.")
    return names


def measure(summary: pd.DataFrame, name: str) -> Estimate:
    estimate, se, low, high, n = (summary[column][name] for column in Estimate._fields)
    return Estimate(float(estimate), float(se), float(low), float(high), int(n))


def scores_of(frame: pd.DataFrame) -> np.ndarray:
    """A line of scores for each seat."""
    names = [f"score_{seat}" for seat in range(frame.attrs["rules"].get("players", USUAL.seats))]
    if missing := [name for name in names if name not in frame]:
        raise SimError(f"This chart needs every seat's score, and the frame has no {missing[0]!r}.")
    return np.stack([frame[name].to_numpy(np.int64) for name in names])


def _rules_words(runs: Sequence[Run]) -> str:
    if not isinstance(runs[0].rules, FindQueenRules):
        games = "; ".join(dict.fromkeys(run.game for run in runs))
        return f"Standard rules{' except as named' if '=' in games else ''}: {games}."
    names = dict.fromkeys(name for run in runs for name in named_options(run.rules))
    options = [run.rules.options() for run in runs]
    words = (f"{name} {listed(option_text(each[name]) for each in options)}" for name in names)
    return f"Find Queen: {'; '.join(words)}."


def _players_words(runs: Sequence[Run]) -> str:
    tables = dict.fromkeys(
        f"{run.players} in seats 0 to {len(run.seats) - 1}"
        if len(set(run.seats)) > 1
        else f"{in_letters(len(run.seats))} {run.players}"
        for run in sorted(runs, key=lambda run: len(set(run.seats)) > 1)
        if run.seats
    )
    return f"Players: {'; '.join(tables)}." if tables else ""


def caption(runs: Sequence[Run], *more: str, unit: str = "deals", players: str = "") -> str:
    """The rules, players, sample size and seed of these runs, and then `more`."""
    sizes = sorted({run.size for run in runs})
    size = counted(sizes[-1], unit)
    size = size if len(sizes) == 1 else f"{sizes[0]:,} to {size}"
    given = [str(run.given) for run in runs if run.given]
    parts = [
        _rules_words(runs),
        f"Given {listed(given)}." if given else "",
        "Intervals rest on the distinct deals." if any(run.copies > 1 for run in runs) else "",
        f"Players: {players}." if players else _players_words(runs),
        *dict.fromkeys(f"Note that {remark}." for run in runs for remark in run.remarks),
        f"Sample: {size}{' a run' if len(runs) > 1 else ''},",
        f"seed\u00a0{listed(run.seed for run in runs)}.",
    ]
    return " ".join(part for part in (*parts, *more) if part)
