"""What a batch strategy is given: the facts of `View`, as arrays with a row for each decision."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.common.errors import SimError, match_name
from sim.common.inputs import whole_number
from sim.compiler.graph import NotBranchFree, Value
from sim.compiler.plain import Truth
from sim.compiler.record import Array
from sim.engine.cards import Cards, from_mask, to_mask
from sim.engine.tricks import choices
from sim.engine.tricks.scoring import Game
from sim.games.cards import DECK, NAMES, NUMBERS
from sim.strategies import observation
from sim.strategies.arrays import Bytes, Fact, NoCards, card_named, read_card_numbers, row_of
from sim.strategies.observation import Word, card_flags, each_of
from sim.strategies.view import View, ViewRules, moment_of

Flags = NDArray[np.bool_]
Source = Callable[[Fact], Bytes]
MOST_DRAWS = 1024


def _bytes_of(number: Value) -> list[Word]:
    return [Word((number + 0) >> (8 * byte)) for byte in range(4)]


def next_draw(view: View) -> list[Word]:
    upper, lower = choices.draw(moment_of(view).deal)
    return _bytes_of((upper << 16) | lower)


class _Form(NamedTuple):
    """How one value is written as bytes, and read from them."""

    words: Callable[[Any], list[Word]]
    read: Callable[[Bytes], np.ndarray]
    shape: tuple[int, ...] = ()


_SET = _Form(card_flags, lambda rows: rows.view(bool), (len(DECK),))
_TRUTH = _Form(lambda truth: [Word(truth + 0)], lambda rows: rows.view(bool))
_NUMBER = _Form(_bytes_of, lambda rows: rows.view("<i4").astype(np.int64))


class _Fact:
    """The fact of `View` that has the same name. It is worked out when it is first read."""

    def __init__(self, form: _Form, *, by_player: bool = False) -> None:
        self._form, self._by_player = form, by_player

    def __set_name__(self, _: type, name: str) -> None:
        self._name, self.__doc__ = name, getattr(View, name).__doc__

    def _words(self, view: View) -> list[Word]:
        return [w for value in each_of(getattr(view, self._name)) for w in self._form.words(value)]

    def __get__(self, views: "Views | None", _: type) -> np.ndarray:
        if views is None:
            return self  # type: ignore[return-value]
        shape = (len(views), *([-1] if self._by_player else []), *self._form.shape)
        vars(views)[self._name] = found = self._form.read(views._source(self._words)).reshape(shape)
        return found


def flags_of(cards: Cards) -> Flags:
    return np.array([(to_mask(cards) >> card) & 1 for card in NAMES], bool)


def _as_array(rule: Cards | int) -> Flags | bool | int:
    if isinstance(rule, Cards):
        return flags_of(rule)
    return bool(rule) if isinstance(rule, Truth) else int(rule)


@functools.lru_cache(maxsize=256)
def _rules_of(game: Game) -> dict[str, Flags | bool | int]:
    return {name: _as_array(rule) for name, rule in vars(ViewRules(game)).items()}


@functools.lru_cache(maxsize=256)
def _points_of(game: Game) -> Array:
    return np.array([game.rules.points_in_pack.get(name, 0) for name in DECK])


_layout_of = functools.lru_cache(maxsize=256)(observation.layout_of)


def _set_of(cards: ArrayLike) -> Flags:
    flags = None if isinstance(cards, Cards) else np.asarray(cards)
    if flags is None or flags.shape[-1:] != (len(DECK),):
        given = repr(cards) if flags is None else f"an array of shape {flags.shape}"
        raise SimError(f"a set of cards is {len(DECK)} booleans along the last axis, not {given}")
    return flags.astype(bool, copy=False)


class Views:
    """Many seats' knowledge when they must choose, a row for each.

    A set of cards is 52 booleans, in the order of `DECK`. A fact about each player has them along
    its second axis, counted from you.
    """

    hand, legal, trick, led, winning = (_Fact(_SET) for _ in range(5))
    beating, played, unseen, voids_after, passed, received = (_Fact(_SET) for _ in range(6))
    played_by, voids, taken = (_Fact(_SET, by_player=True) for _ in range(3))
    passing, leading, last = (_Fact(_TRUTH) for _ in range(3))
    position, trick_number, seat, winner = (_Fact(_NUMBER) for _ in range(4))
    deals_played, pass_to, to_pass = (_Fact(_NUMBER) for _ in range(3))
    tricks, scores, totals = (_Fact(_NUMBER, by_player=True) for _ in range(3))
    observation_version = observation.VERSION

    def __init__(self, source: Source, rows: int, game: Game) -> None:
        self._source, self._rows, self._game = source, rows, game

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"<Views of {self._rows:,} decisions>"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            near = match_name(name, (each for each in dir(Views) if each[0] != "_"), "fact")
        except SimError as error:
            raise AttributeError(str(error)) from None
        raise AttributeError(f"Write views.{near}, not views.{name}")

    @functools.cached_property
    def observation(self) -> Bytes:
        """Every fact in one array of bytes. It is what `sim.Env` gives."""
        return self._source(observation.observe)

    @property
    def observation_columns(self) -> dict[str, slice]:
        """Where each fact is in a row of the observation."""
        return dict(_layout_of(self._game).columns)

    @functools.cached_property
    def rules(self) -> SimpleNamespace:
        """The rules in force, which are the same in every row."""
        rules = _rules_of(self._game).items()
        return SimpleNamespace(
            **{n: r.copy() if isinstance(r, np.ndarray) else r for n, r in rules}
        )

    def points(self, cards: ArrayLike) -> Array:
        """What these sets of cards add to the score of whoever takes them."""
        return _set_of(cards) @ _points_of(self._game)

    def gain(self, cards: ArrayLike) -> Array:
        """What taking them is worth to you, where more is better in every game."""
        return self.points(cards) * self._game.rules.sign

    def random(self, count: int | None = None) -> NDArray[np.float64]:
        """A number between 0 and 1 for each row, or `count` of them. They follow the seed."""
        wanted = 1 if count is None else whole_number(count, "count", 1, MOST_DRAWS)
        draws = np.hstack([self._draw() for _ in range(wanted)])
        fractions = (draws + 0.5) / 2**32  # Never 0, which has no logarithm.
        return fractions[:, 0] if count is None else fractions

    def _draw(self) -> Array:
        return self._source(next_draw).view("<u4").astype(np.int64)

    def random_card(self, cards: ArrayLike) -> Array:
        """For each row, the number of one of these cards, each as likely as another; or −1."""
        up_to = np.broadcast_to(_set_of(cards), (len(self), len(DECK))).cumsum(1, np.int8)
        place = (self._draw() * up_to[:, -1:]) >> 32
        return np.where(up_to[:, -1] > 0, (up_to > place).argmax(axis=1), -1)

    def chance(self, probability: ArrayLike) -> Flags:
        """For each row, true with this probability."""
        return (self._draw()[:, 0] >> 1) < np.ceil(np.asarray(probability, float) * 2.0**31)


def game_in(views: Views) -> Game:
    return views._game


def narrowed(views: Views, among: ArrayLike) -> Views:
    """The same, as if only these cards were legal in each row where any of them is."""
    wanted = views.legal & _set_of(among)
    legal = np.where(wanted.any(axis=1, keepdims=True), wanted, views.legal)

    def source(fact: Fact) -> Bytes:
        rows = views._source(fact)
        if fact is observation.observe:
            rows[:, views.observation_columns["legal"]] = legal
        return rows

    fewer = Views(source, len(views), views._game)
    vars(fewer)["legal"] = legal
    return fewer


def _too_late(_: Fact) -> NoReturn:
    raise SimError("Random numbers can be drawn only during the call that was given these views.")


def outlive_call(views: Views) -> None:
    """The bot has kept them, so read every fact before the deals move on."""
    for name, member in vars(Views).items():
        if isinstance(member, _Fact | functools.cached_property):
            getattr(views, name)
    views._source = _too_late


def choice_in_one_deal(ask: Callable[[Views], object], view: View) -> Cards:
    """A batch function's card, from a batch of one row."""
    deal, game, _ = moment_of(view)
    if deal.loads is not None:
        raise NotBranchFree("asks a batch strategy")
    answer = ask(Views(functools.partial(row_of, view=view), 1, game))
    (number,) = read_card_numbers(answer, 1).tolist()
    if not 0 <= number < len(DECK):
        raise NoCards(card_named(number))
    return from_mask(1 << NUMBERS[DECK[number]])
