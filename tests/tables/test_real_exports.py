"""Public downloads, as their publishers serve them."""

import json

import pytest

from casecast import read_table


def test_each_series_is_read_rightly_and_can_be_forecast(real_data, casecast_command):
    cases = json.loads((real_data.parent / "exports" / "cases.json").read_text(encoding="utf-8"))
    assert cases
    for name, case in cases.items():
        arguments = [real_data / "exports" / name, *case["args"]]
        read = json.loads(casecast_command("inspect", *arguments, "--json").out)
        assert read["values"] == pytest.approx(case["values"], abs=case.get("slack", 0)), name
        assert read["mean"] == pytest.approx(case["mean"], rel=0.002), name
        assert (read["step_s"], read["first"][:16]) == (case["step_s"], case["first"]), name
        forecast = casecast_command("forecast", *arguments)
        assert (forecast.status, forecast.out.count("\n")) == (0, 1 + 86400 // case["step_s"]), name


@pytest.mark.parametrize(
    ("name", "column", "first"),
    [
        ("en_epc_bulk_extract.csv", "CO2_EMISSIONS_POTENTIAL", 2.8),
        ("fr_dpe-v2-logements-neufs.csv", "Version_DPE", 2.3),
        ("ie_ber_BERPublicsearch.txt", "BerRating", 159.47),
        ("us_seattle_2016.csv", "PropertyGFATotal", 88434),
    ],
)
def test_registers_have_numbers_as_numbers(real_data, name, column, first):
    frame = read_table(real_data / "exports" / name)
    assert (len(frame), frame[column][0]) == (300, first)
    for _, cells in frame.select_dtypes(exclude="number").items():
        assert cells.dropna().str.fullmatch(r"-?[\d,.]+").mean() < 0.8
