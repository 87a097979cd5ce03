import itertools

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import sim
from sim.kit import highest, lowest, strategy
from tests.studies.players import ALSO_RANDOM, by_least_squares, gaps, six_seatings

ENTRANTS = ["random", "highest", ALSO_RANDOM, "lowest"]


@pytest.fixture(scope="module")
def found():
    return sim.tournament("hearts", ENTRANTS, deals=2000, seed=1)


def test_each_matchup_is_that_of_compare(found):
    assert len(found.pairs) == 6
    for pair in found.pairs.itertuples():
        duel = sim.compare("hearts", pair.a, pair.b, deals=2000, seed=1)
        assert pair[3:8] == (duel.advantage, duel.se, duel.low, duel.high, duel.p_value)
        assert found.matrix.loc[pair.a, pair.b] == duel.advantage
    assert (found.matrix.to_numpy() == -found.matrix.to_numpy().T).all()


def test_verdicts_follow_holm(found):
    rejected, corrected, *_ = multipletests(found.pairs["p_value"], method="holm")
    assert found.pairs["p_holm"].tolist() == pytest.approx(corrected)
    assert (found.pairs["verdict"] != "undecided").tolist() == rejected.tolist()
    assert found.ranking["wins"].sum() == found.ranking["losses"].sum() == rejected.sum() == 5


def test_a_rating_allows_for_the_deals_that_its_matchups_share(found):
    others = [each for each in ENTRANTS if each != "lowest"]
    tables = [gaps(six_seatings("hearts", "lowest", other, 2000, seed=1)) for other in others]
    deals = -np.mean(tables, axis=(0, 1))
    row = found.ranking.loc["lowest"]
    assert (row["advantage"], row["se"]) == by_least_squares(deals)
    assert (row["rank"], row["wins"], row["losses"]) == (1, 3, 0)
    assert str(found).startswith("lowest leads")
    assert found.ranking["advantage"].is_monotonic_decreasing


def test_the_order_of_entry_changes_nothing(found):
    for order in list(itertools.permutations(ENTRANTS))[5::6]:
        again = sim.tournament("hearts", iter(order), deals=2000, seed=1, threads=3)
        assert (again.attrs, str(again)) == (found.attrs, str(found))
        for name in ("ranking", "matrix", "pairs"):
            pd.testing.assert_frame_equal(*(getattr(r, name) for r in (again, found)), rtol=0)


def test_by_matches():
    found = sim.tournament("hearts", ["random", "lowest"], matches=100, seed=1)
    duel = sim.compare("hearts", "lowest", "random", matches=100, seed=1)
    assert found.ranking["advantage"].tolist() == [duel.advantage, -duel.advantage]


def test_one_deal_names_no_winner():
    found = sim.tournament("hearts", ENTRANTS, deals=1)
    assert set(found.pairs["verdict"]) == {"undecided"}
    assert np.isfinite(found.ranking.to_numpy()).all()
    assert str(found).startswith("No clear winner")


def test_two_versions_of_one_name_stay_apart_and_equal_play_shares_a_rank():
    old = strategy(name="mine")(lambda view: lowest(view.legal))
    new = strategy(name="mine")(lambda view: highest(view.legal))
    found = sim.tournament("pikk-dama", [old, new, "lowest"], deals=400, seed=1)
    assert found.ranking.index.nunique() == 3
    assert found.ranking["rank"].nunique() == 2


@pytest.mark.parametrize(
    ("entrants", "message"),
    [
        (["lowest"], "two strategies or more"),
        ("lowest", "two strategies or more"),
        ([], "not none"),
        (itertools.repeat("lowest"), "100 strategies, not more"),
        (["lowest", "random", "Lowest"], "lowest is entered twice"),
        (["lowest", "lowest:mistakes=0"], "are one strategy"),
    ],
)
def test_bad_entrants(entrants, message):
    with pytest.raises(sim.SimError, match=message):
        sim.tournament("hearts", entrants)
