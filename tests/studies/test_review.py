"""`review` finds what a choice cost, from what its seat knew."""

import functools
import json

import numpy as np
import pandas as pd
import pytest

import sim
from sim.kit import QS, lowest, strategy
from sim.studies.review.charges import charges
from sim.studies.review.costs import costs, total_in_words
from sim.studies.review.judge import Verdict
from tests.cli.command import as_json, output, refusal

QUICK = {"worlds": 32, "seed": 1}
PLAIN = {"player": "lowest", "opponents": "lowest"}
COLUMNS = ["deal", "trick", "seat", "situation", "chosen", "best", "loss", "se"]


@functools.cache
def record():
    return sim.plays("hearts", 4, seats=["careful", *["learned"] * 3], seed=1)


@functools.cache
def of_record():
    return sim.review("hearts", plays=record(), seat=0, threads=1, **QUICK)


def played_out(hands, opening):
    """A deal without a pass that starts with these cards, as rows."""
    table = sim.Table("hearts", hands, rules={"passing": "none"})
    cards = iter(opening.split())
    while table.phase == "play":
        table.play(next(cards, None) or table.legal()[0])
    return pd.DataFrame(table.view(0).history, columns=["seat", "card"]).assign(deal=0)


def test_the_rows_are_the_choices_that_a_table_offers():
    cards, expected = record().query("deal == 1"), []
    hands = [list(cards["card"][cards["dealt_to"] == seat]) for seat in range(4)]
    passes = [list(cards.query(f"dealt_to == {seat} != seat")["card"]) for seat in range(4)]
    table = sim.Table("hearts", hands, rules={"passing": "right"})
    table.exchange(passes)
    for row in cards.itertuples():
        if row.seat == 0 and len(table.legal()) > 1:
            trick = table.view(0).trick
            follows = trick and trick[0][1][1] == row.card[1]
            kind = "follow" if follows else "discard" if trick else "lead"
            expected.append((row.trick, kind, row.card, table.legal()))
        table.play(row.card)
    passing, *found = of_record().query("deal == 1").itertuples()
    assert list(of_record()) == COLUMNS
    assert (passing.trick, passing.situation) == (0, "pass")
    assert set(passing.chosen.split()) == set(passes[0])
    assert [(r.trick, r.situation, r.chosen) for r in found] == [each[:3] for each in expected]
    assert all(row.best in each[3] for row, each in zip(found, expected, strict=True))
    assert "pass" not in set(of_record().query("deal == 3")["situation"])


def test_a_strategy_and_its_record_get_one_review_on_any_threads():
    found = sim.review("hearts", "careful", deals=4, seat=0, threads=3, **QUICK)
    pd.testing.assert_frame_equal(found, of_record())
    other = sim.review("hearts", plays=record(), deals=1, seat=0, worlds=32, seed=2)
    assert list(other["loss"]) != list(found["loss"][: len(other)])


def test_a_strategy_meets_every_pass_in_every_seat():
    found = sim.review("hearts", "lowest", deals=16, worlds=2, seed=1, **PLAIN)
    places = found[["deal", "seat"]].drop_duplicates()
    assert len(places) == len(set(zip(places["deal"] % 4, places["seat"], strict=True))) == 16


# Seat 3 is third to a trick of spades that holds the queen, and has the ace and two low ones.
HANDS = ["K54.AKQ.AKQ.K542", "Q76.JT9.JT9.A876", "JT98.876.876.JT9", "A32.5432.5432.Q3"]
OPENING = "2C AC 9C QC QS 8S"


def test_a_planted_blunder_is_found():
    asked = {"seat": 3, "worlds": 256, "seed": 1}
    wrong, right = (
        sim.review("hearts", plays=played_out(HANDS, f"{OPENING} {card}"), **asked)
        for card in ("AS", "2S")
    )
    (worst,) = wrong.query("trick == 2").itertuples()
    (sound,) = right.query("trick == 2").itertuples()
    assert (worst.chosen, sound.chosen) == ("AS", "2S") and worst.best in ("2S", "3S")
    assert sound.loss < 1 < 5 < worst.loss == wrong["loss"].max()
    assert worst.loss > 3 * worst.se > 0


