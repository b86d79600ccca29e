import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from casecast.arrays import faded, present_mean, trailing_mean


@pytest.mark.parametrize("length", [1, 31, 32, 33, 1023, 1024, 40_000])
def test_fading_means_are_the_recursive_filter(length):
    rows, half_lives = np.random.default_rng(0).normal(1, 1, (length, 2, 3)), np.array([0.7, 15, 150])
    for means, kept in zip(faded(rows, *half_lives), 0.5 ** (1 / half_lives), strict=True):
        assert not means[0].any()
        np.testing.assert_allclose(means[1:], lfilter([1 - kept], [1, -kept], rows, axis=0), atol=1e-12)


@pytest.mark.parametrize("missing", [0, 0.6])
def test_means_agree_with_pandas(missing):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(50, 3))).mask(random.random((50, 3)) < missing)
    np.testing.assert_allclose(trailing_mean(table.to_numpy(), 4), table.rolling(4, min_periods=1).mean())
    np.testing.assert_allclose(present_mean(table.to_numpy(), axis=1), table.mean(axis=1))
