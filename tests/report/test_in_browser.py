import hashlib

import pytest
from samples import meter, split

import casecast

NAME = '<a href="x">A</a></script><img src=x onerror="document.title=1">'


def test_the_forecast_report(on_a_phone, write, tmp_path):
    history, future, _ = split(meter(60))
    file = write(history.to_csv(index=False))
    readings = casecast.read_series(file, "load")
    result = (
        casecast.Forecaster("load", known="temp").fit(readings).predict(readings, future, what_if={"temp": 5})
    )
    result.report(tmp_path / "r.html", threshold=500)
    page = on_a_phone(tmp_path / "r.html")

    assert page.inner_text("h1").startswith("Thu 2 Mar 2023: load should average")
    assert "under 1%" in page.inner_text("#chance")
    drawn = dict(page.evaluate("document.querySelector('.chart').data.map(trace => [trace.name, trace.y])"))
    assert drawn["Forecast"] == pytest.approx(list(result.frame["forecast"]), rel=1e-5)
    assert drawn["What-if"] == pytest.approx(list(result.frame["what_if"]), rel=1e-5)
    best = result.precedents.iloc[0]
    assert drawn[f"{best.origin:%a} {best.origin.day} {best.origin:%b %Y}"] == pytest.approx(
        list(best.followed), rel=1e-5
    )
    text = page.inner_text("main")
    for part in (
        "What if temp +5",
        "What the known columns do",
        "How recent forecasts did",
        casecast.__version__,
    ):
        assert part in text
    assert hashlib.sha256(file.read_bytes()).hexdigest() in text
    assert page.pdf().startswith(b"%PDF")


def test_users_text_stays_text_in_both_reports(on_a_phone, tmp_path):
    table = meter(12).drop(columns="truth").rename(columns={"load": NAME}).assign(series=NAME)
    model = casecast.Forecaster(NAME)
    model.fit(table).predict(table).report(tmp_path / "forecast.html")
    casecast.backtest(model, table, compare="temp").report(tmp_path / "backtest.html")
    for name in "forecast.html", "backtest.html":
        page = on_a_phone(tmp_path / name)
        assert NAME in page.title()
        assert page.locator("main img, main a").count() == 0
        assert "simple" in page.inner_text(".cautions")
    assert "casecast beats your temp" in page.inner_text("main")
