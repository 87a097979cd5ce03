"""Intervals hold what they should, though a deal's seats and tricks are not independent."""

import numpy as np
import pytest

import sim
from sim.runs import grouping
from sim.runs.job import make_job
from sim.stats.estimates import ratio_of

RUNS = 300


def _coverage(asked, per, where, by, size):
    """For each group, the share of small runs whose interval holds a large run's estimate."""
    job = make_job("hearts", seats="lowest", seed=1, measures=asked, per=per, where=where, by=by)
    answer = job.kind.queries[-1].columns[job.query.measures[0]]

    def estimates(first, count):
        found = grouping.group_chunk(job, first, count).groups().items()
        return {
            code: ratio_of(group.sums[0], answer.bounds, answer.divisor) for code, group in found
        }

    truth, runs = estimates(10**9, 2**19), [estimates(at * size, size) for at in range(RUNS)]
    for code, true in truth.items():
        if len(seen := [run[code] for run in runs if code in run]) >= RUNS // 2:
            held = np.mean([each.low <= true.estimate <= each.high for each in seen])
            yield held, np.median([each.n for each in seen]), seen, true


@pytest.mark.parametrize(
    ("asked", "per", "where", "by", "size"),
    [
        ("score == 26", "seat", None, None, 3000),  # Three seats at once, in a moon.
        ("deal.moon", "trick", None, None, 3000),  # Thirteen copies of one observation.
        ("score / 3", "seat", "tricks > 1", None, 2000),
    ],
)
def test_large_groups_are_covered_and_no_wider_than_they_need(asked, per, where, by, size):
    ((held, _, seen, _),) = _coverage(asked, per, where, by, size)
    assert 0.92 <= held <= 0.985
    spread = np.std([each.estimate for each in seen])
    assert np.mean([each.se for each in seen]) == pytest.approx(spread, rel=0.12)


@pytest.mark.parametrize(
    ("asked", "per", "by"),
    [
        ("score == 26", "seat", "count(hand & SPADES)"),
        ("score", "seat", "count(hand & HEARTS)"),
        ("QS in trick", "trick", "times_led"),
    ],
)
def test_rare_groups_and_rare_events_are_covered(asked, per, by):
    found = list(_coverage(asked, per, None, by, 300))
    assert min(n for _, n, _, _ in found) < 20
    assert min(held for held, *_ in found) >= 0.915


def _ends(rows):
    return rows[["low", "high"]].to_numpy()


@pytest.mark.parametrize("deals", [10, 1000])
@pytest.mark.parametrize("rules", [{}, {"decks": 2}])
def test_a_measure_of_find_queen_is_no_wider_than_the_summary(deals, rules):
    how = {"deals": deals, "rules": rules, "seed": 1, "threads": 1}
    names = ["turns", "draws", "revivals", "survivors"]
    found = sim.measure("find-queen", names, **how)
    summary = sim.summarize("find-queen", **how).loc[names]
    assert found["high"].tolist() == pytest.approx(summary["high"].tolist())
    # A measure also knows that every game has a turn.
    assert (found["low"].to_numpy() >= summary["low"].to_numpy() - 1e-12).all()


def test_a_runs_own_measure_of_a_length_has_the_summarys_interval(tmp_path):
    how = {"deals": 1000, "measures": {"again": "deal.revivals"}, "seed": 1, "threads": 1}
    sim.store("find-queen", tmp_path / "run", **how)
    for found in (sim.summarize("find-queen", **how), sim.load(tmp_path / "run", summary=True)):
        assert found.loc["again_0"].tolist() == pytest.approx(found.loc["revivals"].tolist())


def test_what_is_computed_from_a_length_inherits_its_allowance():
    how = {"deals": 1000, "seed": 1, "threads": 1}
    asked = ["revivals", "10 - 2 * revivals", "revivals / 4", lambda deal: deal.revivals]
    plain, doubled, quarter, function = _ends(sim.measure("find-queen", asked, **how))
    assert doubled == pytest.approx(10 - 2 * plain[::-1])
    assert quarter == pytest.approx(plain / 4)
    assert function == pytest.approx(plain)
    # No game was this long, and a longer one would count for much.
    unseen = sim.measure("find-queen", ["larger(revivals - 9, 0)", "1000 * (revivals > 9)"], **how)
    assert unseen["estimate"].tolist() == [0, 0]
    assert unseen["high"].tolist() == pytest.approx([3 * 0.00368, 1000 * 0.00368], rel=0.01)


@pytest.mark.parametrize("game", ["hearts", "pikk-dama"])
def test_a_measure_of_a_seat_has_the_summarys_interval(game):
    how = {"deals": 100, "seats": "lowest", "seed": 1, "threads": 1}
    asked = {"score": "score", "tricks": "tricks", "moon": "shot", "takes_queen": "QS in captured"}
    found = sim.measure(game, asked, per="seat", by="seat", **how)
    rows = [f"{name}_{seat}" for name in asked for seat in range(4)]
    assert _ends(found) == pytest.approx(_ends(sim.summarize(game, **how).loc[rows]))
