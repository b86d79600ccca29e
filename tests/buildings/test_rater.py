import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, f1_score

import casecast
from casecast import CasecastError, Rater
from casecast.buildings.certificates.physics import derive
from casecast.simulation import simulated_homes

CHANCES = [f"p_{letter}" for letter in "ABCDEFG"]


def codes(rated):
    return {note.code for note in rated.notes}


def test_estimates_and_ranges_hold_on_new_buildings(rater, portfolio, truth):
    rated = rater.rate(portfolio)
    frame = rated.frame
    assert frame.index.equals(portfolio.index)
    assert frame[CHANCES].sum(axis=1).to_numpy() == pytest.approx(1)
    assert (frame["label"] == truth["label"]).mean() > 0.72
    assert truth["label"].between(frame["label_best"], frame["label_worst"]).mean() >= 0.88
    assert 0.85 < truth["kwh_m2"].between(frame["rating_low"], frame["rating_high"]).mean() < 0.96
    assert rated.stock.to_numpy() == pytest.approx(truth["label"].value_counts().sort_index(), abs=14)
    assert rated.importance.index[0].startswith("heat loss per m²")


def test_the_ranking(rater, portfolio, truth):
    frame = rater.rate(portfolio).frame.sort_values("priority")
    assert list(frame["priority"]) == list(range(1, 401))
    assert frame["chance_f_or_g"].head(60).is_monotonic_decreasing
    assert (frame["in_worst_16"].sum(), frame["in_worst_26"].sum()) == (64, 104)
    assert frame.loc[truth["label"] >= "F", "in_worst_16"].mean() > 0.95
    excess = (truth["kwh_m2"] - np.median(rater.register.ratings)).clip(0) * truth["total_floor_area"]
    assert frame["excess_energy"].sum() == pytest.approx(excess.sum(), rel=0.08)
    assert frame["excess_energy"].idxmax() == frame["priority_by_energy"].idxmin()
    assert frame.nlargest(10, "visit_value")["priority"].between(45, 130).all()


@pytest.mark.parametrize("column", ["wall_u", "roof_u", "window_u"])
def test_insulating_never_worsens_an_estimate_even_with_gaps(rater, portfolio, column):
    holed = portfolio.assign(year_built=portfolio["year_built"].mask(portfolio.index % 3 == 0))
    before, after = (rater.rate(holed.assign(**{column: holed[column] * f})).frame for f in (1, 0.8))
    assert (after[CHANCES].cumsum(axis=1) >= before[CHANCES].cumsum(axis=1) - 1e-12).all(axis=None)
    assert (after["label"] <= before["label"]).all()
    assert (after["rating"] <= before["rating"] + 1e-9).all()
    assert after["rating"].mean() < before["rating"].mean()


def test_ordered_words_are_monotone_too(certificates, portfolio):
    def worded(table):
        walls = pd.cut(table["wall_u"], [0, 0.4, 1.2, 9], labels=["Full", "Partial", "None"])
        return table.drop(columns="wall_u").assign(walls=walls.astype(str))

    rater = Rater("label", roles={"ordered": {"walls": ["none", "partial", "full"]}}).fit(
        worded(certificates)
    )
    bare, full = (rater.rate(worded(portfolio).assign(walls=word)).frame for word in ("None", "FULL"))
    assert (full["chance_f_or_g"] <= bare["chance_f_or_g"] + 1e-12).all()
    assert (full["label"] < bare["label"]).mean() > 0.5


def test_a_gap_that_the_register_never_has_is_not_read_as_zero(rater, portfolio):
    few = portfolio[portfolio["wall_u"] > 1.6].head(15)
    known, unknown, zero = (rater.rate(few.assign(wall_u=u)).frame for u in (few["wall_u"], np.nan, 0))
    assert (unknown["rating"] - known["rating"]).abs().mean() < (
        zero["rating"] - known["rating"]
    ).abs().mean() / 2


