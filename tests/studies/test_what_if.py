"""`what_if` against pairs of hand-written bots, its intervals, and what its texts can see."""

import functools

import numpy as np
import pandas as pd
import pytest

import sim
from sim.kit import QS, SPADES, cards, count, highest, lowest, named, strategy
from sim.measuring.records import Decision
from sim.studies.what_if import read_what_if
from tests.cli.command import as_json, output, refusal
from tests.studies.players import scores, write_deals

careful = named("careful")
RUN = {"seats": "careful", "seed": 3, "threads": 1}
QUEEN = {"during": "pass", "when": "QS in hand", "choose": "QS", "instead": "~QS"}
SPADE_LEADS = {"when": "leading and QS in unseen", "choose": "SPADES"}


def what_if(**asked):
    return sim.what_if("hearts", **RUN | asked)


@strategy(passes=lambda view: careful(view, among=QS))
def passer(view):
    return careful(view)


@strategy(passes=lambda view: careful(view, among=~QS))
def keeper(view):
    return careful(view)


@strategy(passes=lambda view: careful(view))
def spade_leader(view):
    return careful(view, among=SPADES) if view.leading and QS in view.unseen else careful(view)


@functools.cache
def played(bot, seat, deals):
    seats = [bot if each == seat else careful for each in range(4)]
    return sim.simulate("hearts", deals, **RUN | {"seats": seats})


def gains(one, other, seat, relative=True):
    change = scores(other) - scores(one)
    return pd.Series(change[:, seat] - relative * change.mean(axis=1))


