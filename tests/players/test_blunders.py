"""Kinds of blunder that `expert` must not make."""

import pytest

import sim

POSITIONS = {
    "ducks the queen, and does not take her for a poor moon": (
        "Q.T98752.JT852.5 8764.K.KQ9643.J3 AKT9532.A4.A.KQ2 J.QJ63.7.AT98764",
        "2C AC 5C JC JS QS 8S",
        "9S TS",
    ),
    "leads no suit that nobody else has": (
        "J2.A9853.QJ74.97 T7653.T76.93.AKT 9.KJ42.K2.J86542 AKQ84.Q.AT865.Q3",
        "2C QC 9C AC 9D KD AD QD 3C 7C KC JC TS 9S AS JS TD 7D 3D 2D 5D 4D TC KH QH 9H TH JH "
        "6D JD 7H 4H 2S 3S 2H KS",
        "8S 4S",
    ),
    "stops a moon as the last player": (
        "J543.K94.QJT5.93 K976.QJ872.64.74 QT.6.A832.QJT852 A82.AT53.K97.AK6",
        "2C AC 9C 7C KD QD 6D AD 2D 9D 5D 4D 7D JD 4C 8D JS 9S TS AS 2S 5S 7S QS 3D KC TD KS "
        "3C 6S QC 6C JC 8S KH QH 6H 5H 4H",
        "JH",
    ),
    "drops the queen under the ace": (
        "9.J2.QT9843.J652 7543.QT643.J6.A8 AT862.875.AK7.93 KQJ.AK9.52.KQT74",
        "2C AC 3C 4C 5S AS",
        "QS",
    ),
}
# Each is said of a trick.
AVOIDABLE_QUEEN = (
    "QS in trick - plays[3] and winner == (leader + 3) % 4 and not deal.seats[winner].shot"
    " and some(hands[3] & below((trick - plays[3]) & led))"
)
DEAD_LEAD = (
    "number < 13 and none((hands[1] | hands[2] | hands[3]) & led)"
    " and sum(some(each.captured & earlier & (HEARTS | QS)) for each in deal.seats) > 1"
    " and points(hands[1] | hands[2] | hands[3]) > 0"
    " and some(hands[0] - QS - HEARTS & suit_of(hands[1] | hands[2] | hands[3]))"
)
QUEEN_KEPT = (
    "any(QS in hands[at] - trick and some(plays[at - 1] & led & above(QS))"
    " and not deal.seats[(leader + at) % 4].shot for at in (1, 2, 3))"
)


@pytest.mark.parametrize("name", POSITIONS)
def test_a_position(name):
    hands, played, right = POSITIONS[name]
    table = sim.Table("hearts", hands.split(), rules={"passing": "none"})
    for card in played.split():
        table.play(card)
    assert table.suggest("expert") in right.split()


@pytest.mark.parametrize(
    ("hands", "played", "right"),
    [
        ("AQJ32.Q652.KQ96.9543 KT875.AT8743.8754.A8 964.KJ9.AJT32.KQJT76", "KD 8D AD 4S 3S", "TS"),
        ("J8532.Q652.KQ96.9543 AKQ.AT8743.8754.AT86 T9764.KJ9.AJT32.KQJ7", "KD 8D AD 4S 3S", "AS"),
        ("AJ532.Q652.KQ96.9543 KT87.AT8743.8754.A86 Q964.KJ9.AJT32.KQJT7", "AS", "KS"),
    ],
    ids=["wins without the king", "takes the cheapest if it must", "drops the king"],
)
def test_every_dear_card_is_feared_in_black_maria(hands, played, right):
    rules = {"players": 3, "remove": "2C", "card_points": {"AS": 7, "KS": 10}, "passing": "none"}
    rules |= {"opening": "after-dealer", "moon": "none", "first_trick_points": True}
    table = sim.Table("hearts", hands.split(), rules=rules)
    for card in played.split():
        table.play(card)
    assert table.suggest("expert") == right


@pytest.mark.parametrize(
    ("game", "blunder"),
    [("fekete-dama", AVOIDABLE_QUEEN), ("hearts", DEAD_LEAD), ("fekete-dama", QUEEN_KEPT)],
    ids=["avoidable queen", "dead lead", "queen kept"],
)
def test_its_kind_is_rare(game, blunder):
    found = sim.measure(game, blunder, per="trick", seats="expert", deals=50_000, seed=1)
    assert found["estimate"][0] < 1 / 2000
