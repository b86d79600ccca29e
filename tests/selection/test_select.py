import io

import numpy as np
import pandas as pd
import pytest

from casecast import CasecastError, select
from casecast.simulation import simulated_homes

HOMES = simulated_homes(600)[["id", "wall_u", "roof_u", "year_built", "fuel", "label", "kwh_m2"]]
RANDOM = np.random.default_rng(0)
SENSORS = pd.DataFrame(RANDOM.normal(size=(900, 3)), columns=["upwind", "beside", "far"]).assign(
    time=pd.date_range("2024-01-01", periods=900, freq="h"),
    pm=lambda t: 30 + 3 * t["beside"] + 3 * t["upwind"].shift(6).fillna(0),
)


def test_what_a_surveyor_should_collect():
    result = select(HOMES, "label", ignore=["kwh_m2"], max_cost=2)
    assert set(result.columns) == {"wall_u", "roof_u"}
    assert result.frame["test_error"].iloc[-1] < 0.6 * result.test_error_with_none
    cheap = select(
        HOMES, "kwh_m2", ignore=["label"], costs={"default": 1, "wall_u": 50, "roof_u": 50}, max_cost=10
    )
    assert "year_built" in cheap.columns and cheap.frame["cost"].max() <= 2
    with pytest.raises(CasecastError, match="given away by 'kwh_m2'"):
        select(HOMES, "label")


def test_which_sensors_matter_now_and_ahead():
    assert select(SENSORS.assign(floor_area=90), "pm", max_cost=1).columns == ["beside"]
    ahead = select(SENSORS, "pm", horizon="6h", max_cost=1)
    assert ahead.columns == ["upwind"]
    assert all(
        learned.max() + 6 < tested.min() for learned, tested in [*ahead.question.inner, ahead.question.outer]
    )
    assert set(select(SENSORS, "pm", horizon="6h", known=["beside"]).columns) == {"upwind", "beside"}


@pytest.mark.parametrize(("table", "target"), [(HOMES.drop(columns="label"), "kwh_m2"), (SENSORS, "pm")])
def test_the_test_rows_never_reach_the_search(table, target):
    first = select(table, target)
    changed = table.copy()
    changed.loc[first.question.outer[1], target] *= 1.5
    second = select(changed, target)
    pd.testing.assert_frame_equal(
        first.frame.drop(columns="test_error"), second.frame.drop(columns="test_error")
    )
    assert second.frame["test_error"].min() > 1.3 * first.frame["test_error"].min()


def test_classes_of_text():
    table = HOMES[["wall_u", "roof_u", "fuel"]].assign(
        kind=np.where(HOMES["roof_u"] * RANDOM.lognormal(0, 0.9, 600) > 0.5, "cold", "warm")
    )
    result = select(table, "kind", max_cost=1)
    assert (result.columns, result.error) == (["roof_u"], "share wrong by class")


def test_the_command(casecast_command, write):
    file = write(SENSORS.to_csv(index=False))
    run = casecast_command(
        "select",
        file,
        "--target",
        "pm",
        "--costs",
        write("[costs]\nbeside = 4\nupwind = 1\nfar = 1", "c.toml"),
    )
    rows = pd.read_csv(io.StringIO(run.out))
    assert rows.loc[rows["chosen"], ["cost", "columns"]].to_numpy().tolist() == [[4, "beside"]]
    run = casecast_command("select", file, "--target", "pm", "--costs", write("beside = 4", "c.toml"))
    assert run.status == 2 and "no cost for 'upwind', 'far'" in run.err


def test_a_rare_class_keeps_all_its_causes():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2000, 4)), columns=list("abcd"))
    is_fault = 3 * table["a"] + 3 * table["b"] + random.normal(0, 4, 2000) > 10
    result = select(table.assign(state=np.where(is_fault, "fault", "ok")), "state")
    assert (result.columns, result.test_error_with_none) == (["a", "b"], 0.5)
