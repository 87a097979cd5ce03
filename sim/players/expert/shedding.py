"""Getting rid of a card: a discard, or one card of the pass."""

from sim.compiler.graph import Value, smaller
from sim.engine.cards import Cards, above, highest, lowest, none, prefer, some, where
from sim.players.expert.counting import Counted, Suit, best


def _least_wanted(seen: Counted, suit: Suit) -> Cards:
    """The suit's highest card, or its lowest where high cards are assets; the queen first."""
    # A caller may have barred some cards from the pass. They still count as part of the hand.
    spare = suit.mine & seen.view.legal if seen.view.passing else suit.mine
    if bonuses := seen.view.rules.bonuses & suit.whole:
        spare = prefer(spare, ~bonuses)
    top, bottom = highest(spare), lowest(spare)
    assets = some(suit.whole & seen.worth_winning)
    if not seen.is_queens(suit):
        return where(assets, bottom, top) & seen.view.legal
    card = where(assets & (none(top & seen.catchers) | seen.well_guarded(suit)), bottom, top)
    queen = seen.dearest_queen(seen.view.legal & suit.whole)
    return where(some(queen), queen, card) & seen.view.legal


def _discarding(seen: Counted, suit: Suit, card: Cards) -> Value:
    p = seen.p
    worth = p.shed_trouble * suit.trouble + p.shed_rank * suit.under_top
    worth += p.shed_short * (4 - smaller(suit.length, 4)) - (suit.out == 0) * p.shed_dead_suit
    worth -= some(card & suit.masters) * p.shed_master + ((seen.worth(card) * p.shed_points) >> 3)
    if seen.is_queens(suit):
        worth += some(card & seen.catchers) * (
            p.shed_catcher - p.shed_catcher_guard * smaller(seen.guards(suit), 4)
        )
        worth += some(card & seen.queen) * (p.shed_queen - p.shed_queen_guard * seen.guards(suit))
        if seen.guards_are_free(suit):
            worth -= (seen.queen_out & none(card & seen.catchers)) * p.shed_guard
    if suit.whole & seen.penalty_suits:  # A moon ends when anyone else is given one of these.
        keeping = p.stop_keep + some(suit.masters) * p.stop_keep_top
        against_moon = where(seen.shooter_beaten, p.stop_discard, -keeping)
        worth += p.shed_penalty_suit + seen.moon_threat * against_moon
        worth += p.shed_penalty_rank * suit.under_top + p.shed_penalty_length * suit.length
    return worth


def discard(seen: Counted) -> Cards:
    cards = [(suit, _least_wanted(seen, suit)) for suit in seen.suits]
    return best((_discarding(seen, suit, card), card) for suit, card in cards)


def _passing(seen: Counted, suit: Suit, card: Cards) -> Value:
    p = seen.p
    worth = p.pass_trouble * suit.trouble + p.pass_rank * suit.under_top - p.pass_long * suit.length
    worth += (suit.length <= seen.view.to_pass) * p.pass_void
    worth -= some(card & suit.masters) * p.pass_master
    worth -= seen.worth(card & seen.view.rules.bonuses)
    if seen.is_queens(suit):
        # Low spades guard the queen, whoever gets her. With few, the high ones must go.
        left = seen.view.pass_to == 1
        queen = p.pass_queen + left * p.pass_queen_left
        high = where(some(card & seen.queen), queen, p.pass_catcher + left * p.pass_catcher_left)
        high -= p.pass_guard * smaller(seen.guards(suit), 6)
        low = -p.pass_low_spade if seen.guards_are_free(suit) else 0
        worth += where(some(card & (seen.queen | above(seen.queen))), high, low)
    if suit.whole & seen.penalty_suits:
        worth += p.pass_penalty_suit - some(card & suit.masters) * p.pass_stopper
        worth += p.pass_penalty_rank * suit.under_top + p.pass_penalty_trouble * suit.trouble
        worth += p.pass_penalty_length * suit.length
    return worth


def card_to_pass(seen: Counted) -> Cards:
    cards = [(suit, _least_wanted(seen, suit)) for suit in seen.suits]
    return best((_passing(seen, suit, card), card) for suit, card in cards)