def mistake(best, possible, left):
    return Verdict(best, possible - left, 0.1, possible)


@pytest.mark.parametrize(
    ("verdicts", "losses"),
    [
        # Separate mistakes add up, also where luck made up a part of the first.
        ([mistake(1, -2, -5), mistake(2, -5, -9)], [3, 4]),
        ([mistake(1, -2, -9), mistake(2, -6, -11)], [7, 5]),
        # One chance is charged where it cost most, with all that it cost.
        ([mistake(1, -8, -10), mistake(1, 0, -20), mistake(1, -5, -22)], [0, 22, 0]),
        ([mistake(1, -2, -5), mistake(1, -7, -11)], [0, 7]),
        # Points that were won back, and then lost again, are charged the first time.
        ([mistake(1, -4, -15), mistake(2, 0, -24)], [11, 13]),
        # Noise below zero stays.
        ([mistake(1, -5, -4.5), mistake(1, 0, -10)], [-0.5, 10]),
    ],
)
def test_what_is_charged(verdicts, losses):
    assert [each.loss for each in charges(verdicts)] == pytest.approx(losses)


def test_a_chance_missed_thrice_is_charged_and_listed_once(tmp_path):
    """Seat 0 should get rid of QH at tricks 7, 8 and 9."""
    seats = ["random", "careful", "careful", "careful"]
    plays = sim.plays("hearts", first=517, seats=seats, rules={"passing": "none"}, seed=1)
    judges = {"player": "expert", "opponents": "expert"}
    found = sim.review("hearts", plays=plays, seat=0, relative=False, worlds=256, seed=1, **judges)
    misses = found.query("best == 'QH' and chosen != 'QH'").set_index("trick")["loss"]
    (listed,) = (each for each in found.attrs["worst"] if each["best"] == "QH")
    assert listed["missed_at"] == list(misses.index) == [7, 8, 9]
    assert misses[7] == misses[8] == 0 and misses[9] == listed["loss"] >= listed["behind"] > 15
    assert found["loss"].sum() < 26
    plays.to_csv(tmp_path / "club.csv")
    line = f"review hearts --plays {tmp_path / 'club.csv'} --seat 0 --worlds 256 --seed 1"
    assert (
        output(f"{line} --player expert --opponents expert").count("QH was missed at tricks") == 1
    )


def test_no_hidden_card_changes_a_verdict():
    swapped = ["K54.876.JT9.K542", "Q76.AKQ.876.A876", "JT98.JT9.AKQ.JT9", HANDS[3]]
    one, other = (
        sim.review("hearts", plays=played_out(hands, f"{OPENING} AS 4S"), seat=3, **QUICK)
        for hands in (HANDS, swapped)
    )
    assert one.query("trick <= 2")["loss"].max() > 0
    pd.testing.assert_frame_equal(one.query("trick <= 3"), other.query("trick <= 3"))


def test_nor_does_one_change_the_verdict_on_a_pass():
    one, other = (
        sim.review("hearts", "lowest", deals=1, seat=3, given=hands, **QUICK).iloc[0]
        for hands in (HANDS, [*HANDS[1:3], HANDS[0], HANDS[3]])
    )
    assert one["situation"] == "pass" and one["loss"] and one.equals(other)


def test_mean_loss_orders_the_players_as_their_results_do():
    game, players = "pikk-dama", ["random", "careful", "expert"]  # One moon would swamp 12 deals.
    scores = [
        sim.simulate(game, 4000, seats=[each, *["expert"] * 3], seed=1)["score_0"].mean()
        for each in players
    ]
    losses = [sim.review(game, p, deals=12, worlds=128, seed=1)["loss"].mean() for p in players]
    assert scores[0] < scores[1] < scores[2]
    assert losses[0] > losses[1] > losses[2]


def test_noise_does_not_look_like_a_mistake():
    """On two worlds the best choice is mostly luck. Priced on the same two, it could never lose."""
    found = sim.review("hearts", "expert", deals=8, worlds=2, seed=1)
    differing = found["loss"][found["best"] != found["chosen"]]
    assert (differing < 0).sum() > len(differing) / 5
    assert differing.mean() < 2 * differing.sem()


