import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import meter, split

from casecast.forecast.members import MEMBERS
from casecast.output import replacing


@pytest.fixture
def file(write):
    return write(meter(40).drop(columns="truth").to_csv(index=False))


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("casecast.cli", {"numpy", "pandas", "sklearn"}),
        ("casecast.loading, casecast.forecast.storage, casecast.cli.fleet", {"lightgbm", "scipy.stats"}),
    ],
)
def test_help_and_saved_forecasts_wait_for_no_needless_library(modules, heavy):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not heavy & set(loaded)


def test_the_installed_command_reads_standard_input(file):
    command = [
        Path(sys.executable).with_name("casecast"),
        "forecast",
        "-",
        "--target",
        "load",
        "--horizon",
        "6h",
    ]
    done = subprocess.run(command, input=file.read_bytes(), capture_output=True, check=True)
    assert len(pd.read_csv(io.BytesIO(done.stdout))) == 6
    assert b"should average" in done.stderr


def test_the_demo_is_labelled_simulated_and_replaces_nothing(casecast_command, tmp_path):
    runs = [casecast_command("demo", "--folder", tmp_path) for _ in range(2)]
    reports = [Path(run.out.removeprefix("Open the report: ").strip()) for run in runs]
    assert reports[0] != reports[1]
    assert "Forecast of simulated_kwh" in reports[0].read_text(encoding="utf-8")
    assert "none of it was measured" in runs[0].err


def test_a_saved_model_repeats_the_forecast_and_the_reading_options(casecast_command, file, tmp_path):
    model = tmp_path / "m.casecast"
    first = casecast_command(
        "forecast", file, "--target", "load", "--stamps", "end", "--timezone", "Asia/Tokyo", "--save", model
    )
    again = casecast_command("forecast", file, "--model", model)
    assert (first.status, again.status, again.out) == (0, 0, first.out)
    assert first.out.splitlines()[1].startswith("all,load,2023-02-10T23:00:00+09:00,")
    assert (
        "--horizon was fixed" in casecast_command("forecast", file, "--model", model, "--horizon", "2h").err
    )


def test_a_future_file_makes_its_columns_known(casecast_command, write):
    history, future, truth = split(meter(60))
    files = (
        write(history.to_csv(index=False)),
        write(future.rename(columns=str.upper).to_csv(index=False, sep=";"), "f.csv"),
    )
    run = casecast_command(
        "forecast",
        files[0],
        "--target",
        "load",
        "--future",
        files[1],
        "--what-if",
        "temp=+2",
        "--threshold",
        90,
        "--json",
    )
    result = json.loads(run.out)
    frame = pd.DataFrame(result["forecast"])
    assert np.abs(frame["forecast"] - truth).mean() < 1.5
    assert (frame["what_if"] - frame["forecast"]).mean() == pytest.approx(4, abs=1)
    assert result["chance_above_by_period"][0]["chance"] > 0.95
    assert len(result["precedents"]) == 5


@pytest.mark.parametrize("column", ["load", "sibling", "state"])
def test_changing_any_value_after_an_origin_changes_no_forecast(casecast_command, write, tmp_path, column):
    table = meter(50).rename(columns={"truth": "sibling"})
    table["state"] = np.where(table["temp"] > 10, "warm", "cold")
    table.loc[[100, 500], "load"] = -999
    origin, later = pd.Timestamp("2023-02-12"), table["time"] >= "2023-02-12"
    huge = "odd" if column == "state" else np.random.default_rng(0).uniform(1, 1e9, len(table))
    altered = table.assign(**{column: table[column].mask(later, huge)})
    altered.loc[table["time"] >= origin + pd.Timedelta(days=1), "temp"] = -40
    results = []
    for each in table, altered:
        output = tmp_path / "out.csv"
        options = ["--target", "load", "--known", "temp", "--first-origin", "2023-02-09", "-o", output]
        assert casecast_command("backtest", write(each.to_csv(index=False)), *options).status == 0
        results.append(pd.read_csv(output, parse_dates=["origin"]).drop(columns="actual"))
    before = results[0]["origin"] <= origin
    assert before.sum() == 4 * 24
    pd.testing.assert_frame_equal(results[0][before], results[1][before], check_exact=True)
    assert not results[0][~before].equals(results[1][~before])


def test_backtest_prints_json_or_a_verdict(casecast_command, file):
    options = ["backtest", file, "--target", "load", "--origins", 4, "--compare", "temp"]
    result = json.loads(casecast_command(*options, "--json").out)
    assert (result["origins"], len(result["by_lead"]), len(result["worst"])) == (4, 24, 4)
    assert "casecast beats your temp" in casecast_command(*options).out


def test_inspect_shows_repairs_and_writes_the_clean_table(casecast_command, write, tmp_path):
    messy = write(["Zeit;PM", "13.01.2024 00:00;20", "13.01.2024 01:00;-999", "13.01.2024 02:00;30"])
    facts = json.loads(casecast_command("inspect", messy, "--json", "-o", tmp_path / "clean.csv").out)
    assert [facts[key] for key in ("values", "mean", "step_s", "last")] == [
        2,
        25,
        3600,
        "2024-01-13T02:00:00",
    ]
    assert (tmp_path / "clean.csv").read_text().splitlines()[1:3] == [
        "2024-01-13T00:00:00,20",
        "2024-01-13T01:00:00,",
    ]
    assert "read 1 value as missing (the code -999)" in casecast_command("inspect", messy).out


def test_a_partial_result_exits_3_and_names_stay_text(casecast_command, write):
    table = pd.concat([meter(30).assign(id="=SUM(A1)"), meter(1).assign(id="new")])
    run = casecast_command("forecast", write(table.to_csv(index=False)), "--target", "load", "--series", "id")
    assert run.status == 3
    assert run.out.splitlines()[1].startswith("'=SUM(A1),load,")
    assert "new: No forecast." in run.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "laod"], "did you mean 'load'"),
        ([], "choose one with --target"),
        (["--target", "load", "--known", "temp"], "supply them with --future"),
        (["--target", "load", "--what-if", "temp=+5"], "add it to --known"),
        (["--target", "load", "--where", "temp"], "COLUMN=VALUE"),
        (["--target", "load", "--timezone", "Europe/Berln"], "did you mean 'Europe/Berlin'"),
        (["--target", "load", "--report", "{folder}/absent/r.html"], "its folder does not exist"),
        (["--target", "load", "--report", "{folder}"], "it is a folder"),
        (["--target", "load", "--save", "{file}"], "also reads or writes that file"),
        (["--target", "load", "--future", "{folder}/absent.csv"], "check the path"),
        (["--model", "{file}"], "not a casecast model"),
    ],
)
def test_bad_input_gets_one_sentence_and_writes_nothing(casecast_command, file, options, message):
    before = file.read_bytes()
    options = [option.format(folder=file.parent, file=file) for option in options]
    run = casecast_command("forecast", file, *options, "-o", file.with_name("out.csv"))
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == before


def test_an_interrupted_write_keeps_the_old_file(write):
    path = write("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_the_help_names_every_member(casecast_command):
    listed = casecast_command("forecast", "--help").out.partition("--members")[2].partition("--")[0]
    assert set(MEMBERS) <= set(re.findall(r"\w+", listed))
