import gzip
import io
import json
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from casecast import CasecastError, Fleet, Forecaster, backtest
from casecast.cli import fleet as fleet_command
from casecast.fleet import jobs, sources
from casecast.tables.formats import pieces

QUICK = ["--target", "load", "--series", "meter", "--members", "ridge", "--jobs", "1"]


def model(**settings):
    return Forecaster("load", series="meter", members="ridge", **settings)


@pytest.fixture(scope="module")
def together(meters):
    return model().fit(meters).predict(meters).frame


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fleet_command, "MOST_HELD", 5)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 40_000)
    monkeypatch.setattr(sources, "_BUCKET_BYTES", 60_000)
    monkeypatch.setattr(sources, "_MOST_ROWS_READ", 1000)


def assert_alike(text, expected):
    found = pd.read_csv(io.StringIO(text), parse_dates=["time"])
    assert found[["series", "time"]].values.tolist() == expected[["series", "time"]].values.tolist()
    np.testing.assert_allclose(found.iloc[:, 3:], expected.iloc[:, 3:], rtol=1e-6)


def german(meters):
    return "Zähler der Stadt\n\n" + meters.to_csv(
        sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", index=False
    )


LAYOUTS = {
    "csv by time": lambda meters, path: meters.sort_values("time").to_csv(path, index=False),
    "cp1252 with a title": lambda meters, path: path.write_bytes(german(meters).encode("cp1252")),
    "utf-16": lambda meters, path: path.write_bytes(german(meters).encode("utf-16")),
    "gzip": lambda meters, path: path.write_bytes(gzip.compress(meters.to_csv(index=False).encode())),
    "workbook": lambda meters, path: meters.to_excel(path, index=False, engine="openpyxl"),
    "parquet by meter": lambda meters, path: meters.set_index("time").to_parquet(path, row_group_size=500),
    "parquet by time": lambda meters, path: meters.sort_values("time").to_parquet(path, row_group_size=500),
    "folders by meter": lambda meters, path: meters.to_parquet(path, partition_cols=["meter"], index=False),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_what_one_model_of_all_meters_gives(
    layout, meters, together, casecast_command, tmp_path
):
    LAYOUTS[layout](meters, tmp_path / "in.xlsx")
    run = casecast_command("forecast", "in.xlsx", *QUICK)
    assert (run.status, "Forecast 12 meters." in run.err) == (0, True)
    assert_alike(run.out, together)
    assert [path.name for path in tmp_path.iterdir()] == ["in.xlsx"]


def test_files_without_a_series_column_are_a_meter_each(meters, together, tmp_path):
    (tmp_path / "in").mkdir()
    for name, rows in meters.groupby("meter"):
        rows.drop(columns="meter").to_parquet(f"in/{name}.parquet")
    result = Fleet("in", n_jobs=2).forecast(Forecaster("load", members="ridge"), "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), together, check_dtype=False)
    assert result.notes[0].code == "meter_a_file"


@pytest.mark.parametrize("names_meters", [False, True])
def test_the_future_is_shared_or_each_meters_own(names_meters, meters, casecast_command):
    cut = meters["time"].max() - pd.Timedelta("23h")
    history, future = meters[meters["time"] < cut], meters[meters["time"] >= cut].drop(columns="load")
    future = future if names_meters else future[:24].drop(columns="meter")
    history.to_csv("in.csv", index=False)
    future.to_csv("future.csv", index=False)
    run = casecast_command("forecast", "in.csv", *QUICK, "--future", "future.csv")
    assert_alike(run.out, model(known="temp").fit(history).predict(history, future).frame)


def test_the_future_may_name_the_files_of_a_folder(meters, casecast_command, tmp_path):
    meters, cut = meters[meters["meter"] < "m03"], meters["time"].max() - pd.Timedelta("23h")
    history, future = meters[meters["time"] < cut], meters[meters["time"] >= cut].drop(columns="load")
    (tmp_path / "in").mkdir()
    for name, rows in history.groupby("meter"):
        rows.drop(columns="meter").to_parquet(tmp_path / "in" / f"{name}.parquet", index=False)
    future.to_csv("future.csv", index=False)
    unnamed = casecast_command("forecast", "in", "--target", "load", "--jobs", "1", "--future", "future.csv")
    assert "future's table" in unnamed.err and "--series 'meter'" in unnamed.err
    run = casecast_command("forecast", "in", *QUICK, "--future", "future.csv")
    assert_alike(run.out, model(known="temp").fit(history).predict(history, future).frame)


@pytest.mark.parametrize("source", ["folder", "file"])
@pytest.mark.parametrize(
    ("options", "cure"),
    [("--known=temp", "supply them with --future"), ("--what-if=temp=+5", "add it to --known")],
)
def test_a_missing_future_is_refused_before_any_fit(
    options, cure, source, folder, casecast_command, monkeypatch
):
    fitted = []
    monkeypatch.setattr("casecast.forecast.forecaster.SeriesModel", lambda *given: fitted.append(given))
    path = folder if source == "folder" else folder / "m00.parquet"
    run = casecast_command("forecast", path, *QUICK, options)
    assert (run.status, fitted) == (2, [])
    assert cure in " ".join(run.err.split())


def test_bad_meters_are_named_and_the_rest_go_on(meters, together, casecast_command, tmp_path, monkeypatch):
    meters.to_parquet("in", partition_cols=["meter"], index=False)
    next((tmp_path / "in/meter=m01").iterdir()).write_bytes(b"PAR1 cut short")
    own = dict(iter(meters.groupby("meter")))
    own["m02"][:30].to_parquet(next((tmp_path / "in/meter=m02").iterdir()))
    own["m03"].drop(columns="load").to_parquet(next((tmp_path / "in/meter=m03").iterdir()))
    real = jobs.recent_record
    monkeypatch.setattr(
        jobs, "recent_record", lambda outlook: 1 / 0 if outlook.series == "m04" else real(outlook)
    )
    run = casecast_command("forecast", "in", *QUICK)
    assert run.status == 3
    reasons = {"m01": "damaged", "m02": "found 30", "m03": "no column 'load'", "m04": "ZeroDivisionError"}
    for name, reason in reasons.items():
        assert any(name in line and reason in line for line in run.err.splitlines())
    assert_alike(run.out, together[~together["series"].isin(reasons)])


@pytest.mark.parametrize("count", [3, 12])
def test_a_garbled_time_costs_only_its_meter_and_keeps_its_row_number(
    count, meters, together, casecast_command, write
):
    lines = meters[: count * 624].to_csv(index=False).splitlines()
    lines[1500] = "m02,2023-13-45 00:00:00,1.5,2.5"
    run = casecast_command("forecast", write(lines), *QUICK)
    assert (run.status, "m02: No forecast. Row 1501 " in run.err) == (3, True)
    assert_alike(run.out, together[: count * 24].query("series != 'm02'"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--known", "wind"], "no column 'wind'"),
        (["--where", "meter=m01", "--where", "meter=m99"], "no meter 'm99'"),
        (["--where", "district=north"], "no column 'district'; choose from 'meter', 'time'"),
        (["--jobs", "0"], "--jobs must be positive"),
        (["--save", "m.casecast"], "leave out --save"),
    ],
)
def test_a_mistake_in_the_options_is_an_error_that_leaves_nothing(
    options, message, folder, casecast_command, tmp_path
):
    run = casecast_command("forecast", folder, *QUICK, *options)
    assert (run.status, message in run.err, list(tmp_path.iterdir())) == (2, True, [])


def test_the_output_cannot_become_a_meter(folder):
    with pytest.raises(CasecastError, match="write it outside"):
        Fleet(folder).forecast(model(), folder / "out.parquet")


@pytest.mark.parametrize("edited", [False, True])
def test_an_interrupted_run_goes_on_unless_the_input_has_changed(
    edited, meters, together, tmp_path, monkeypatch
):
    def stop(done, total):
        raise KeyboardInterrupt

    meters.to_parquet("in.parquet")
    with pytest.raises(KeyboardInterrupt):
        Fleet("in.parquet", n_jobs=1).forecast(model(), "out.csv", progress=stop)
    assert not (tmp_path / "out.csv").exists()
    if edited:
        meters.to_parquet("in.parquet", compression=None)
    fitted, fit = [], Forecaster.fit_predict
    monkeypatch.setattr(
        Forecaster, "fit_predict", lambda *given, **named: fitted.append(1) or fit(*given, **named)
    )
    result = Fleet("in.parquet", n_jobs=1).forecast(model(), "out.csv")
    resumed = sum(note.count for note in result.notes if note.code == "resumed")
    assert (len(fitted), resumed == 0) == (12 - resumed, edited)
    assert_alike((tmp_path / "out.csv").read_text(), together)


def test_a_backtest_scores_each_meter_as_if_alone(meters, folder, casecast_command):
    run = casecast_command(
        "backtest", folder, *QUICK, "--origins", "3", "--limit", "400", "--json", "-o", "steps.parquet"
    )
    expected = backtest(model(), meters, origins=3, limit=400)
    assert f"hits {expected.warnings['hits']:,}, misses {expected.warnings['misses']}," in run.out
    ranking = pd.DataFrame(json.loads(run.out)["ranking"])
    assert ranking["error"].is_monotonic_decreasing
    np.testing.assert_allclose(
        ranking.sort_values("series")["error"], expected.by_series["relative_error"], rtol=1e-6
    )
    assert len(pd.read_parquet("steps.parquet")) == len(expected.frame)


def test_a_compared_column_may_have_a_comma_in_its_name(meters, casecast_command):
    meters.assign(**{"ours, day ahead": 1.1 * meters["load"]}).to_csv("in.csv", index=False)
    options = ["--origins", "2", "--compare", "ours, day ahead", "--json"]
    scores = json.loads(casecast_command("backtest", "in.csv", *QUICK, *options).out)["scores"]
    errors = {row["contender"]: row["relative_error"] for row in scores}
    assert errors["your ours, day ahead"] == pytest.approx(0.1)


def test_the_report_ranks_by_error_and_by_health(meters, casecast_command, tmp_path, on_a_phone):
    rows = meters.assign(meter=meters["meter"].replace("m05", "<b>m05"))
    rows.drop(rows.index[rows["meter"] == "<b>m05"][100:256]).to_csv("in.csv", index=False)
    run = casecast_command("forecast", "in.csv", *QUICK, "--report", "r.html", "--json", "--threshold", "300")
    printed, page = json.loads(run.out), on_a_phone(tmp_path / "r.html")
    assert len(printed["forecast"]) == len(printed["chance_above_by_step"]) == 12 * 24
    assert page.locator("tbody").first.locator("td:first-child").all_inner_texts() == [
        row["series"] for row in printed["ranking"]
    ]
    name, share = page.locator("#health td").all_inner_texts()
    assert (name.split()[0], share) == ("<b>m05", "25.0%")


def test_damage_within_a_file_costs_only_its_meter(folder, together, casecast_command, tmp_path):
    shutil.copytree(folder, "in")
    path = tmp_path / "in/m02.parquet"
    start, data = pq.read_metadata(path).row_group(0).column(2).dictionary_page_offset, path.read_bytes()
    path.write_bytes(data[:start] + bytes(200) + data[start + 200 :])
    odd = pq.read_table("in/m03.parquet")
    pq.write_table(odd.append_column("read on", pa.array([2**30] * len(odd), pa.date32())), "in/m03.parquet")
    run = casecast_command("forecast", "in", *QUICK)
    assert run.status == 3
    assert_alike(run.out, together.query("series not in ['m02', 'm03']"))


def test_a_meters_files_may_spell_a_column_differently(meters, together, casecast_command, tmp_path):
    (tmp_path / "in").mkdir()
    late = meters["time"] > "2023-01-20"
    meters[~late].to_parquet("in/1.parquet", index=False)
    meters[late].rename(columns={"load": "Load"}).to_parquet("in/2.parquet", index=False)
    assert_alike(casecast_command("forecast", "in", *QUICK).out, together)


def test_where_chooses_the_futures_rows_too(meters, casecast_command):
    history, future = meters[meters["time"] < "2023-01-27"], meters[600:624][["time", "temp"]]
    history.assign(site="north").to_csv("in.csv", index=False)
    pd.concat([future.assign(site="south", temp=40), future.assign(site="north")]).to_csv(
        "future.csv", index=False
    )
    run = casecast_command("forecast", "in.csv", *QUICK, "--future", "future.csv", "--where", "site=north")
    assert_alike(run.out, model(known="temp").fit(history).predict(history, future).frame)
    with pytest.raises(CasecastError, match="also reads"):
        Fleet("in.csv").forecast(model(known="temp"), "future.csv", "future.csv")


def test_a_dead_meters_weather_is_not_taken_for_its_target(meters, casecast_command):
    meters.assign(load=meters["load"].mask(meters["meter"] == "m00")).to_parquet("in.parquet")
    run = casecast_command("forecast", "in.parquet", *QUICK[2:])
    assert (run.status, "choose one with --target" in run.err) == (2, True)


def test_a_ragged_row_is_named_by_its_number_in_the_whole_file(meters, casecast_command, write):
    lines = meters[["time", "meter", "load"]].to_csv(index=False).splitlines()
    lines[5000] += ",5"
    assert "Row 5001 has more cells" in casecast_command("forecast", write(lines), *QUICK).err


@pytest.mark.parametrize("layout", ["csv by time", "parquet by meter", "parquet by time", "folders by meter"])
def test_a_respelled_meter_is_one_and_two_with_like_names_are_two(layout, meters, together, casecast_command):
    alike = {"m05": "m04."}
    typed = meters.replace({"meter": alike})
    typed.loc[typed.index[typed["meter"] == "m02"][-50:], "meter"] = "M02"
    LAYOUTS[layout](typed, "meters")
    run = casecast_command("forecast", "meters", *QUICK)
    assert (run.status, "'M02' as other spellings of 'm02'" in run.err) == (0, True)
    assert_alike(run.out, together.replace({"series": alike}))