@pytest.mark.parametrize(
    ("game", "rules", "more"),
    [
        ("hearts", {"passing": "left"}, {"opponents": ["lowest", "random", "lowest"]}),
        ("fekete-dama", {"players": 3, "passing": "right"}, {"relative": False}),
    ],
)
def test_each_command_shows_its_position_and_its_loss(game, rules, more):
    asked = {"deals": 1, "seat": 1, "rules": rules, "top": 3, **PLAIN, **QUICK, **more}
    worst = sim.review(game, "random", **asked).attrs["worst"]
    assert {each["trick"] > 0 for each in worst} == {False, True}
    assert [each["loss"] for each in worst] == sorted((e["loss"] for e in worst), reverse=True)
    for each in worst:
        behind = {row["choice"]: row["behind"] for row in as_json(each["command"])["rows"]}
        assert behind[each["chosen"]] - behind[each["best"]] == pytest.approx(each["behind"])
    cards = as_json(worst[0]["replay"])["rows"]
    for each in (each for each in worst if each["trick"]):
        assert any(
            (row["trick"], row["seat"], row["card"]) == (each["trick"], 1, each["chosen"])
            for row in cards
        )


def test_any_seat_may_sit_after_the_dealer():
    rules = {"players": 3, "passing": "right"}
    cards = sim.plays("fekete-dama", seats="random", rules=rules, seed=2)
    moved = cards.assign(seat=(cards["seat"] + 1) % 3, dealt_to=(cards["dealt_to"] + 1) % 3)
    one, other = (
        sim.review("fekete-dama", plays=plays, seat=seat, **PLAIN, **QUICK)
        for plays, seat in ((cards, 0), (moved, 1))
    )
    pd.testing.assert_frame_equal(one.assign(seat=one["seat"] + 1), other)


def test_relative_counts_the_score_less_the_tables_mean():
    rules = {"players": 3, "passing": "right"}
    asked = {"rules": rules, "seed": 1}

    def lead(player):
        seats = [player, "lowest", "lowest"]
        frame = sim.simulate("fekete-dama", 2000, seats=seats, **asked)
        return frame["score_0"] - frame[["score_0", "score_1", "score_2"]].mean(axis=1)

    found = sim.compare(
        "fekete-dama", "random", "lowest", "lowest", seat=0, deals=2000, relative=True, **asked
    )
    assert found.advantage == pytest.approx((lead("random") - lead("lowest")).mean())
    assert "table's mean" in str(found)
    with pytest.raises(sim.SimError, match="relative"):
        sim.compare("hearts", "random", "lowest", matches=5, relative=True)

    hand = "A32.A5432.A543.AK432"  # `lowest` passes its highest cards.
    ranking = sim.advise("fekete-dama", hand, worlds=500, **PLAIN, **asked)
    seats = {"seats": "lowest", "given": {0: hand}}
    own = sim.simulate("fekete-dama", 2000, **seats, **asked)["score_0"]
    row = ranking.set_index("choice").loc["AD AH AS"]  # Its score stays the seat's own.
    assert row["score"] == pytest.approx(own.mean(), abs=3 * np.hypot(row.score_se, own.sem()))


def test_the_costs_add_up_and_count_deals_without_a_loss():
    rows = [(0, 1, "lead", 3.0), (0, 2, "lead", 1.0), (1, 1, "follow", 2.0), (2, 1, "lead", 5.0)]
    frame = pd.DataFrame(rows, columns=["deal", "trick", "situation", "loss"]).assign(seat=0, se=0)
    frame.attrs = {"game": "hearts", "rules": {}, "relative": False}
    lead, follow = costs(frame, "situation").itertuples()
    assert (lead.estimate, follow.estimate, lead.decisions) == (3, pytest.approx(2 / 3), 3)
    assert lead.se == pytest.approx(pd.Series([4, 0, 5]).sem())
    assert costs(frame)["estimate"].item() == pytest.approx(costs(frame, "trick")["estimate"].sum())