def test_a_pass_is_that_of_two_bots_in_each_seat_in_turn():
    rows = []
    for seat in range(4):
        one, other = played(passer, seat, 5000), played(keeper, seat, 5000)
        tested = (one["deal"] // 4 % 4 == seat) & (one["passing"] != "none")
        found = {"gain": gains(one, other, seat), "spades": one["dealt_spades"]}
        found["tricks"] = one[f"tricks_{seat}"] - other[f"tricks_{seat}"]
        rows.append(pd.DataFrame(found)[tested & (one["queen_dealt"] == seat)])
    expected = pd.concat(rows).groupby("spades")

    table = what_if(**QUEEN, by={"spades": "count(hand & SPADES)"}, measures="tricks", deals=5000)
    assert list(table) == ["spades", "measure", "estimate", "se", "low", "high", "n", "arises"]
    for name in ("gain", "tricks"):
        part = table[table["measure"] == name].set_index("spades")
        assert part["estimate"].to_dict() == pytest.approx(expected[name].mean().to_dict())
        assert part["se"][3] == pytest.approx(expected[name].sem()[3])
        assert part["arises"].to_dict() == (expected.size() / 5000).to_dict()


@pytest.mark.parametrize("relative", [True, False])
def test_a_play_is_that_of_a_bot_beside_the_free_player(relative):
    (row,) = what_if(**SPADE_LEADS, seat=2, relative=relative, deals=2000).itertuples()
    expected = gains(played(spade_leader, 2, 2000), played(careful, 2, 2000), 2, relative)
    assert row.estimate * row.n == pytest.approx(expected.sum())
    assert np.count_nonzero(expected) < row.n < 2000


def test_the_keys_are_those_of_the_first_decision():
    """A forced card is no decision."""
    plays = sim.plays("hearts", 300, **RUN)
    firsts = []
    for _, own in plays[plays["seat"] == 1].groupby("deal"):
        hand = own["card"].astype(str).tolist()
        led = plays[(plays["deal"] == own["deal"].iloc[0]) & (plays["position"] == 0)]["card"]
        for at, (suit, position) in enumerate(zip(led.str[1], own["position"], strict=True)):
            if position and suit == "D" and sum(card[1] == "D" for card in hand[at:]) > 1:
                firsts.append(at + 1)
                break
    asked = {"when": "led & DIAMONDS & hand", "choose": "highest(legal)", "seat": 1}
    table = what_if(**asked, by=["trick_number", "led"], deals=300)
    assert (
        table.set_index("trick_number")["n"].to_dict() == pd.Series(firsts).value_counts().to_dict()
    )
    assert set(table["led"]) == {"diamonds"}


def test_functions_threads_and_sets_change_nothing():
    def holds_her(view):
        return QS in view.hand

    table = what_if(**QUEEN, by="count(hand & SPADES)", deals=40_000)
    asked = {"when": holds_her, "choose": QS, "instead": lambda view: ~QS, "threads": 2}
    again = what_if(**QUEEN | asked, by=lambda view: count(view.hand & SPADES), deals=40_000)
    assert np.array_equal(table.to_numpy(), again.to_numpy())


@strategy(compile=False, passes=lambda view: highest(view.legal))
def in_python(view):
    return lowest(view.legal)


@strategy(batch=True, passes=lambda views: views.legal.argmax(axis=1))
def in_batches(views):
    return views.legal.argmax(axis=1)


SLOW = ["learned", "search:worlds=16", "learned-search:worlds=16"]


@pytest.mark.parametrize(
    "player",
    ["expert", "random", "careful:mistakes=0.5", in_python, in_batches]
    + [pytest.param(name, marks=pytest.mark.slow) for name in SLOW],
    ids=str,
)
def test_every_kind_of_player_keeps_to_the_set(player):
    run = {"seats": [player, *["careful"] * 3], "seat": 0, "deals": 6, "given": "0: hearts=4"}
    hearts = {"during": "pass", "choose": "HEARTS", "instead": "~HEARTS"}
    table = what_if(**hearts, measures="count(passed & HEARTS)", **run)
    assert table["estimate"][1] == 3
    first_club = "rank(deal.tricks[0].trick & hand) == rank(hand & CLUBS)"
    top = {"when": "trick_number == 1 and legal in CLUBS", "choose": "highest(legal)"}
    assert what_if(**top, instead="lowest(legal)", measures=first_club, **run)["estimate"][1] == 1


def test_a_class_bot_starts_afresh_on_each_side():
    @strategy
    class Alternating:
        def __init__(self):
            self.turns = 0

        def play(self, view):
            self.turns += 1
            assert self.turns == view.trick_number
            return highest(view.legal) if self.turns % 2 else lowest(view.legal)

        def passes(self, view):
            return highest(view.legal)

    @strategy(passes=lambda view: highest(view.legal))
    def twin(view):
        return highest(view.legal) if view.trick_number % 2 else lowest(view.legal)

    asked = SPADE_LEADS | {"deals": 20}
    assert what_if(**asked, seats=Alternating).equals(what_if(**asked, seats=twin))


def test_a_bot_that_leaves_the_set_is_named():
    @strategy(passes=lambda view: highest(view.hand - view.passed))
    def deaf(view):
        return lowest(view.legal)

    with pytest.raises(sim.SimError, match=r"deaf passed .* what_if narrows .* seed 3\.$"):
        what_if(**QUEEN, seats=deaf, deals=50)


def test_a_narrowed_pass_still_shows_what_was_passed():
    @strategy(
        passes=lambda view: highest(view.legal) if count(view.passed) + view.to_pass == 3 else QS
    )
    def checking(view):
        return lowest(view.legal)

    asked = {"during": "pass", "choose": "CLUBS", "deals": 50}
    assert what_if(**asked, seats=checking).equals(what_if(**asked, seats="lowest"))


def test_expert_counts_a_card_that_it_may_not_pass():
    """So barring a card changes only the passes that had it."""
    measures = ['cards("2C") in passed', "sum(rank(c) ** 2 for c in passed)"]
    free = read_what_if(
        "hearts", during="pass", choose='~cards("2C")', measures=measures, seats="expert", seed=1
    )
    one, other = (side.play(0, 1000).named() for side in (free, free.other))
    had_it, before, after = one["0_0"], one["1_0"], other["1_0"]
    assert np.array_equal(before != after, had_it != 0) and had_it.any()


def test_chance_is_apart_from_the_players_own():
    """Were they one number, `random` would play only its lower cards where the condition holds."""
    asked = {"when": "trick_number == 1 and position == 1 and chance(0.5)", "seats": "random"}
    top = "rank(deal.tricks[0].trick & hand) == rank(hand & CLUBS)"
    table = what_if(**asked, choose="highest(legal)", measures=top, by="count(legal)", deals=20_000)
    of_two = table[table["count(legal)"] == 2].iloc[1]
    assert abs(of_two["estimate"] - 0.5) < 4 * of_two["se"]


def as_key(name):
    """Text for a small number that changes if an ace in what this name holds becomes a king."""
    if name in ("points", "gain"):
        return f"{name}(unseen) % 3"
    if name in ("tricks", "scores", "totals"):
        return f"({name}[1] + 2 * {name}[2]) % 3"
    aces = 'count({} & cards("AC AD AH AS"))'.format
    if name in ("played_by", "voids", "taken"):
        return f"({aces(name + '[1]')} + 2 * {aces(name + '[2]')}) % 3"
    sets = "hand legal trick led winning beating played unseen voids_after passed received"
    return f"{aces(name) if name in sets.split() else name} % 3"


def peeking(view):
    return count(view._deal.hands[1] & cards("AC AD AH AS"))


@pytest.mark.parametrize("during", ["pass", "play"])
def test_no_text_can_tell_that_hidden_cards_were_swapped(during, tmp_path):
    """Seats 1 and 2 swap each ace and king of one suit that they hold between them."""
    one, other = write_deals(tmp_path / "one.pbn", 200), tmp_path / "other.pbn"
    lines = []
    for line in one.read_text().splitlines():
        hands = [hand.split(".") for hand in line[9:-2].split()]
        for suit in range(4):
            if {"A", "K"} <= set(hands[1][suit] + hands[2][suit]):
                for hand in hands[1:3]:
                    hand[suit] = hand[suit].translate(str.maketrans("AK", "KA"))
        lines.append(f'[Deal "N:{" ".join(map(".".join, hands))}"]')
    other.write_text("\n".join(lines))

    names = [name for name in Decision.names() if name not in ("rules", "chance", "random_card")]
    when, seen = ("to_pass == 2", 0) if during == "pass" else ("trick_number == 3", 12)
    run = {"seats": "lowest", "seed": 1, "rules": {"passing": "left" if not seen else "none"}}
    asked = {"during": during, "when": when, "choose": "legal", "seat": 0}
    keys, shown = [], []
    for file in one, other:
        by = [*map(as_key, names), peeking]
        arrays = read_what_if("hearts", **asked, by=by, given=file, **run).play(0, 200).named()
        keys.append(np.array([arrays[f"{at}_0"] * arrays["_status_0"] for at in range(len(by))]))
        played = sim.plays("hearts", 200, given=file, **run)["card"].astype(str).to_numpy()
        shown.append(played.reshape(200, 52)[:, :seen])
    alike = (shown[0] == shown[1]).all(axis=1)
    differs = (keys[0] != keys[1])[:, alike].any(axis=1)
    assert differs.tolist() == [False] * len(names) + [True]


@pytest.mark.parametrize(
    ("maxim", "bits"),
    [
        (QUEEN, 7),
        (QUEEN, 10),
        ({"when": "trick_number == 2", "choose": "lowest(legal)"}, 10),  # Mostly ties.
    ],
)
def test_intervals_cover_in_groups_of_a_few_deals_and_of_many(maxim, bits):
    """Coins sort the deals into groups, each of which is a rare situation with the same truth."""
    coins = " + ".join(f"{2**bit} * chance(0.5)" for bit in range(bits))
    table = what_if(**maxim, by=coins, measures="shot", deals=100_000)
    for _, rows in table.groupby("measure"):
        truth = np.average(rows["estimate"], weights=rows["n"])
        assert (rows["low"].le(truth) & rows["high"].ge(truth)).mean() > 0.91
    gain = table[table["measure"] == "gain"]
    if bits == 7:  # With about 150 deals, they are within 15% of the normal ones.
        assert ((gain["high"] - gain["low"]) / gain["se"]).median() < 4.5


def test_the_last_deal_of_a_match_is_judged_by_who_wins():
    rules, totals = {"match_deals": 1, "ties": "share"}, [3, 0, 5, 9]
    asked = {"seat": 2, "totals": totals, "deals_played": 0, "measures": "total + score"}
    gain, total = what_if(**SPADE_LEADS, **asked, rules=rules, deals=2000).itertuples()
    run = RUN | {"rules": rules, "totals": totals}
    one, other = (
        sim.matches("hearts", 2000, **run | {"seats": [careful, careful, bot, careful]})
        for bot in (spade_leader, careful)
    )
    assert gain.estimate * gain.n == pytest.approx((one["won_2"] - other["won_2"]).sum())
    assert total.estimate * total.n == pytest.approx((one["total_2"] - other["total_2"]).sum())
    assert gain.estimate


def test_a_view_has_the_match_and_its_pass():
    by = ["totals[1]", "deals_played", "pass_to", "rules.target"]
    table = what_if(**QUEEN, by=by, seat=1, totals="80 60 55 40", deals_played=9, deals=200)
    assert table[by].to_numpy().tolist() == [[55, 9, 3, 100]]
    assert len(what_if(**QUEEN, by="pass_to", seat=1, totals="80 60 55 40", deals=200)) == 3


def test_repeated_deals_count_once(tmp_path):
    run = QUEEN | {"seat": 0, "rules": {"passing": "left"}}
    once = what_if(**run, given=write_deals(tmp_path / "once.pbn", 400))
    with pytest.warns(UserWarning, match="repeats"):
        often = what_if(**run, given=write_deals(tmp_path / "often.pbn", 400, times=9))
    assert often["estimate"].item() == pytest.approx(once["estimate"].item())
    assert often["se"].item() == pytest.approx(once["se"].item())


def test_sides_that_play_alike_give_zeros_and_a_warning():
    with pytest.warns(UserWarning, match="ended alike in every deal"):
        (row,) = what_if(choose="NO_CARDS", deals=100).itertuples()
    assert (row.estimate, row.se, row.arises) == (0, 0, 1) and row.low < 0 < row.high


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"when": "count(hand) > 13"}, "never arose: 'count.hand. > 13' held at no decision in 50"),
        ({"when": "count(legal) == 1"}, "one legal card is no decision"),
        ({"choose": "QS in hand"}, "must give a set of cards.*belongs in when"),
        ({"choose": 3}, "choose must be text"),
        ({"choose": "AC"}, r'write cards\("AC"\)'),
        ({"when": "score > 0"}, "only a seat's view"),
        ({"when": "others[0].hand"}, "Unknown name"),
        ({"when": "hand._suits"}, "Unknown name"),
        ({"during": "bidding"}, "Choose from: play, pass"),
        ({"during": "pass", "rules": {"passing": "none"}}, "needs a pass"),
        ({"totals": [1, 2, 3, 4]}, "need a seat"),
        ({"seat": 4}, "from 0 to 3"),
        ({"by": {"arises": "leading"}}, "new name"),
        ({"measures": {"gain": "score"}}, "new name"),
        ({"when": "1 // (count(hand) - 9)"}, "ZeroDivisionError.*That was deal 0 with seed 3"),
        ({"choose": "QS if 1 // count(hand & HEARTS) else SPADES"}, "The set .* ZeroDivision"),
    ],
)
def test_it_is_refused(asked, message):
    with pytest.raises(sim.SimError, match=message):
        what_if(**{"choose": "SPADES", "deals": 50} | asked)


