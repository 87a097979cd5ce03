"""The lead: each suit offers its lowest card, to lose the trick, and its highest, to win it."""

from sim.compiler.graph import Value, smaller
from sim.engine.cards import Cards, above, highest, none, some, where
from sim.players.expert.counting import Counted, Suit, best

_POINTLESS = 400  # Winning a trick that can only hold the others' discards.


def _for_the_suit(seen: Counted, suit: Suit) -> Value:
    """What playing a round of this suit is worth, whichever card leads it."""
    p = seen.p
    short = p.lead_short + seen.queen_mine * p.lead_short_queen  # A void is a way out for her.
    worth = short * (4 - smaller(suit.length, 4)) + p.lead_out * suit.out
    dead = p.lead_dead + seen.queen_out * p.lead_dead_queen
    if not (seen.tricks_pay or suit.whole & seen.view.rules.bonuses):
        dead += _POINTLESS
    worth -= (suit.out == 0) * (dead + seen.penalties_out * p.lead_dead_penalties)
    if seen.is_queens(suit) and seen.guards_are_free(suit):
        # Spades flush the queen out: good, unless she is mine or my ace or king may catch her.
        exposed = some(suit.mine & above(seen.queen)) & (seen.guards(suit) < p.flush_guards)
        worth += seen.queen_out * where(exposed, -p.lead_exposed, p.lead_flush)
        worth += seen.queen_mine * (p.lead_own_queen_length * suit.length - p.lead_own_queen)
    if suit.whole & seen.view.rules.trump:
        worth += p.lead_trump + p.lead_trump_length * suit.length
    return worth


def _low(seen: Counted, suit: Suit) -> Value:
    p = seen.p
    # From 0 to 8, the chance that it wins all the same.
    stuck = where(
        suit.over_bottom == 0, 8, smaller(2 * suit.trouble, 9 - smaller(suit.over_bottom, 7))
    )
    cost = p.lead_stuck + ((seen.thinness(suit.whole, suit.out) * seen.discard_cost) >> 3)
    worth = (suit.under_bottom == 0) * p.lead_sure_loser - (suit.out == 0) * p.lead_dead_suit
    worth += some(suit.masters) * p.lead_low_master
    if suit.whole & seen.penalty_suits:
        cost += p.lead_stuck_penalty
        worth += p.lead_penalty_suit + seen.moon_threat * p.stop_lead_low
        worth += p.lead_penalty_top * suit.under_top + p.lead_penalty_length * suit.length
    if seen.is_queens(suit):  # A lowest spade that is the queen, or that can catch her.
        worth -= some(suit.bottom & (seen.queen | seen.catchers)) * (stuck + 1) * p.lead_into_queen
    if bonuses := seen.view.rules.bonuses & suit.whole:
        worth -= seen.worth(suit.bottom & bonuses)
    return worth - stuck * cost


def _high(seen: Counted, suit: Suit) -> Value:
    p, master = seen.p, some(suit.masters)
    worth = p.lead_high + seen.view.trick_number * p.lead_high_late
    worth += seen.queen_out * p.lead_high_queen_out + seen.queen_mine * p.lead_high_queen_mine
    worth += p.lead_high_trouble * suit.trouble + p.lead_high_rank * suit.under_top
    worth += p.lead_high_length * suit.length
    worth += master * p.lead_master - seen.thinness(suit.whole, suit.out) * seen.discard_cost
    if seen.view.rules.bonuses & suit.whole:
        prize = seen.worth(suit.top & seen.view.rules.bonuses)
        worth += where(
            master, prize + (seen.worth(suit.theirs & seen.view.rules.bonuses) >> 2), -prize
        )
    if suit.whole & seen.penalty_suits:
        worth += master * seen.moon_threat * p.stop_lead - p.lead_high_penalty
    return worth


def lead(seen: Counted) -> Cards:
    """No card at all if the rules bar both ends of every suit."""
    legal = seen.view.legal
    choices = []
    for suit in seen.suits:
        shared = _for_the_suit(seen, suit)
        choices.append((shared + _low(seen, suit), suit.bottom & legal))
        high, worth = suit.top - seen.queen - seen.catchers, shared + _high(seen, suit)
        if seen.is_queens(suit):
            worth += none(high) * seen.p.lead_high_spade
            high = where(some(high), high, highest(suit.mine - seen.queen - above(seen.queen)))
        choices.append((worth, high & legal))
    return best(choices)
