"""The kit's words and the view, against obvious definitions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim import kit
from sim.kit import ALL_CARDS, NO_CARDS, SUITS, Param, cards, explain, strategy
from sim.strategies.view import moment_of
from tests.strategies.tables import GAMES, PACK, shuffled, table_after

RANK = {rank: value for value, rank in enumerate("23456789TJQKA", 2)}
sets = st.sets(st.sampled_from(PACK), max_size=16)


def names(found):
    return set(str(found).split())


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(sets, sets)
def test_words(a, b):
    x, y = cards(" ".join(a)), cards(" ".join(b))
    by_rank = sorted(a, key=lambda card: (RANK[card[0]], card[1]))
    suits = [held for suit in "CDHS" if (held := {card for card in a if card[1] == suit})]

    def beside(test):
        return {c for c in PACK if any(c[1] == d[1] and test(RANK[c[0]], RANK[d[0]]) for d in a)}

    assert [names(z) for z in (x & y, x | y, x - y, ~x)] == [a & b, a | b, a - b, set(PACK) - a]
    assert (kit.count(x), len(x), kit.some(x), kit.none(x)) == (len(a), len(a), bool(a), not a)
    assert (x == y, x != y) == (a == b, a != b)
    assert [str(card) for card in x] == [card for card in PACK if card in a]
    assert names(kit.lowest(x)) == set(by_rank[:1])
    assert names(kit.highest(x)) == set(by_rank[-1:])
    assert kit.rank(x) == kit.rank(kit.highest(x)) == max((RANK[c[0]] for c in a), default=0)
    assert names(kit.prefer(x, y)) == (a & b or a)
    assert names(kit.above(x)) == beside(lambda mine, theirs: mine > theirs)
    assert names(kit.below(x)) == beside(lambda mine, theirs: mine < theirs)
    assert names(kit.suit_of(x)) == beside(lambda mine, theirs: True)
    assert names(kit.shortest_suit(x)) == min(suits, key=len, default=set())
    assert names(kit.longest_suit(x)) == max(suits, key=len, default=set())


def view_at(table):
    seen = []

    @strategy(compile=False)
    def looking(view):
        seen.append(view)
        return kit.lowest(view.legal)

    table.suggest(looking)
    return seen[0]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("plies", [0, 3, 9, 18, 27, 36, 47])
def test_the_view_tells_the_truth(game, plies):
    table, passes = table_after(game, shuffled(plies), plies)
    me, view = table.to_move, view_at(table)
    mine, order = table.view(me), [(me + at) % 4 for at in range(4)]
    history, trick = mine.history, [card for _, card in mine.trick]
    trump = "H" if game == "pikk-dama-trump" else "-"

    def strength(card):
        return card[1] == trump, card[1] == trick[0][1], RANK[card[0]]

    voids, won = {seat: set() for seat in order}, {seat: [] for seat in order}
    for at, (seat, card) in enumerate(history):
        if card[1] != (led := history[at - at % 4][1][1]):
            voids[seat] |= {led} | ({trump} if card[1] != trump else set())
        if at % 4 == 3:
            taker = history[at + 1][0] if at + 1 < len(history) else me
            won[taker] += [card for _, card in history[at - 3 : at + 1]]
    counting = names(view.rules.penalties | view.rules.bonuses)
    lacks = [{card for card in PACK if card[1] in voids[seat]} for seat in order]

    assert (view.seat, view.position, view.trick_number) == (me, plies % 4, plies // 4 + 1)
    assert (names(view.hand), names(view.legal)) == (set(mine.hand), set(table.legal()))
    assert (names(view.trick), names(view.played)) == (set(trick), {c for _, c in history})
    assert names(view.unseen) == {card for s in order[1:] for card in table.view(s).hand}
    assert [(order[by], str(card)) for by, card in view.history] == history
    assert [names(each) for each in view.voids] == lacks
    assert names(view.voids_after) == set().union(*lacks[1 : 4 - plies % 4])
    assert [names(each) for each in view.taken] == [set(won[s]) & counting for s in order]
    assert list(view.tricks) == [len(won[seat]) // 4 for seat in order]
    assert list(view.scores) == [table.scores()[seat] for seat in order]
    assert (names(view.passed), names(view.received)) == (set(passes[me]), set(passes[me - 1]))
    if trick:
        best = max(trick, key=strength)
        assert (str(view.winning), view.winner) == (best, 4 - len(trick) + trick.index(best))
        assert names(view.beating) == {card for card in PACK if strength(card) > strength(best)}
        assert names(view.led) == {card for card in PACK if card[1] == trick[0][1]}
    else:
        assert (view.winning, view.led, view.beating) == (NO_CARDS, NO_CARDS, ALL_CARDS)


def test_no_hidden_card_is_in_the_view_at_all():
    table, _ = table_after("hearts", shuffled(4), 6)
    deal = moment_of(view_at(table)).deal
    assert sum(map(bool, deal.hands)) == sum(map(bool, deal.passed)) == 1
    assert (deal.queen_taker, any(deal.dealt), deal.constants[:2]) == (0, False, [0, 0])


def everything(view, weight=Param(0.37, 0, 1), big=Param(3000, 0, 99999)):
    """Its card depends on every part of the view, and on every word."""
    some_sets = (
        *(view.hand, view.trick, view.led, view.winning, view.beating, view.played, view.unseen),
        *(view.voids_after, view.passed, view.received, view.voids[1], view.voids[3]),
        *(view.taken[0], view.taken[2], kit.above(view.trick), kit.below(view.hand)),
    )
    mix = view.seat + 3 * view.winner + 5 * view.trick_number + 7 * view.pass_to + view.to_pass
    mix += view.tricks[1] + view.scores[3] + view.totals[2] + view.deals_played + view.last
    mix += view.gain(view.trick) + view.points(view.hand) + kit.rank(view.legal) * big // 7
    for each in some_sets:
        mix = (3 * mix + kit.count(each - kit.suit_of(kit.shortest_suit(view.hand)))) % 1009
    wanted = kit.where(
        ~(mix * weight > 100) & view.chance(0.9), SUITS[1], kit.longest_suit(view.hand)
    )
    pool = kit.prefer(view.legal, wanted)
    return kit.where(
        mix % 3 == 0,
        view.random_card(pool),
        kit.where(mix & 1, kit.highest(pool), kit.lowest(pool)),
    )


def everything_with_loops(view, weight=Param(0.37, 0, 1), big=Param(3000, 0, 99999)):
    hand, mix = view.hand, view.seat + 3 * view.winner + 5 * view.trick_number + 7 * view.pass_to
    mix += view.to_pass + view.tricks[1] + view.scores[3] + view.totals[2] + view.deals_played
    mix += view.last + view.gain(view.trick) + kit.rank(view.legal) * big // 7
    for card in hand:
        mix += view.points(card)
    first = [hand, view.trick, view.led, view.winning, view.beating, view.played, view.unseen]
    second = [view.voids_after, view.passed, view.received, view.voids[1], view.voids[-1]]
    third = [view.taken[0], view.taken[2], kit.above(view.trick), kit.below(hand)]
    for each in first + second + third:
        mix = (3 * mix + len(each & ~kit.suit_of(kit.shortest_suit(hand)))) % 1009
    lucky = view.chance(0.9)
    wanted = (
        cards("..AKQJT98765432.") if lucky and not mix * weight > 100 else kit.longest_suit(hand)
    )
    pool = view.legal & wanted or view.legal
    if mix % 3 == 0:
        return view.random_card(pool)
    return kit.highest(pool) if mix & 1 else kit.lowest(pool)


@pytest.mark.parametrize(
    ("game", "function"), [("hearts", everything), ("pikk-dama-trump", everything_with_loops)]
)
def test_both_speeds_give_the_same_matches(game, function):
    vector, python = (strategy(passes=function, compile=c)(function) for c in (True, False))
    speeds = [explain(each, game).split(",")[0] for each in (vector, python)]
    assert speeds == ["play: vector", "play: python"]

    def play(player):
        return sim.matches(game, 5, seats=[player, "random", player, player], seed=2)

    assert play(python).equals(play(vector))


def test_chance_and_mistakes_have_their_rates():
    @strategy
    def sometimes(view):
        both = view.chance(0.5) & view.chance(0.6)
        return kit.where(both, kit.highest(view.legal), kit.lowest(view.legal))

    def first_cards(player):
        given = {0: "AKQJT98765432..."}
        plays = sim.plays("pikk-dama", 20_000, seats=player, seed=1, given=given)
        return plays.card[::52].value_counts(normalize=True)

    assert first_cards(sometimes)["AS"] == pytest.approx(0.3, abs=0.012)
    assert first_cards("lowest:mistakes=0.26")["2S"] == pytest.approx(0.76, abs=0.012)
    assert first_cards("lowest:mistakes=1").max() == pytest.approx(1 / 13, abs=0.008)