@pytest.mark.parametrize("holed_register", [False, True])
def test_a_partly_surveyed_stock_does_as_well_as_without_those_columns(
    certificates, portfolio, truth, holed_register
):
    surveyed, is_blank = ["wall_u", "roof_u", "window_u", "boiler_efficiency"], portfolio.index % 2 == 0
    register = certificates.copy()
    if holed_register:  # there, a blank is a sign of the best homes
        register.loc[register["kwh_m2"].nsmallest(40).index, surveyed] = np.nan
    rater, holed = Rater("label", "kwh_m2").fit(register), portfolio.copy()
    holed.loc[is_blank, surveyed] = np.nan
    rated, homes = rater.rate(holed), truth[is_blank]
    blank, whole = rated.frame[is_blank], rater.rate(portfolio).frame
    without = (
        Rater("label", "kwh_m2").fit(certificates).rate(portfolio.drop(columns=surveyed)).frame[is_blank]
    )

    assert "blank_cells" in codes(rated)
    assert 0.84 < homes["kwh_m2"].between(blank["rating_low"], blank["rating_high"]).mean() < 0.96
    assert blank["chance_f_or_g"].sum() == pytest.approx(without["chance_f_or_g"].sum(), rel=0.2)
    errors = [(each["rating"] - homes["kwh_m2"]).abs().mean() for each in (blank, without)]
    assert errors[0] < 1.1 * errors[1]
    pd.testing.assert_frame_equal(*(each.loc[~is_blank, :"rating_high"] for each in (rated.frame, whole)))


def test_one_unsurveyed_house_is_not_taken_for_the_registers_blank_ones(certificates, portfolio):
    surveyed, register = ["wall_u", "roof_u", "window_u"], certificates.copy()
    register.loc[register["year_built"].nlargest(60).index, surveyed] = np.nan
    house = portfolio.nsmallest(1, "year_built").assign(**dict.fromkeys(surveyed, np.nan))
    rater = Rater("label", "kwh_m2").fit(register)
    blank, without = (rater.rate(each).frame for each in (house, house.drop(columns=surveyed)))
    ends = ["rating_low", "rating", "rating_high"]
    assert blank[ends].to_numpy() == pytest.approx(without[ends].to_numpy(), rel=0.15)


def test_the_order_of_rows_with_blanks_changes_nothing(rater, portfolio):
    holed = portfolio.mask(np.random.default_rng(0).random(portfolio.shape) < 0.1).head(60)
    forward, backward = (rater.rate(each).frame.loc[:, :"rating_high"] for each in (holed, holed[::-1]))
    pd.testing.assert_frame_equal(forward, backward[::-1])


def test_an_efficiency_may_be_a_fraction_in_either_file(certificates, rater, portfolio):
    def as_fraction(table):
        return table.assign(boiler_efficiency=table["boiler_efficiency"] / 100)

    of_fractions = Rater("label", "kwh_m2").fit(as_fraction(certificates))
    for each in rater, of_fractions:
        percent, fraction = (
            each.rate(table).frame["rating"] for table in (portfolio, as_fraction(portfolio))
        )
        assert (percent / fraction - 1).abs().max() < 1e-9


def test_ranges_stay_on_the_scale(certificates, portfolio):
    table = certificates[["year_built", "type"]]
    points = (150 - certificates["kwh_m2"] / 3).clip(1, 100).round()
    scored = Rater(rating="score", better="high").fit(table.assign(score=points)).rate(portfolio).frame
    assert scored["rating_high"].max() == 100 and scored["rating_low"].min() >= 1
    oil = (certificates["kwh_m2"] - 150).clip(0)
    assert (
        Rater(rating="oil_kwh_m2").fit(table.assign(oil_kwh_m2=oil)).rate(portfolio).frame["rating_low"].min()
        == 0
    )


def test_a_register_with_every_building_twice_finds_no_more_oddities(certificates, portfolio):
    again = certificates.assign(wall_area=certificates["wall_area"] * 1.01)
    rated = Rater("label", "kwh_m2").fit(pd.concat([certificates, again])).rate(portfolio)
    assert (rated.frame["unusual"] != "").mean() < 0.05


def test_a_zero_area_is_missing(rater, portfolio):
    zero, blank = (rater.rate(portfolio.head(9).assign(total_floor_area=area)) for area in (0, np.nan))
    pd.testing.assert_frame_equal(zero.frame, blank.frame)
    assert "impossible_values" in codes(zero)


