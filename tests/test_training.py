"""The script that makes the pretrained network's weights."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from casecast.forecast import pretrained


@pytest.mark.parametrize(
    ("kind", "steps", "batch"), [("hourly", 100, 32), ("daily", 400, 64), ("monthly", 120, 64)]
)
def test_training_lowers_the_loss_and_gives_weights_like_those_shipped(kind, steps, batch, tmp_path):
    pytest.importorskip("torch")
    command = [
        sys.executable,
        "-m",
        "training",
        kind,
        tmp_path / "new.npz",
        "--series=60",
        f"--steps={steps}",
        f"--batch={batch}",
    ]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=True)
    losses = [float(line.split()[-1]) for line in run.stdout.splitlines()]
    assert np.mean(losses[-3:]) < 0.95 * np.mean(losses[:2])
    new, shipped = np.load(tmp_path / "new.npz"), np.load(Path(pretrained.__file__).with_name(f"{kind}.npz"))
    assert {name: each.shape for name, each in new.items()} == {
        name: each.shape for name, each in shipped.items()
    }
