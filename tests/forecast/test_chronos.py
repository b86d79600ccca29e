"""Chronos-2's code, with a tiny network of random weights in place of the published ones."""

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES, meter, split

import casecast
from casecast import CasecastError, Forecaster

pytestmark = pytest.mark.system
LEVELS = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]


@pytest.fixture(scope="module")
def chronos():
    return pytest.importorskip("chronos")


@pytest.fixture(scope="module")
def folder(chronos, tmp_path_factory):
    import torch
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    patches = {"input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16}
    settings = patches | {
        "context_length": 2048,
        "max_output_patches": 64,
        "use_reg_token": True,
        "quantiles": LEVELS,
    }
    torch.manual_seed(0)
    config = Chronos2CoreConfig(d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, chronos_config=settings)
    path = tmp_path_factory.mktemp("chronos")
    Chronos2Model(config).save_pretrained(path)
    return path


def test_alone_it_gives_the_pipelines_own_quantiles(chronos, folder):
    history = pd.DataFrame({"time": pd.date_range("2024", periods=2000, freq="h")})
    history["load"] = np.random.default_rng(0).normal(0, 5, 2000)
    result = (
        Forecaster("load", gap="3h", members="chronos", chronos_model=folder).fit(history).predict(history)
    )
    direct = chronos.Chronos2Pipeline.from_pretrained(folder).predict([history["load"].to_numpy()], 27)[0][0]
    np.testing.assert_allclose(result.frame[QUANTILES], np.sort(direct.T)[3:, 1:-1], atol=0.1)
    assert result.weights["chronos"].item() == 1


def test_it_rests_where_it_does_far_worse_and_is_saved(folder, tmp_path):
    history, future, truth = split(meter(60))
    model = Forecaster("load", known="temp", chronos_model=folder).fit(history[:-120]).update(history)
    result = model.predict(history, future, what_if={"temp": 2})
    assert result.weights["chronos"].item() == 0 and "chronos" not in result.members
    assert result.weights.select_dtypes("number").sum(axis=1).item() == pytest.approx(1)
    assert np.abs(result.frame["forecast"] - truth).mean() < 2
    assert (result.frame["what_if"] - result.frame["forecast"]).mean() == pytest.approx(4, abs=1)
    model.save(tmp_path / "m.casecast")
    again = casecast.load(tmp_path / "m.casecast").predict(history, future)
    pd.testing.assert_frame_equal(again.frame[QUANTILES], result.frame[QUANTILES])


def test_it_joins_a_short_history_and_reads_nothing_after_the_origin(folder):
    frame = meter(15).drop(columns="truth")
    frame.loc[14 * 24 :, "load"] = np.nan
    altered = frame.assign(temp=frame["temp"].mask(frame["load"].isna(), 99))
    first, second = (
        Forecaster("load", chronos_model=folder).fit(each).predict(each) for each in (frame, altered)
    )
    assert 0.3 < first.weights["chronos"].item() < first.weights["pretrained"].item()
    assert not first.is_partial
    pd.testing.assert_frame_equal(first.frame, second.frame)


def test_a_wrong_folder_or_too_long_a_horizon_is_refused(folder, tmp_path):
    with pytest.raises(CasecastError, match=r"holds no config\.json"):
        Forecaster("load", chronos_model=tmp_path)
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(CasecastError, match="Cannot load Chronos-2"):
        Forecaster("load", chronos_model=tmp_path).fit(meter(30))
    with pytest.raises(CasecastError, match="at most 1,024 steps"):
        Forecaster("load", 1025, chronos_model=folder).fit(meter(30))


def test_on_noise_that_no_member_can_forecast_it_keeps_a_share(folder):
    history = pd.DataFrame({"time": pd.date_range("2024", periods=2000, freq="h")})
    history["load"] = np.random.default_rng(0).normal(50, 5, 2000)
    result = Forecaster("load", chronos_model=folder).fit(history).predict(history)
    assert 0.15 < result.weights["chronos"].item() < 0.5
    assert result.frame["q10"].mean() == pytest.approx(50 - 1.28 * 5, abs=3)
