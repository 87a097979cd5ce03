"""The adviser, against enumeration of small endings."""

import copy
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import sim
from sim.cli import main
from sim.engine.streams import keys_of
from sim.games.cards import names_in
from sim.kit import lowest, strategy
from sim.players.search.worlds import worlds_of
from sim.strategies.view import view_of
from tests.cli.command import output
from tests.strategies.tables import GAMES, replayed, shuffled, table_after

HAND = "Q32.A94.K752.J86"


def splits(cards, sizes):
    if not sizes:
        yield []
        return
    for some in itertools.combinations(cards, sizes[0]):
        for rest in splits([card for card in cards if card not in some], sizes[1:]):
            yield [list(some), *rest]


def every_world(game, table, passes, rules=None):
    """Each table that the seat to move cannot tell from this one, found by trying all deals."""
    me, history = table.to_move, table.view(0).history
    others = [seat for seat in range(4) if seat != me]
    hidden = [table.view(seat).hand for seat in others]
    no_pass = {**(rules or {}), "passing": "none"}
    for split in splits([card for hand in hidden for card in hand], list(map(len, hidden))):
        now = dict(zip(others, split, strict=True)) | {me: table.view(me).hand}
        held = [now[seat] + [card for by, card in history if by == seat] for seat in range(4)]
        if set(passes[me]) <= set(held[(me + 1) % 4]):
            twin = replayed(game, held, None, [card for _, card in history], no_pass)
            if twin is not None:
                yield twin


def sampled_worlds(table, count):
    hands = worlds_of(view_of(table._deal, table._game)).hands(keys_of(1), 0, count)
    by_seat = np.roll(hands, int(table._deal.leader), axis=1)
    distinct, counts = np.unique(by_seat, axis=0, return_counts=True)
    names = [tuple(tuple(names_in(int(hand))) for hand in world) for world in distinct]
    return Counter(dict(zip(names, counts, strict=True)))


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(4))
def test_hidden_hands_are_uniform_over_all_that_agree(game, seed):
    table, passes = table_after(game, shuffled(seed), 43 + seed % 2, seed=seed, player="lowest")
    worlds = {
        tuple(tuple(t.view(s).hand) for s in range(4)) for t in every_world(game, table, passes)
    }
    counts = sampled_worlds(table, 20_000)
    assert set(counts) == worlds
    assert len(worlds) == 1 or chisquare(list(counts.values())).pvalue > 0.001


def test_what_the_rules_imply_is_known():
    hands = ["AKQ.2.65432.5432", ".AKQJT9876543..A", "65432..JT987.876", "JT987..AKQ.KQJT9"]
    table = replayed("hearts", hands, None, ["2C", "AC", "6C", "9C", "3H"], {"passing": "none"})
    # Seat 1 led a heart before they were broken, so it holds nothing else.
    assert all({card[1] for card in world[1]} == {"H"} for world in sampled_worlds(table, 500))

    hands = ["AKJT98765432...2", "Q.AKQJT9876543..", "..AKQJT98.AKQJT9", ".2.765432.876543"]
    table = replayed("hearts", hands, None, ["2C", "3H"], {"passing": "none"})
    # It threw a heart on the first trick, so it holds only penalty cards.
    for world in sampled_worlds(table, 500):
        assert all(card[1] == "H" or card == "QS" for card in world[1])


def scores_after(table, card, me):
    table = copy.deepcopy(table)
    table.play(card)
    while table.phase == "play":
        table.play(table.suggest("highest" if table.to_move == me else "lowest"))
    return table.scores()


def finish(table, card, me):
    return scores_after(table, card, me)[me]


