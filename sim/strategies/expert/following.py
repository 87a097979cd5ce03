"""Following suit, or trumping: take the trick or duck it, and with which card."""

from sim.engine.cards import NO_CARDS, Cards, below, highest, lowest, none, prefer, some, where
from sim.engine.lanes.graph import Value
from sim.strategies.expert.counting import Count


def _worth_of_taking(seen: Count, winners: Cards, losers: Cards, can_hold: Value) -> Value:
    view, p, rules = seen.view, seen.p, seen.view.rules
    worth = seen.worth(view.trick) + seen.scaled(rules.trick_gain)
    worth += (p.take_second, p.take_third, p.take_last)[view.position - 1]
    # A trick that costs nothing is a chance to be rid of a high card, if the suit needs that.
    worth += p.take_trouble * seen.of_suit(view.led, lambda suit: suit.trouble)
    worth += none(losers) * where(view.last | _cannot_be_beaten(seen, winners), 1000, p.take_forced)
    worth -= some(winners & seen.penalty_suits) * p.take_with_penalty
    worth += some(winners & seen.catchers) * p.take_with_catcher
    worth -= some(losers & (seen.queen | seen.catchers)) * 500
    if rules.bonuses:
        worth += some(winners & rules.bonuses) * can_hold * p.take_bonus
    if not view.last:
        fear = seen.of_suit(view.led, lambda suit: seen.thinness(suit, suit.out + view.position))
        worth -= fear * seen.discard_cost * (3 - view.position) >> 1
        worth -= ~can_hold * p.take_unsure
    stops_moon = (
        seen.moon_threat & some(view.trick & rules.penalties) & none(view.trick & seen.queen)
    )
    return worth + stops_moon * can_hold * p.stop_take


def _cannot_be_beaten(seen: Count, winners: Cards) -> Value:
    """Whether even my lowest winner outranks all that is left of its suit."""
    return none(winners & below(seen.unseen))


def follow(seen: Count) -> Cards:
    view, rules = seen.view, seen.view.rules
    legal = prefer(view.legal, view.led | rules.trump)
    losers = legal - view.beating
    # Never win with the queen, nor with a card that she may yet fall under.
    winners = legal & view.beating - seen.queen - where(seen.queen_to_come, seen.catchers, NO_CARDS)
    sure = winners if view.last else winners - below(seen.unseen)
    if rules.trump:  # A ruff holds, unless a later player is void too.
        ruffing = none(legal & view.led) & none(view.voids_after & view.led)
        sure = where(ruffing, winners, sure)
    take = some(winners) & (_worth_of_taking(seen, winners, losers, some(sure)) > 0)

    # Where high cards are assets, win or duck as cheaply as possible; elsewhere, as dearly.
    taking = prefer(winners, sure & (rules.bonuses - rules.trump)) if rules.bonuses else winners
    ducking = prefer(
        prefer(prefer(legal, losers), ~rules.bonuses), where(some(losers), seen.queen, ~seen.queen)
    )
    cards = where(take, taking, ducking)
    danger = some(cards & (seen.queen | seen.catchers))
    assets = some(legal & seen.worth_winning) & ~danger
    cheaply = where(
        take,
        (assets | some(legal & seen.penalty_suits) & seen.tricks_pay) & some(sure),
        assets | none(losers),
    )
    cards = where(take & cheaply, cards & sure, cards)
    return where(cheaply, lowest(cards), highest(cards))
