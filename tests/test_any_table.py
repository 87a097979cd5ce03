"""Every part of the product at a table of three, five or six."""

import pytest

import sim
from sim.kit import ALL_CARDS, count, highest, lowest, strategy, suit_of
from tests.cli.command import as_json, output, refusal
from tests.engine.support import rows_of

each_size = pytest.mark.parametrize("players", [3, 5, 6])


def at(players, **more):
    return {"rules": {"players": players}, "seed": 1, **more}


def hands_in(plays):
    return [list(cards) for _, cards in plays.groupby("dealt_to")["card"]]


@pytest.mark.slow
@each_size
def test_expert_beats_careful(players):
    found = sim.compare("hearts", "expert", "careful", deals=3000, **at(players))
    assert found.low > 0
    assert (found.replays, found.design) == ({3: 6, 5: 20, 6: 20}[players], "half-against-half")


@each_size
def test_equal_players_are_exactly_level(players):
    for more in ({"deals": 90}, {"matches": 9}, {"deals": 90, "field": "lowest"}):
        assert sim.compare("hearts", "random", "random", **at(players, **more)).advantage == 0


def reads_it_all(view):
    mix = view.seat + 2 * view.winner + 3 * view.trick_number + view.pass_to + view.last
    for player in range(view.rules.players):
        mix += (player + 1) * (
            count(view.voids[player] | view.played_by[player]) + view.scores[player]
        )
    mix += count(view.voids_after) + count(view.unseen & suit_of(view.received | view.passed))
    return highest(view.legal) if mix % 3 else view.random_card(view.legal)


@each_size
def test_the_view_is_the_same_at_each_speed(players):
    vector, python = (strategy(passes=reads_it_all, compile=c)(reads_it_all) for c in (True, False))
    expected = sim.plays("hearts", 8, seats=python, **at(players))
    assert sim.plays("hearts", 8, seats=vector, **at(players)).equals(expected)


@each_size
def test_the_view_agrees_with_the_history(players):
    checks = []

    @strategy(compile=False)
    def checking(view):
        history, size = view.history, view.rules.players
        tricks = [history[start : start + size] for start in range(0, len(history), size)]
        voids = [ALL_CARDS - ALL_CARDS] * size
        for trick in tricks:
            for player, card in trick:
                voids[player] |= suit_of(trick[0][1]) - suit_of(card)
        checks.append(list(map(str, voids)) == list(map(str, view.voids)))
        checks.append(count(view.unseen | view.hand | view.played) == {3: 51, 5: 50, 6: 48}[size])
        return lowest(view.legal)

    sim.simulate("hearts", 3, seats=checking, **at(players))
    assert len(checks) > 200
    assert all(checks)


@pytest.mark.parametrize("compile", [True, False])
def test_a_player_that_is_not_there(compile):
    @strategy(compile=compile)
    def fourth(view):
        return lowest(view.legal) if view.voids[3] else highest(view.legal)

    with pytest.raises(sim.SimError, match="table of 3 has only players 0 to 2"):
        sim.simulate("hearts", 1, seats=fourth, **at(3))


@each_size
def test_search_and_advice(players):
    seats = ["search:worlds=16", *["careful"] * (players - 1)]
    plays = sim.plays("hearts", 1, seats=seats, **at(players))
    hands, mine = hands_in(plays), plays[plays.seat == 0]
    passed, received = set(hands[0]) - set(mine.card), set(mine.card) - set(hands[0])
    played = list(plays.card[: mine.index[3]])
    how = at(players, worlds=64, passed=sorted(passed), received=sorted(received))
    assert mine.card.iloc[3] in set(sim.advise("hearts", hands[0], played=played, **how)["choice"])
    size = len(hands[0])
    assert (
        len(sim.advise("hearts", hands[0], **at(players, worlds=8)))
        == size * (size - 1) * (size - 2) // 6
    )


