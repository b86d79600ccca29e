"""The script that makes the pretrained network's weights."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from casecast.forecast import pretrained
from casecast.forecast.pretrained.kinds import DAILY, HOURLY, MONTHLY
from casecast.forecast.pretrained.network import Network

pytestmark = pytest.mark.system
ROOT = Path(__file__).parents[1]


def shapes(weights):
    return {name: each.shape for name, each in weights.items()}


def shipped(name):
    return np.load(Path(pretrained.__file__).with_name(f"{name}.npz"))


@pytest.mark.parametrize("kind", [HOURLY, DAILY, MONTHLY], ids=lambda kind: kind.name)
def test_training_lowers_the_loss_and_the_shipped_weights_have_less(kind, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(ROOT)
    from training.__main__ import train
    from training.lessons import Lessons, simulated

    lessons = Lessons(kind, [simulated(kind, seed) for seed in range(30)], "cpu")
    untrained, trained = train(lessons, 0, 32, None), train(lessons, 50, 32, None)
    assert shapes(trained) == shapes(shipped(kind.name))
    outcome, weeks = lessons.draw(500)

    def loss(weights):
        network = Network(torch, kind, lambda name, *_: torch.tensor(weights[name]))
        return lessons.loss(network(weeks), outcome, weeks).item()

    assert loss(shipped(kind.name)) < loss(trained) < 0.95 * loss(untrained)


def test_the_command_writes_weights_like_those_shipped(tmp_path):
    pytest.importorskip("torch")
    options = ["weekly", tmp_path / "new.npz", "--series=4", "--steps=2", "--batch=8"]
    subprocess.run([sys.executable, "-m", "training", *options], cwd=ROOT, check=True)
    assert shapes(np.load(tmp_path / "new.npz")) == shapes(shipped("weekly"))
