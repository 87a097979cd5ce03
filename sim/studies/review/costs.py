"""A review added up: the points that a seat loses in a deal, by situation and by trick."""

import math

import numpy as np
import pandas as pd

from sim.common.inputs import Attrs
from sim.common.text import borrowed_passes, counted, what_counts
from sim.engine.tricks.utility import Utility
from sim.games.presets import read_trick_rules
from sim.runs.accumulator import clusters_of
from sim.runs.dealers import copies_in
from sim.stats.estimates import Bounds, Estimate, interval, ratio_of
from sim.studies.paired.results import amounts

SITUATIONS = ("pass", "lead", "follow", "discard")
_ENOUGH_WORLDS = 1024
_UNITS = 2**34  # In the largest loss, since the estimators take whole numbers.


def _over_deals(lost: pd.Series, most: float, copies: float) -> Estimate:
    """`lost` is by deal and seat. Those of one deal are not independent, so it is the unit."""
    # Noise can take a seat's loss below zero, and separate mistakes above the most.
    bounds = Bounds(min(lost.min(), 0), max(lost.max(), most))
    divisor = int(_UNITS / max(bounds.most, -bounds.least, 1))
    values, deals = np.rint(lost.to_numpy() * divisor).astype(np.int64), lost.index.codes[0]
    return ratio_of(clusters_of(values, deals), bounds, divisor, copies)


def _in_one_deal(rows: pd.DataFrame, seats: int, most: float, worlds: int) -> Estimate:
    """One deal says nothing of others. The figure is its own, and errs only by its worlds."""
    mean, se = float(rows["loss"].sum()) / seats, math.hypot(*rows["se"]) / seats
    bounds = Bounds(mean - most, mean + most)
    return Estimate(mean, se, *interval(mean, se, worlds - 1, worlds, bounds), worlds)


def costs(review: pd.DataFrame, *by: str) -> pd.DataFrame:
    """A row for each group that occurred, or one for all. The groups add up to the whole."""
    attrs, seats = review.attrs, review.groupby(["deal", "seat"]).size().index
    rules = read_trick_rules(attrs["game"], attrs["rules"], purpose="A review")
    results = Utility(rules, attrs["relative"]).bounds
    most = results.most - results.least

    def cost(rows: pd.DataFrame) -> dict[str, float]:
        if len(seats.levels[0]) == 1:
            found = _in_one_deal(rows, len(seats), most, attrs["worlds"])
        else:
            lost = rows.groupby(["deal", "seat"])["loss"].sum().reindex(seats, fill_value=0.0)
            found = _over_deals(lost, most, copies_in(attrs))
        estimate, se, low, high, _ = found
        return {"decisions": len(rows), "estimate": estimate, "se": se, "low": low, "high": high}

    if not by:
        return pd.DataFrame([cost(review)])
    ordered = review.assign(situation=pd.Categorical(review["situation"], SITUATIONS))
    groups = ordered.groupby(list(by), observed=True)
    return pd.DataFrame(dict(zip(by, key, strict=True)) | cost(rows) for key, rows in groups)


def subject_of(attrs: Attrs) -> str:
    if attrs["strategy"]:
        return attrs["strategy"]["text"]
    if not isinstance(seat := attrs["seat"], int):
        return seat or "The record"
    return f"Seat {seat}" + (f" (the record's {attrs['names'][seat]})" if "names" in attrs else "")


def total_in_words(review: pd.DataFrame) -> str:
    if review.empty:
        return f"{subject_of(review.attrs)} had no choice to make."
    lost, low, high = (costs(review)[name].item() for name in ("estimate", "low", "high"))
    amount, between = amounts("deals", lost, low, high)
    where = " in this one deal" if review["deal"].nunique() == 1 else ""
    return f"{subject_of(review.attrs)} loses {amount} against the best choices{where} ({between})."


def reservations(attrs: Attrs) -> list[str]:
    """What a reader must know before trusting the figures."""
    said = list(attrs.get("assumed", ()))
    if "repeats" in attrs:
        distinct = counted(attrs["repeats"]["distinct"], "distinct deals")
        said.append(f"Deals are repeated, so the intervals rest on {distinct}.")
    if attrs["worlds"] < _ENOUGH_WORLDS:
        said.append(
            f"{attrs['worlds']:,} worlds are too few: they often miss the best choice, so the "
            f"losses come out too small. Use {_ENOUGH_WORLDS:,} or more."
        )
    return said


def judged_by(attrs: Attrs) -> str:
    others = attrs["opponents"]
    against = ", ".join(others if len(set(others)) > 1 else others[:1])
    remarks = borrowed_passes(
        {"strategies": filter(None, [attrs["strategy"], *attrs["strategies"]])}
    )
    return (
        f"Each choice is tried on {attrs['worlds']:,} layouts of the hidden cards, and played out "
        f"by {attrs['player']} against {against}.{what_counts(attrs)}"
    ) + "".join(f" Note that {remark}." for remark in remarks)
