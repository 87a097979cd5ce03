"""A title follows from the results, and is the question where they are not clear."""

import numpy as np
import pandas as pd
import pytest

from sim.charts import passing, queen
from sim.charts.estimates import estimates
from sim.charts.sources import CROSS_CHECK
from tests.report.support import deals, table


@pytest.mark.parametrize(
    ("rates", "title"),
    [
        ((0.5, 0.3, 0.301, 0.1), "“Caught” falls with spades, from 50% to 10%"),
        ((0.1, 0.3, 0.5), "“Caught” rises with spades, from 10% to 50%"),
        ((0.3, 0.5, 0.1), "“Caught” peaks at 50% (spades: 2)"),
        ((0.5, 0.1, 0.501), "“Caught” ranges from 10% to 50%"),
        ((0.1, 0.5), "“Caught” is 50% (spades: 2), against 10%"),
        ((0.3, 0.31, 0.32), "Caught, by spades"),
    ],
)
def test_the_title_of_a_measure(rates, title):
    assert estimates(table(*rates)).title == title


def what_if(*gains, error=0.1, **attrs):
    found = table(*gains, error=error, kind="fraction").assign(measure="gain", to=1)
    found.attrs |= passing.QUEEN_PASS | {"by": found.attrs["by"], "seat": None} | attrs
    return found


@pytest.mark.parametrize(
    ("gains", "title"),
    [
        ((4, 1), "This choice saves up to 4.0 points"),
        ((-2,), "This choice costs 2.0 points"),
        ((4, -1), "This choice saves up to 4.0 points, but can cost 1.0"),
        ((0.05, -0.05), "This choice makes no clear difference"),
    ],
)
def test_the_title_of_a_what_if(gains, title):
    assert estimates(what_if(*gains)).title == title


@pytest.mark.parametrize(
    ("gains", "title"),
    [
        ((5, 4, 2, 0, -1, -1), "With up to three spades, pass the queen"),
        ((5, 4, 3, 2, 1, 1), "Pass the queen, whatever your spades"),
        ((5, 0, -1, -1, -1, -1), "Pass the queen only when you are short of spades"),
        ((-1,) * 6, "Passing the queen does not pay"),
        ((0, 0, 0, 0, -1, -1), "Should you pass the queen?"),
        ((-1, 0, 0, 0, 1, 1), "Should you pass the queen?"),
    ],
)
def test_the_advice_on_passing_her(gains, title):
    assert passing.queen_what_ifs([what_if(*gains)]).title == title


def test_a_reversal_between_the_ways_of_the_pass_is_said():
    left, right = what_if(5, 4, 2, -0.3), what_if(5, 4, 2, 1).assign(to=3)
    chart = passing.queen_what_ifs([pd.concat([left, right])])
    assert "With 4 spades, it pays to pass her to the right, but not to the left." in chart.sentence


@pytest.mark.parametrize(
    ("player", "gains", "said"),
    [
        ("expert", (5, 4, -1, -1, -1, -1), True),
        ("expert", (5, 4, 0, 0, -1, -1), False),  # It is only less clear.
        ("random", (5, 4, -1, -1, -1, -1), False),
    ],
)
def test_other_players_are_named_only_where_they_disagree(player, gains, said):
    check = what_if(*gains, seats=[player] * 4, **{CROSS_CHECK: True})
    chart = passing.queen_what_ifs([what_if(5, 4, 2, 0, -1, -1), check])
    assert chart.title == "With up to three spades, pass the queen" and len(chart.panels) == 1
    assert len(chart.remarks) == said and set(chart.data["players"]) == {"careful", player}


def test_drawn_runs_that_disagree_each_get_their_own_sentence():
    other = what_if(5, 4, -1, -1, -1, -1, seats=["expert"] * 4)
    chart = passing.queen_what_ifs([what_if(5, 4, 2, 0, -1, -1), other])
    assert chart.title == chart.question and not chart.sentence
    assert [each[:25] for each in chart.remarks] == [
        "careful: With up to three",
        "expert: With up to two sp",
    ]


@pytest.mark.parametrize(
    ("risks", "title"),
    [
        ((0.9, 0.6, 0.1, 0.1), "Three spades make the queen fairly safe"),
        ((0.9, 0.1, 0.6, 0.1), "Four spades make the queen fairly safe"),
        ((0.9, 0.6, 0.5, 0.4), "How often does the queen of spades catch her holder?"),
    ],
)
def test_the_safe_length_is_read_from_the_deals(risks, title):
    at = np.arange(len(deals()))
    stuck = (at // 4) % 10 < 10 * np.take(risks, at % 4)
    frame = deals().assign(holder_spades=at % 4 + 1, queen_holder=1, queen_taker=stuck * 1)
    frame["shooter"] = frame["shooter"].where(at < 0)
    assert queen.queen_capture(frame).title == title
    assert queen.queen_capture(frame, without_moons=False).title.endswith("?")


@pytest.mark.parametrize(("worst", "found"), [(-1, True), (-0.05, False)])
def test_a_maxim_backfires_only_if_it_clearly_costs(worst, found):
    tables = [what_if(gain).assign(arises=0.5) for gain in (3, worst, 1, 1, 0, 2)]
    title = passing.maxims([tables]).title
    assert (title == "This maxim backfires: “Never pass the ace of clubs”") == found


@pytest.mark.parametrize(("risk", "count"), [(0.2, "four"), (0.1, "three")])
def test_guards_are_enough_once_they_add_no_risk(risk, count):
    """Seat 0 has A♠ and up to five guards, and seat 1 has no spade."""
    frame = pd.concat([deals()] * 6, ignore_index=True)
    guards, chance = frame.index % 6, frame.index // 6 % 100 / 100
    stuck = chance < np.take([0.5, 0.4, 0.3, risk, 0.1, 0.1], guards)
    hands = {"spades_0": 2**12 + 2 ** guards.to_numpy() - 1, "spades_1": 0, "spades_2": 2**10}
    frame = frame.assign(**hands, queen_taker=np.select([stuck, chance >= 0.85], [0, 1], 2))
    chart = queen.guards(frame.assign(shooter=np.nan))
    assert chart.title.endswith(f"fewer than {count} guards")
    assert chart.panels[0].baseline == pytest.approx(0.15) and len(chart.panels[0].rows) == 6


def test_the_queens_likeliest_tricks():
    tricks = np.resize([2, 5, 5, 6, 6, 6, 7, 7, 13], len(deals()))
    assert queen.queen_timing(deals().assign(queen_trick=tricks)).title.endswith("around trick 6")
    late = deals().assign(queen_trick=tricks)
    late.loc[:1000, "queen_trick"] = 13
    assert queen.queen_timing(late).title.endswith("around trick 6, or on the last")
