"""Simulated series whose right forecast is known, and a paper's table."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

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


def sun_height(times):
    """The sine of its angle at 52° north."""
    tilt, north = np.radians(23.44) * np.sin(2 * np.pi * (times.day_of_year - 81) / 365.25), np.radians(52)
    turn = np.cos(np.pi * (times.hour + times.minute / 60 - 12) / 12)
    return np.asarray(np.sin(north) * np.sin(tilt) + np.cos(north) * np.cos(tilt) * turn)


def solar_roof(start, days, seed=0):
    """`kw` is a tenth of `sun`, which clouds take from the `clear` sky's."""
    random, times = np.random.default_rng(seed), pd.date_range(start, periods=24 * days, freq="h")
    clear = 1000 * sun_height(times).clip(0)
    sun = clear * np.interp(np.arange(len(times)) / 24, np.arange(days + 1), random.uniform(0.2, 1, days + 1))
    kw = sun * random.normal(0.1, 0.002, len(times))
    return pd.DataFrame({"time": times, "kw": kw, "sun": sun, "clear": clear})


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


# Table 1 of Xu and Cai (2023): the actual range, then exponential smoothing, SVR and LSTM.
IOWHA_TABLE_1 = np.array(
    [
        [21.50, 28.90, 18.58, 25.04, 21.36, 26.98, 20.34, 27.41],
        [21.20, 31.30, 20.38, 28.28, 21.49, 27.46, 21.18, 30.26],
        [20.70, 32.30, 20.54, 29.50, 21.20, 28.58, 20.19, 30.68],
        [22.40, 33.80, 21.44, 32.32, 22.05, 29.78, 20.21, 32.98],
        [24.40, 33.00, 22.41, 31.69, 22.09, 30.16, 21.22, 31.63],
        [25.80, 31.20, 23.39, 38.93, 22.56, 31.33, 23.22, 28.53],
        [25.20, 28.10, 23.47, 26.84, 22.94, 30.99, 23.66, 26.69],
        [24.40, 30.60, 22.56, 29.32, 23.26, 29.90, 21.52, 28.83],
        [24.60, 32.80, 23.35, 30.45, 23.24, 29.16, 22.65, 29.97],
        [23.41, 28.77, 23.41, 28.77, 22.95, 30.28, 22.55, 27.86],
    ]
)


def works(start, end):
    """The times, and a load of 200 that rises to 600 in working hours."""
    times = pd.date_range(start, end, freq="h", inclusive="left")
    return times, 200 + 400 * ((times.day_of_week < 5) & times.hour.isin(range(8, 18)))


def with_noise(times, truth, **columns):
    load = truth * np.random.default_rng(0).normal(1, 0.04, len(times))
    return pd.DataFrame({"time": times, "load": load, **columns})


def gas(step, seed):
    """A base load plus so much a degree day: `gas` is `true` with 4% noise."""
    random, days = np.random.default_rng(seed), pd.date_range("2020", periods=1500)
    fronts = lfilter([1], [1, -0.9], random.normal(0, 1.4, len(days)))
    temp = 10 - 7 * np.cos((days.day_of_year - 20) * 2 * np.pi / 365) + fronts
    hdd = np.maximum(15.5 - temp, 0)
    table = pd.DataFrame({"temp": temp, "hdd": hdd, "true": 20 + 12 * hdd}, days.rename("time"))
    table = table.resample(step).agg({"temp": "mean", "hdd": "sum", "true": "sum"}).reset_index()
    return table.assign(gas=table["true"] * random.normal(1, 0.04, len(table)))
