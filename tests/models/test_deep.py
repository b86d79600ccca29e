import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from samples import meter, split

import casecast

pytestmark = pytest.mark.system


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason="the deep extra is not installed")
    torch.manual_seed(0)
    return torch


def test_torch_is_never_imported_unasked_and_its_absence_names_the_cure():
    code = """
import sys, casecast, casecast.cli, casecast.loading, casecast.models, casecast.report
assert "torch" not in sys.modules
sys.modules["torch"] = None
for attempt in (lambda: __import__("casecast.models.deep"), lambda: casecast.Forecaster("x", members="lstm")):
    try:
        attempt()
    except casecast.CasecastError as error:
        print(error)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.count("pip install '.[deep]'") == 2


def test_the_papers_network_learns_shapes(torch):
    from casecast.models.deep import paper_cnn, train_hybrid

    random = np.random.default_rng(0)
    y, X = random.integers(2, size=200), random.random((200, 1, 28, 28)) * 0.3
    X[y == 0, :, 12:16, :] = X[y == 1, :, :, 12:16] = 1
    network = paper_cnn()
    assert [tuple(each.shape) for each in network.parameters()][::2] == [
        (6, 1, 5, 5),
        (12, 6, 5, 5),
        (10, 192),
    ]
    train_hybrid(network, X[:150], y[:150], epochs=25, population=12, iterations=2, sample=40)
    assert (network(torch.tensor(X[150:]).float()).argmax(1).numpy() == y[150:]).all()


@pytest.mark.parametrize("kind", ["linear", "normalised", "recurrent"])
def test_the_search_alone_lowers_any_modules_loss_and_reports_it_truly(torch, kind):
    from casecast.models.deep import search_weights

    class Recurrent(torch.nn.LSTM):
        def forward(self, x):
            return super().forward(x[None])[0][0]

    layers = [torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.Dropout(), torch.nn.Linear(4, 1)]
    module = {
        "linear": torch.nn.Linear(3, 1),
        "normalised": torch.nn.Sequential(*layers),
        "recurrent": Recurrent(3, 1),
    }[kind].eval()
    X = torch.randn(60, 3)
    y = 0.3 * X[:, 0] - 0.2 * X[:, 1]

    def loss():
        return (module(X)[:, 0] - y).square().mean().item()

    before, found = loss(), search_weights(module, X, y, population=30, iterations=20)
    assert found == pytest.approx(loss(), rel=1e-3)
    assert found < before / 3


def test_the_lstm_member_forecasts_updates_and_is_saved(torch, tmp_path):
    history, future, truth = split(meter(60))
    model = casecast.Forecaster("load", known="temp", members=["lstm"]).fit(history[:-120]).update(history)
    forecast = model.predict(history, future).frame
    assert np.abs(forecast["forecast"] - truth).mean() < 2.5
    ridge = casecast.Forecaster("load", known="temp", members=["ridge"]).fit(history[:-120]).update(history)
    assert not np.allclose(ridge.predict(history, future).frame["forecast"], forecast["forecast"])
    model.save(tmp_path / "m.casecast")
    pd.testing.assert_frame_equal(
        casecast.load(tmp_path / "m.casecast").predict(history, future).frame, forecast
    )
