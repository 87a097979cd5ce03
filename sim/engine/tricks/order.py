"""The order of play, as the steps that both the kernels and the interpreter follow."""

import enum
import itertools
from collections.abc import Callable, Iterable

from sim.engine.schedule import REPEAT, REPORT, Ask, Step, Steps
from sim.engine.tricks import choices, dealing, history, passing, play, scoring
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import FIRST_PASS, PASSING, TRICK_ROWS, Deal, pass_step


class Needs(enum.Flag):
    """Work that the engine skips unless some player at the table needs it."""

    NOTHING = 0
    RANDOM_BITS = enum.auto()
    VOIDS = enum.auto()
    COUNTING = enum.auto()  # Its answer might be more than one card.
    HOLDINGS = enum.auto()  # Who played which card.
    HISTORY = enum.auto()  # Every card played, in order.


def whole_deal(game: Game, needs: Needs, *, shuffled: bool = True) -> Steps:
    if shuffled:
        yield Step(dealing.ask_for_cards)
        yield Step(dealing.shuffle, mode=REPEAT)
    yield from open_deal(game, needs)
    yield from open_play(game, needs)
    yield from play_on(game, needs)


def _note(deal: Deal, note: Callable[[Deal], None], rows: frozenset[int]) -> None:
    note(deal)
    deal.keep(rows)


def noting(steps: Steps, game: Game, read: frozenset[int]) -> Steps:
    """A whole deal's steps, which also keep those rows of its history that measures read."""

    def note(function: Callable[[Deal], None], rows: Iterable[int], at: int = 0) -> Steps:
        if wanted := frozenset(rows):
            yield Step(_note, (function, wanted), at)

    first, tricks = Deal.past.row, itertools.count(0, TRICK_ROWS)
    of_a_trick = {first + (row - first) % TRICK_ROWS for row in read if row in Deal.past.rows}
    for step in steps:
        function, fixed = step[:2] if isinstance(step, Step) else (None, ())
        if function is play.open_play:
            yield from note(history.note_hands, read.intersection(Deal.held.rows))
        yield step
        if function is passing.open_deal:
            yield from note(history.note_deal, read.intersection(Deal.dealt.rows))
            yield from note(history.note_totals, read.intersection(Deal.opening_totals.rows))
        if function is play.play_last_trick or (
            function is _play_card and fixed[1] == game.seats - 1
        ):
            yield from note(history.note_trick, of_a_trick, next(tricks))


def deal_of_a_match(game: Game, needs: Needs) -> Steps:
    yield from whole_deal(game, needs)
    yield Step(scoring.score_match, (game,), mode=REPORT)


def make_random_bits(steps: Iterable[int]) -> Steps:
    """The random numbers of the choices at these steps."""
    yield Step(choices.fill_dither)
    for first in sorted({choices.block_of(step) for step in steps}):
        yield Step(choices.fill_random_bits, at=first)


def open_deal(game: Game, needs: Needs) -> Steps:
    """From the hands dealt to the moment when all have chosen their pass."""
    has_pass = game.rules.has_pass
    yield Step(passing.open_deal, (game,))
    if Needs.RANDOM_BITS in needs:
        passes = range(FIRST_PASS, pass_step(game.seats if has_pass else 0, 0))
        yield from make_random_bits([*range(game.shape.last_trick), *passes])
    if Needs.HISTORY in needs:
        yield Step(history.note_deal)
    for seat in range(game.seats if has_pass else 0):
        yield from choose_pass(game, seat)


def choose_pass(game: Game, seat: int) -> Steps:
    yield Step(passing.open_pass, (game, seat))
    for choice in range(game.rules.pass_cards):
        yield Ask(PASSING, pass_step(seat, choice), 1 << seat)
        yield Step(passing.choose_for_pass, (seat, choice == game.rules.pass_cards - 1))


def open_play(game: Game, needs: Needs) -> Steps:
    if game.rules.has_pass:
        yield Step(passing.exchange)
    yield Step(play.open_play, (game,))
    yield from note_holdings(needs, anew=True)


def note_holdings(needs: Needs, *, anew: bool) -> Steps:
    if Needs.HOLDINGS in needs:
        yield Step(history.note_holdings, (anew,))


def _play_card(deal: Deal, game: Game, position: int, first_trick: bool, needs: Needs) -> None:
    play.play_card(deal, game, position, first_trick, single=Needs.COUNTING not in needs)
    if Needs.VOIDS not in needs:
        deal.discard(Deal.voids, Deal.led_flag)


def play_chosen(game: Game, needs: Needs, ply: int) -> Steps:
    """Play the chosen card, and after the last one, score the deal."""
    position, wanted = ply % game.seats, needs & (Needs.VOIDS | Needs.COUNTING)
    if Needs.HISTORY in needs:
        yield Step(history.note_play, (position,), ply)
    yield Step(_play_card, (game, position, ply < game.seats - 1, wanted))
    if ply == game.shape.plies - 1:
        yield Step(scoring.score_deal, (game,))


def _choose_only_card(deal: Deal) -> None:
    deal.card = deal.legal


def play_on(game: Game, needs: Needs, first_ply: int = 0) -> Steps:
    """From this card to the scores. Nobody is asked in the last trick."""
    if first_ply > game.shape.last_trick:
        for ply in range(first_ply, game.shape.plies):
            yield Step(_choose_only_card)
            yield from play_chosen(game, needs, ply)
        return
    for ply in range(first_ply, game.shape.last_trick):
        yield Ask(ply % game.seats, ply)
        yield from play_chosen(game, needs, ply)
    if Needs.HISTORY in needs:
        yield Step(history.note_last_trick, at=game.shape.last_trick)
    yield Step(play.play_last_trick, (game,))


def follow_history(game: Game, needs: Needs, plies: int) -> Steps:
    """From the hands after the pass, ask for each card but play the one in the history."""
    yield Step(passing.open_deal, (game,))
    yield Step(play.open_play, (game,))
    yield from note_holdings(needs, anew=True)
    for ply in range(plies):
        yield Ask(ply % game.seats, ply)
        yield Step(history.follow_history, at=ply)
        yield from play_chosen(game, needs, ply)
