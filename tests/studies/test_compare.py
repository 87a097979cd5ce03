import dataclasses
import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import sim
from sim.kit import lowest, strategy
from sim.strategies.strategy import from_file
from tests.studies.players import (
    ALSO_RANDOM,
    by_least_squares,
    gaps,
    in_field,
    scores,
    six_seatings,
    write_deals,
)


def numbers(found):
    return found.advantage, found.se


def seat_is(column):
    return lambda frame: frame[column].to_numpy(float, na_value=-1)[:, None] == np.arange(4)


@pytest.mark.parametrize(("game", "sign", "cycle"), [("hearts", -1, 4), ("pikk-dama", 1, 1)])
def test_two_against_two_is_a_t_test_on_the_deals_of_simulate(game, sign, cycle):
    found = sim.compare(game, "lowest", "random", deals=9001, seed=5)
    seatings = list(six_seatings(game, "lowest", "random", 9001, seed=5))
    tables = gaps(seatings)
    assert numbers(found) == by_least_squares(sign * tables.mean(axis=0), cycle)
    assert (found.deals, found.matches, found.seed, found.replays) == (9001, None, 5, 6)
    assert (found.design, found.stopped) == ("two-against-two", "size")
    # So many tables with fresh cards, the seatings in turn, would give the same standard error.
    variances = [tables[:, at::cycle].var(axis=1, ddof=1) for at in range(cycle)]
    assert np.mean(variances) / found.worth == pytest.approx(found.se**2, rel=1e-4)

    behind = {"score": scores, "tricks": lambda frame: scores(frame, "tricks")}
    behind |= {"queens": seat_is("queen_taker"), "moons": seat_is("shooter")}
    for name, values in behind.items():
        a, b, *difference = found.measures.loc[name]
        assert difference[:2] == by_least_squares(gaps(seatings, values).mean(axis=0), cycle)
        assert a == pytest.approx(np.mean([values(frame)[:, mask] for frame, mask in seatings]))
        assert a - b == pytest.approx(difference[0])


@pytest.mark.parametrize(
    ("field", "seat"), [("random", None), (["random", "lowest"], None), ("random", 2)]
)
@pytest.mark.parametrize("relative", [True, False])
def test_against_a_field(field, seat, relative):
    how = {"relative": relative, "seed": 6}
    found = sim.compare("hearts", "lowest", "highest", field, deals=600, seat=seat, **how)
    field, seats = np.atleast_1d(field).tolist(), range(4) if seat is None else [seat]
    a, b = (in_field("hearts", each, field, 600, seats, **how) for each in ("lowest", "highest"))
    assert numbers(found) == by_least_squares(b - a)
    assert (found.design, found.field) == ("field", tuple(field))


def test_by_matches():
    found = sim.compare("hearts", "lowest", "random", matches=300, seed=7)
    seatings = list(six_seatings("hearts", "lowest", "random", 300, sim.matches, seed=7))
    assert numbers(found) == by_least_squares(
        gaps(seatings, lambda f: scores(f, "won")).mean(axis=0), 1
    )
    totals = gaps(seatings, lambda frame: scores(frame, "total")).mean(axis=0)
    assert list(found.measures.loc["total"])[2:4] == by_least_squares(totals, 1)
    assert (found.matches, found.deals) == (300, None)
    assert "percentage points" in str(found)


def test_the_largest_scores_and_totals_do_not_overflow():
    rules = {"card_points": {"AS": 29_000}, "match_deals": 2000, "max_deals": 2000}
    found = sim.compare("pikk-dama", "highest", "random", deals=9000, rules=rules, seed=8)
    seatings = six_seatings("pikk-dama", "highest", "random", 9000, rules=rules, seed=8)
    assert numbers(found) == by_least_squares(gaps(seatings).mean(axis=0), 1)

    found = sim.compare("pikk-dama", "highest", "random", matches=32, rules=rules, seed=8)
    seatings = six_seatings("pikk-dama", "highest", "random", 32, sim.matches, rules=rules, seed=8)
    totals = gaps(seatings, lambda frame: scores(frame, "total")).mean(axis=0)
    assert abs(totals).min() > 2**20
    assert list(found.measures.loc["total"])[2:4] == by_least_squares(totals, 1)


def test_unfinished_matches_warn_at_the_callers_line():
    with pytest.warns(UserWarning, match="60 of the 60 matches played were unfinished") as caught:
        found = sim.compare("hearts", "lowest", "random", matches=10, rules={"max_deals": 2})
    assert (caught[0].filename, found.verdict, found.advantage) == (__file__, "undecided", 0)


