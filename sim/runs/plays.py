"""A frame of every card played."""

import numpy as np
import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import MOST_DEALS, Count, Options, whole_number
from sim.common.memory import check_fits, memory_advice
from sim.games.cards import NAMES, Shape
from sim.runs.dealers import Given
from sim.runs.job import make_job
from sim.runs.outputs import Outputs
from sim.runs.playing import open_runner, play_all
from sim.runs.simulate import Seats

CARD = pd.CategoricalDtype(list(NAMES.values()))


def plays_frame(columns: Outputs, first: int, shape: Shape) -> pd.DataFrame:
    named, size, seats, plies = columns.named(), columns.size, shape.seats, shape.plies
    noted = np.stack([named[f"play_{ply}"] for ply in range(plies)], axis=1)
    noted = noted.view(np.uint8) if noted.dtype == np.int8 else noted
    seat, suit, rank = (part.astype(np.int8) for part in (noted >> 6, (noted >> 4) & 3, noted & 15))
    dealt_to = np.zeros_like(seat)
    for holder in range(1, seats):
        hand = np.stack([named[f"dealt_{4 * holder + s}"].astype(np.uint16) for s in range(4)], 1)
        dealt_to[((np.take_along_axis(hand, suit, axis=1) >> rank) & 1) == 1] = holder
    # Whoever wins a trick leads the next; the last goes to the seat whose count is one short.
    winners = np.roll(seat[:, ::seats], -1, axis=1)
    for each in range(seats):
        winners[named[f"tricks_{each}"] > (winners[:, :-1] == each).sum(axis=1), -1] = each
    ply = np.tile(np.arange(plies, dtype=np.int32), size)
    data = {
        "deal": np.arange(first, first + size, dtype=np.int64).repeat(plies),
        "trick": ply // seats + 1,
        "position": ply % seats,
        "seat": seat.ravel(),
        "card": pd.Categorical.from_codes((13 * suit + rank).ravel(), dtype=CARD),
        "dealt_to": dealt_to.ravel(),
        "winner": winners.repeat(seats, axis=1).ravel(),
    }
    return pd.DataFrame(data, copy=False)


def plays(
    game: str,
    deals: Count = 1,
    *,
    first: int = 0,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Return a row for each card played in some of the deals of `simulate`.

    - `game`: the name of a trick game, such as "hearts".
    - `deals`: how many deals to list.
    - `first`: the number of the first of them.
    - `seats`, `rules`, `seed`, `given`, `threads`: as in `simulate`.

    The frame is indexed from 0, in order of play. Its columns are `deal`, `trick` (from 1),
    `position` in the trick (from 0), `seat`, `card`, `dealt_to` (another seat, if the card was
    passed) and the trick's `winner`.

    >>> sim.plays("hearts", first=42, seats="careful", seed=1).head(4)
       deal  trick  position  seat card  dealt_to  winner
    0    42      1         0     1   2C         1       0
    1    42      1         1     2   3C         2       0
    2    42      1         2     3   7C         3       0
    3    42      1         3     0   KC         2       0
    """
    job = make_job(**locals(), unit="plays", purpose="A frame of plays")
    start, count = whole_number(first, "first", 0, MOST_DEALS - 1), job.count()
    size = job.file_size or MOST_DEALS
    if start + count > size:
        raise SimError(
            f"The last deal is number {size - 1:,}, so there is no {start + count - 1:,}."
        )
    advice = "Ask for fewer deals at a time, with first=."
    check_fits(count * job.game.shape.plies, 32, advice)
    with memory_advice(advice), open_runner(job) as runner:
        frame = plays_frame(play_all(runner, job, count, start), start, job.game.shape)
    frame.attrs = job.attrs(count, start)
    return frame
