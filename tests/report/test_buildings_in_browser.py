import pytest

import casecast
from casecast.simulation import simulated_homes

NAME = '<a href="x">A</a></script><img src=x onerror="document.title=1">'
CERTIFICATES = simulated_homes(300).rename(columns={"kwh_m2": f"kWh {NAME}", "type": NAME})
HOMES = simulated_homes(40, seed=1).rename(columns={"type": NAME}).assign(id=lambda homes: homes["id"] + NAME)


def test_the_rating_and_plan_reports(on_a_phone, tmp_path):
    rater = casecast.Rater("label", f"kWh {NAME}").fit(CERTIFICATES)
    rated = rater.rate(HOMES)
    rated.report(tmp_path / "rated.html")
    page = on_a_phone(tmp_path / "rated.html")
    bars = page.evaluate("document.querySelector('.chart').data[0]")
    assert bars["y"] == pytest.approx(list(rated.stock), abs=0.051)
    assert (bars["marker"]["color"][0], bars["marker"]["color"][-1]) == ("#00a651", "#ed1c24")
    assert page.locator("main img, main a").count() == 0

    assert page.inner_text("#urgent").count("against a typical") >= 10

    def first():
        return page.inner_text("#ranking tbody td").split("\n")[0]

    assert first() == HOMES["id"][rated.frame["priority"].idxmin()]
    page.click("#ranking th:last-child button")
    page.click("#ranking th:last-child button")
    assert first() == HOMES["id"][rated.frame["excess_energy"].idxmax()]
    assert (
        sum(map(int, page.locator("#confusion td:not(:first-child, :last-child)").all_inner_texts())) == 300
    )

    walls = {"set": {"wall_u": 0.2}, "fixed_cost": 5000}
    plan = casecast.plan(rater, HOMES, {"currency": NAME, "measures": {NAME: walls}}, 20_000)
    plan.report(tmp_path / "plan.html")
    page = on_a_phone(tmp_path / "plan.html")
    assert "modelled, not metered" in page.inner_text(".cautions")
    drawn = page.evaluate("document.querySelector('.chart').data.map(trace => trace.name)")
    assert drawn == ["casecast", "worst first", "oldest first", "This plan"]
    assert page.locator("#works tbody tr").count() == 4
    assert page.locator("main img, main a").count() == 0


def test_a_report_without_labels(on_a_phone, tmp_path):
    rated = casecast.Rater(rating=f"kWh {NAME}").fit(CERTIFICATES.drop(columns="label")).rate(HOMES)
    rated.report(tmp_path / "rated.html")
    page = on_a_phone(tmp_path / "rated.html")
    assert page.locator(".label, main img, main a").count() == 0
    assert "true worst fifth" in page.inner_text("#scores")


def test_the_front_of_a_selection(on_a_phone, tmp_path):
    result = casecast.select(CERTIFICATES[["label", "wall_u", "roof_u", NAME]], "label")
    result.report(tmp_path / "front.html")
    page = on_a_phone(tmp_path / "front.html")
    drawn = {trace["name"]: trace for trace in page.evaluate("document.querySelector('.chart').data")}
    assert drawn["Unseen rows"]["y"] == pytest.approx(list(result.frame["test_error"]), rel=1e-5)
    assert drawn["Knee"]["x"] == [len(result.columns)]
    assert page.locator("main img, main a").count() == 0