def test_unusual_buildings_are_flagged(rater, portfolio):
    odd = portfolio.head(30).copy()
    odd.loc[1000, "wall_u"], odd.loc[999, "type"] = 9, "castle"
    rated = rater.rate(odd)
    assert list(rated.frame["unusual"].head(2)) == ["wall_u out of range", "new value of type"]
    assert (rated.frame["unusual"].tail(28) == "").mean() > 0.9
    in_feet = rater.rate(portfolio.assign(total_floor_area=portfolio["total_floor_area"] * 10.76))
    assert "shifted_column" in codes(in_feet)


def test_explanations(rater, certificates):
    home = certificates.query("wall_u > 2.2 and roof_u < 0.3").head(1)
    why = rater.explain(home.drop(columns=["label", "kwh_m2"]), count=3)
    assert list(why.similar.index) == list(why.drivers.index) == [home.index[0]] * 3
    nearest = why.similar.iloc[0]
    assert (nearest["certificate"], nearest["rating"]) == tuple(home[["id", "kwh_m2"]].iloc[0])
    assert nearest["similarity"] == pytest.approx(1, abs=1e-5)
    first = why.drivers.iloc[0]
    assert first["column"] == "wall_u" and first["classes"] > 0.5 and first["rating_effect"] > 40


def test_only_shared_columns_are_used_and_never_ids_or_addresses(certificates, portfolio):
    def labelled(table):
        return table.assign(
            Address="1 Main St", ref_no=range(len(table)), lodged="2020-03-01", postcode=table["type"]
        )

    rater = Rater().fit(labelled(certificates))
    rated = rater.rate(
        labelled(portfolio)[["id", "Address", "ref_no", "lodged", "postcode", "year_built", "type"]]
    )
    assert list(rated.importance.index) == ["year_built", "type"]
    assert {"label_found", "columns_barred"} <= codes(rated)
    assert rated.frame["rating"].isna().all()


@pytest.mark.parametrize(
    ("leak", "words"),
    [
        (lambda t: t["kwh_m2"] * 0.2, "rank correlation 1.00"),
        (lambda t: t["kwh_m2"] * t["total_floor_area"], "divided by"),
        (lambda t: t["label"].map(dict(zip("ABCDEFG", "qwertyu", strict=True))), "follows from it"),
        (lambda t: np.where(t["label"] >= "F", "yes", "no"), "follows from it"),
    ],
)
def test_a_column_that_gives_the_label_away_stops_the_run(certificates, truth, leak, words):
    register, homes = (table.assign(extra=leak(table)) for table in (certificates.head(600), truth))
    with pytest.raises(CasecastError, match=f"'extra' .{words}"):
        Rater("label", "kwh_m2").fit(register).rate(homes)
    assert "extra" not in Rater("label", "kwh_m2").fit(register).rate(truth).importance
    assert "extra" in Rater("label", "kwh_m2", trust=["extra"]).fit(register).rate(homes).importance


def test_grades_fold_and_points_may_fall_as_labels_worsen(certificates, portfolio, truth):
    graded = certificates["label"].map(
        {"A": "a++", "B": "B2", "C": " C1", "D": "D", "E": "E+", "F": "f", "G": "G"}
    )
    register = certificates.assign(label=graded, sap=100 - certificates["kwh_m2"] / 7)
    frame = Rater("label", "sap").fit(register).rate(portfolio).frame
    assert (frame["label"] == truth["label"]).mean() > 0.7
    assert (frame["rating"] - (100 - truth["kwh_m2"] / 7)).abs().median() < 2.5
    assert (frame["rating_low"] < frame["rating_high"]).all()
    assert frame["excess_energy"].isna().all()


def test_absent_and_rare_classes(certificates, portfolio):
    register = pd.concat(
        [certificates.query("label in ['B', 'D']").head(60), certificates.query("label == 'G'").head(1)]
    )
    rated = Rater("label").fit(register).rate(portfolio)
    assert set(rated.frame["label"]) | set(rated.frame["label_best"]) <= set("BDG")
    assert (rated.frame[["p_A", "p_C", "p_E", "p_F"]] == 0).all(axis=None)
    assert {"absent_classes", "rare_classes"} <= codes(rated)
    assert rated.validation.summary["buildings"] == 61


def test_the_latest_certificate_counts(certificates, portfolio):
    new = certificates.head(300).assign(lodgement_date="02/01/2021")
    old = new.assign(lodgement_date="25/12/2020", label="G", kwh_m2=600)
    both, alone = (
        Rater("label", "kwh_m2", id="id").fit(table).rate(portfolio) for table in (pd.concat([new, old]), new)
    )
    pd.testing.assert_frame_equal(both.frame, alone.frame)


