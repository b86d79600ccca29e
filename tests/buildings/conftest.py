import pytest

from casecast import Rater
from casecast.simulation import simulated_homes


@pytest.fixture(scope="session")
def certificates():
    return simulated_homes(1500)


@pytest.fixture(scope="session")
def truth():
    return simulated_homes(400, seed=1).set_axis(range(1000, 600, -1))


@pytest.fixture(scope="session")
def portfolio(truth):
    return truth.drop(columns=["label", "kwh_m2"])


@pytest.fixture(scope="session")
def rater(certificates):
    return Rater("label", "kwh_m2", id="id").fit(certificates)
