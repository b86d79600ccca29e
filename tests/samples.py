"""Simulated series whose right forecast is known."""

import numpy as np
import pandas as pd

QUANTILES = ["q05", "q10", "q20", "q30", "q40", "q50", "q60", "q70", "q80", "q90", "q95"]


def meter(days=70, freq="h", start="2023-01-02", tz=None, noise=1.0, seed=0):
    """`load` is `truth` plus noise; `truth` follows the local hour, the weekday and 2 × `temp`."""
    random = np.random.default_rng(seed)
    first = pd.Timestamp(start, tz=tz)
    times = pd.date_range(first, first + pd.DateOffset(days=days), freq=freq, inclusive="left")
    hour = (times.hour + times.minute / 60).to_numpy()
    elapsed = np.linspace(0, days, len(times), endpoint=False)
    temp = 10 + np.interp(elapsed, np.arange(days + 1), random.normal(0, 4, days + 1))
    open_hours = np.exp(-(((hour - 13) / 4) ** 2)) * np.where(times.day_of_week < 5, 40, 10)
    truth = 60 + open_hours + 2 * temp
    load = truth + random.normal(0, noise, len(times))
    return pd.DataFrame({"time": times, "load": load, "temp": temp, "truth": truth})


def split(frame, steps=24):
    """The history without `truth`, the future of `temp`, and the truth that follows."""
    history, rest = frame.iloc[:-steps], frame.iloc[-steps:]
    return history.drop(columns="truth"), rest[["time", "temp"]], rest["truth"].to_numpy()


def codes(result):
    return {note.code: note.count for note in result.notes}


def hourly(values, start="2024-03-01", header="time,load", shape="%Y-%m-%d %H:%M", separator=",", freq="h"):
    times = pd.date_range(start, periods=len(values), freq=freq)
    return [header, *(f"{time:{shape}}{separator}{value}" for time, value in zip(times, values, strict=True))]


def iso(readings):
    return [time.isoformat() for time in readings.frame["time"]]
