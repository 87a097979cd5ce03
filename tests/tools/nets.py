"""The large nets of commit 3a26c03: the teachers of today's, and their yardstick.

`make weights` at that commit trains them, with `queensim train`.
"""

from pathlib import Path

from sim.players.learned.net_file import read_net

TEACHERS = Path(__file__).parents[1] / "release" / "3a26c03" / "learned"


def teacher_of(game):
    return read_net(TEACHERS / f"{game}.npz")
