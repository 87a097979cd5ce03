"""Stages take their arguments through a table, and a list of them takes a chunk in batches."""

import numpy as np
import pytest

from sim.compiler.stages import DONE, Stage, in_batches, stage


@stage
def note(first: int, count: int, mark: int, log: np.ndarray, length: np.ndarray) -> None:
    for column, number in enumerate((mark, first, count)):
        log[length[0], 1, column] = number
    length[0] += 1


@stage
def refuse(first: int, count: int, number: int) -> int:
    return number if first <= number < first + count else DONE


def fail(outcome):
    raise LookupError(outcome)


@pytest.mark.parametrize("python", [[], [lambda first, count: None]], ids=["native", "python"])
def test_each_batch_goes_through_the_stages_until_one_fails(python):
    log, length, first = np.zeros((20, 2, 3), np.int64), np.zeros(1, np.int8), 2**40
    stages = [note(-1, log, length), refuse(first + 11).explained_by(fail), note(2, log, length)]
    work = in_batches(4, stages + python)
    assert isinstance(work, Stage) == (not python)
    work(first, 6)
    with pytest.raises(LookupError, match=str(first + 11)):
        work(first + 6, 20)
    batches = [(0, 4), (4, 2), (6, 4), (10, 4)]
    expected = [[mark, first + at, size] for at, size in batches for mark in (-1, 2)][:-1]
    assert log[: length[0], 1].tolist() == expected and not log[:, 0].any()