@pytest.mark.parametrize(("game", "seed"), [(g, s) for g in GAMES for s in (5, 6, 7)])
def test_an_ending_has_its_exact_values(game, seed):
    table, passes = table_after(game, shuffled(seed), 39 + seed, seed=seed)
    view, worlds = table.view(table.to_move), list(every_world(game, table, passes))
    exact = {c: np.mean([finish(t, c, view.seat) for t in worlds]) for c in table.legal()}
    known = {"played": view.history, "passed": view.passed, "received": view.received}
    ranking = sim.advise(
        game, view.hand, **known, opponents="lowest", player="highest", worlds=20_000, seed=1
    )
    sign = 1 if game == "fekete-macska" else -1
    assert set(ranking.choice) == set(exact)
    for row in ranking.itertuples():
        assert row.score == pytest.approx(exact[row.choice], abs=4 * row.score_se + 1e-9)
        gap = sign * (exact[row.choice] - exact[ranking.choice[1]])
        assert row.behind == pytest.approx(gap, abs=4 * row.se + 1e-9)
        assert row.could_be_best or gap > 0


@pytest.mark.parametrize("plies", range(48, 52))
def test_the_last_trick(plies):
    table, _ = table_after("pikk-dama", shuffled(1), plies)
    view = table.view(table.to_move)
    ranking = sim.advise("pikk-dama", view.hand, played=view.history, worlds=64, seed=1)
    assert list(ranking.choice) == view.hand
    if plies > 49:  # No card's place is in doubt.
        assert ranking.score[1] == finish(table, view.hand[0], view.seat)


def test_the_queen_is_ducked_when_that_is_certain():
    ranking = sim.advise("pikk-dama", "K2.A94.K752.J863", played="3S QS 4S", seed=1)
    assert list(ranking.choice) == ["2S", "KS"]
    assert list(ranking.takes_queen) == [0, 1]
    assert list(ranking.could_be_best) == [True, False]


def test_hopeless_passes_are_dropped_and_say_so():
    asked = {"opponents": "careful", "player": "careful", "relative": False, "seed": 1}
    ranking = sim.advise("hearts", HAND, precision=0.15, **asked)
    assert ranking.equals(sim.advise("hearts", HAND, precision=0.15, threads=1, **asked))
    kept = ranking.worlds == ranking.attrs["worlds"]
    assert kept.head(5).all() and 20 <= kept.sum() < 143 and not ranking.could_be_best[~kept].any()
    assert (ranking.high - ranking.behind)[kept].max() <= 0.15

    for worlds, rows in ranking.set_index("choice").groupby("worlds"):
        equal = sim.advise("hearts", HAND, worlds=worlds, **asked).set_index("choice")
        assert equal.worlds.nunique() == 1 and rows.score.equals(equal.score[rows.index])
        gaps = rows.score - equal.score[ranking.choice[1]]
        assert list(rows.behind) == pytest.approx(list(gaps))
    assert equal.index[0] == ranking.choice[1]


def test_all_passes_are_ranked_and_agree_with_a_plain_run():
    options = {"opponents": "careful", "player": "lowest", "seed": 1, "precision": 0.5}
    ranking = sim.advise("hearts", HAND, passing="across", seat=2, **options)
    assert len(set(ranking.choice)) == 286
    assert ranking.behind.is_monotonic_increasing
    kept = ranking.worlds == ranking.attrs["worlds"]
    assert (ranking.high - ranking.behind)[kept].max() <= 0.5
    assert ranking.equals(
        sim.advise("hearts", HAND, passing="across", seat=2, threads=1, **options)
    )

    seats = ["careful", "careful", "lowest", "careful"]
    run = sim.summarize(
        "hearts", 1e5, seats=seats, rules={"passing": "across"}, given={2: HAND}, seed=2
    )
    row = ranking.set_index("choice").loc["KD AH QS"]  # What `lowest` passes.
    assert row.score == pytest.approx(run.estimate["score_2"], abs=4 * row.score_se)
    assert row.takes_queen == pytest.approx(run.estimate["takes_queen_2"], abs=0.04)


