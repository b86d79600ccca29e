import numpy as np
import pandas as pd
import pytest

from casecast import CasecastError, Rater
from casecast.buildings.certificates.columns import Column, ColumnReader
from casecast.buildings.certificates.identity import dates_certificate, identifies, latest
from casecast.buildings.certificates.roles import natural_sign, recognise
from casecast.tables.table import Table

SERIALS = np.tile(np.random.default_rng(0).choice(9000, 400, replace=False), 3)


@pytest.mark.parametrize(
    "name",
    [
        "UPRN",
        "Property Code",
        "Adres",
        "Addr1",
        "Objektnummer",
        "bagverblijfsobjectid",
        "PROPREF",
        "numero_dpe",
        "House No",
    ],
)
def test_ids_are_known_though_they_repeat(name):
    assert identifies(pd.Series(SERIALS, name=name))


def test_ids_are_known_by_their_values_and_characteristics_are_not():
    assert identifies(pd.Series([f"K{each}x" for each in SERIALS], name="x"))
    assert identifies(pd.Series(SERIALS + 4_000_000, name="x"))
    for name, values in {
        "Compactness index": SERIALS / 7,
        "Number of flats": SERIALS % 200,
        "WallTypeId": SERIALS % 9,
        "Date built": 1850 + SERIALS % 170,
        "volume": [f"{each},5" for each in SERIALS],
    }.items():
        column = pd.Series(values, name=name)
        assert not identifies(column) and not dates_certificate(column), name


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [
        ("Wohnfläche u. Nutzfläche", "Grundstücksfläche"),
        ("Energiebezugsfläche", "Gebäudehüllfläche"),
        ("Total floor area", "Total envelope area"),
        ("GIA", "Heat loss area"),
        ("Surface habitable", "Surface parcelle"),
        ("floor_area", "catchment_area"),
    ],
)
def test_the_reference_area_is_floor_space(smaller, larger):
    assert recognise([Column(smaller, np.ones(5)), Column(larger, np.full(5, 9.0))], {})["area"] == smaller


def test_directions():
    signs = {"Umur": 1, "Uw": 1, "U-Wert Dach": 1, "wall u (W/m2K)": 1, "Loft insulation (mm)": -1}
    signs |= dict.fromkeys(["Wall insulation missing", "Wall insulation lambda", "U.S. region"], 0)
    assert {name: natural_sign(name) for name in signs} == signs


def test_words_among_measurements_and_bands_of_years():
    table = {
        "wall_u": ["0.3", "not surveyed", "1.5", "not surveyed", "2.1", "0.25", "1.1"],
        "Build Date": ["Pre-1919", "1930-1950", "1980-01-01", "1975", "01.02.2003", "?", "1890s"],
    }
    reader = ColumnReader(Table.from_frame(pd.DataFrame(table)), None)
    np.testing.assert_equal(reader.column("wall_u").values, [0.3, np.nan, 1.5, np.nan, 2.1, 0.25, 1.1])
    np.testing.assert_equal(reader.column("Build Date").values, [1909, 1940, 1980, 1975, 2003, np.nan, 1890])


@pytest.mark.parametrize(
    "name", ["EPC date", "Building inspection date", "Valid from", "Pand_opnamedatum", "EPC Year"]
)
def test_the_certificates_own_date_decides(name):
    dates = [2021, 2015] if "Year" in name else ["2021-03-01", "2015-03-01"]
    cells = pd.DataFrame({"id": [7, 7], "Boiler install date": ["2001-01-01", "2009-01-01"], name: dates})
    assert list(latest(cells, "id", None, None)[0]) == [True, False]


def test_a_leak_over_an_area_with_an_unknown_name(certificates):
    register = certificates[["label", "type"]].assign(
        q=certificates["total_floor_area"], z=certificates.eval("kwh_m2 * total_floor_area")
    )
    with pytest.raises(CasecastError, match=r"'z' \(divided by 'q'"):
        Rater().fit(register).rate(register)


def test_tax_bands_are_not_energy_labels(certificates):
    register = certificates.drop(columns="label").assign(council_tax_band=list("ABCDE") * 300)
    assert Rater(rating="kwh_m2").fit(register).register.label is None


def test_the_order_of_columns_changes_nothing_and_a_lost_one_is_named(certificates, portfolio):
    first, second = (
        Rater("label").fit(table.head(200)) for table in (certificates, certificates.iloc[:, ::-1])
    )
    pd.testing.assert_frame_equal(first.rate(portfolio).frame, second.rate(portfolio).frame)
    assert (
        "'wall_u'"
        in {note.code: note.message for note in first.rate(portfolio.drop(columns="wall_u")).notes}[
            "columns_lost"
        ]
    )
