"""One deal, match or game of a run, played again in the interpreter and written down."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sim.engine import find_queen
from sim.engine.cards import Cards, from_mask, to_mask
from sim.engine.schedule import follow
from sim.engine.streams import keys_of
from sim.engine.tricks.history import plays_of
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import FIRST_PASS, NOBODY, Deal
from sim.games.cards import NAMES, NUMBERS, mask_of, names_in
from sim.games.pile import FindQueenRules
from sim.games.records.record import RecordedDeal
from sim.runs.job import Job
from sim.runs.kinds.matches import Matches
from sim.stepwise.stepping import KEEPING, choose, seat_to_choose
from sim.strategies.backends.python import Fault
from sim.strategies.sitting import Sitting


@dataclass
class Trick:
    leader: int
    cards: list[str]  # In order of play.
    winner: int | None = None
    points: int | None = None


@dataclass
class Transcript:
    """A deal as far as it got. Lists are by seat."""

    deal: int  # Its number in the run, or within the match.
    passing: str
    hands: list[list[str]]  # As dealt.
    passes: list[list[str]]
    tricks: list[Trick]
    shooter: int | None = None
    scores: list[int] | None = None
    totals: list[int] | None = None  # Of the match, after this deal.
    winners: list[int] | None = None  # Once the match is over; empty if it was cut off.
    fault: str | None = None  # Why it stopped early.

    def record(self) -> RecordedDeal:
        seats = range(len(self.hands))
        passed = self.passes if len(self.passes) == len(seats) else [[] for _ in seats]
        hands, passes = (
            tuple(mask_of(NUMBERS[card] for card in cards) for cards in each)
            for each in (self.hands, passed)
        )
        by_seat = (
            {(trick.leader + at) % len(seats): NUMBERS[card] for at, card in enumerate(trick.cards)}
            for trick in self.tricks
        )
        tricks = tuple(tuple(map(cards.get, seats)) for cards in by_seat)
        opener = self.tricks[0].leader if tricks else 0
        return RecordedDeal(self.deal, hands, self.passing, passes, tricks, opener)


class Draw(NamedTuple):
    turn: int  # From 1.
    seat: int
    card: str  # Its kind: the engine only counts the pile.
    effect: str
    owed: int  # After this draw.
    out: bool  # The turn ended with this draw, and the seat is eliminated.


def _names(cards: Cards) -> list[str]:
    return names_in(to_mask(cards))


def _tricks(deal: Deal, game: Game, plies: int) -> Iterator[Trick]:
    plays = plays_of(deal, plies)
    leaders = [*(seat for seat, _ in plays[:: game.seats]), int(deal.leader)]
    for number, start in enumerate(range(0, plies, game.seats)):
        cards = [card for _, card in plays[start : start + game.seats]]
        trick = Trick(leaders[number], [NAMES[card] for card in cards])
        if len(cards) == game.seats:
            trick.winner = leaders[number + 1]
            trick.points = int(game.points(from_mask(mask_of(cards))) + game.rules.trick_points)
        yield trick


def _transcript(job: Job, game: Game, deal: Deal, place: int) -> Transcript:
    """Follow the steps of the job's next deal, as far as they go."""
    fault, passers, plies = None, game.seats, game.shape.plies
    try:
        with Sitting(whole=True):
            for _ in follow(deal, job.kind.steps(KEEPING, shuffled=job.dealer is None)):
                if deal.turn:
                    choose(deal, game, job.seats[seat_to_choose(deal)])
    except Fault as error:
        fault = str(error)
        passers, plies = (
            (seat_to_choose(deal), 0) if deal.step >= FIRST_PASS else (passers, deal.step)
        )
    passes = list(map(_names, deal.passed[: passers if deal.pass_offset else 0]))
    hands, tricks = list(map(_names, deal.dealt)), list(_tricks(deal, game, plies))
    found = Transcript(place, game.rules.pass_of(place), hands, passes, tricks, fault=fault)
    if not fault:
        found.scores = list(map(int, deal.scores))
        found.shooter = None if deal.shooter == NOBODY else int(deal.shooter)
    return found


def replay_deals(job: Job, number: int) -> Iterator[Transcript]:
    """Deal `number` of a trick game, or each deal of match `number`. A fault ends them."""
    game, deal = job.game, Deal.numbered(number, keys_of(job.seed)).at(job.game.shape)
    deal.cycle = number % job.kind.cycle
    if job.dealer is not None:
        deal.hands = list(map(from_mask, job.dealer.hands(deal.constants, number, 1)[0].tolist()))
    if not isinstance(job.kind, Matches):
        yield _transcript(job, game, deal, number)
        return
    deal.totals = job.kind.totals
    while not deal.over:
        found = _transcript(job, game, deal, int(deal.round))
        if found.fault:
            yield found
            return
        found.totals = list(map(int, deal.totals))
        if deal.over:
            found.winners = [seat for seat in range(game.seats) if (deal.winners >> seat) & 1]
        yield found


def _effect(kind: str, before: find_queen.Pile, rules: FindQueenRules) -> str:
    if kind == "joker":
        return "blank" if before.joker_seen else "first joker"
    if kind != "queen":
        return ""
    if before.spare_queens:
        return "spare"
    if not before.doomed:
        return "doomed"
    if rules.revival == "none":
        return "still doomed; she goes back"
    return "saved; " + ("both queens go back" if rules.queens_returned == 2 else "she goes back")


def replay_draws(job: Job, number: int) -> list[Draw]:
    """Game `number` of Find Queen."""
    assert isinstance(job.rules, FindQueenRules)
    pile, draws = find_queen.Pile.numbered(number, keys_of(job.seed)), []
    find_queen.open_game(pile, job.rules)
    while pile.playing:
        for random_bits in find_queen.next_luck(pile):
            before = find_queen.Pile(pile.cells)
            drew = find_queen.draw_card(pile, job.rules, random_bits)
            for kind in filter(drew.__getitem__, drew if before.playing else ()):
                turn, seat = int(before.turns) + 1, int(before.turn).bit_length() - 1
                owed = int(pile.owed) if pile.turns == before.turns else 0
                out = bool(pile.alive != before.alive)
                draws.append(Draw(turn, seat, kind, _effect(kind, before, job.rules), owed, out))
    return draws
