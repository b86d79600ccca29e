"""Known columns as people keep them: filled only when something is on, and typed in several ways."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import codes, meter, split, with_noise, works

from casecast import Forecaster


@pytest.mark.parametrize(("mark", "none"), [("match", "(empty)"), (1, 0), ("x", "(empty)")])
@pytest.mark.parametrize("is_on", [True, False])
def test_a_diary_gives_what_a_full_column_does(tmp_path, mark, none, is_on):
    times, usual = works("2024-01-01", "2024-04-10")
    on = np.repeat(np.append(np.random.default_rng(0).random(99) < 0.15, is_on), 24)
    table = with_noise(times, usual + 300 * on, event=np.where(on, mark, None))
    table[:-24].to_csv(tmp_path / "history.csv", index=False)
    table[-24:][["time", "event"]].to_csv(tmp_path / "future.csv", index=False)
    table.loc[len(table) - 24 :, "load"] = None
    table.to_csv(tmp_path / "both.csv", index=False)
    full = Forecaster("load", known="event").fit_predict(table.assign(event=np.where(on, mark, none)))
    assert full.frame["forecast"].mean() == pytest.approx((usual + 300 * on)[-24:].mean(), rel=0.1)

    model = Forecaster("load", known="event").fit(tmp_path / "history.csv")
    for files in ["history.csv", "future.csv"], ["both.csv"]:
        result = model.predict(*(tmp_path / name for name in files))
        np.testing.assert_allclose(result.frame["forecast"], full.frame["forecast"], rtol=0.01)
        assert "blanks_are_none" in codes(result)


def test_a_category_may_be_typed_in_several_ways():
    times, usual = works("2024-01-01", "2024-02-20")
    on = np.repeat(np.arange(50) % 7 == np.arange(50) // 7 % 7, 24)
    table = with_noise(times, usual + 300 * on, event=np.where(on, "match", "no"))
    typed = table.copy()
    typed.loc[:23, "event"], typed.loc[len(table) - 24 :, "event"] = "Match", "MATCH."
    clean, messy = (
        Forecaster("load", known="event").fit_predict(each[:-24], each[-24:]) for each in (table, typed)
    )
    pd.testing.assert_frame_equal(clean.frame, messy.frame)
    assert "unseen_category" not in codes(messy)


@pytest.mark.parametrize("kept", [slice(None, None, 24), slice(-24 * 10, None)])
def test_a_slow_or_new_sensor_is_no_diary(kept):
    times, usual = works("2024-01-01", "2024-03-01")
    temp = pd.Series(np.random.default_rng(0).uniform(5, 20, len(times)))
    table = with_noise(times, usual, temp=temp[kept].reindex(temp.index))
    assert Forecaster("load", known="temp", members="ridge").fit(table).task.marks == []


@pytest.mark.parametrize("hours", [range(8, 17), [12]])
@pytest.mark.parametrize("keeps_times", [True, False])
def test_weather_logged_in_working_hours_is_no_diary(hours, keeps_times):
    table, random = meter(90)[["time", "load", "temp"]], np.random.default_rng(0)
    days = table["time"].dt.day_of_week < 5 if keeps_times else np.repeat(random.random(90) < 0.5, 24)
    spring = 0 if keeps_times else np.linspace(0, 30, len(table))
    table["temp"] = (table["temp"] + 30 + spring).where(table["time"].dt.hour.isin(hours) & days)
    assert Forecaster("load", known="temp", members="ridge").fit(table).task.marks == []


@pytest.mark.parametrize("entries", [("Shutdown", "Repairs", "Shutdown"), (1, 0, 1), (200, 50, 120)])
def test_three_entries_make_a_diary(entries):
    table = meter(60)[["time", "load"]]
    table["plan"] = (table.index // 24).map(dict(zip((5, 20, 50), entries, strict=True)))
    assert Forecaster("load", known="plan", members="ridge").fit(table).task.marks == ["plan"]


@pytest.mark.parametrize(
    ("on", "off", "typed", "is_on"),
    [("Match", None, "none", False), ("yes", "no", "Y", True), ("yes", "no", "N", False),
     ("Full day", "off", "full-day", True), ("1", "off", "1.0", True)],
)  # fmt: skip
def test_the_future_may_use_another_word(on, off, typed, is_on):
    times, usual = works("2024-01-01", "2024-02-20")
    days = np.repeat(np.arange(50) % 4 == 0, 24)
    table = with_noise(times, usual + 300 * days, plan=np.where(days, on, off))
    model, future = Forecaster("load", known="plan", members="ridge").fit(table[:-24]), table[-24:][["time"]]
    clean, other = (
        model.predict(table[:-24], future.assign(plan=each)) for each in (on if is_on else off, typed)
    )
    pd.testing.assert_frame_equal(clean.frame, other.frame)
    what_if = model.predict(table[:-24], future.assign(plan=on), what_if={"plan": typed}).frame["what_if"]
    np.testing.assert_allclose(what_if, clean.frame["forecast"], rtol=0.01)


@pytest.mark.parametrize("word", ["N", "no"])
def test_a_diarys_event_may_be_a_no(word):
    times, usual = works("2024-01-01", "2024-03-01")
    on = np.repeat(np.append(np.random.default_rng(0).random(59) < 0.2, True), 24)
    table = with_noise(times, usual + 300 * on, plan=np.where(on, word, None))
    frame = Forecaster("load", known="plan").fit_predict(table[:-24], table[-24:]).frame
    assert frame["forecast"].mean() == pytest.approx(usual[-24:].mean() + 300, rel=0.1)


def test_a_blank_future_file_says_that_nothing_is_on(casecast_command, write):
    times, usual = works("2024-01-01", "2024-04-10")
    on = np.repeat(np.append(np.random.default_rng(0).random(99) < 0.7, False), 24)
    table = with_noise(times, usual + 300 * on, guests=np.where(on, 80, None))
    history = write(table[:-24].to_csv(index=False))
    future = write(table[-24:][["time", "guests"]].to_csv(index=False), "future.csv")
    run = casecast_command("forecast", history, "--target", "load", "--future", future)
    assert pd.read_csv(io.StringIO(run.out))["forecast"].mean() == pytest.approx(usual[-24:].mean(), rel=0.15)


def test_a_known_column_with_no_past_changes_nothing():
    table = meter(40)[["time", "load"]].assign(plan=np.nan)
    future = table[-24:][["time"]].assign(plan=1.0)
    result, plain = (
        Forecaster("load", known="plan").fit_predict(table[:-24], future),
        Forecaster("load").fit_predict(table[:-24]),
    )
    pd.testing.assert_frame_equal(result.frame, plain.frame)
    assert "outside_training_range" in codes(result)


def test_a_word_among_a_few_numbers_is_a_category():
    history, future, _ = split(meter(60))
    shifts = np.random.default_rng(0).choice(["1", "2", "Closed"], 59, p=[0.45, 0.45, 0.1]).repeat(24)
    history = history.assign(shifts=shifts, load=history["load"] - 40 * (shifts == "Closed"))
    model = Forecaster("load", known=["temp", "shifts"], members="ridge").fit(history)
    one, closed = (
        model.predict(history, future.assign(shifts=each)).frame["forecast"].mean() for each in (1, "Closed")
    )
    assert one - closed == pytest.approx(40, rel=0.15)
