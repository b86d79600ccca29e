from concurrent.futures import ThreadPoolExecutor

import moocore
import numpy as np
import pytest

from casecast import CasecastError
from casecast.optimize import IncrementalRanks


def check(ranks, points):
    expected = dict(zip(points, moocore.pareto_rank(np.array(list(points.values()))).tolist(), strict=True))
    assert {key: rank for rank, keys in enumerate(ranks.levels()) for key in keys} == expected
    assert {key: ranks.rank(key) for key in points} == expected


@pytest.mark.parametrize("objectives", [1, 2, 3, 5])
@pytest.mark.parametrize("values", [3, 8, 10**6])
def test_ranks_stay_equal_to_a_fresh_sort(objectives, values):
    random = np.random.default_rng([objectives, values])
    points = dict(enumerate(random.integers(values, size=(20, objectives)) * 1.0))
    ranks = IncrementalRanks(list(points.values()))
    for _ in range(150):
        if random.random() < 0.45 and len(points) > 1:
            ranks.remove(key := int(random.choice(list(points))))
            del points[key]
        else:
            point = random.integers(values, size=objectives) * 1.0
            points[ranks.insert(point)] = point
        check(ranks, points)


def test_threads():
    ranks, points = IncrementalRanks(), {}

    def work(seed):
        own = [(ranks.insert(point), point) for point in np.random.default_rng(seed).random((150, 3))]
        for key, _ in own[::2]:
            ranks.remove(key)
        points.update(own[1::2])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert len(ranks) == 450
    check(ranks, points)


@pytest.mark.parametrize("point", [[1, np.nan], [1, -np.inf], [1, 2, 3], []])
def test_bad_points(point):
    with pytest.raises(CasecastError):
        IncrementalRanks([[0, 0]]).insert(point)
