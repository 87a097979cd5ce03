"""A batch strategy and an environment, each with the least that a bot can do. Both give deals."""

import sim
from sim.kit import strategy


@strategy(batch=True, passes=lambda views: views.legal.argmax(axis=1))
def first_card(views):
    return views.legal.argmax(axis=1)


def batch_bot():
    sim.summarize("hearts", 2**19, seats=[first_card, *["expert"] * 3], seed=1, threads=1)
    return 2**19


def episodes():
    env = sim.Env("hearts", 4096, opponents="expert", threads=1)
    seen, _ = env.reset(seed=1)
    ended = 0
    while ended < 200_000:
        seen, _, over, _, _ = env.step(seen["action_mask"].view(bool).argmax(axis=1))
        ended += int(over.sum())
    return ended
