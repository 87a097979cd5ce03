import numpy as np

from sim.stats.evolution import Axis, Evolution, usual_population


def test_sixty_noisy_whole_numbers_of_any_range_are_found():
    rng = np.random.default_rng(0)
    highs = rng.choice([1, 3, 20, 1000, 10**9], 60)
    best = np.round(rng.random(60) * highs) * (np.arange(60) >= 8)  # Some lie on a wall.
    start = np.clip(np.round(best + rng.normal(0, 0.25, 60) * highs), 0, highs)

    def loss(point):
        return np.sum(((point - best) / highs) ** 2) / np.sum(((start - best) / highs) ** 2)

    axes = [Axis(each, 0, high, True) for each, high in zip(start, highs, strict=True)]
    search = Evolution(axes, 0.15, usual_population(60), seed=1)
    assert search.centre == start.tolist()
    for _ in range(80):
        points = search.ask()
        assert all(type(value) is int for value in points[0])
        assert np.all((np.array(points) >= 0) & (np.array(points) <= highs))
        search.tell([rng.normal(-loss(point), 0.02) for point in points])
    assert loss(search.centre) < 0.15


def test_it_outlasts_its_own_convergence():
    search = Evolution([Axis(0.9, -1.0, 1.0, False)], 0.15, 8, seed=2**64 - 1)
    rng = np.random.default_rng(0)
    for _ in range(600):
        search.tell([rng.normal(-abs(x - 0.25), 1e-7) for (x,) in search.ask()])
        assert -1 <= search.centre[0] <= 1
    assert abs(search.centre[0] - 0.25) < 0.2


def test_ties_leave_it_where_it_started():
    search = Evolution([Axis(3, 0, 50, True), Axis(0.5, 0.0, 1.0, False)], 0.3, 6, seed=0)
    for _ in range(10):
        search.tell([0.0] * len(search.ask()))
    assert search.centre == [3, 0.5]