@pytest.mark.parametrize("id", ["building_id", None])
def test_repeats_do_not_flatter_the_validation(id):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.random((150, 3)), columns=list("xyz")).assign(
        label=random.choice(list("BCDE"), 150)
    )
    register = pd.concat([noise.assign(building_id=range(7000, 7150))] * 6)
    if id:
        register["x"] += random.normal(0, 1e-4, len(register))
    else:
        del register["building_id"]
    assert Rater("label").fit(register).rate(noise).validation.summary["accuracy"] < 0.4


def test_new_certificates_without_ids_do_not_narrow_the_ranges():
    random = np.random.default_rng(0)
    homes = pd.DataFrame(random.random((900, 3)), columns=list("xyz"))
    homes["kwh_m2"] = 100 + 100 * homes["x"] + random.normal(0, 20, 900)
    certified, others = homes[:300], homes[300:]
    register = pd.concat([certified.assign(z=random.random(300)) for _ in range(6)])
    rated = Rater(rating="kwh_m2").fit(register).rate(others[list("xyz")]).frame
    assert others["kwh_m2"].between(rated["rating_low"], rated["rating_high"]).mean() > 0.85


def test_validation_scores_agree_with_scikit_learn(certificates, portfolio):
    validation = Rater("label", "kwh_m2").fit(certificates.head(400)).rate(portfolio).validation
    true, label = validation.frame["true_label"], validation.frame["label"]
    assert (validation.confusion.to_numpy() == confusion_matrix(true, label)).all()
    assert validation.f1.to_numpy() == pytest.approx(f1_score(true, label, average=None))
    distances = (true.map(ord) - label.map(ord)).abs()
    assert validation.summary["distance"] == pytest.approx(distances.mean())
    assert distances[validation.misses.index[0]] == distances.max()


def test_without_labels_the_rating_alone_ranks(certificates, portfolio, truth):
    rated = Rater(rating="kwh_m2").fit(certificates.drop(columns="label")).rate(portfolio)
    frame = rated.frame.sort_values("priority")
    assert frame[["label", *CHANCES]].isna().all(axis=None)
    assert frame["rating"].is_monotonic_decreasing
    assert frame["rating"].corr(truth["kwh_m2"]) > 0.95


def test_a_saved_rater_rates_the_same(rater, portfolio, tmp_path):
    holed = portfolio.assign(storeys=portfolio["storeys"].mask(portfolio.index % 2 == 0))
    before = rater.rate(holed).frame
    rater.save(tmp_path / "m.casecast")
    pd.testing.assert_frame_equal(
        casecast.load(tmp_path / "m.casecast").rate(holed).frame, before, check_exact=True
    )


def test_the_papers_protocol(portfolio, truth, tmp_path, monkeypatch):
    from casecast.buildings.rating import candidates, protocol

    assert len(candidates.CANDIDATES) == 23
    for slow in "HistGradientBoosting", "GradientBoosting", "RandomForest", "ExtraTrees":
        monkeypatch.delitem(candidates.CANDIDATES, slow)
    monkeypatch.setattr(protocol, "SEARCHES", 2)
    monkeypatch.setattr(protocol, "find_spec", lambda name: None)
    rater = Rater("label", protocol="paper").fit(simulated_homes(900))
    rated = rater.rate(portfolio)
    assert rated.screening["classifier"].iloc[-1] == "Dummy"
    assert (rated.screening["stage"] == "tuned").sum() == 2
    assert (rated.frame["label"].clip("B") == truth["label"].clip("B")).mean() > 0.55
    assert {"paper_protocol", "no_catboost"} <= codes(rated)
    rater.save(tmp_path / "m.casecast")
    pd.testing.assert_frame_equal(casecast.load(tmp_path / "m.casecast").rate(portfolio).frame, rated.frame)


