"""Compiled code cannot hear Ctrl-C, so it watches a flag that another thread may raise."""

import contextvars

import numpy as np

stop_flag = contextvars.ContextVar("stop_flag", default=np.zeros(1, np.int8))  # noqa: B039


class Stopped(Exception):
    """The work was called off, and nobody waits for its result."""


LISTEN_EVERY = 0.1  # Seconds. On Windows, a thread that waits without a limit is deaf to Ctrl-C.