def test_a_key_is_worked_out_only_where_it_is_taken():
    table = what_if(**QUEEN, by="6 // (to_pass - 1)", deals=50)
    assert table.iloc[0, 0] == 3


def test_the_command_the_chart_and_an_experiment(tmp_path):
    table = what_if(**QUEEN, by={"to": "pass_to"}, deals=400)
    line = "what-if hearts --during pass --when 'QS in hand' --choose QS --instead '~QS'"
    line += " --by to=pass_to --deals 400 --seats careful --seed 3"
    assert as_json(line)["rows"] == table.to_dict("records")
    assert "chooses among QS instead of ~QS" in output(line)
    (ax,) = sim.plots.estimates(table).axes
    assert ax.get_ylabel() == "Points gained"

    file, keys = tmp_path / "mine.toml", "".join(f'{k} = "{v}"\n' for k, v in QUEEN.items())
    top = 'seed = 3\ndeals = 400\ngames = "hearts"\nstrategies = "careful"\n[[chart]]\n'
    file.write_text(f'{top}kind = "what-if"\n{keys}by = {{ to = "pass_to" }}\n')
    output(f"report '{file}' --out '{tmp_path / 'out'}'")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "what-if.csv"), table)
    file.write_text(f'{top}kind = "what-if"\nchoose = "count(hand)"\n')
    assert "set of cards" in refusal(f"report '{file}' --out '{tmp_path / 'out'}'")
