"""Following suit, or trumping: take the trick or duck it, and with which card."""

from sim.compiler.graph import Value
from sim.engine.cards import NO_CARDS, Cards, below, highest, lowest, none, prefer, some, where
from sim.players.expert.counting import Counted, OneSuit

_CERTAIN = 1000  # Outweighs every other thought.


class _Options:
    """My cards in the suit that I have to play, sorted by what they would do."""

    def __init__(self, seen: Counted) -> None:
        view, trump = seen.view, seen.view.rules.trump
        to_play = where(some(view.legal & view.led), view.led, trump) if trump else view.led
        self.suit = only = OneSuit(to_play)
        self.mine, beating = only(view.legal), only(view.beating)
        self.queen, self.catchers = only(seen.queen), only(seen.catchers)
        self.losers, self.any_winner = self.mine - beating, self.mine & beating
        # Never win with the queen, nor with a card that she may yet fall under.
        self.winners = self.any_winner - self.queen
        self.winners -= where(seen.queen_to_come, self.catchers, NO_CARDS)
        beatable = NO_CARDS if view.last else below(only(seen.unseen))
        if trump:  # A ruff holds, unless a later player is void too.
            ruff = none(view.legal & view.led) & none(view.voids_after & view.led)
            beatable = where(ruff, NO_CARDS, beatable)
        self.sure = self.winners - beatable
        self.stuck = none(self.losers) & none(self.mine & beatable)  # Whatever I play, I win.
        self.assets = some(only(seen.worth_winning))
        # The catchers that I want to be rid of.
        guarded = seen.of_suit(to_play, seen.well_guarded)
        self.dangers = where(self.assets & guarded, NO_CARDS, self.catchers)
        self.penalty_suit = some(only(seen.penalty_suits))
        self.bonuses = only(view.rules.bonuses - trump)
        self.scoring_trumps = view.rules.bonuses & trump


def _to_take(seen: Counted, have: _Options) -> Cards:
    """Where high cards are assets, win as cheaply as is sure; elsewhere, as dearly."""
    cards = prefer(have.winners, have.sure & have.bonuses)
    cheaply = have.assets & ~have.penalty_suit
    if have.scoring_trumps:  # A ruff banks a trump that might else be caught.
        ruff = none(seen.view.legal & seen.view.led)
        cards = where(ruff, prefer(cards, below(have.suit(seen.unseen))), cards)
        cheaply &= ~ruff | none(cards & below(have.suit(seen.unseen)))
    cheaply &= some(have.sure) & none(cards & have.dangers)
    return where(cheaply, lowest(cards & have.sure), highest(cards))


def _to_duck(seen: Counted, have: _Options) -> Cards:
    """The queen or her catchers if they can go safely; else a high card, unless it is an asset."""
    to_drop = have.suit(seen.dearest_queen(have.suit.restore_all(have.losers)))
    losers = prefer(prefer(have.losers, ~have.bonuses), to_drop)
    shed = some(losers) & (~have.assets | some(losers & (have.queen | have.dangers)))
    lowly = prefer(prefer(have.mine, ~have.queen), ~have.bonuses)
    if len(seen.queen) > 1:
        cheapest = have.suit(seen.cheapest_queen(have.suit.restore_all(lowly)))
        lowly = prefer(lowly, cheapest)
    return where(shed, highest(losers), lowest(lowly))


def _worth_of_taking(seen: Counted, have: _Options, card: Cards) -> Value:
    view, p, rules, sure = seen.view, seen.p, seen.view.rules, some(have.sure)
    trick = view.trick | have.suit.restore(card)
    if have.scoring_trumps:  # My trump scores only if it holds.
        trick -= where(sure, NO_CARDS, have.scoring_trumps - view.trick)
    points = seen.worth(trick)
    worth = points + ((points * p.take_points) >> 3) + seen.scaled(rules.trick_gain)
    worth -= some(view.trick & seen.queen) * p.take_queen
    # What the lead is worth afterwards.
    worth += seen.masters * p.take_masters if seen.tricks_pay else seen.has_exit * p.take_exit
    worth += seen.queen_to_come * p.take_queen_to_come
    worth += view.trick_number * p.take_late + (view.trick_number == 1) * p.take_first
    worth += (p.take_last, p.take_third, p.take_second)[min(seen.to_come, 2)]
    # A trick that costs nothing is a chance to be rid of a high card, if the suit needs that.
    worth += p.take_trouble * seen.of_suit(view.led, lambda suit: suit.trouble)
    worth += none(have.losers) * p.take_forced + have.stuck * _CERTAIN
    worth += some(card & have.dangers) * p.take_with_catcher
    worth -= have.penalty_suit * p.take_with_penalty
    worth -= some(have.losers & (have.queen | have.dangers)) * _CERTAIN
    if rules.trump:
        worth += none(view.legal & view.led) * p.take_ruff
    if not view.last:
        out = seen.of_suit(view.led, lambda suit: suit.out) + view.position
        worth -= (seen.thinness(view.led, out) * seen.discard_cost * seen.to_come) >> 1
        worth -= ~sure * p.take_unsure
    stopping = p.stop_take + p.stop_urgency * seen.penalties_gone
    stopping = where(some(trick & rules.penalties), stopping, p.stop_take_lead)
    return worth + (seen.moon_threat & ~seen.shooter_beaten) * stopping


def follow(seen: Counted, shooting: Value) -> Cards:
    """No card at all where it would rather discard, or must."""
    view, have = seen.view, _Options(seen)
    taking = _to_take(seen, have)
    take = some(taking) & (_worth_of_taking(seen, have, taking) > 0)
    card = where(take, taking, _to_duck(seen, have))

    # For a moon, win every trick that can be won, and keep the high cards otherwise.
    winner = lowest(have.any_winner) if view.last else highest(have.any_winner)
    card = where(shooting, where(some(winner), winner, lowest(have.mine)), card)
    if view.rules.trump and not view.rules.must_trump:
        card = where(take | shooting | some(view.legal & view.led), card, NO_CARDS)
    return have.suit.restore(card)
