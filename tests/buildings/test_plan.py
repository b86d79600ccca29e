from importlib.resources import files
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from casecast import CasecastError, Rater, plan
from casecast.buildings.certificates.units import unit_named

EXAMPLE = files("casecast.buildings") / "measures.toml"
WALLS = {"set": {"wall_u": 0.2}, "fixed_cost": 1000, "cost_per_m2": 100, "area": "wall_area", "lifetime": 40}
ROOF = {"set": {"roof_u": 0.15}, "cost_per_m2": 60, "area": "roof_area", "lifetime": 10}
PLENTY = 1e9


def only(**measures):
    return {"measures": measures}


def test_savings_follow_the_physics_and_costs_the_file(rater, portfolio):
    walls = WALLS | {"where": {"wall_u": {"above": 0.6}, "type": ["Detached", "terraced"]}}
    rows = plan(rater, portfolio, only(walls=walls), PLENTY).frame
    homes = portfolio.query("wall_u > 0.6 and type != 'semi-detached'")
    assert rows.query("measures == 'walls'").index.equals(homes.index)
    rows = rows.loc[homes.index]
    assert rows["cost"].to_numpy() == pytest.approx(1000 + 100 * homes["wall_area"])
    true = 62 * (homes["wall_u"] - 0.2) * homes["wall_area"] / (homes["boiler_efficiency"] / 100)
    assert (rows["energy_saved"] / true).median() == pytest.approx(1, abs=0.1)
    assert true.between(rows["energy_saved_low"], rows["energy_saved_high"]).mean() > 0.7
    assert (rows["energy_saved_high"] / rows["energy_saved"]).median() < 1.3


@pytest.mark.parametrize("budget", [0, 4000, 15_000, 30_000, 52_000])
def test_a_small_plan_equals_brute_force(rater, portfolio, budget):
    homes, measures = portfolio.query("wall_u > 1 and roof_u > 1").head(4), {"walls": WALLS, "roof": ROOF}
    packages = [names for size in (1, 2) for names in combinations(measures, size)]
    tables = [
        plan(rater, homes, {"measures": {n: measures[n] for n in names}}, PLENTY).frame for names in packages
    ]
    choices = [
        [(0, 0), *(tuple(t.loc[home, ["cost", "energy_saved"]]) for t in tables)] for home in homes.index
    ]
    totals = np.array(list(product(*choices))).sum(axis=1)
    result = plan(rater, homes, only(**measures), budget)
    assert result.cost <= budget
    assert result.value == pytest.approx(totals[totals[:, 0] <= budget, 1].max())
    assert result.frame["energy_saved"].sum() == pytest.approx(result.value)


@pytest.mark.parametrize("goal", ["energy", "co2", "labels"])
def test_the_example_beats_the_simple_rules(rater, portfolio, goal):
    result = plan(rater, portfolio, EXAMPLE, 150_000, goal=goal)
    assert 140_000 < result.cost <= 150_000
    assert result.by_measure["cost"].sum() == pytest.approx(result.cost)
    assert result.value > 1.2 * max(result.rivals["worst first"], result.rivals["oldest first"])
    assert 0 <= result.gap < 0.01
    assert not result.frame["measures"].str.contains("wall_insulation.*cavity|double.*triple").any()


def test_lifted_buildings_really_leave_f_and_g(rater, portfolio, truth):
    rows = plan(rater, truth, only(walls=WALLS), 200_000, goal="labels").frame.query("measures != ''")
    homes = truth.loc[rows.index]
    assert (homes["label"] >= "F").all()
    saved = 62 * (homes["wall_u"] - 0.2) * homes["wall_area"] / homes["boiler_efficiency"] * 100
    left = homes["kwh_m2"] - saved / homes["total_floor_area"] <= 380
    assert rows["chance_lifted"].sum() == pytest.approx(left.sum(), abs=2)


