import io
import json

import numpy as np
import pandas as pd
import pytest
from samples import IOWHA_TABLE_1, QUANTILES, meter, split

import casecast
from casecast import CasecastError, Forecaster, backtest, combine
from casecast.models import iowha

ACTUAL, METHODS = IOWHA_TABLE_1[:, :2], IOWHA_TABLE_1[:, 2:].reshape(10, 3, 2).swapaxes(1, 2)
ACCURACY, PAPER_WEIGHTS = iowha.accuracy(ACTUAL, METHODS), [0.824, 0.176, 0]
PAIRS = [("a_lo", "a_hi"), ("b_lo", "b_hi"), ("c_lo", "c_hi")]
COLUMNS = ["lo", "hi", *np.ravel(PAIRS).tolist()]


def msei(forecast, rows=slice(None)):
    return pytest.approx(iowha.interval_errors(ACTUAL[rows], forecast).msei, abs=1e-3)


class TestThePaper:
    def test_the_members_errors_reproduce(self):
        assert [msei(METHODS[..., n]) for n in range(3)] == [6.606, 5.283, 3.397]

    def test_its_weights_do_not_give_its_combined_row(self):
        errors = iowha.interval_errors(ACTUAL, iowha.iowha(METHODS, ACCURACY, PAPER_WEIGHTS))
        assert [errors.msep, errors.msel, errors.msei] == pytest.approx([1.416, 0.335, 1.751], abs=1e-3)

    def test_the_grey_correlation_is_greatest_on_the_best_rank_alone(self):
        weights = iowha.search_weights(ACTUAL, METHODS, ACCURACY)
        np.testing.assert_allclose(weights, [1, 0, 0])
        assert msei(iowha.iowha(METHODS, ACCURACY, weights)) == 1.555

    def test_without_hindsight_it_is_worse_than_the_mean(self):
        assert msei(iowha.iowha(METHODS[1:], ACCURACY[:-1], PAPER_WEIGHTS), slice(1, None)) == 4.435
        assert msei(METHODS[1:].mean(axis=-1), slice(1, None)) == 3.346


def test_the_operators_by_hand():
    assert iowha.owha([2, 4], [0.75, 0.25]) == pytest.approx(1 / (0.75 / 4 + 0.25 / 2))
    assert iowha.iowha([2, 4], [0.9, 0.1], [0.75, 0.25]) == pytest.approx(1 / (0.75 / 2 + 0.25 / 4))
    assert iowha.grey_correlation([1, 2], [1, 1]) == pytest.approx(1 / (1 + 0.25 + 0.25))
    with pytest.raises(CasecastError, match="positive"):
        iowha.owha([-1, 2], [0.5, 0.5])


def test_the_preference_chooses_whose_end_counts():
    truth = np.column_stack([np.linspace(1, 2, 9), np.linspace(3, 4, 9)])
    forecasts = truth[..., None] + [[0, 0.5], [0.5, 0]]
    order = np.broadcast_to([1, 0], forecasts.shape)
    assert [iowha.search_weights(truth, forecasts, order, preference)[0] for preference in (1, 0)] == [1, 0]


