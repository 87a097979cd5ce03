"""A review added up: the points that a seat loses in a deal, by situation and by trick."""

import math

import pandas as pd

from sim.common.inputs import Attrs
from sim.common.text import borrowed_passes, what_counts
from sim.runs.dealers import copies_in
from sim.stats.estimates import ALPHA, Z95, t_critical
from sim.studies.paired.results import amounts

SITUATIONS = ("pass", "lead", "follow", "discard")


def _cost(rows: pd.DataFrame, seats: pd.Series, copies: float) -> dict[str, float]:
    """The decisions of one deal are not independent, so the deal is the observation."""
    lost = rows.groupby("deal")["loss"].sum().reindex(seats.index, fill_value=0.0)
    deals, mean = len(seats) / copies, float(lost.sum() / seats.sum())
    if deals < 2:  # Then the estimate is of this deal alone, and errs only by its worlds.
        se = math.hypot(*rows["se"]) / int(seats.sum())
        margin = Z95 * se
    else:
        se = float((lost - mean * seats).std() / seats.mean() / math.sqrt(deals))
        margin = t_critical(ALPHA, deals - 1) * se
    interval = {"estimate": mean, "se": se, "low": mean - margin, "high": mean + margin}
    return {"decisions": len(rows), **interval}


def costs(review: pd.DataFrame, *by: str) -> pd.DataFrame:
    """A row for each group that occurred, or one for all. The groups add up to the whole."""
    seats = review.groupby("deal")["seat"].nunique()
    copies = copies_in(review.attrs)
    if not by:
        return pd.DataFrame([_cost(review, seats, copies)])
    ordered = review.assign(situation=pd.Categorical(review["situation"], SITUATIONS))
    groups = ordered.groupby(list(by), observed=True)
    return pd.DataFrame(
        dict(zip(by, key, strict=True)) | _cost(rows, seats, copies) for key, rows in groups
    )


def subject_of(attrs: Attrs) -> str:
    if attrs["strategy"]:
        return attrs["strategy"]["text"]
    return "The record" if attrs["seat"] is None else f"Seat {attrs['seat']}"


def total_in_words(review: pd.DataFrame) -> str:
    if review.empty:
        return f"{subject_of(review.attrs)} had no choice to make."
    lost, low, high = (costs(review)[name].item() for name in ("estimate", "low", "high"))
    amount, interval = amounts("deals", lost, low, high)
    return f"{subject_of(review.attrs)} loses {amount} against the best choices ({interval})."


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