def test_the_share_is_applied_to_the_certified_rating(rater, certificates):
    homes = certificates.query("wall_u > 1").head(5)
    bare = homes.drop(columns=["label", "kwh_m2"])
    by_row, by_id, unknown = (
        plan(rater, table, only(walls=WALLS), PLENTY).frame
        for table in (homes.assign(id="x"), bare, bare.assign(id="x"))
    )
    pd.testing.assert_frame_equal(by_row, by_id)
    assert by_id["certified"].all() and not unknown["certified"].any()
    expected = unknown["share_saved"] * homes["kwh_m2"] * homes["total_floor_area"]
    assert by_id["energy_saved"].to_numpy() == pytest.approx(expected)


def test_emissions_follow_the_fuel(rater, portfolio):
    emissions = {"column": "fuel", "factors": {"Gas": 0.2, "oil": 0.3}}
    rows = plan(rater, portfolio, only(walls=WALLS) | {"emissions": emissions}, 1e5, goal="co2").frame
    assert rows["co2_saved"].to_numpy() == pytest.approx(
        rows["energy_saved"] * portfolio["fuel"].map({"gas": 0.2, "oil": 0.3})
    )
    switch = only(to_gas={"set": {"fuel": "gas"}, "fixed_cost": 1}) | {"emissions": emissions}
    rows = plan(rater, portfolio, switch, PLENTY, goal="co2").frame.query("measures != ''")
    assert rows.index.equals(portfolio.query("fuel == 'oil'").index)
    area = portfolio.loc[rows.index, "total_floor_area"]
    assert rows["co2_saved"].to_numpy() == pytest.approx(
        area * (0.3 * rows["rating_before"] - 0.2 * rows["rating_after"])
    )


def test_lifetimes_and_exclusions(rater, portfolio):
    measures = only(walls=WALLS, roof=ROOF | {"excludes": "walls"})
    yearly, lifelong = (plan(rater, portfolio, measures, 2e5, lifetime=each) for each in (False, True))
    assert set(yearly.frame["measures"]) <= {"", "walls", "roof"}
    assert lifelong.by_measure["chosen"][0] > yearly.by_measure["chosen"][0]
    assert lifelong.value == pytest.approx(
        (lifelong.frame["energy_saved"] * lifelong.frame["lifetime"]).sum()
    )


@pytest.mark.parametrize(
    ("measures", "settings", "message"),
    [
        (only(m=WALLS | {"set": {"wal_u": 1}}), {}, "measure 'm'.*no column 'wal_u'; did you mean 'wall_u'"),
        (only(m=WALLS | {"where": {"county": "x"}}), {}, "no column 'county'"),
        (only(m=WALLS | {"set": {"door_u": 1}}), {}, "--role door_u=COLUMN"),
        (only(m=WALLS | {"set": {"fuel": "peat"}}), {}, "choose from 'gas', 'oil'"),
        (only(m=WALLS | {"set": {"efficiency": 0.9}}), {}, "check the unit"),
        (only(m=WALLS | {"cost": 3}), {}, "measures.m.cost, there is no such setting"),
        (only(m=WALLS | {"fixed_cost": -3}), {}, "measures.m.fixed_cost"),
        (only(m={"set": {"wall_u": 0.2}}), {}, "give a fixed_cost"),
        (only(m=WALLS | {"excludes": ["n"]}), {}, "'n', which is no measure"),
        (only(m=WALLS), {"goal": "co2"}, "emission factors"),
        (only(m=WALLS), {"budget": float("nan")}, "budget"),
        (only(m=WALLS) | {"emissions": {"column": "fuel", "factors": {"gas": 1}}}, {}, "no factor for 'oil'"),
    ],
)
def test_bad_measures(rater, portfolio, measures, settings, message):
    with pytest.raises(CasecastError, match=message):
        plan(rater, portfolio, measures, **{"budget": 1e4} | settings)