def test_derived_quantities_by_hand():
    given = {"storeys": 3, "footprint": 100, "perimeter": 40, "storey_height": 3, "wall_u": 1, "roof_u": 0.5}
    derived = derive({role: np.array([value], float) for role, value in given.items()})
    assert derived["reference area"] == 300
    assert derived["envelope factor"] == pytest.approx((40 * 3 * 3 + 2 * 100) / 300)
    assert derived["heat loss per m²"] == pytest.approx((360 + 50) / 300)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t.assign(label=t["label"].mask(t.index == 4, "Z9")), {}, "'Z9' in row 5"),
        (lambda t: t.head(12), {}, "12 usable certificates; give at least 30"),
        (lambda t: t.assign(label="C"), {}, "Every certificate has the label C"),
        (lambda t: t[["label"]].assign(other=t["wall_u"]), {}, "shares no usable column"),
        (lambda t: t, {"label": "lable"}, "did you mean 'label'"),
        (lambda t: t, {"rating": "storeys"}, "hardly follows the labels"),
        (lambda t: t, {"roles": {"area": "type"}}, "'type' holds text"),
        (lambda t: t, {"roles": {"aera": "type"}}, "not a choice"),
        (lambda t: t.assign(second=t["label"]), {"label": None}, "choose one with --label"),
        (
            lambda t: t.drop(columns="label").assign(score=t["kwh_m2"]),
            {"label": None, "rating": "score"},
            "--better",
        ),
        (lambda t: t.assign(size=t["wall_area"]), {"features": ["size"]}, "portfolio lacks 'size'"),
    ],
)
def test_bad_input(certificates, portfolio, change, settings, message):
    with pytest.raises(CasecastError, match=message):
        Rater(**{"label": "label"} | settings).fit(change(certificates.head(200))).rate(portfolio)


def test_real_registers(real_data):
    table = pd.read_csv(real_data / "buildings" / "fr_national.csv.gz")
    with pytest.raises(CasecastError, match=r"'conso_5_usages_ep' \(divided by"):
        Rater("etiquette_dpe", features=["surface_habitable_logement", "conso_5_usages_ep"]).fit(table)
    table = pd.read_csv(real_data / "buildings" / "us_seattle.csv.gz")
    rater = Rater(
        rating="SiteEUI(kBtu/sf)", features=["PrimaryPropertyType", "YearBuilt", "PropertyGFATotal"]
    )
    test = table.query("split == 'test'")
    frame = rater.fit(table.query("split == 'train'")).rate(test).frame
    assert frame["priority"].corr(test["SiteEUI(kBtu/sf)"], "spearman") < -0.55


def test_fuels_that_together_give_the_rating_away_stop_the_run(certificates):
    register = certificates.head(600)
    parts = (
        np.random.default_rng(0).dirichlet([1, 1, 1], 600).T
        * (register["kwh_m2"] * register["total_floor_area"]).to_numpy()
    )
    register = register.assign(**dict(zip(["Gas(kWh)", "Power(kWh)", "Steam(kBtu)"], parts, strict=True)))
    with pytest.raises(CasecastError, match=r"'Gas.kWh.' .with others.*Power.*Steam"):
        Rater("label", "kwh_m2").fit(register).rate(register.head(20))


def test_a_label_for_emissions_stops_the_run(certificates):
    register = certificates.head(600)
    others = register["label"].sample(frac=1, random_state=0).to_numpy()
    register = register.assign(co2_label=register["label"].where(register.index % 3 > 0, others))
    with pytest.raises(CasecastError, match="'co2_label'"):
        Rater("label", "kwh_m2").fit(register).rate(register.head(20))


@pytest.mark.parametrize("id", ["id", None])
def test_a_building_with_two_certificate_numbers_and_spellings_stays_on_one_side(certificates, portfolio, id):
    once = certificates.head(300)
    streets = [f"{number} High {street}" for street in ("St", "Street") for number in range(300)]
    streets[300:330] = streets[:30]
    twice = pd.concat([once, once]).assign(id=[f"cert{number}" for number in range(600)], address=streets)
    groups = Rater("label", "kwh_m2", id=id).fit(twice).rate(portfolio).model.groups
    np.testing.assert_array_equal(groups[:300], groups[300:])
    assert len(set(groups)) > 280


def test_a_zero_rating_that_the_label_belies_is_missing(certificates):
    register = certificates.head(600)
    unknown = (register.index % 10 == 0) & (register["label"] > "A")
    rater = Rater("label", "kwh_m2").fit(register.assign(kwh_m2=register["kwh_m2"].mask(unknown, 0)))
    np.testing.assert_array_equal(np.isnan(rater.register.ratings), unknown)
