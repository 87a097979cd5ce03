"""What a seat may know. This is all that a strategy is given."""

import array
import functools
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.compiler.graph import Lanes, NotBranchFree, Quantity, Value, assume, pick
from sim.compiler.plain import Number, Truth, plain
from sim.compiler.record import Array, Lasts, Seen, Several
from sim.engine.cards import NO_CARDS, SUITS, TWOS, Cards, by_suit, from_mask, to_mask, where
from sim.engine.streams import KEY_WORDS, PLAYERS_KEY
from sim.engine.tricks import choices
from sim.engine.tricks.history import played_by_seat, plays_of
from sim.engine.tricks.play import TRUMP_POWER
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import FIRST_PASS, PASSING, Deal, Held, round_the_table, turned
from sim.games.cards import WHOLE_SUIT

SEEN_ROWS = Deal.past.row  # No player sees the later ones.
_LEADER_ROW, _POWER_ROW = Deal.leader.row, Deal.power.row
# A set's four rows are its mask. These are their places in bytes.
_mask_at = struct.Struct("<Q").unpack_from
_LEGAL_AT, _LED_AT = 2 * Deal.legal.row, 2 * Deal.led.row
_HANDS_AT = [2 * row for row in Deal.hands.rows[::4]]


class ViewRules:
    """The rules in force. They are the same in every deal, so `if` on them keeps to vectors."""

    def __init__(self, game: Game) -> None:
        rules = game.rules
        self.players = Number(game.seats)
        self.pack = game.pack
        self.high_wins = Truth(rules.goal == "high")
        self.trump = game.trump
        self.must_trump = Truth(rules.must_trump and bool(game.trump))
        self.penalties = game.penalties
        self.bonuses = game.bonuses
        self.trick_points = Number(rules.trick_points)
        self.trick_gain = Number(rules.trick_points * rules.sign)
        self.no_trick_bonus = Number(rules.no_trick_bonus)
        self.moon_scores = Truth(rules.moon != "none" and bool(game.penalties))
        self.hearts_must_break = Truth(rules.hearts_must_break)
        self.first_trick_points = Truth(rules.first_trick_points)
        self.pass_cards = Number(rules.pass_cards)
        self.target = Number(rules.target or 0)
        self.match_deals = Number(rules.match_deals or 0)


_rules_of = functools.lru_cache(maxsize=256)(ViewRules)


class _ByPlayer(tuple):
    """Something for each player, counted from you."""

    __slots__ = ()

    def __getitem__(self, player: Any) -> Any:
        try:
            return super().__getitem__(player)
        except IndexError:
            raise IndexError(
                f"a table of {len(self)} has only players 0 to {len(self) - 1}. "
                "Count up to view.rules.players, and write -1 for the player before you"
            ) from None


