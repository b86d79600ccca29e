import numpy as np
import pytest

from casecast.monitor.indices import INDICES, nowcast

EDGES = {
    "us-epa-2024": [(9.09, 9.1), (35.49, 35.5), (55.49, 55.5), (125.49, 125.5), (225.49, 225.5)],
    "china-2026": [(35.4, 35.6), (60.4, 60.6), (115.4, 115.6), (150.4, 150.6), (250.4, 250.6)],
    "china-2012": [(35.4, 35.6), (75.4, 75.6), (115.4, 115.6), (150.4, 150.6), (250.4, 250.6)],
    "eu-2024": [(5, 5.1), (15, 15.1), (50, 50.1), (90, 90.1), (140, 140.1)],
    "who-2021": [(15, 15.1), (25, 25.1), (37.5, 37.6), (50, 50.1), (75, 75.1)],
}


@pytest.mark.parametrize("name", INDICES)
def test_every_edge(name):
    index = INDICES[name]
    for place, (inside, beyond) in enumerate(EDGES[name]):
        assert [index.band(value).name for value in (inside, beyond)] == index.names[place : place + 2]
    assert index.band(-2).name == index.names[0] and index.band(np.nan) is None


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("us-epa-2024", {0: 0, 9.05: 50, 9.1: 51, 35.4: 100, 35.5: 101, 55.4: 150, 55.5: 151, 125.4: 200}),
        ("us-epa-2024", {125.5: 201, 225.4: 300, 225.5: 301, 325.4: 500, 400: 649}),
        (
            "china-2026",
            {35: 50, 36: 52, 60: 100, 61: 101, 75: 114, 115: 150, 150: 200, 250: 300, 350: 400, 700: 500},
        ),
        ("china-2012", {75: 100, 76: 102, 500: 500}),
    ],
)
def test_index_numbers(name, numbers):
    assert {value: INDICES[name].band(value).number for value in numbers} == numbers


def test_nowcast_by_hand():
    assert nowcast(np.array([40, np.nan, 50])) == pytest.approx((50 + 0.64 * 40) / 1.64)
    assert nowcast(np.array([999] + [10] * 11 + [100.0])) == pytest.approx(
        (100 + 10 * (1 - 0.5**11)) / (2 - 0.5**11)
    )
    assert np.isnan(nowcast(np.array([5, 5, 5, np.nan, np.nan, 5])))
    assert nowcast(np.zeros(12)) == 0
