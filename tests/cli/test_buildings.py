import io

import pandas as pd
import pytest

from casecast import Rater
from casecast.simulation import simulated_homes

CERTIFICATES = simulated_homes(300)
HOMES = simulated_homes(25, seed=1).drop(columns=["label", "kwh_m2"])


@pytest.fixture
def files(write):
    return write(CERTIFICATES.to_csv(index=False), "c.csv"), write(HOMES.to_csv(index=False), "p.csv")


def test_rate_agrees_with_python_on_a_european_file_and_from_a_saved_rater(
    casecast_command, files, write, tmp_path
):
    shouted = HOMES.rename(columns=str.upper).assign(TYPE=HOMES["type"].str.title())
    european = write("Our homes\n\n" + shouted.to_csv(index=False, sep=";", decimal=","), "e.csv", "cp1252")
    model = tmp_path / "m.casecast"
    run = casecast_command("rate", files[0], european, "--rating", "kwh_m2", "--save", model)
    assert run.status == 0, run.err
    rows, expected = (
        pd.read_csv(io.StringIO(run.out)),
        Rater("label", "kwh_m2").fit(CERTIFICATES).rate(HOMES).frame,
    )
    assert list(rows["ID"]) == list(HOMES["id"])
    assert list(rows["label"]) == list(expected["label"])
    assert rows["rating"].to_numpy() == pytest.approx(expected["rating"])
    assert casecast_command("rate", model, european).out == run.out
    assert "holds a rater" in casecast_command("forecast", files[0], "--model", model).err


def test_plan_with_the_example(casecast_command, files, write):
    measures = write(casecast_command("plan", "--example").out, "m.toml")
    run = casecast_command("plan", *files, "--rating", "kwh_m2", "--measures", measures, "--budget", 30000)
    assert run.status == 0, run.err
    assert 25_000 < pd.read_csv(io.StringIO(run.out))["cost"].sum() <= 30_000
    assert "modelled, not metered" in run.err


def test_cell_text_stays_text_and_inputs_survive(casecast_command, files, write):
    homes = write(HOMES.assign(address="=cmd|'/c calc'!A1").to_csv(index=False), "p.csv")
    assert pd.read_csv(io.StringIO(casecast_command("rate", files[0], homes).out))["address"][0][:2] == "'="
    before = homes.read_bytes()
    assert casecast_command("rate", files[0], homes, "-o", homes).status == 2
    assert homes.read_bytes() == before


@pytest.mark.parametrize("budget", ["50,000", "50.000", "50 000", "50k", "0.05M"])
def test_a_budget_as_people_type_it(casecast_command, files, write, budget):
    measures = write("[measures.walls]\nset = { wall_u = 0.2 }\nfixed_cost = 9000\n", "m.toml")
    run = casecast_command("plan", *files, "--rating", "kwh_m2", "--measures", measures, "--budget", budget)
    assert "Spend 45,000 of 50,000" in run.err