def test_the_hand_may_be_given_as_dealt_or_as_it_is_now():
    known = {
        "played": "2C 9C",
        "passed": "QS AH KD",
        "received": "AC 2H 3H",
        "seed": 1,
        "worlds": 99,
    }
    now = sim.advise("hearts", "32.9432.752.AJ86", **known)
    assert now.equals(sim.advise("hearts", HAND, **known))
    assert now.equals(sim.advise("hearts", sim.kit.cards(HAND), **known))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"hand": "QS 2S"}, "13 cards, not 2"),
        ({"passing": "none"}, "Whoever holds 2C leads"),
        ({"played": "3C"}, "first card of this game is 2C"),
        ({"played": "2C 6C"}, "6C cannot be yours"),
        ({"played": "2C 2C"}, "2C is named twice"),
        ({"played": "2C 3C 2D 4C AD 3D 4D"}, "cannot have played 2D in trick 1"),
        ({"played": "2C 3D AC 6C 3C 8C 4C 5C"}, "5C in trick 2 cannot be"),
        ({"played": "2C", "passed": "QS AH"}, "A pass is 3 cards"),
        ({"played": "2C", "passed": "QS AH KD", "passing": "none"}, "no pass"),
        ({"opponents": ["random"] * 2}, "or three"),
        ({"worlds": 1}, "worlds must be"),
        ({"precision": 0}, "precision must be"),
        ({"totals": [9, 9, 9, 9], "relative": True}, "relative is for points"),
        ({"totals": [9, 9, 9, 9], "precision": 2}, "precision must be"),
        ({"totals": [9, 9, 9, 100]}, "is over"),
        ({"deals_played": 2}, "needs totals"),
        ({"hand": "xxxxxxxxx.AK.A.A"}, "spades have more x"),
        ({"hand": "Axxx.Axxx.AKQ.AK", "passed": "2S 3S 4S", "received": "2H 3H 4H"}, "An x in"),
        ({"game": "find-queen"}, "needs a trick game"),
    ],
)
def test_what_cannot_have_happened_is_refused(options, reason):
    with pytest.raises(sim.SimError, match=reason):
        sim.advise(**{"game": "hearts", "hand": HAND} | options)


@pytest.mark.parametrize("played", [["3♠ Q♠ 4♠"], ["3S", "QS", "4S"], ["3S", "--played", "QS 4S"]])
def test_the_command(capsys, played):
    with pytest.raises(SystemExit) as ended:
        main(["advise", "pikk-dama", "K2.A94.K752.J863", "--played", *played, "--seed", "1"])
    assert ended.value.code == 0
    said = capsys.readouterr().out
    assert said.startswith("Play 2S: expected score") and "played: 3S QS 4S" in said


def test_the_seats_in_a_record_must_follow_each_other():
    def advice(played):
        return sim.advise("hearts", "Q32.A94.K752.J86", played=played, worlds=16, seed=1)

    assert advice([(3, "2C"), (0, "9C")]).equals(advice("2C, 9C."))
    with pytest.raises(sim.SimError, match="Seat 3 cannot have played 9C: it was seat 1's turn"):
        advice([(0, "2C"), (3, "9C")])


@pytest.mark.parametrize("seed", [pytest.param(6, marks=pytest.mark.slow), 7])
def test_the_last_deal_of_a_match_has_its_exact_chances(seed):
    table, passes = table_after("pikk-dama", shuffled(seed), 36 + seed, seed=seed)
    view, worlds = table.view(table.to_move), list(every_world("pikk-dama", table, passes))
    ends = {c: [scores_after(t, c, view.seat) for t in worlds] for c in table.legal()}
    totals = -np.mean([*ends.values()], axis=(0, 1)).astype(int)  # So that it is close.
    asked = {"played": view.history, "opponents": "lowest", "player": "highest", "seed": 1}
    asked |= {"totals": np.roll(totals, -view.seat), "deals_played": 11, "worlds": 8000}
    ranking = sim.advise("pikk-dama", view.hand, **asked)
    for row in ranking.itertuples():
        final = totals + ends[row.choice]
        won = final == final.max(axis=1, keepdims=True)
        assert row.wins == pytest.approx(np.mean(won[:, view.seat] / won.sum(axis=1)), abs=0.02)
    assert list(ranking.wins + ranking.behind) == pytest.approx([ranking.wins[1]] * len(ranking))