@pytest.mark.filterwarnings("ignore:.*unfinished")
def test_unfinished_matches_make_nobody_equal():
    asked = {"matches": 500, "margin": 0.02, "seed": 1}
    found = sim.compare("hearts", "lowest", "random", rules={"max_deals": 2}, **asked)
    assert (found.verdict, found.attrs["unfinished"]) == ("undecided", 3000)
    assert "won by nobody: 3,000 of the 3,000" in str(found)
    with pytest.raises(sim.SimError, match="None of the first 100 matches finished"):
        sim.compare("hearts", "lowest", "random", rules={"max_deals": 2}, until="decided", **asked)

    asked = {"matches": 500, "rules": {"max_deals": 13}, "seed": 1}
    share = 1 - sim.matches("hearts", 500, seats="lowest", rules=asked["rules"], seed=1)["finished"]
    room = 2 * share.mean() + (1 - 0.025 ** (1 / 500)) / 2
    assert 0 < share.mean() < 0.4
    for margin, verdict in (room - 1e-6, "undecided"), (room + 1e-6, "equal"):
        assert sim.compare("hearts", "lowest", "lowest", margin=margin, **asked).verdict == verdict


def test_swapping_the_sides_mirrors_the_result():
    one = sim.compare("hearts", "lowest", "random", deals=500, seed=1)
    other = sim.compare("hearts", "random", "lowest", deals=500, seed=1)
    assert numbers(other) == (-one.advantage, one.se)
    assert (other.low, other.high, other.p_value) == (-one.high, -one.low, one.p_value)
    assert (one.verdict, other.verdict, str(one)) == ("a", "b", str(other))


@pytest.mark.parametrize("stop", [{}, {"until": "decided"}, {"precision": 0.03}])
def test_threads_change_nothing(stop):
    one, other = (
        sim.compare(
            "hearts", "lowest", "lowest:mistakes=0.01", deals=1e5, seed=2, threads=n, **stop
        )
        for n in (1, 5)
    )
    assert (numbers(one), one.deals) == (numbers(other), other.deals)
    pd.testing.assert_frame_equal(one.measures, other.measures, check_exact=True)


def test_until_decided_stops_early_on_whole_cycles_with_a_wider_interval():
    pair = "hearts", "lowest", "lowest:mistakes=0.05"
    found = sim.compare(*pair, until="decided", deals=10**15, seed=3)
    fixed = sim.compare(*pair, deals=found.deals, seed=3)
    assert (found.verdict, found.stopped, found.deals % 4) == ("a", "decided", 0)
    assert (found.advantage, found.se) == (fixed.advantage, fixed.se)
    assert 0 < found.low < fixed.low
    assert fixed.p_value < found.p_value < 0.05


def test_until_decided_gives_up_at_the_most_or_finds_them_equal():
    found = sim.compare("hearts", "random", ALSO_RANDOM, until="decided", deals=1001, seed=3)
    assert (found.verdict, found.stopped, found.deals) == ("undecided", "size", 1001)
    found = sim.compare("hearts", "random", ALSO_RANDOM, until="decided", margin=0.3, seed=3)
    assert (found.verdict, found.stopped) == ("equal", "decided")
    assert -0.3 <= found.low < found.high <= 0.3


def test_a_precision_is_reached_and_not_much_overshot():
    found = sim.compare("hearts", "lowest", "random", precision="0.1", seed=4)
    assert found.stopped == "precise"
    assert 0.09 < found.high - found.advantage <= 0.1


@pytest.mark.parametrize("deals", [1, 2, 5])
@pytest.mark.parametrize("options", [{}, {"until": "decided"}, {"margin": 1}, {"field": "random"}])
def test_a_few_deals_decide_nothing(deals, options):
    found = sim.compare("hearts", "lowest", "highest", deals=deals, seed=1, **options)
    assert (found.verdict, found.deals, found.worth) == ("undecided", deals, None)
    assert all(map(math.isfinite, [*numbers(found), found.low, found.high, found.p_value]))
    assert np.isfinite(found.measures.to_numpy()).all()
    assert str(found).startswith("Undecided")


@pytest.mark.parametrize("field", [None, "lowest"])
def test_a_strategy_against_itself_is_level_but_not_proven_so(field):
    found = sim.compare("hearts", "random", "random", field, deals=1000)
    assert (found.advantage, found.se, found.p_value, found.verdict) == (0, 0, 1, "undecided")
    assert found.low == -found.high < 0
    assert sim.compare("hearts", "random", "random", deals=20, margin=0.5).verdict == "undecided"


