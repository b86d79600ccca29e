import numpy as np

from casecast.models.perceptrons import Perceptrons


def test_it_learns_an_interaction_and_a_second_output():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 3)).astype(np.float32)
    truth = np.column_stack([x[:, 0] * np.maximum(x[:, 1], 0), np.abs(x[:, 2])])
    y, rows = truth + random.normal(0, 0.3, truth.shape), random.integers(4000, size=(800, 2, 128))
    networks = Perceptrons((3, 32, 16, 2), 2, decay=0.05, seed=0)
    networks.train(lambda step: x[rows[step]], lambda step, outputs: outputs - y[rows[step]], 800, 0.03)
    assert (np.abs(networks.predict(x) - truth).mean(axis=0) < 0.25 * np.abs(truth).mean(axis=0)).all()


def test_a_silent_input_has_no_effect_before_it_is_learned():
    x = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    networks = Perceptrons((4, 8, 1), 2, decay=0, seed=0, silent=[3])
    np.testing.assert_array_equal(networks.predict(x), networks.predict(x * np.float32([1, 1, 1, -5])))
    assert networks.predict(x).std() > 0