def test_irish_wall_insulation_is_within_twice_the_physics(real_data):
    table = pd.read_csv(real_data / "buildings" / "ie_ber.csv.gz", low_memory=False)
    features = [
        *table.loc[:, "GroundFloorArea(sq m)":"NoStoreys"],
        "HSMainSystemEfficiency",
        "FirstWallUValue",
    ]
    rater = Rater("EnergyRating", "BerRating", features).fit(table.query("split == 'train'"))
    homes = table.query("split == 'test' and UValueWall > 0.6")
    saved = plan(rater, homes, only(walls=WALLS), PLENTY).frame["energy_saved"]
    physics = (homes["UValueWall"] - 0.2) * homes["WallArea"] * 50.4 / homes["HSMainSystemEfficiency"] * 100
    assert 0.5 < (saved / physics).median() < 2


@pytest.mark.parametrize("goal", ["energy", "labels"])
def test_money_is_not_spent_on_noise(rater, portfolio, goal):
    rows = plan(rater, portfolio, only(walls=WALLS), PLENTY, goal=goal).frame.query("measures != ''")
    assert rows["share_saved"].min() >= 0.01
    assert goal == "energy" or rows["rating_before"].min() > 300


def test_a_certificate_from_before_the_works_is_brought_up_to_date(rater, certificates):
    old = certificates.query("wall_u > 1.5 and roof_u > 1").head(60)
    saved = 62 * (old["wall_u"] - 0.25) * old["wall_area"] / old["boiler_efficiency"] * 100
    true = old["kwh_m2"] - saved / old["total_floor_area"]
    for table in old, old.drop(columns=["label", "kwh_m2"]):
        result = plan(rater, table.assign(wall_u=0.25), only(roof=ROOF), PLENTY, goal="labels")
        assert (result.frame["rating_before"] / true - 1).abs().median() < 0.1
        assert result.frame["chance_lifted"].sum() <= (true > 350).sum() < (old["label"] >= "F").sum() / 2
        assert "changed_since_certified" in {note.code for note in result.notes}
    renewed = plan(rater, old.assign(wall_u=0.25, kwh_m2=true), only(roof=ROOF), PLENTY)
    assert renewed.frame["rating_before"].to_numpy() == pytest.approx(true)


def test_improving_a_building_never_makes_its_certified_label_worse(certificates):
    register = certificates[["id", "label", "year_built", "window_u", "roof_u"]]
    homes = register.query("label < 'F'").drop(columns="label")
    better = homes.assign(window_u=homes["window_u"].clip(upper=1.4))
    roof = {"set": {"roof_u": 0.15}, "fixed_cost": 1}
    assert (
        plan(Rater("label", id="id").fit(register), better, only(roof=roof), PLENTY, goal="labels").cost == 0
    )


def test_a_plan_says_when_the_portfolio_is_unlike_the_register(rater, portfolio):
    result = plan(rater, portfolio.assign(wall_area=portfolio["wall_area"] * 10.76), only(roof=ROOF), 1e4)
    assert "shifted_column" in {note.code for note in result.notes}
    assert (result.frame["unusual"] != "").mean() > 0.9


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("co2_tonnes", "tonnes of CO₂"),
        ("GHGEmissions(MetricTonsCO2e)", "tonnes of CO₂"),
        ("tCO2e", "tonnes of CO₂"),
        ("kg_co2", "kg of CO₂"),
        ("NaturalGas(therms)", "therms"),
        ("use MMBtu", "MMBtu"),
        ("use (MWh)", "MWh"),
        ("thermal kWh", "kWh"),
    ],
)
def test_the_unit_comes_from_the_header(header, unit):
    assert unit_named(header) == unit


def test_units_do_not_change_the_saving(certificates, portfolio, rater):
    def in_feet(table):
        areas = table.filter(like="area")
        return table.drop(columns=areas.columns).join((areas * 10.7639).add_suffix("_sqft"))

    totals = certificates.assign(kwh=certificates["kwh_m2"] * certificates["total_floor_area"])
    expected = plan(rater, portfolio, only(walls=WALLS), 2e5).value
    feet = plan(
        Rater("label", "kwh_m2").fit(in_feet(certificates)), in_feet(portfolio), only(walls=WALLS), 2e5
    )
    whole = plan(Rater(rating="kwh").fit(totals.drop(columns="label")), portfolio, only(walls=WALLS), 2e5)
    assert feet.value == pytest.approx(expected, rel=0.05)
    assert whole.value == pytest.approx(expected, rel=0.25)