@each_size
def test_given_cards_and_deal_files(players, tmp_path):
    last = players - 1
    plays = sim.plays("hearts", 30, given=f"{last}: QS spades=2; 0: hearts>=6", **at(players))
    for _, deal in plays.groupby("deal"):
        hands = hands_in(deal)
        assert "QS" in hands[last]
        assert sum(card[1] == "S" for card in hands[last]) == 2
        assert sum(card[1] == "H" for card in hands[0]) >= 6
    lines = [" | ".join(map(" ".join, hands_in(deal))) for _, deal in plays.groupby("deal")]
    (tmp_path / "deals.txt").write_text("# Ours\n" + "\n".join(lines))
    assert sim.plays("hearts", 30, given=tmp_path / "deals.txt", **at(players)).equals(plays)


@each_size
@pytest.mark.parametrize("unit", ["deals", "matches"])
def test_stored_summarized_and_replayed(players, unit, tmp_path):
    how = at(players, seats="careful")
    frame = (sim.simulate if unit == "deals" else sim.matches)("hearts", 20, **how)
    for place in (tmp_path / "run", tmp_path / "run.parquet"):
        sim.store("hearts", place, **{unit: 10}, **how)
        summary = sim.store("hearts", place, **{unit: 20}, **how)
        assert sim.load(place).equals(frame)
        assert sim.load(place, summary=True).equals(summary)
    name, flag = ("score", "--deal") if unit == "deals" else ("won", "--match")
    last = f"{name}_{players - 1}"
    assert summary.loc[last, "estimate"] == pytest.approx(frame[last].mean())
    shown = as_json(f"replay --from '{tmp_path / 'run'}' {flag} 7")["deals"][-1]
    row, key = rows_of(frame)[7], "score" if unit == "deals" else "total"
    assert shown[f"{key}s"] == [row[f"{key}_{seat}"] for seat in range(players)]
    assert f"seat {players - 1}" in output(f"replay --from '{tmp_path / 'run'}' {flag} 7")


def test_the_other_studies():
    assert (
        sim.tournament("hearts", ["random", "careful"], deals=300, **at(5)).ranking.index[0]
        == "careful"
    )
    assert 0 < sim.luck("hearts", "careful", "random", deals=600, **at(3)).cards < 1
    tuned = sim.tune("hearts", "careful", generations=1, deals=30, confirm=30, **at(3))
    assert len(tuned.attrs["rules"]["remove"]) == 1
    assert tuned.confirmation.replays in (4, 6)  # A start that stays shares its own table.
    how = {"deals": 60, "seed": 1, "rules": {"moon": "none"}}
    swept = sim.sweep("hearts", {"players": [3, 4, 6]}, "lowest", **how).frame
    assert list(swept[swept["measure"] == "score"]["estimate"]) == pytest.approx(
        [26 / 3, 6.5, 26 / 6]
    )


@pytest.mark.slow
def test_a_report(tmp_path):
    kinds = ["scores", "seat-advantage", "card-values", "queen-passing", "luck"]
    text = 'version = 1\ngames = "hearts"\nstrategies = ["careful", "random"]\ndeals = 400\n'
    text += "[rules.hearts]\nplayers = 3\n" + "".join(f'[[chart]]\nkind = "{k}"\n' for k in kinds)
    (tmp_path / "three.toml").write_text(text)
    output(f"report '{tmp_path / 'three.toml'}' --out '{tmp_path / 'out'}'")
    assert len((tmp_path / "out" / "card-values.csv").read_text().splitlines()) == 1 + 51
    assert "players=3" in (tmp_path / "out" / "findings.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--rule players=7", "from 3 to 6"),
        ("--rule players=3 --rule passing=across", "Nobody sits across"),
        ("--rule players=5 --rule remove=2C", "51 cards, which do not make 5 equal hands"),
        ("--rule players=3 --rule remove=QS", "must leave QS"),
        ("--rule players=3 --seats random random random random", "or three, not 4"),
        ("--rule players=3 --given 0:2D", "2D is not in the pack"),
        ("--rule players=3 --given 3:QS", "from 0 to 2"),
        ("--rule players=6 --given 0:spades=9", "No deal fits"),
        ("--rule players=3 --deal-file PBN", "PBN and LIN are for four seats"),
    ],
)
def test_what_cannot_be_is_refused(words, reason, tmp_path):
    (tmp_path / "a.pbn").write_text(
        '[Deal "N:AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. -"]'
    )
    assert reason in refusal("run hearts " + words.replace("PBN", f"'{tmp_path / 'a.pbn'}'"))
