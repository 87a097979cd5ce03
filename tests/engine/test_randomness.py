"""The generator, the shuffle, and the promise that a seed's cards never change."""

import ctypes
import hashlib
import itertools
import math
import random

import numpy as np
import pytest
import randomgen
from scipy import stats

import sim
from sim.compiler import native
from sim.compiler.record import FULL_ROW, LANES, Record, Several, Whole
from sim.engine import drivers, streams
from tests.engine.support import hands_of
from tests.naive import chance
from tests.naive.tricks import GAMES, PACK

# Counter, key and output, from the known-answer vectors of Random123 (D. E. Shaw Research).
KNOWN_ANSWERS = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([2**32 - 1] * 4, [2**32 - 1] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


class Words(Record):
    given = Several(12, Whole(*FULL_ROW))
    found = Several(8, Whole(*FULL_ROW))


def philox_step(record):
    halves = record.given
    words = streams.philox(*(halves[at] | halves[at + 1] << 16 for at in range(0, 12, 2)))
    record.found = [half for word in words for half in (word & 0xFFFF, word >> 16)]


def as_a_kernel(counter, key):
    address = native.address_of(native.trace(philox_step, Words.traced()), Words.size)
    block = drivers.new_block(Words.size)
    block[0, Words.given.rows] = np.array([*counter, *key], "<u4").view("<i2")[:, None]
    ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(address)(block.ctypes.data, 1, 0, 0)
    lanes = block[0, Words.found.rows].T.astype("<i2", order="C").view("<u4").tolist()
    assert lanes == lanes[:1] * LANES
    return lanes[0]


def interpreted(counter, key):
    return list(streams.philox(*counter, *key))


def by_randomgen(counter, key):
    # It steps the counter before each block.
    whole = (sum(word << 32 * at for at, word in enumerate(counter)) - 1) % 2**128
    generator = randomgen.Philox(counter=whole, key=key[0] | key[1] << 32, number=4, width=32)
    return generator.random_raw(4).tolist()


@pytest.mark.parametrize("philox", [interpreted, as_a_kernel, chance.philox])
def test_philox(philox):
    for counter, key, answer in KNOWN_ANSWERS:
        assert philox(counter, key) == answer
    rng = random.Random(1)
    for _ in range(50):
        words = [rng.getrandbits(32) for _ in range(6)]
        assert philox(words[:4], words[4:]) == by_randomgen(words[:4], words[4:])


def test_scaling_in_halves_is_plain_multiplication():
    edges = [0, 1, 0x7FFF, 0x8000, 0xAAAB, 0xFFFE, 0xFFFF]
    for upper, lower, size in itertools.product(edges, edges, range(57)):
        product = (upper << 16 | lower) * size
        assert streams.scale(upper, lower, size) == (
            product >> 32,
            product >> 16 & 0xFFFF,
            product & 0xFFFF,
        )


def test_the_shuffle_equals_its_plain_form_rejections_included():
    plays = sim.plays("pikk-dama", 6000, seats="lowest", seed=10)
    dealt_to = plays.sort_values(["deal", "card"]).dealt_to.to_numpy().reshape(-1, 52)
    rejections = 0
    for number, seats in enumerate(dealt_to.tolist()):
        hands, rejected = chance.shuffle(10, number)
        rejections += rejected
        assert [
            [c for c, to in zip(PACK, seats, strict=True) if to == s] for s in range(4)
        ] == hands
    assert rejections >= 5


@pytest.fixture(scope="module")
def holders():
    """The seat dealt each card, in 100,000 deals."""
    plays = sim.plays("pikk-dama", 100_000, seats="lowest", seed=11)
    table = np.empty((100_000, 52), np.int8)
    table[plays.deal, plays.card.cat.codes] = plays.dealt_to
    return table


def test_every_card_is_as_likely_in_every_seat(holders):
    counts = np.stack([(holders == seat).sum(axis=0) for seat in range(4)])
    assert (counts.sum(axis=1) == 13 * len(holders)).all()
    # Each hand's fixed size costs a degree of freedom and widens the rest by 52/51.
    spread = stats.chisquare(counts.ravel()).statistic * 51 / 52
    assert 0.001 < stats.chi2.sf(spread, 3 * 51) < 0.999


def test_no_two_cards_keep_company(holders):
    together = sum(held.T @ held for seat in range(4) for held in [(holders == seat) * 1.0])
    odds, n = 12 / 51, len(holders)
    errors = (together[np.triu_indices(52, 1)] / n - odds) / math.sqrt(odds * (1 - odds) / n)
    assert abs(errors).max() < 4.5
    assert 0.9 < errors.std() < 1.1


def test_deals_do_not_repeat_or_follow_each_other(holders):
    assert len(np.unique(holders, axis=0)) == len(holders)
    for gap in (1, 16, 128, 2**16):
        same = (holders[gap:] == holders[:-gap]).mean(axis=1)
        assert abs(same.mean() - 1 / 4) < 4 * stats.sem(same)


def test_the_published_suit_length_odds(holders):
    published = np.array([1.279, 8.006, 20.587, 28.633, 23.861, 12.469, 4.156]) / 100
    lengths = np.stack([(holders == seat).reshape(-1, 4, 13).sum(axis=2) for seat in range(4)])
    for seat, suit in itertools.product(range(4), range(4)):
        seen = np.bincount(lengths[seat, :, suit])[:7] / len(holders)
        assert (abs(seen - published) < 4 * np.sqrt(published / len(holders))).all()

    # Holding exactly four spades, some opponent has none with probability 0.044223.
    spades = lengths[:, :, 3]
    void = (spades[1:, spades[0] == 4] == 0).any(axis=0)
    assert abs(void.mean() - 0.044223) < 4 * stats.sem(void)


def fingerprint(frame):
    return hashlib.sha256(frame.to_csv(index=False, lineterminator="\n").encode()).hexdigest()[:16]


def test_the_cards_of_a_seed_never_change():
    """These values are a promise to users. No change to the code may change them."""
    plays = sim.plays("hearts", 1000, seats="lowest", seed=2026)
    assert " ".join(hands_of(plays[plays.deal == 0])[0]) == "3C 5C 3D 4D 6D 9D 6H 8H KH 8S JS QS KS"
    assert (
        fingerprint(plays.sort_values(["deal", "card"])[["deal", "card", "dealt_to"]])
        == "51f6864a78c87f49"
    )


def test_the_games_of_a_find_queen_seed_never_change():
    frame = sim.simulate("find-queen", 10_000, seed=2026)
    columns = [*(f"eliminated_{seat}" for seat in range(4)), "turns", "draws", "revivals"]
    assert fingerprint(frame[columns]) == "aeb70e5044ba79a6"


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        *zip(
            GAMES,
            ["104b26ee2226b698", "fa934000edfc7dd0", "617ceaf1a7060b5a", "069b585a7fa6cef9"],
            strict=True,
        )
    ],
)
def test_random_play_changes_only_with_its_version(game, expected):
    plays = sim.plays(game, 500, seats="random", seed=2026)
    assert plays.attrs["strategies"][0]["version"] == "1"
    assert fingerprint(plays[["seat", "card"]]) == expected