def rivals(rows=300, taking_turns=False):
    random = np.random.default_rng(0)
    truth = 20 * np.sin(np.arange(rows) / 9)
    first = (np.arange(rows) // 50 % 2 == 0) if taking_turns else np.full(rows, True)
    sizes = np.where(first, *np.array([[[0.3], [5]], [[5], [0.3]]] if taking_turns else [[[1], [2]]] * 2))
    a, b = truth + sizes * (random.normal(size=(2, rows)) + 2 * taking_turns)
    return pd.DataFrame({"time": pd.date_range("2023", periods=rows), "y": truth, "a": a, "b": b})


class TestCombine:
    def test_steady_rivals_get_inverse_variance_weights(self):
        result = combine(rivals(), "y", ["a", "b"])
        assert (result.rule, result.weights["a"]) == ("fixed", pytest.approx(0.8, abs=0.07))
        assert result.verdict[1].startswith("The combination beats the best single forecast, a")
        assert result.verdict[2].startswith("The combination beats the plain mean")

    @pytest.mark.parametrize("poor", [lambda b: b + 60, lambda b: b * 1000])
    def test_a_missing_forecast_gives_no_say_to_a_poor_one(self, poor):
        table = rivals().assign(c=lambda each: poor(each["b"]))
        table.loc[280:, ["y", "a"]] = np.nan
        combined = combine(table, "y", ["a", "b", "c"]).frame["combined"]
        assert (combined - table["b"])[280:].abs().max() < 0.1

    @pytest.mark.parametrize("wrong", [0, 12345])
    def test_a_failed_feed_or_a_slip_is_not_believed(self, wrong):
        table = rivals().assign(**{name: lambda each, name=name: each[name] + 100 for name in "yab"})
        table.loc[280:, ["y", "a"]] = [np.nan, wrong]
        result = combine(table, "y", ["a", "b"])
        np.testing.assert_allclose(result.frame["combined"][280:], table["b"][280:])
        assert [note.count for note in result.notes if note.code == "forecasts_doubted"] == [20]

    def test_zeros_are_believed_once_a_shutdown_shows(self):
        table = rivals().assign(**{name: lambda each, name=name: each[name] + 100 for name in "yab"})
        table.loc[250:, ["y", "a"]] = [0.4, 0]
        assert combine(table, "y", ["a", "b"]).frame["combined"][255:].max() < 25

    def test_a_first_frost_is_believed(self):
        cooling = np.linspace(20, 0.5, 40)
        table = rivals(40).assign(y=cooling, a=cooling.round() - 1, b=cooling - 0.2)
        assert (table["a"] == 0).any() and not combine(table, "y", ["a", "b"]).notes

    def test_the_verdict_says_what_happened_after_a_forecast_stopped(self):
        table = rivals().assign(c=lambda each: each["b"][:150] + 1)
        table.loc[150:, "a"] += 15
        result = combine(table, "y", ["a", "b", "c"])
        ours, best = (result.frame[["combined", "b"]].sub(table["y"], axis=0))[150:].abs().mean()
        assert result.verdict[-1].startswith("By MAE on 150 rows without every forecast")
        assert f"loses to b: its error is {100 * (ours / best - 1):.3g}% larger" in result.verdict[-1]

    def test_an_empty_column_is_named(self):
        with pytest.raises(CasecastError, match="'c' has no values"):
            combine(rivals().assign(c=np.nan), "y", ["a", "b", "c"])

    def test_one_mistyped_cell_does_not_bar_a_forecast(self):
        table = rivals().assign(c=lambda each: each["b"][:250] + 1)
        table.loc[20, "a"] = 2000
        errors = combine(table, "y", ["a", "b", "c"]).frame[["combined", "b"]].sub(table["y"], axis=0)
        assert errors[250:].abs().mean().pipe(lambda each: each["combined"] < 0.7 * each["b"])

    def test_a_forecast_that_joins_late_gets_its_full_weight(self):
        table = rivals(900)
        table.loc[:599, "a"] = np.nan
        result = combine(table, "y", ["a", "b"])
        assert result.weights["a"] == pytest.approx(0.8, abs=0.07)
        np.testing.assert_allclose(result.frame["combined"][:601], table["b"][:601])

    def test_rivals_that_take_turns_are_ranked_by_iowha(self):
        free, fixed = (
            combine(rivals(taking_turns=True), "y", ["a", "b"], rule=rule) for rule in ("auto", "fixed")
        )
        assert free.rule == "iowha"
        assert free.scores["mae"][0] < 0.6 * fixed.scores["mae"][0]

    @pytest.mark.parametrize("rule", ["auto", "fixed", "iowha", "hindsight"])
    def test_celsius_below_zero_kelvin_and_fahrenheit_agree(self, rule):
        celsius = pd.DataFrame(IOWHA_TABLE_1 - 26, columns=COLUMNS)
        results = [
            (combine(celsius * factor + shift, ["lo", "hi"], PAIRS, rule=rule).frame.iloc[:, -2:] - shift)
            / factor
            for factor, shift in [(1, 0), (1, 273.15), (1.8, 32)]
        ]
        np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=1e-8)
        assert (results[0]["combined_low"] <= results[0]["combined_high"]).all()

    @pytest.mark.parametrize(("rule", "lag"), [("auto", 1), ("iowha", 1), ("iowha", 24)])
    def test_no_row_uses_a_later_actual_value_whatever_the_files_order(self, rule, lag):
        table = rivals(taking_turns=True)
        altered = table.assign(y=table["y"].mask(table.index >= 200, 1e3))[::-1]
        before, after = (
            combine(each, "y", ["a", "b"], rule=rule, lag=lag).frame["combined"].to_numpy()
            for each in (table, altered)
        )
        np.testing.assert_array_equal(before[: 200 + lag], after[::-1][: 200 + lag])
        assert (before[200 + lag :] != after[::-1][200 + lag :]).any()

    @pytest.mark.parametrize("label", [lambda n: 1900 + n, lambda n: f"{2020 + n // 52}-W{n % 52 + 1}"])
    def test_years_and_weeks_order_the_rows_as_dates_do(self, label):
        table = rivals(100)
        backwards = table.assign(time=list(map(label, range(100))))[::-1]
        results = [combine(each, "y", ["a", "b"]).frame["combined"].to_list() for each in (table, backwards)]
        assert results[0] == results[1][::-1]

    def test_the_command_fills_empty_rows_and_labels_hindsight(self, casecast_command, write):
        table = pd.DataFrame(IOWHA_TABLE_1, columns=COLUMNS)
        table.loc[9, ["lo", "hi", "a_lo"]] = np.nan
        command = ["combine", write(table.to_csv(index=False, sep=";", decimal=",")), "--actual", "lo,hi"]
        command += [part for pair in PAIRS for part in ("--forecast", ",".join(pair))]
        run = casecast_command(*command)
        last = pd.read_csv(io.StringIO(run.out)).iloc[-1]
        assert 22.55 <= last["combined_low"] <= 22.95
        assert "Walk-forward test on 8 rows by MSEI" in run.err
        assert (
            "this is no forecast"
            in json.loads(casecast_command(*command, "--rule", "hindsight", "--json").out)["verdict"][0]
        )

    @pytest.mark.parametrize(
        ("actual", "forecasts", "message"),
        [
            ("y", ["a"], "from 2 to"),
            ("y", ["a", "Y"], "the same column"),
            ("y", ["a", "y"], "is the actual value"),
            ("y", [("a", "b"), "b"], "alike"),
            (("a", "b"), [("y", "c"), ("c", "y")], "low column first"),
        ],
    )
    def test_bad_columns(self, actual, forecasts, message):
        with pytest.raises(CasecastError, match=message):
            combine(rivals().assign(c=99), actual, forecasts)