def test_advice_by_the_totals_differs_from_advice_by_points():
    def advice(**match):
        return sim.advise("hearts", "Q32.A32.K432.J32", worlds=1500, seed=1, threads=1, **match)

    by_points, to_win = advice(), advice(totals="80 60 55 90")
    assert "QS" in by_points.choice[1] and not by_points.attrs["for_moon"]
    # Only a moon can win: it ends the match with the asker one point ahead.
    assert "QS" not in to_win.choice[1] and to_win.attrs["for_moon"]
    assert to_win.wins.is_monotonic_decreasing and "wins" not in by_points
    assert (to_win.attrs["totals"], to_win.attrs["relative"]) == ([80, 60, 55, 90], False)


@pytest.mark.parametrize("known", [{"seat": 1}, {"played": "AS"}])
def test_the_players_see_the_match_from_the_seat_that_was_told(known):
    @strategy(compile=False)
    def second_to_play(view):
        assert (view.totals[0], view.totals[1], view.deals_played) == (3, -9, 5)
        assert view.history[0][0] == 3
        return lowest(view.legal)

    match = {"totals": [3, -9, 0, 0], "deals_played": 5, "worlds": 2, "seed": 1}
    found = sim.advise("fekete-dama", HAND, player=second_to_play, **known, **match)
    assert (found.attrs["rules"]["passing"], found.attrs["seat"]) == (["right"], 1)


def test_points_decide_in_a_match_that_is_won():
    asked = {"totals": [900, 0, 0, 0], "deals_played": 11, "worlds": 64, "seed": 1}
    ranking = sim.advise("pikk-dama", "K2.A94.K752.J863", passing="none", **asked)
    assert set(ranking.wins) == {1} and ranking.score.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("hand", "known", "named"),
    [
        ("Qxx.Axx.Kxxx.Jxx", {}, "Q32.A32.K432.J32"),
        ("♠Qx2 ♥Axx ♦KXXX ♣J××", {}, "Q32.A32.K432.J32"),
        ("xS Sx QS AD KD QD xD xD xD AH xH 2H xc", {}, "Q32.A32.AKQ432.2"),
        ("Qxx.Axx.Kxxx.Jxx", {"played": "2C 4C"}, "Q32.A32.K432.J53"),
        ("Qxx.Axx.Kxxx.Jxx", {"played": "2C 9C 3C AC 4C 5C"}, "Q32.A32.K432.J96"),
        ("Qxx.Axx.Kxxx.Jx", {"played": "2C 9C 3C AC 4C 5C"}, "Q32.A32.K432.J6"),
        (
            "Qxx.Axx.Kxxx.Jxx",
            {"played": "2C", "passed": "QS 9S 8S", "received": "AC KC 2H"},
            "Q98.A43.K432.J43",
        ),
    ],
)
def test_an_x_is_the_lowest_card_that_is_free(hand, known, named):
    found = sim.advise("hearts", hand, **known, worlds=8, seed=1)
    assert found.equals(sim.advise("hearts", named, **known, worlds=8, seed=1))


def test_the_command_shows_the_suits_the_small_cards_and_a_moon():
    said = output("advise hearts AKQx.AKQJx.AKxx.- --totals 10 20 30 40 --worlds 64 --seed 1")
    assert "chance to win the match" in said and "The plan is to shoot the moon" in said
    assert "You hold ♠ AKQ2  ♥ AKQJ2  ♦ AK32  ♣ -" in said and "free: 2D 3D 2H 2S." in said
