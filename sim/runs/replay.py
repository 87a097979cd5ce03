"""One deal, match or game of a run, played again in the interpreter and written down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.engine import dealing, find_queen, passing, stepping
from sim.engine.cards import NO_CARDS, from_mask, to_mask
from sim.engine.scoring import Game, game_of, points_so_far, score_match
from sim.engine.state import NOBODY, PLIES, Deal
from sim.engine.streams import Stream, keys_of
from sim.games.cards import SEATS, names_in
from sim.games.rules import FindQueenRules, TrickRules
from sim.runs.asking import card_of, pass_of
from sim.runs.job import Job
from sim.strategies.interpreted import Fault


@dataclass
class Trick:
    leader: int
    cards: list[str] = field(default_factory=list)  # In order of play.
    winner: int | None = None
    points: int | None = None


@dataclass
class Transcript:
    """A deal as far as it got. Lists are by seat."""

    deal: int  # Its number in the run, or within the match.
    passing: str
    hands: list[list[str]]  # As dealt.
    passes: list[list[str]] = field(default_factory=list)
    tricks: list[Trick] = field(default_factory=list)
    shooter: int | None = None
    scores: list[int] | None = None
    totals: list[int] | None = None  # Of the match, after this deal.
    winners: list[int] | None = None  # Once the match is over; empty if it was cut off.
    fault: str | None = None  # Why it stopped early.


class Draw(NamedTuple):
    turn: int  # From 1.
    seat: int
    card: str  # Its kind: the engine only counts the pile.
    effect: str
    owed: int  # After this draw.
    out: bool  # The turn ended with this draw, and the seat is eliminated.


def _number(record: Stream, number: int, keys: Sequence[int]) -> None:
    record.number = [number >> 16 * half & 0xFFFF for half in range(4)]
    record.live, record.constants = 15, list(keys)


def _deal_cards(job: Job, deal: Deal, number: int) -> None:
    if job.dealer is not None:
        deal.hands = map(from_mask, job.dealer.hands(deal.constants, number, 1)[0].tolist())
        return
    dealing.ask_for_cards(deal)
    while dealing.shuffle(deal):
        pass


def _play(job: Job, game: Game, deal: Deal, record: Transcript) -> None:
    keys, passes = deal.constants, [NO_CARDS] * SEATS
    for seat, player in enumerate(job.seats if deal.pass_offset else ()):
        passes[seat] = pass_of(player, seat, deal, game, keys)
        record.passes.append(names_in(to_mask(passes[seat])))
    stepping.exchange(deal, game, passes)
    for ply in range(PLIES):
        seat = int(deal.leader + ply) % SEATS
        card, before = card_of(job.seats[seat], deal, game, keys), points_so_far(deal, game)
        if ply % SEATS == 0:
            record.tricks.append(Trick(seat))
        trick = record.tricks[-1]
        trick.cards.append(str(card))
        stepping.play(deal, game, card)
        if len(trick.cards) == SEATS:
            trick.winner = int(deal.leader)
            trick.points = int(sum(points_so_far(deal, game)) - sum(before))
    record.scores = list(map(int, deal.scores))
    record.shooter = None if deal.shooter == NOBODY else int(deal.shooter)


def replay_deals(job: Job, number: int) -> Iterator[Transcript]:
    """Deal `number` of a trick game, or each deal of match `number`. A fault ends them."""
    assert isinstance(job.rules, TrickRules)
    game, deal, match = game_of(job.rules), Deal(), job.unit == "matches"
    _number(deal, number, keys_of(job.seed))
    deal.cycle = 0 if match else number % len(job.rules.passing)
    while True:
        _deal_cards(job, deal, number)
        deal.step, place = 0, int(deal.round) if match else number
        hands = [names_in(to_mask(hand)) for hand in deal.hands]
        record = Transcript(place, job.rules.pass_of(place), hands)
        passing.open_deal(deal, game)
        try:
            _play(job, game, deal, record)
        except Fault as fault:
            record.fault = str(fault)
        if match and not record.fault:
            if score_match(deal, game):
                record.winners = [seat for seat in range(SEATS) if deal.winners >> seat & 1]
            record.totals = list(map(int, deal.totals))
        yield record
        if not match or record.fault or record.winners is not None:
            return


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
    pile, draws = find_queen.Pile(), []
    _number(pile, number, keys_of(job.seed))
    find_queen.open_game(pile, job.rules)
    while pile.playing:
        for luck in find_queen.next_luck(pile):
            before = find_queen.Pile(pile.cells)
            drew = find_queen.draw_card(pile, job.rules, luck)
            for kind in filter(drew.__getitem__, drew):  # None once the game is over.
                turn, seat = int(before.turns) + 1, before.turn.bit_length() - 1
                owed = int(pile.owed) if pile.turns == before.turns else 0
                out = bool(pile.alive != before.alive)
                draws.append(Draw(turn, seat, kind, _effect(kind, before, job.rules), owed, out))
    return draws
