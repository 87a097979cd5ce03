"""Gathers a chart's estimates run by run, and gives them a title, a subtitle and a note."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sim.charts.chart import MOST_SERIES, Chart, Finding, Panel, groups, span
from sim.charts.sources import Frames, Run, check_apart, each, run_of
from sim.charts.wording import counted
from sim.charts.words import capital, in_letters, listed, quoted, say
from sim.common.errors import SimError
from sim.stats.estimates import Estimate

Finder = Callable[[Run, pd.DataFrame], Finding | None]  # It reads one run's rows.
_ONLY_DRAWN = ["run", "key", "series", "colour", "text"]


def _note(runs: Sequence[Run], more: Iterable[str]) -> str:
    """The sample size and players of these runs, and then `more`."""
    size = listed(counted(n, runs[0].unit) for n in sorted({run.size for run in runs}))
    names = [quoted(name) for run in runs for name in run.names]
    if not names:
        parts = [say("We simulated {size}.", size=size)]
    elif len({seat for run in runs for seat in run.seats}) == len(set(names)) == 1:
        count = listed(in_letters(run.rules.players) for run in runs)
        parts = [say("{size} between {count} {name} bots.", size=size, count=count, name=names[0])]
    else:
        parts = [say("{size} with the bots {names}.", size=size, names=listed(names))]
    if given := [run.given for run in runs if run.given]:
        parts.append(say("Given {given}.", given=listed(given)))
    if any(run.copies > 1 for run in runs):
        parts.append(say("Intervals rest on the distinct deals."))
    for name, lender in {k: v for run in runs for k, v in run.lenders.items()}.items():
        parts.append(say("Note that {name} passes as {lender} does.", name=name, lender=lender))
    return " ".join(filter(None, [*parts, *more]))


def chart_of(
    runs: Sequence[Run],
    data: pd.DataFrame,
    question: str,
    finding: Finding | None,
    subtitle: str,
    panels: Iterable[Panel],
    *notes: str,
) -> Chart:
    """The question is the title where nothing clear was found."""
    games = {run.name for run in runs}
    subtitle = ": ".join(filter(None, [*games, subtitle])) if len(games) == 1 else capital(subtitle)
    title, sentence, *_ = finding or Finding("")
    note = _note(runs, notes)
    return Chart(question, title or question, subtitle, list(panels), note, data, sentence)


def as_sentence(title: str) -> str:
    return title if title.endswith((".", "?", "!")) else f"{title}."


class Rows:
    """A row has the labels of its run, an estimate, and any columns of a `Panel`."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._rows: list[dict[str, Any]] = []

    def start(self, run: Run) -> Run:
        """Begin a run's rows."""
        check_apart(run, self.runs)
        self.runs.append(run)
        if len({each.players for each in self.drawn}) > MOST_SERIES:
            raise SimError(f"A chart has room for {MOST_SERIES} tables of players. Give it fewer.")
        return run

    def read(
        self, frames: Frames, maker: str, *columns: str, summary: str | None = None
    ) -> Iterator[tuple[Run, pd.DataFrame]]:
        for frame in each(frames):
            yield self.start(run_of(frame, maker, *columns, summary=summary)), frame

    def add(self, found: Estimate, **columns: Any) -> None:
        run = self.runs[-1]
        own = found._asdict() | {"n": found.n or run.size, "run": len(self.runs) - 1}
        self._rows.append(run.labels | columns | own)

    @property
    def drawn(self) -> list[Run]:
        return [run for run in self.runs if run.drawn]

    @property
    def rows(self) -> pd.DataFrame:
        """Those that are drawn. `run` is the place of a row's run."""
        return pd.DataFrame([row for row in self._rows if self.runs[row["run"]].drawn])

    def label(self, run: Run) -> str:
        """What tells a run from the others that are drawn."""
        games, players = ({getattr(r, name) for r in self.drawn} for name in ("name", "players"))
        parts = [run.name * (len(games) > 1), run.players * (len(players) > 1)]
        return ": ".join(filter(None, parts))

    def panels(self, form: Any, rows: pd.DataFrame, **options: Any) -> list[Panel]:
        """One for each run, on one scale."""
        options = {"limits": span(rows, 0)} | options
        parts = groups(rows, "run")
        return [Panel(form, part, self.label(self.runs[at]), **options) for at, part in parts]

    def _findings(self, finder: Finder) -> tuple[Finding | None, list[str]]:
        """What every drawn run shows, and remarks on the runs that must be told apart."""
        parts = groups(pd.DataFrame(self._rows), "run")
        found = {self.runs[at]: finder(self.runs[at], rows) for at, rows in parts}
        drawn, remarks = {run: own for run, own in found.items() if run.drawn}, []
        titles = {own and own.title for own in drawn.values()}
        for run, own in found.items():
            lead = next((each for other, each in drawn.items() if other.game == run.game), None)
            if own and run.drawn and len(drawn) > 1 and (own.sentence or len(titles) > 1):
                remarks.append(f"{self.label(run)}: {as_sentence(own.title)} {own.sentence}")
            elif own and lead and run.is_a_check and own.contradicts(lead):
                fields = {"players": run.players, "finding": as_sentence(own.title)}
                remarks.append(
                    say("With “{players}” bots the finding differs: {finding}", **fields)
                )
        first, *others = drawn.values()
        if first and others:
            return Finding(first.title) if len(titles) == 1 else None, remarks
        return first, remarks

    def chart(
        self,
        question: str,
        finder: Finder | Finding | None,
        subtitle: str,
        panels: Iterable[Panel],
        *notes: str,
    ) -> Chart:
        """Give a finding in place of a `finder` if it rests on all the runs together."""
        finding, remarks = self._findings(finder) if callable(finder) else (finder, [])
        data = pd.DataFrame(self._rows).drop(columns=_ONLY_DRAWN, errors="ignore")
        chart = chart_of(self.drawn, data, question, finding, subtitle, panels, *notes)
        return replace(chart, remarks=remarks)