@pytest.mark.slow
@pytest.mark.parametrize("deals", [4, 20, 200])
@pytest.mark.parametrize("often", [0.01, 0.1, 0.6])
def test_the_interval_of_a_rare_loss_covers(deals, often):
    rng, covered = np.random.default_rng(1), 0
    frame = pd.DataFrame({"deal": range(deals), "seat": 0})
    frame.attrs = {"game": "hearts", "rules": {}, "relative": False}
    for _ in range(100):
        frame["loss"] = (rng.random(deals) < often) * 20 * rng.beta(1, 4, deals)
        (found,) = costs(frame).itertuples()
        covered += found.low <= 4 * often <= found.high
    assert covered >= 93


def test_repeated_boards_count_once():
    asked = {"seat": 0, "worlds": 16, "seed": 1, **PLAIN}
    copies = pd.concat(record().assign(deal=record()["deal"] + 4 * copy) for copy in range(3))
    once, thrice = (sim.review("hearts", plays=plays, **asked) for plays in (record(), copies))
    assert "repeats" not in once.attrs and thrice.attrs["repeats"] == {"distinct": 4, "copies": 3}
    pd.testing.assert_frame_equal(costs(thrice).assign(decisions=len(once)), costs(once))


def test_the_output_says_what_it_assumed(tmp_path):
    assert of_record().attrs["assumed"] == []
    record().query("deal < 2")[["deal", "seat", "card"]].to_csv(tmp_path / "club.csv")
    line = f"review hearts --plays {tmp_path / 'club.csv'} --seat 0 --seed 1"
    text, found = output(f"{line} --worlds 16"), as_json(f"{line} --worlds 16")
    rules, passes = found["assumed"]
    assert "standard rules" in rules and "passed in 2 of its 2 deals" in passes
    assert rules in text and passes in text and "16 worlds are too few" in text
    text = output(f"{line} --deals 1 --rule passing=none")
    assert "passing=none, with no other change" in text and "this one deal" in text
    assert "too few" not in text and "passed in" not in text


def test_relative_is_the_default():
    assert of_record().attrs["relative"] and "95% interval" in total_in_words(of_record())
    line = "review hearts lowest --deals 1 --worlds 16 --seed 1"
    usual, own = as_json(line), as_json(f"{line} --no-relative")
    assert (usual["relative"], own["relative"]) == (True, False)
    assert "relative" not in usual["worst"][0]["command"]
    assert own["worst"][0]["command"].endswith("--no-relative")


def test_top_is_refused_where_no_position_is_listed():
    assert "--top cannot act" in refusal("review hearts lowest --top 3 --format csv")


def test_the_command(tmp_path):
    record().to_csv(tmp_path / "club.csv")
    line = f"review hearts --plays {tmp_path / 'club.csv'} --seat 0 --worlds 32 --seed 1 --top 2"
    found, text = as_json(line), output(line)
    assert found["rows"] == json.loads(json.dumps(of_record().to_dict("records")))
    assert sum(row["estimate"] for row in found["by_trick"]) == pytest.approx(
        of_record()["loss"].sum() / 4
    )
    assert text.count("queensim advise") == 2
    assert all(each in text for each in ("discard", "by trick", found["worst"][0]["command"]))
    assert "--plays" in refusal(f"review hearts {tmp_path / 'club.csv'}")


def test_a_fault_in_the_hidden_deals_names_the_decision():
    @strategy(compile=False)
    def hoarder(view):
        return QS if view.trick_number == 9 else lowest(view.legal)

    with pytest.raises(sim.SimError, match=r"hoarder played QS.* seat 0's \w+ in deal 3"):
        sim.review("hearts", plays=record().query("deal == 3"), seat=0, opponents=hoarder, worlds=2)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "strategy to review"),
        ({"strategy": "lowest", "plays": "a.csv"}, "not both"),
        ({"plays": "a.csv", "given": "0: QS"}, "given"),
        ({"plays": [1, 2]}, "frame"),
        ({"strategy": "lowest", "seat": 4}, "seat"),
        ({"strategy": "lowest", "worlds": 1}, "worlds"),
        ({"strategy": "lowest", "relative": "no"}, "relative"),
        ({"strategy": "lowest", "opponents": "search"}, "search is not compiled"),
    ],
)
def test_bad_arguments(asked, cause):
    with pytest.raises(sim.SimError, match=cause):
        sim.review("hearts", **asked)
