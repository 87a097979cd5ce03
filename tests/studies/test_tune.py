import pandas as pd
import pytest

import sim
from sim.stats.evolution import Evolution
from sim.studies.paired.design import Design
from tests.studies.players import dial

SMALL = {"generations": 3, "deals": 40, "population": 4, "confirm": 100, "seed": 1}


@pytest.mark.slow
@pytest.mark.parametrize("game", ["hearts", "pikk-dama"])
def test_it_finds_a_planted_optimum_whichever_way_the_game_counts(game):
    field = ["highest", "random"]
    found = sim.tune(game, dial, field, generations=15, deals=600, confirm=4000, seed=1)
    tuned = found.params["tuned"]
    assert abs(tuned["x"] - 70) < 10
    assert abs(tuned["y"] - 200) < 200
    assert found.params["start"].to_dict() == {"x": 20, "y": -300}
    assert found.history["advantage"][0] == 0 < found.history["low"].iloc[-1]

    pasted = sim.compare(game, found.best, dial, field, deals=4000, seed=1)
    assert (found.confirmation.advantage, found.confirmation.verdict) == (pasted.advantage, "a")
    assert str(found).endswith(f"dial:x={tuned['x']},y={tuned['y']}")


def test_it_judges_by_the_score_less_the_tables_mean():
    found = sim.tune("fekete-dama", dial, "careful", **SMALL)

    def lead(player, seat):
        seats = [player if each == seat else "careful" for each in range(4)]
        scores = sim.simulate("fekete-dama", 100, seats=seats, seed=1).filter(like="score").mean()
        return scores.iloc[seat] - scores.mean()

    gains = [lead(found.strategy, seat) - lead(dial, seat) for seat in range(4)]
    assert found.confirmation.advantage == pytest.approx(sum(gains) / 4)
    own = sim.compare("fekete-dama", found.best, dial, "careful", deals=100, relative=False, seed=1)
    assert found.confirmation.advantage != pytest.approx(own.advantage)
    assert "less the table's mean" in str(found)


def test_it_tunes_for_matches():
    run = {"totals": [70, 70, 70, 70], "seed": 1, "threads": 1}
    found = sim.tune("hearts", dial, "random", generations=8, matches=300, confirm=1000, **run)
    pasted = sim.compare("hearts", found.best, dial, "random", matches=1000, **run)
    assert (found.confirmation.advantage, found.confirmation.verdict) == (pasted.advantage, "a")
    assert found.attrs["matches"] == 300 and str(found).startswith("On fresh matches")
    assert 0 < found.history["advantage"].iloc[-1] < 1


def test_deals_are_common_within_a_generation_and_never_used_again(monkeypatch):
    played, tally = [], Design.tally

    def noting(design, first, count):
        played.append((first, count))
        return tally(design, first, count)

    monkeypatch.setattr(Design, "tally", noting)
    sim.tune("hearts", dial, **SMALL)
    start = 10**15
    assert list(dict.fromkeys(played)) == [
        (start, 40),
        (start + 40, 40),
        (start + 80, 40),
        (0, 100),
    ]


def test_the_seed_repeats_it_on_any_threads():
    one, other = (sim.tune("hearts", dial, threads=n, **SMALL) for n in (1, 4))
    assert one.best == other.best
    pd.testing.assert_frame_equal(one.history, other.history, check_exact=True)


def test_a_subset_leaves_the_other_settings():
    start = dial.with_params(x=33, y=5, mistakes=0.5)
    found = sim.tune("hearts", start, params="Y, mistakes", **SMALL)
    assert found.params["start"].to_dict() == {"y": 5, "mistakes": 0.5}
    assert found.best.startswith("dial:x=33,y=")
    assert str(found.strategy) == found.best


def test_a_parameter_that_cannot_act_is_left_alone():
    assert list(sim.tune("pikk-dama", "careful", **SMALL).params.index) == ["risk"]
    with pytest.raises(sim.SimError, match=r"guards .* changes nothing in Pikk dáma"):
        sim.tune("pikk-dama", "careful", params="guards", **SMALL)


def test_a_result_worse_than_the_start_is_called_so(monkeypatch):
    monkeypatch.setattr(Evolution, "centre", [0, -1000])
    found = sim.tune("hearts", dial.with_params(x=70, y=200), **SMALL | {"confirm": 2000})
    assert found.confirmation.verdict == "b"
    assert "Keep the start" in str(found)


def test_an_interruption_gives_the_text_so_far(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Evolution, "tell", interrupt)
    with pytest.warns(UserWarning, match="at dial:x=20,y=-300"), pytest.raises(KeyboardInterrupt):
        sim.tune("hearts", dial, **SMALL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "find-queen"}, "Tuning needs a trick game"),
        ({"strategy": "lowest"}, "no parameters to tune"),
        ({"params": ["z"]}, "Unknown parameter of dial"),
        ({"params": []}, "params must name"),
        ({"population": 3}, "population must be a whole number from 4"),
        ({"generations": 0}, "generations must be"),
        ({"step": 0}, "step must be"),
        ({"deals": 0}, "deals must be"),
        ({"deals": 9, "matches": 9}, "not both"),
        ({"matches": 9, "relative": True}, "relative is for deals"),
        ({"totals": [1, 2, 3, 4]}, "need matches"),
        ({"confirm": 0}, "confirm must be"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(sim.SimError, match=message):
        sim.tune(**{"game": "hearts", "strategy": dial} | options)