@pytest.fixture(scope="module")
def weather():
    """Ends that lie close, so that separate forecasts of them would cross."""
    random = np.random.default_rng(0)
    middle = pd.Series(random.normal(0, 9, 300)).ewm(alpha=0.3).mean()
    half = random.exponential(0.05, 300)
    return pd.DataFrame(
        {"time": pd.date_range("2023", periods=300), "tmin": middle - half, "tmax": middle + half}
    )


class TestRanges:
    def test_ends_never_cross(self, weather):
        def gaps(**settings):
            frame = Forecaster(horizon=7, **settings).fit(weather).predict(weather).frame
            return np.subtract(
                *(frame.loc[frame["target"] == name, QUANTILES].to_numpy() for name in ("tmax", "tmin"))
            )

        assert gaps(target=["tmin", "tmax"]).min() < 0 <= gaps(low_high=("tmin", "tmax")).min()
        with pytest.raises(CasecastError, match="low column first"):
            Forecaster(horizon=1, low_high=("tmax", "tmin")).fit(weather)

    def test_celsius_and_kelvin_agree_and_smoothing_is_a_sound_member(self, weather, tmp_path):
        model = Forecaster(horizon=1, low_high=("tmin", "tmax"))
        kelvin = weather.assign(tmin=weather["tmin"] + 273.15, tmax=weather["tmax"] + 273.15)
        results = [backtest(model, each, origins=40) for each in (weather, kelvin)]
        np.testing.assert_allclose(
            results[0].frame["forecast"], results[1].frame["forecast"] - 273.15, atol=0.01
        )
        errors = results[0].intervals.set_index("contender")["msei"]
        assert errors["smoothing"] < 1.25 * errors["persistence"]
        model.fit(weather).save(tmp_path / "m")
        assert casecast.load(tmp_path / "m").predict(weather).frame.equals(model.predict(weather).frame)

    def test_the_command_draws_the_range(self, casecast_command, weather, write, tmp_path):
        run = casecast_command(
            "forecast",
            write(weather.to_csv(index=False)),
            "--low-high",
            "tmin,tmax",
            "--horizon",
            "3d",
            "--report",
            tmp_path / "r.html",
        )
        assert (run.status, run.out.count("\n")) == (0, 7)
        assert 'aria-label="The forecast range"' in (tmp_path / "r.html").read_text(encoding="utf-8")