def test_given_cards_stay_with_their_seat():
    given = "0: QS AS KS spades=3"
    found = sim.compare("pikk-dama", "lowest", "highest", "random", seat=0, given=given, deals=300)
    options = {"given": given, "seed": found.seed}
    a, b = (in_field("pikk-dama", s, ["random"], 300, [0], **options) for s in (found.a, found.b))
    assert numbers(found) == by_least_squares(a - b, 1)
    assert "QS" in found.attrs["given"]


def test_a_file_of_deals_sets_the_size(tmp_path):
    deal_file = write_deals(tmp_path / "deals.pbn", 250)
    found = sim.compare("hearts", "lowest", "random", given=deal_file, seed=1)
    seatings = six_seatings("hearts", "lowest", "random", None, given=deal_file, seed=1)
    assert (found.deals, numbers(found)) == (250, by_least_squares(-gaps(seatings).mean(axis=0)))
    assert sim.compare("hearts", "random", "random", given=deal_file, until="decided").deals == 250
    with pytest.raises(sim.SimError, match="has 250 deals"):
        sim.compare("hearts", "lowest", "random", given=deal_file, deals=251)


def test_plain_python_gives_the_same_numbers():
    @strategy(compile=False)
    def plainly_low(view):
        return lowest(view.legal)

    found = sim.compare("pikk-dama", plainly_low, "highest", deals=8, seed=1)
    assert numbers(found) == numbers(sim.compare("pikk-dama", "lowest", "highest", deals=8, seed=1))


def test_memory_does_not_grow_with_the_deals():
    def peak(deals):
        tracemalloc.start()
        sim.compare("pikk-dama", "lowest", "highest", deals=deals, threads=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(10)
    assert peak(600_000) < peak(100_000) + 200_000


def test_the_result_is_a_frozen_record_that_repeats():
    found = sim.compare("Hearts", "Lowest", "random", deals="1k")
    attrs = found.attrs
    a, b = (each["text"] for each in attrs["strategies"])
    again = sim.compare(attrs["game"], a, b, deals=1000, rules=attrs["rules"], seed=attrs["seed"])
    assert numbers(again) == numbers(pickle.loads(pickle.dumps(found)))
    assert found.measures.attrs == attrs
    assert "\n" not in str(found)
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.advantage = 0


def test_a_users_text_stays_text_in_a_notebook():
    player = from_file(strategy(name="mine")(lambda view: lowest(view.legal)), "<b>&.py")
    page = sim.compare("hearts", player, "random", deals=100)._repr_html_()
    assert "&lt;b&gt;&amp;.py:mine" in page
    assert "<b>" not in page
    assert "<table" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "find-queen"}, "A comparison needs a trick game"),
        ({"deals": 0}, "deals must be a whole number from 1"),
        ({"matches": 0}, "matches must be a whole number from 1"),
        ({"deals": 10, "matches": 10}, "not both"),
        ({"matches": 10, "given": "0: QS"}, "single deals only"),
        ({"until": "done"}, "Choose from: decided"),
        ({"precision": 0}, "precision must be a number"),
        ({"margin": float("nan")}, "margin must be a number"),
        ({"matches": 10, "margin": 2}, "margin must be a number .* to 1,"),
        ({"seat": 0}, "needs a field"),
        ({"seat": 4, "field": "random"}, "seat must be a whole number from 0 to 3"),
        ({"field": []}, "field takes 1 to 20 strategies"),
        ({"a": "random:mistakes=2"}, "mistakes must be a number from 0 to 1"),
        ({"b": None}, "None is not a strategy"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(sim.SimError, match=message):
        sim.compare(**{"game": "hearts", "a": "lowest", "b": "random"} | options)


def test_letting_moons_through_is_worse_though_it_scores_more():
    def verdict(**relative):
        lax, how = "expert:stop_keep_after=17", {"deals": 8000, "seed": 1}
        return sim.compare("fekete-dama", lax, "expert", "expert", **relative, **how).verdict

    assert (verdict(), verdict(relative=False)) == ("b", "a")


def test_two_against_two_the_tables_mean_changes_nothing():
    one, other = (
        sim.compare("fekete-dama", "careful", "random", deals=400, relative=each, seed=1)
        for each in (True, False)
    )
    assert (one.advantage, one.low) == pytest.approx((other.advantage, other.low))
