"""`queensim replay` shows the very deals of a run."""

import json
import re
from pathlib import Path

import pytest

import sim
from tests.cli.command import as_json, output, queensim, refusal
from tests.engine.support import NO_HEARTS, hands_of, rows_of
from tests.naive import chance
from tests.naive.tricks import GAMES

SEATS = ["careful", "random", "careful:mistakes=0.3", "highest"]
PLAYERS = """
from sim.kit import *

@strategy
def by_the_score(view):
    behind = view.totals[0] > view.totals[1] + view.deals_played
    return where(behind, highest(view.legal), view.random_card(view.legal))

@strategy
def renegade(view):
    late = (view.trick_number == 3) & (view.deals_played != 1) & (count(view.hand & HEARTS) == 7)
    return where(late, lowest(~view.hand), lowest(view.legal))

@strategy(passes=lambda view: QS)
def bad_passer(view):
    return lowest(view.legal)

@strategy(compile=False)
def second_thoughts(view):
    if view.deals_played == 2 and view.trick_number == 5:
        raise KeyError("lost")
    return lowest(view.legal)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my players.py").write_text(PLAYERS)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("number", [0, 3, 2**32 + 1])
def test_a_deal_is_the_runs(game, number):
    shown = as_json(f"replay {game} --seed 5 --deal {number} --seats {' '.join(SEATS)}")
    plays = sim.plays(game, first=number, seats=SEATS, seed=5)
    assert shown["rows"] == rows_of(plays)
    assert shown["deals"][0]["hands"] == hands_of(plays)
    if number < 4:
        row = rows_of(sim.simulate(game, 4, seats=SEATS, seed=5))[number]
        assert shown["deals"][0]["scores"] == [row[f"score_{seat}"] for seat in range(4)]
        assert shown["deals"][0]["passing"] == row["passing"]


def test_the_default_player_is_the_runs():
    assert as_json("replay hearts --seed 5 --deal 2")["rows"] == rows_of(
        sim.plays("hearts", first=2, seed=5)
    )


def test_a_deal_whose_first_shuffle_is_rejected():
    number = next(n for n in range(10**4) if chance.shuffle(5, n)[1])
    shown = as_json(f"replay pikk-dama --seed 5 --deal {number} --seats random")
    assert shown["deals"][0]["hands"] == chance.shuffle(5, number)[0]


def test_the_text_shows_hands_passes_tricks_and_scores():
    rules = GAMES["fekete-dama"]
    deals = (chance.play_deal(rules, ["random"] * 4, 5, n) for n in range(1, 10**4, 4))
    index, deal = next((i, deal) for i, deal in enumerate(deals) if deal.shooter() is not None)
    text = output(f"replay fekete-dama --seed 5 --deal {1 + 4 * index} --seats random")
    assert text.startswith(
        f"Fekete dáma; seats random; seed 5\n\nDeal {1 + 4 * index}, pass right\n"
    )
    rows = [line.split() for line in text.splitlines() if re.match(r"\s+\d", line)]
    for seat, row in enumerate(rows[:4]):
        assert (row[0], set(row[1:14])) == (str(seat), set(deal.dealt[seat]))
        assert set(row[14:17]) == set(deal.dealt[seat]) - set(deal.held[seat])
        assert row[17] == str(deal.receiver(seat))
    assert len(rows) == 4 + 13
    for number, row in enumerate(rows[4:]):
        trick = deal.history[4 * number :][:4]
        cards = [card for _, card in sorted(trick)]
        expected = [number + 1, trick[0][0], *cards, deal.winners[number], 10 + deal.worth(cards)]
        assert row == list(map(str, expected))
    assert f"Seat {deal.shooter()} took every penalty card." in text
    assert text.endswith(f"Scores: {', '.join(map(str, deal.scores()))}\n")


def test_csv_is_the_frame_of_plays():
    expected = sim.plays("hearts", first=1, seats="random", seed=5).to_csv(index=False)
    text = output("replay hearts --seed 5 --deal 1 --seats random --format csv")
    assert text.splitlines() == expected.splitlines()


def test_given_cards_and_files_of_deals():
    given = "0: QS spades=2"
    shown = as_json(f"replay hearts --seed 5 --deal 7 --seats random --given '{given}'")
    plays = sim.plays("hearts", first=7, seats="random", seed=5, given=given)
    assert shown["rows"] == rows_of(plays)

    hands = [
        [
            ".".join("".join(c[0] for c in hand if c[1] == suit) for suit in "SHDC")
            for hand in chance.shuffle(1, n)[0]
        ]
        for n in range(2)
    ]
    Path("deals.pbn").write_text("".join(f'[Deal "N:{" ".join(each)}"]\n\n' for each in hands))
    line = "replay hearts --seed 5 --seats random --deal-file deals.pbn --deal"
    plays = sim.plays("hearts", first=1, seats="random", seed=5, given="deals.pbn")
    assert as_json(f"{line} 1")["rows"] == rows_of(plays)
    assert "deals 0 to 1, so no deal 2" in refusal(f"{line} 2")

    output("run hearts --seed 5 --seats random --deal-file deals.pbn --out filed")
    assert "--deal-file" in refusal("replay --from filed --deal 1")
    assert as_json("replay --from filed --deal 1 --deal-file deals.pbn")["rows"] == rows_of(plays)
    output(f"run hearts --deals 9 --seed 5 --seats random --given '{given}' --out fixed")
    assert as_json("replay --from fixed --deal 7") == shown


@pytest.mark.parametrize(
    ("game", "ending"), [("hearts", "target=60"), ("pikk-dama", "match_deals=5")]
)
def test_a_match_is_the_runs(game, ending):
    seats = ["my players.py:by_the_score", "random", "careful", "my players.py:by_the_score"]
    frame = sim.matches(game, 200, seats=seats, rules=dict([ending.split("=")]), seed=6)
    for row in rows_of(frame.iloc[[0, 199]]):
        named = " ".join(map(repr, seats))
        deals = as_json(
            f"replay {game} --seed 6 --match {row['match']} --rule {ending} --seats {named}"
        )["deals"]
        assert [deal["deal"] for deal in deals] == list(range(row["deals"]))
        assert deals[-1]["totals"] == [row[f"total_{seat}"] for seat in range(4)]
        assert deals[-1]["winners"] == [seat for seat in range(4) if row[f"won_{seat}"]]


def test_how_a_match_ends_is_said():
    line = "replay hearts --seed 6 --match 0 --seats random --rule"
    assert output(f"{line} max_deals=2").endswith("Unfinished at max_deals: nobody wins.\n")
    nothing = ",".join(f"{card}:0" for card in [*NO_HEARTS, "QS"])
    text = output(f"{line} match_deals=2 --rule card_points={nothing}")
    assert "Deal 1 of match 0, pass right" in text
    assert text.endswith("Totals: 0, 0, 0, 0\nSeats 0, 1, 2 and 3 share the win.\n")


@pytest.mark.parametrize("revival", ["last-returns", "both-return", "none"])
def test_find_queen_draw_for_draw(revival):
    rules, effects = {"players": 4, "jokers": 3, "revival": revival}, set()
    for number in range(25):
        shown = as_json(
            f"replay find-queen --seed 7 --deal {number} --rule jokers=3 --rule revival={revival}"
        )
        row, draws = chance.play_find_queen(rules, 7, number)
        rows = shown["rows"]
        assert [(r["seat"], r["card"]) for r in rows] == [(s, chance.kind_of(c)) for s, c in draws]
        assert shown["winners"] == [seat for seat in range(4) if not row[f"eliminated_{seat}"]]
        assert rows[-1]["turn"] == row["turns"] == sum(r["owed"] == 0 for r in rows)
        assert sum(r["effect"].startswith("saved") for r in rows) == row["revivals"]
        effects |= {r["effect"] for r in rows}
    assert len(effects) == 6


def test_find_queen_as_text():
    text = output("replay find-queen --seed 7 --rule players=2")
    assert text.startswith("Find Queen, players=2, jokers=2, revival=last-returns; seed 7\n")
    row, _ = chance.play_find_queen({"players": 2}, 7, 0)
    assert text.endswith(f"out\n\nSeat {int(row['eliminated_0'])} wins.\n")


@pytest.mark.parametrize(
    ("run", "player", "last_line"),
    [
        (
            "run hearts --deals 9999 --rule passing=right --rule card_points.JD=-10",
            "renegade",
            r" +[23] +\d +\w\w.*",
        ),
        ("run hearts --matches 999 --rule target=500", "renegade", r" +[23] +\d +\w\w.*"),
        ("run hearts --deals 50", "bad_passer", r" +3 +(\w\w +){13}\d"),
        ("run pikk-dama --matches 1", "second_thoughts", r" +[45] +\d +\w\w.*"),
    ],
)
def test_the_command_in_a_faults_message_shows_the_deal_up_to_it(run, player, last_line):
    message = refusal(f"{run} --seats random random 'my players.py:{player}' lowest --seed 8")
    fault = message[message.index("Error: ") : message.index(" That was")]
    command = message.splitlines()[-1]
    code, out, err = queensim(command)
    assert (code, err) == (2, fault + "\n")
    assert re.fullmatch(last_line, out.splitlines()[-1])
    where = re.search(r"That was (deal \d+( of match \d+)?)", message)[1]
    assert out.rpartition("\nDeal ")[2].startswith(where.removeprefix("deal ") + ",")
    assert json.loads(queensim(f"{command} --format json").out)["deals"][-1]["fault"] in fault


@pytest.mark.parametrize("out", ["stored", "stored.parquet"])
def test_from_a_stored_run(out):
    run = f"pikk-dama --seats {' '.join(SEATS)} --rule passing=left,none --seed 9"
    output(f"run {run} --deals 50 --out {out}")
    assert output(f"replay --from {out} --deal 49") == output(f"replay {run} --deal 49")
    assert "deals 0 to 49, so no deal 50" in refusal(f"replay --from {out} --deal 50")
    assert "holds deals: choose one with --deal" in refusal(f"replay --from {out} --match 0")
    assert "careful random careful highest there" in refusal(f"replay --from {out} --seats random")


def test_from_stored_matches_and_find_queen():
    for run, size, which in [
        ("hearts --seats random", "--matches", "--match"),
        ("find-queen", "--deals", "--deal"),
    ]:
        output(f"run {run} --seed 9 {size} 5 --out run{size}")
        assert output(f"replay --from run{size} {which} 4") == output(
            f"replay {run} --seed 9 {which} 4"
        )


def test_a_stored_run_chooses_no_code_and_notices_an_edit():
    seats = "--seats 'my players.py:by_the_score'"
    output(f"run hearts --deals 5 --seed 9 {seats} --out stored")
    assert output(f"replay --from stored {seats}") == output(f"replay hearts --seed 9 {seats}")

    edited = PLAYERS.replace("highest", "lowest") + "open('ran', 'w').close()\n"
    Path("my players.py").write_text(edited)
    assert "may not choose code" in refusal("replay --from stored")
    assert not Path("ran").exists()
    message = refusal(f"replay --from stored {seats}")
    assert "by_the_score has changed" in message
    assert "Scores" in output(message.splitlines()[-1])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Name the run"),
        ("hearts", "--seed"),
        ("harts --seed 1", "Did you mean 'hearts'"),
        ("hearts --seed 1 --deal -1", "--deal must be a whole number from 0"),
        ("hearts --seed 1 --deal 1 --match 1", "not both"),
        ("find-queen --seed 1 --match 0", "needs a trick game"),
        ("find-queen --seed 1 --seats random", "takes no strategies"),
        ("--from nowhere", "nowhere is not a stored run"),
        ("--from 'my players.py'", "is not a stored run"),
        ("hearts --from nowhere", "leave them out"),
    ],
)
def test_bad_input(line, message):
    assert message in refusal(f"replay {line}")
