"""A saved model, and the short files that follow the one it was fitted on."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import codes, gas, meter, split

import casecast
from casecast import CasecastError, Forecaster


def quick(**settings):
    return Forecaster("load", members="ridge", **settings)


def stored(model, column="load"):
    (series,) = model.models_.values()
    return series.history.columns[column]


@pytest.fixture
def go_on(casecast_command, write, tmp_path):
    """Fit on the first text, save, and forecast from the second."""

    def go_on(first, later, *options):
        model = tmp_path / "m.casecast"
        fit = casecast_command(
            "forecast", write(first), "--target", "load", "--members", "ridge", "--save", model
        )
        assert fit.status == 0, fit.err
        return casecast_command("forecast", write(later), "--model", model, *options)

    return go_on


def frame_of(run):
    assert run.status == 0, run.err
    return pd.read_csv(io.StringIO(run.out))


@pytest.mark.parametrize("factor", [1.5, 1000])
def test_a_short_file_in_other_terms_converts_the_earlier_rows(factor):
    history = meter(40)[["time", "load"]]
    later = history[-240:].assign(load=history["load"] * factor)
    model = quick().fit(history[:-24]).update(later)
    np.testing.assert_allclose(stored(model), history["load"] * factor)
    assert "restated" in codes(model.predict(later))


@pytest.mark.parametrize("role", ["known", "past"])
def test_weather_in_another_unit_converts_the_earlier_rows(role):
    history = split(meter(40))[0]
    fahrenheit = history.assign(temp=history["temp"] * 1.8 + 32)
    model = quick(**{role: "temp"}).fit(fahrenheit[:-24]).update(history[-240:])
    np.testing.assert_allclose(stored(model, "temp"), history["temp"], atol=1e-6)


def test_revised_rows_leave_the_earlier_ones_alone():
    history = meter(40)[["time", "load"]]
    later = history[-240:].copy()
    later["load"] *= np.random.default_rng(0).uniform(1.03, 1.2, 240)
    model = quick().fit(history[:-24]).update(later)
    np.testing.assert_allclose(stored(model), [*history["load"][:-240], *later["load"]])


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_another_unit_with_no_overlap_is_refused(factor):
    history = meter(40)[["time", "load"]]
    model = quick().fit(history[:-48])
    with pytest.raises(CasecastError, match="another unit"):
        model.update(history[-48:].assign(load=history["load"] * factor))
    assert len(stored(model)) == len(history) - 48


def test_a_return_to_an_earlier_level_is_no_other_unit():
    history = meter(40)[["time", "load"]]
    history.loc[20 * 24 : 38 * 24 - 1, "load"] /= 1000
    assert len(stored(quick().fit(history[:-48]).update(history[-48:]))) == len(history)


def test_a_stated_unit_is_converted_to_the_models():
    history = meter(40)[["time", "load"]].assign(unit="kWh")
    later = history[-12:].assign(load=history["load"] * 1000, unit="Wh")
    np.testing.assert_allclose(stored(quick().fit(history[:-12]).update(later)), history["load"])


def test_corrections_are_kept_though_no_row_is_new():
    history = meter(40)[["time", "load"]]
    corrected = history.copy()
    corrected.loc[900:905, "load"] += 7
    model = quick().fit(history).update(corrected[-120:])
    np.testing.assert_array_equal(stored(model), corrected["load"])


def test_daily_files_of_a_running_total_lose_no_step(tmp_path):
    use = meter(43)[["time", "load"]].round({"load": 2})
    totals = use.assign(load=5000 + use["load"].cumsum() - use["load"])
    model = quick().fit(totals[:-72])
    for day in np.arange(len(use))[-72:].reshape(3, 24):
        model.save(tmp_path / "m.casecast")
        model = casecast.load(tmp_path / "m.casecast").update(totals.iloc[day])
    np.testing.assert_allclose(stored(model), use["load"][:-1])


def test_a_running_total_may_come_a_row_at_a_time():
    use = meter(40)[["time", "load"]].round({"load": 2})
    totals = use.assign(load=5000 + use["load"].cumsum() - use["load"])
    model = quick().fit(totals[:-3])
    for place in range(len(use) - 3, len(use)):
        row = totals.iloc[[place]]
        assert model.update(row).predict(row).frame["time"][0] == use["time"][place]
    np.testing.assert_allclose(stored(model), use["load"][:-1])


@pytest.mark.parametrize("shape", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_one_day_is_read_with_the_first_files_dates_and_marks(go_on, shape):
    table = meter(33)[["time", "load"]]  # to 3 February
    table["load"] = [f"{100 * value + 1e4:,.0f}".replace(",", ".") for value in table["load"]]
    table.loc[5, "load"] += ",5"
    first, later = (
        rows.to_csv(index=False, sep=";", date_format=shape) for rows in (table[:-24], table[-24:])
    )
    frame = frame_of(go_on(first, later))
    assert frame["time"][0] == "2023-02-04T00:00:00" and frame["forecast"].between(15e3, 25e3).all()


def test_a_mornings_hours_are_ends_if_the_first_files_were(go_on):
    rows = meter(31)[: 30 * 24 + 10]
    table = pd.DataFrame(
        {"date": rows["time"].dt.date, "hour": rows["time"].dt.hour + 1, "load": rows["load"]}
    )
    frame = frame_of(go_on(table[:-10].to_csv(index=False), table[-10:].to_csv(index=False)))
    assert frame["time"][0] == "2023-02-01T10:00:00"


def test_the_first_clock_change_shows_the_zone(go_on):
    table = meter(45, start="2023-09-25", tz="America/New_York")[["time", "load"]]
    frame = frame_of(go_on(table[:-120].to_csv(index=False), table[-120:].to_csv(index=False)))
    assert frame["time"][frame["forecast"].idxmax()] == "2023-11-09T13:00:00-05:00"


def test_a_file_in_utc_does_not_move_the_zone(go_on):
    table = meter(40, tz="Europe/Berlin")[["time", "load"]]
    later = table[-48:].assign(time=table["time"].dt.tz_convert("UTC"))
    frame = frame_of(go_on(table[:-48].to_csv(index=False), later.to_csv(index=False)))
    assert frame["time"][0] == "2023-02-11T00:00:00+01:00"


def test_another_timezone_is_not_ignored(go_on):
    text = meter(30, tz="Europe/Berlin")[["time", "load"]].to_csv(index=False)
    run = go_on(text, text, "--timezone", "UTC")
    assert run.status == 2 and "--timezone was fixed" in run.err


def test_a_series_is_known_in_another_spelling_and_missed_when_absent():
    history, future, _ = split(meter(40))
    model = quick(known="temp").fit(pd.concat([history.assign(series=name) for name in ("Library", "Pool")]))
    same, shouted = (
        model.predict(history[-48:].assign(series=name), future.assign(series=name))
        for name in ("Library", "LIBRARY")
    )
    np.testing.assert_array_equal(shouted.frame["forecast"], same.frame["forecast"])
    assert ["'Pool'" in note.message for note in same.notes if note.code == "series_absent"] == [True]


@pytest.mark.parametrize("fixed", [[0], [500], range(400, 600), range(840, 900)])
@pytest.mark.parametrize("new_rows", [0, 24])
def test_corrections_change_only_their_own_rows(fixed, new_rows):
    history = meter(40)[["time", "load", "temp"]]
    model = quick(known="temp").fit(history[: len(history) - new_rows])
    history.loc[fixed, "load"] *= 2
    model.update(pd.concat([history.loc[fixed].assign(temp=np.nan), history[len(history) - new_rows :]]))
    for column in "load", "temp":
        np.testing.assert_allclose(stored(model, column), history[column])


def test_late_rows_and_earlier_ones_are_stored():
    history = meter(40)[["time", "load"]]
    model = quick().fit(history[100:].drop(range(800, 824))).update(history[800:824]).update(history[:100])
    np.testing.assert_allclose(stored(model), history["load"])


@pytest.mark.parametrize(("faulty", "repeated"), [([5.0], 96), (np.arange(96) % 7 + 1.0, 150)])
def test_true_readings_for_a_faulty_spell_are_not_another_meter(faulty, repeated):
    history = meter(40)[["time", "load"]]
    first = history.copy()
    first.loc[len(first) - 96 :, "load"] = np.resize(faulty, 96)
    np.testing.assert_allclose(stored(quick().fit(first).update(history[-repeated:])), history["load"])


def test_a_correction_leaves_a_diary_alone():
    history = meter(40)[["time", "load"]]
    history["visitors"] = np.where(history.index // 24 % 9 == 4, 50, np.nan)
    model = quick(known="visitors").fit(history[:-24]).update(pd.concat([history[5:6], history[-24:]]))
    np.testing.assert_allclose(stored(model, "visitors"), history["visitors"].fillna(0))


def bills(step="MS", rows=40, seed=0):
    return gas(step, seed)[:rows].rename(columns={"gas": "load"})[["time", "load", "hdd"]]


@pytest.mark.parametrize("step", ["D", "MS"])
@pytest.mark.parametrize("errors", [(0, 0, 3), (1.2, 1.2, 1.2), (0.001, 0.001, 0.001), (1.6, 0.5, 1.1)])
def test_three_corrected_bills_leave_the_others_alone(step, errors):
    for rows in range(30, 42, 3):
        right = bills(step, rows)[["time", "load"]]
        first = right[:-1].copy()
        first.loc[rows - 4 :, "load"] *= np.array(errors)
        np.testing.assert_allclose(stored(quick(horizon=1).fit(first).update(right[-4:])), right["load"])


def test_bills_in_another_unit_are_refused_or_convert_the_others():
    right = bills()[["time", "load"]]
    model, in_mwh = quick(horizon=1).fit(right[:-1]), right.assign(load=right["load"] / 1000)
    with pytest.raises(CasecastError, match="another unit"):
        model.update(in_mwh[-1:])
    np.testing.assert_allclose(stored(model.update(in_mwh[:20])), in_mwh["load"][:-1])


def test_an_export_of_zeros_is_refused():
    history = meter(40)[["time", "load"]]
    model = quick().fit(history[:-24])
    with pytest.raises(CasecastError, match="faulty export"):
        model.update(history[-120:].assign(load=0.0))
    np.testing.assert_allclose(stored(model), history["load"][:-24])


def test_a_large_correction_gives_what_a_fresh_fit_does():
    right = meter(40)[["time", "load"]]
    wrong = right.assign(load=right["load"] * np.where(right.index // 120 == 4, 1000, 1))
    result = quick().fit(wrong).update(right).predict(right)
    pd.testing.assert_frame_equal(result.frame, quick().fit_predict(right).frame)
    assert "restated" in codes(result)


def test_meter_readings_one_at_a_time_keep_their_weather():
    use = bills("D", 200)
    totals = use.assign(load=(5000 + use["load"].cumsum() - use["load"]).round(2))
    model = quick(horizon=1, known="hdd", counter=True).fit(totals[:-4])
    for place in range(196, 200):
        model.update(totals.iloc[[place]])
    np.testing.assert_allclose(stored(model, "hdd"), use["hdd"][:-1])


def test_a_series_whose_rows_are_refused_is_named_and_not_forecast_from_them():
    history = pd.concat([meter(40)[["time", "load"]].assign(series=name) for name in "ab"])
    later = history[history.index >= 840].copy()
    later.loc[later["series"] == "b", "load"] = 0.0
    model = quick().fit(earlier := history[history.index < 936]).update(later)
    assert [note.series for note in model.predict(earlier).notes if note.code == "rows_refused"] == ["b"]
    result = model.predict(later)
    assert set(result.frame["series"]) == {"a"} and result.is_partial


def test_rows_in_another_unit_are_not_forecast_from_until_they_are_learned():
    history = meter(40)[["time", "load"]]
    with pytest.raises(CasecastError, match="call update"):
        quick().fit(history).predict(history.assign(load=history["load"] * 3.6))


def test_a_diary_that_a_later_file_leaves_empty_keeps_its_entries():
    history = meter(40)[["time", "load"]]
    history["visitors"] = np.where(history.index // 24 % 9 == 4, 50, np.nan)
    model = quick(known="visitors").fit(history[:-24]).update(history[-480:].assign(visitors=np.nan))
    np.testing.assert_allclose(stored(model, "visitors"), history["visitors"].fillna(0))


def test_a_series_is_known_without_its_leading_zeros():
    history = meter(40)[["time", "load"]]
    model = quick().fit(history[:-24].assign(series="007")).update(history[-24:].assign(series=7))
    np.testing.assert_allclose(stored(model), history["load"])


def test_a_corrected_last_meter_reading_mends_the_steps_on_both_sides():
    use = bills("D", 200)[["time", "load"]].round({"load": 2})
    totals = use.assign(load=5000 + use["load"].cumsum() - use["load"])
    misread = totals[:-2].copy()
    misread.loc[197, "load"] += 9
    model = quick(horizon=1, counter=True).fit(misread).update(totals[-3:])
    np.testing.assert_allclose(stored(model), use["load"][:-1])


@pytest.mark.parametrize("how", ["sum", "mean", "max"])
@pytest.mark.parametrize(("new_days", "repeated_days"), [(1, 0), (5, 0), (4, 6), (7, 10)])
def test_weeks_that_are_split_between_files_come_out_whole(how, new_days, repeated_days, write, tmp_path):
    days = meter(7 * 32, "D")[["time", "load", "temp"]]
    days["shift"] = np.random.default_rng(0).choice(["early", "late"], len(days))

    def file(rows):
        return write(rows.to_csv(index=False))

    first = len(days) - 20
    model = quick(horizon=1).fit(casecast.read_series(file(days[:first]), "load", every="1w", how=how))
    for start in range(first, len(days), new_days):
        model.save(tmp_path / "m.casecast")
        model, later = (
            casecast.load(tmp_path / "m.casecast"),
            file(days[start - repeated_days : start + new_days]),
        )
        origin = model.update(later).predict(later).frame["time"][0]
        assert origin == days["time"][0] + pd.Timedelta(weeks=min(start + new_days, len(days)) // 7)
    weeks = days.groupby(days.index // 7)
    np.testing.assert_allclose(stored(model), weeks["load"].agg(how))
    np.testing.assert_allclose(stored(model, "temp"), weeks["temp"].mean())


def test_a_day_that_a_later_file_cuts_off_keeps_its_stored_mean(write):
    hours = meter(40)[["time", "load"]]
    model = quick(horizon=1).fit(casecast.read_series(hours[:-48], every="1d"))
    model.update(write(hours[-234:].to_csv(index=False)))
    np.testing.assert_allclose(stored(model), hours["load"].groupby(hours.index // 24).mean())