class View:
    """What one seat knows when it must choose. A strategy is given one as its first argument.

    Players are counted from you, in order of play: 0 is you, 1 plays after you and −1 before you.
    `docs/reference/kit.md` explains each attribute.

    >>> @strategy
    ... def ducker(view):
    ...     under = view.legal & below(view.winning)
    ...     return highest(under) if under else lowest(view.legal)
    """

    def __init__(self, deal: Deal, game: Game, phase: Value, among: Cards | None = None) -> None:
        self._deal, self._game, self._phase, self._among = deal, game, phase, among

    def __repr__(self) -> str:
        if self._deal.loads is not None:
            return "<View of many deals>"
        return f"<View of seat {self.seat}: hand {self.hand}, trick {str(self.trick) or 'empty'}>"

    def _from_me(self, by_seat: Sequence[Held]) -> tuple[Held, ...]:
        return _ByPlayer(turned(by_seat, self.seat))

    def _round(self, place: Value) -> Value:
        return round_the_table(place, self._game.seats)

    def _once_led(self, cards: Cards) -> Cards:
        return where(self.position > 0, cards, NO_CARDS)

    @property
    def rules(self) -> ViewRules:
        """The rules in force."""
        return _rules_of(self._game)

    @property
    def passing(self) -> Value:
        """Whether you are choosing cards to pass."""
        return plain(self._phase == PASSING)

    @property
    def position(self) -> Value:
        """How many cards are in the trick."""
        return plain(assume(where(self.passing, 0, self._phase), 0, self._game.seats - 1))

    @property
    def leading(self) -> Value:
        """Whether the trick is empty."""
        return self.position == 0

    @property
    def last(self) -> Value:
        """Whether your card ends the trick."""
        return self.position == self._game.seats - 1

    @property
    def trick_number(self) -> Value:
        """The trick being played, from 1; 0 during the pass."""
        number = assume(self._deal.step // self._game.seats + 1, 1, self._game.shape.hand)
        return where(self.passing, 0, number)

    @property
    def seat(self) -> Value:
        """Your seat, from 0."""
        return self._round(self._deal.leader + self.position)

    @property
    def hand(self) -> Cards:
        """Your cards."""
        return pick(self.position, self._deal.hands, where)

    @property
    def legal(self) -> Cards:
        """The cards that you may play; during the pass, those not yet chosen."""
        return self._deal.legal if self._among is None else self._deal.legal & self._among

    @property
    def trick(self) -> Cards:
        """The cards in this trick."""
        return self._once_led(self._deal.trick)

    @property
    def led(self) -> Cards:
        """All thirteen cards of the suit led; none when you lead."""
        return self._once_led(self._deal.led)

    @property
    def winning(self) -> Cards:
        """The card that is winning this trick; none when you lead."""
        power, suit = self._deal.power, self._deal.led
        if self._game.trump:
            suit = where(power >= TRUMP_POWER, self._game.trump, suit)
        return self._once_led(Cards([whole & power for whole in by_suit(suit)], single=True))

    @property
    def winner(self) -> Value:
        """The player who is winning this trick; 0 when you lead."""
        return where(
            self.leading, 0, self._round(self._deal.winner - self.position + self._game.seats)
        )

    @property
    def beating(self) -> Cards:
        """All cards that would be winning if you played them now."""
        power, trump = self._deal.power, self._game.trump
        if not trump:
            higher = Cards([whole & (-2 * power) for whole in by_suit(self._deal.led)])
        else:
            over = Cards([(-2 * (power & WHOLE_SUIT)) & WHOLE_SUIT] * 4)
            higher = where(power >= TRUMP_POWER, over & trump, (over & self._deal.led) | trump)
        return where(self.leading, ~NO_CARDS, higher)

    @property
    def played(self) -> Cards:
        """Every card played so far, this trick included."""
        return where(self.passing, NO_CARDS, self._deal.played | self.trick)

    @property
    def played_by(self) -> tuple[Cards, ...]:
        """For each player, the cards that it has played so far, this trick included."""
        deal, played = self._deal, self.played
        held = played_by_seat(deal, min(deal.step, FIRST_PASS)) if deal.loads is None else deal.held
        return _ByPlayer(cards & played for cards in self._from_me(held))

    @property
    def unseen(self) -> Cards:
        """The cards that the others hold between them."""
        return self._game.pack - (self.played | self.hand)

    def _shown_void(self, players: Value) -> Cards:
        """`players` has four bits for each position."""
        voids = self._deal.voids & players
        each = 16**self._game.seats // 15
        return Cards([where((voids & (each << s)) != 0, WHOLE_SUIT, 0) for s in range(len(SUITS))])

    @property
    def voids(self) -> tuple[Cards, ...]:
        """For each player, the whole suits that their play has shown them to lack."""
        seats = range(self._game.seats)
        places = [15 << (4 * position) for position in seats]
        shown = (self._shown_void(pick(self._round(self.position + at), places)) for at in seats)
        return _ByPlayer(shown)

    @property
    def voids_after(self) -> Cards:
        """The whole suits that some player who has yet to play in this trick is known to lack."""
        seats = self._game.seats
        return self._shown_void(
            pick(self.position, [16**seats - 16**at for at in range(1, seats + 1)])
        )

    @property
    def taken(self) -> tuple[Cards, ...]:
        """For each player, the penalty and bonus cards in the tricks that they won."""
        counting = where(self.passing, NO_CARDS, self._game.penalties | self._game.bonuses)
        return self._from_me(tuple(cards & counting for cards in self._deal.taken))

    @property
    def tricks(self) -> tuple[Value, ...]:
        """For each player, the tricks won."""
        return self._from_me(self._deal.tricks)

    @property
    def scores(self) -> tuple[Value, ...]:
        """For each player, the points so far in this deal."""
        won = zip(self.taken, self.tricks, strict=True)
        return _ByPlayer(
            self.points(cards) + self.rules.trick_points * tricks for cards, tricks in won
        )

    @property
    def totals(self) -> tuple[Value, ...]:
        """For each player, the match total before this deal; zeros outside a match."""
        return self._from_me(self._deal.totals)

    @property
    def deals_played(self) -> Value:
        """How many deals of the match came before this one."""
        return self._deal.round

    @property
    def pass_to(self) -> Value:
        """The player who gets your pass; 0 in a deal without one."""
        return plain(assume(self._deal.pass_offset, 0, self._game.seats - 1))

    @property
    def passed(self) -> Cards:
        """The cards that you passed; during the pass, those chosen so far."""
        if not self._game.rules.has_pass:
            return NO_CARDS
        return where(self.passing, self._deal.chosen, self._from_me(self._deal.passed)[0])

    @property
    def to_pass(self) -> Value:
        """How many more cards you must choose to pass."""
        return where(self.passing, self._deal.owed, 0)

    @property
    def received(self) -> Cards:
        """The cards that you were passed; none until all have chosen."""
        return where(self.passing, NO_CARDS, self._from_me(self._deal.received)[0])

    @property
    def history(self) -> tuple[tuple[int, Cards], ...]:
        """Each (player, card) played so far, in order. It makes a strategy run as plain Python."""
        if self._deal.loads is not None:
            raise NotBranchFree(
                "reads view.history", "view.played_by and view.voids say most of it."
            )
        seat, plays = int(self.seat), plays_of(self._deal, 0 if self.passing else self._deal.step)
        return tuple(((by - seat) % self._game.seats, from_mask(1 << card)) for by, card in plays)

    def points(self, cards: Cards) -> Value:
        """What these cards add to the score of whoever takes them."""
        return self._game.points(cards)

    def gain(self, cards: Cards) -> Value:
        """What taking these cards is worth to you, where more is better in every game."""
        return self.points(cards) if self.rules.high_wins else -self.points(cards)

    def random_card(self, cards: Cards) -> Cards:
        """One of these cards, each as likely as another."""
        return choices.card_at(choices.draw(self._deal), cards)

    def chance(self, probability: Quantity) -> Value:
        """True with this probability."""
        return choices.happens(choices.draw(self._deal), probability)


def phase_at(step: Value, seats: int) -> Value:
    """The position in the trick at this step, or PASSING."""
    phase = where(step >= FIRST_PASS, PASSING, step % seats)
    return phase if isinstance(phase, Lanes) else int(phase)


class Moment(NamedTuple):
    """What is behind a view, for our own code."""

    deal: Deal
    game: Game
    phase: Value


def moment_of(view: View) -> Moment:
    return Moment(view._deal, view._game, view._phase)


def is_delegated(view: View) -> bool:
    """Whether another strategy has handed it on, with the cards to choose among."""
    return view._among is not None


@functools.cache
def _visible_rows(step: int, leader: int, seats: int) -> Array:
    """All ones in the rows that the seat to choose may see, and zeros in the others."""
    passing = step >= FIRST_PASS
    position = 0 if passing else step % seats
    seat = (leader + position) % seats
    entries = {Seen.BY_POSITION: (position, position + 1)}
    if not passing:
        entries |= {Seen.BY_SEAT: (seat, seat + 1), Seen.UP_TO_NOW: (0, step)}
    visible = np.zeros(SEEN_ROWS, np.int16)
    for field in Deal.fields:
        if field.seen == Seen.ALL and (position or field.lasts != Lasts.TRICK):
            visible[field.rows] = -1
        elif field.seen in entries and isinstance(field, Several):
            visible[field.rows_of(*entries[field.seen])] = -1
    return visible


@functools.lru_cache(maxsize=4096)
def _facts_at(step: int, game: Game) -> tuple[Any, ...]:
    """What all the views at this step share."""
    deal, phase = Deal().at(game.shape), phase_at(step, game.seats)
    deal.step = step
    view = View(deal, game, phase)
    return phase, view.passing, view.position, view.leading, view.last, view.trick_number


class _ViewOfOneDeal(View):
    """The same facts, with short cuts to the commonest, which make plain Python twice as quick.

    Its deal has only the visible rows, so nothing is left there of the last trick.
    """

    passing = position = leading = last = trick_number = legal = None  # type: ignore[assignment]

    def __init__(self, deal: Deal, game: Game) -> None:
        self._deal, self._game, self._among = deal, game, None
        facts = _facts_at(deal.step, game)
        self._phase, self.passing, self.position, self.leading, self.last, self.trick_number = facts
        self.legal = from_mask(_mask_at(deal.cells, _LEGAL_AT)[0])

    def _once_led(self, cards: Cards) -> Cards:
        return cards

    def _round(self, place: Value) -> Value:
        return Number(int(place) % self._game.seats)

    def _from_me(self, by_seat: Sequence[Held]) -> tuple[Held, ...]:
        seat = int(self.seat)
        return _ByPlayer((*by_seat[seat:], *by_seat[:seat]))

    def _shown_void(self, players: Value) -> Cards:
        voids, each = int(self._deal.voids) & players, 16**self._game.seats // 15
        return from_mask(sum(WHOLE_SUIT << (16 * s) for s in range(4) if voids & (each << s)))

    @property
    def hand(self) -> Cards:
        position: Any = self.position
        return from_mask(_mask_at(self._deal.cells, _HANDS_AT[position])[0])

    @property
    def led(self) -> Cards:
        return from_mask(_mask_at(self._deal.cells, _LED_AT)[0])

    @property
    def winning(self) -> Cards:
        cells = self._deal.cells
        power = cells[_POWER_ROW]
        suit = to_mask(self._game.trump) if power >= TRUMP_POWER else _mask_at(cells, _LED_AT)[0]
        return from_mask(suit & ((power & WHOLE_SUIT) * TWOS))


def view_of_rows(rows: Array, step: int, keys: Sequence[int], game: Game) -> View:
    """One deal as the seat to choose sees it: a copy, in which no hidden card exists.

    Of the `keys`, it gets only the players'.
    """
    visible = rows & _visible_rows(step, rows.item(_LEADER_ROW), game.seats)
    seen = Deal((), (0, 0, *keys[PLAYERS_KEY:KEY_WORDS]))
    seen.cells, seen.shape, seen.step = array.array("H", visible.tobytes()), game.shape, step
    return _ViewOfOneDeal(seen, game)


def view_of(deal: Deal, game: Game) -> View:
    rows = np.array(deal.cells[:SEEN_ROWS]).astype(np.int16)
    return view_of_rows(rows, int(deal.step), deal.constants, game)