class TestExpertWeights:
    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("w.csv", "attribute,other,importance\ntemp,kind of day,4\ntemp,load,2\nkind of day,load,1/2"),
            ("w.csv", "expert;a;b;value\nA;temp;kind of day;4\nA;temp;load;2\nA;kind of day;load;0,5"),
            ("w.csv", "times,a,b,remark\n4,temp,kind of day,\n2,temp,load,sure\n0.5,kind of day,load,"),
            ("w.csv", ",temp,kind of day,load\ntemp,1,4,2\nkind of day,1/4,1,1/2\nload,1/2,2,1"),
            ("w.toml", 'temp = { "kind of day" = 4, load = 2 }\n"kind of day".load = "1/2"'),
            (
                "w.toml",
                '[A]\ntemp = { "kind of day" = 8, load = 4 }\nload."kind of day" = 2\n'
                '[B]\ntemp = { "kind of day" = 2, load = 1 }\nload."kind of day" = 2',
            ),
        ],
    )
    def test_each_format(self, write, name, text):
        assert Forecaster(weights=write(text, name)).weights == pytest.approx(
            {"temp": 4 / 7, "kind of day": 1 / 7, "load": 2 / 7}
        )

    def test_they_steer_the_precedents(self):
        history, future, _ = split(meter(200))
        temps = history.set_index("time")["temp"].resample("D").mean()

        def distance(weight):
            model = Forecaster("load", known="temp", weights={"temp": weight, "load": 1, "kind of day": 1})
            return np.abs(
                temps[model.fit(history).predict(history, future).precedents["origin"]]
                - future["temp"].mean()
            ).mean()

        assert distance(100) < 0.6 * distance(0.001)

    @pytest.mark.parametrize(
        ("rows", "message"),
        [
            ("temp,load,9\nload,time of year,9\ntime of year,temp,9", "inconsistent"),
            ("tempp,load,3", "did you mean 'temp'"),
            ("temp,load,1/0", "such as 3 or 1/3"),
        ],
    )
    def test_the_command_refuses_faulty_comparisons(self, casecast_command, write, rows, message):
        files = write(meter(5).to_csv(index=False)), write(f"a,b,importance\n{rows}", "w.csv")
        run = casecast_command("forecast", files[0], "--target", "load", "--weights", files[1])
        assert run.status == 2
        assert message in run.err
