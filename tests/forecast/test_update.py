import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from samples import codes, meter, split

import casecast
from casecast import CasecastError, Forecaster
from casecast.forecast.ensemble.walk import Ensemble
from casecast.forecast.members import MEMBERS


def fitted(history):
    return Forecaster("load", known="temp").fit(history)


def test_update_learns_a_new_effect_nearly_as_well_as_a_refit():
    frame = meter(150)
    frame.loc[: 110 * 24, "temp"] = 10.0  # until then nothing shows what the temperature does
    frame["load"] = frame["load"] - 2 * meter(150)["temp"] + 2 * frame["temp"]
    history, future, _ = split(frame)
    old = fitted(history[: 110 * 24])

    def slope(model):
        result = model.predict(history, future, what_if={"temp": 2}).frame
        return (result["what_if"] - result["forecast"]).mean() / 2

    assert slope(old) == pytest.approx(0, abs=0.2)
    assert slope(old.update(history)) == pytest.approx(slope(fitted(history)), abs=0.5)
    assert slope(old) > 1.4


def test_update_widens_the_bands_when_errors_grow():
    frame = meter(130)
    frame.loc[100 * 24 :, "load"] += np.random.default_rng(1).normal(0, 5, 30 * 24)
    history, future, _ = split(frame)
    result = fitted(history[: 100 * 24]).update(history).predict(history, future).frame
    assert (result["q90"] - result["q10"]).mean() == pytest.approx(2.56 * 5.1, rel=0.35)


def test_update_without_new_rows_learns_nothing(monkeypatch):
    history, future, _ = split(meter(40))
    model = fitted(history)
    before = model.predict(history, future).frame
    monkeypatch.delattr(Ensemble, "advance")
    assert model.update(history).update(history[:-100]).predict(history, future).frame.equals(before)


def test_update_takes_only_the_new_rows_too():
    history, future, _ = split(meter(60))
    whole, tail = fitted(history[:-120]).update(history), fitted(history[:-120]).update(history[-120:])
    pd.testing.assert_frame_equal(
        tail.predict(history[-48:], future).frame, whole.predict(history, future).frame
    )


def test_restated_history_is_learned_afresh():
    history, future, truth = split(meter(40))
    in_watts = history.assign(load=1000 * history["load"])
    result = fitted(history).update(in_watts).predict(in_watts, future).frame
    np.testing.assert_allclose(result["forecast"], 1000 * truth, rtol=0.05)


def test_a_model_that_has_seen_later_rows_does_not_use_them():
    frame = meter(60)
    history, future, _ = split(frame[:-240])
    result = fitted(frame.drop(columns="truth")).predict(history, future)
    pd.testing.assert_frame_equal(result.frame, fitted(history).predict(history, future).frame)
    assert "refitted" in codes(result)


@pytest.mark.parametrize("horizon", ["24h", "3d"])
def test_every_case_is_scored_before_its_outcome_is_learned(monkeypatch, horizon):
    scored = []

    class Spy:
        def __init__(self, task):
            self.reach, self.learned_until = task.horizon.reach, 0

        def learn(self, cases, linear):
            self.learned_until = cases.origins.max() + self.reach

        def predict(self, cases, linear):
            scored.extend(cases.origins - self.learned_until)
            return linear

    monkeypatch.setitem(MEMBERS, "spy", Spy)
    history = meter(90)[["time", "load"]]
    model = Forecaster("load", horizon, members=["ridge", "spy"]).fit(history[:-300])
    for stop in -250, -200, None:
        model.update(history[:stop])
    assert len(scored) > 50
    assert min(scored) >= 0


class TestModelFile:
    @pytest.fixture
    def saved(self, tmp_path):
        fitted(split(meter(60))[0][:-240]).save(tmp_path / "m.casecast")
        return tmp_path / "m.casecast"

    def test_a_loaded_model_goes_on_learning_alike(self, saved):
        history, future, _ = split(meter(60))
        results = [
            m.update(history).predict(history, future) for m in (casecast.load(saved), fitted(history[:-240]))
        ]
        pd.testing.assert_frame_equal(results[0].frame, results[1].frame, rtol=1e-6)

    def test_it_holds_only_json_and_plain_arrays(self, saved):
        with zipfile.ZipFile(saved) as archive:
            assert json.loads(archive.read("model.json"))["format"] == 1
            for name in set(archive.namelist()) - {"model.json"}:
                assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "fib"

    @pytest.mark.parametrize(
        ("document", "message"),
        [
            ({"format": 99}, "upgrade casecast"),
            ({"format": 1, "model": {"class": "Popen", "state": {}}}, "damaged"),
            ({"format": 1, "model": 3}, "damaged"),
            ([], "damaged"),
        ],
    )
    def test_a_newer_or_foreign_file_is_refused(self, tmp_path, document, message):
        with zipfile.ZipFile(tmp_path / "other", "w") as archive:
            archive.writestr("model.json", json.dumps(document))
        with pytest.raises(CasecastError, match=message):
            casecast.load(tmp_path / "other")

    def test_damage_anywhere_is_noticed(self, saved):
        whole = saved.read_bytes()
        middle = len(whole) // 2
        for broken in (
            whole[:middle],
            whole[:middle] + bytes(b ^ 255 for b in whole[middle : middle + 200]) + whole[middle + 200 :],
            b"",
        ):
            saved.write_bytes(broken)
            with pytest.raises(CasecastError, match="damaged"):
                casecast.load(saved)