def test_a_switch_of_fuel_works_for_codes_and_for_fuels_that_the_register_lacks(
    certificates, portfolio, rater
):
    emissions = {"column": "fuel", "factors": {"1": 0.2, "2": 0.4, "gas": 0.2, "coal": 0.4}}
    register, homes = (t.assign(fuel=t["fuel"].map({"gas": 1, "oil": 2})) for t in (certificates, portfolio))
    cases = [
        (Rater("label", "kwh_m2").fit(register), homes, 1),
        (rater, portfolio.replace("oil", "coal"), "gas"),
    ]
    for fitted, table, fuel in cases:
        measures = only(switch={"set": {"fuel": fuel}, "fixed_cost": 1}) | {"emissions": emissions}
        rows = plan(fitted, table, measures, PLENTY, goal="co2").frame
        use = (rows["rating_before"] * portfolio["total_floor_area"])[portfolio["fuel"] == "oil"]
        assert rows["co2_saved"].sum() == pytest.approx(0.2 * use.sum(), rel=0.03)


def test_what_is_withheld_or_doubtful_is_said(rater, truth):
    homes = truth.head(60).assign(wall_u=truth["wall_u"].where(truth.index % 2 == 0))
    homes.loc[1000, "kwh_m2"] = 88_888
    measures = only(
        walls=WALLS | {"where": {"type": ["detached", "semi detached"], "label": ["F1", "G", "e"]}},
        boiler={"set": {"efficiency": 78}, "fixed_cost": 1},
        pump={"set": {"efficiency": 300}, "fixed_cost": 1e12},
    )
    result = plan(rater, homes, measures, PLENTY)
    assert {"measure_withheld", "no_such_value", "wild_rating", "few_examples"} <= {
        note.code for note in result.notes
    }
    assert result.frame["rating_before"].max() < 1000
    assert set(homes["boiler_efficiency"][result.frame["measures"].str.contains("boiler")]) == {65}
    assert set(homes["label"][result.frame["measures"].str.contains("walls")]) <= set("EFG")


@pytest.mark.parametrize("code", [0, -1])
def test_a_rating_that_stands_for_none_is_as_a_blank(rater, portfolio, code):
    blank, coded = (
        plan(rater, portfolio.assign(kwh_m2=each), only(walls=WALLS), 1e5) for each in (np.nan, code)
    )
    pd.testing.assert_frame_equal(coded.frame, blank.frame)


@pytest.mark.parametrize("column", ["kwh_m2", "total_floor_area"])
def test_a_lost_decimal_mark_does_not_swell_the_savings(certificates, column):
    right = certificates.head(400)
    wrong = right.copy()
    wrong.loc[right["wall_u"].idxmax(), column] *= 100
    values = [
        plan(Rater("label", "kwh_m2", id="id").fit(each), each, only(walls=WALLS), 5e5).value
        for each in (right, wrong)
    ]
    assert values[1] == pytest.approx(values[0], rel=0.1)


def test_a_building_that_gives_much_of_the_gain_is_named(rater, portfolio):
    homes = portfolio.query("wall_u > 1").head(12).copy()
    homes.loc[homes.index[0], ["total_floor_area", "wall_area"]] = 1500
    notes = plan(rater, homes, only(walls=WALLS), PLENTY).notes
    assert [homes["id"].iloc[0] in note.message for note in notes if note.code == "dominant_building"] == [
        True
    ]


def test_efficiencies_typed_as_fractions_in_both_files_are_no_change(certificates):
    homes = certificates.head(400).astype({"boiler_efficiency": float})
    homes.loc[:4, "boiler_efficiency"] /= 100
    result = plan(Rater("label", "kwh_m2", id="id").fit(homes), homes, only(walls=WALLS), 1e5)
    np.testing.assert_allclose(result.frame["rating_before"], homes["kwh_m2"])
