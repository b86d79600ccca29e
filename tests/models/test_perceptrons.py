import numpy as np

from casecast.models.perceptrons import Perceptrons


def test_it_learns_an_interaction_and_passes_over_what_a_group_shares():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 3)).astype(np.float32)
    x[:, 2] = np.repeat(random.normal(size=500), 8)
    truth = x[:, 0] * np.maximum(x[:, 1], 0)
    y = (truth + np.repeat(random.normal(0, 0.5, 500), 8)).astype(np.float32)
    networks = Perceptrons(3, 0, seed=0)
    networks.train(
        x, y, 800, 0.03, lambda shape: 8 * random.integers(500, size=(*shape, 32, 1)) + np.arange(8)
    )
    assert np.abs(networks.predict(x) - truth).mean() < 0.25 * np.abs(truth).mean()


def test_a_silent_input_has_no_effect_before_it_is_learned():
    x = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    networks = Perceptrons(4, 1, seed=0)
    np.testing.assert_array_equal(networks.predict(x), networks.predict(x * np.float32([1, 1, 1, -5])))
    assert networks.predict(x).std() > 0
