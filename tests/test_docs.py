import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import casecast
from casecast import read_comparisons
from casecast.models import ahp_weights
from casecast.simulation import simulated_homes, simulated_meter

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "forecasting.md",
        "fleets.md",
        "estimators.md",
        "buildings.md",
        pytest.param("optimising.md", marks=pytest.mark.system),
    ],
)
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runnable = [block for block in blocks(page, "python") if "torch" not in block or find_spec("torch")]
    exec("\n".join(runnable), {})
    assert capsys.readouterr().out


def test_both_examples_of_comparisons_give_the_same_weights(write):
    files = [write(blocks("estimators.md", kind)[0], f"experts.{kind}") for kind in ("csv", "toml")]
    first, second = (ahp_weights(read_comparisons(file)).weights for file in files)
    assert first == pytest.approx(second)
    assert max(first, key=first.get) == "temperature"


def commands(page):
    """Less those that go on serving or need other machines."""
    lines = re.findall(
        r"^casecast (.*)", "".join(page.read_text(encoding="utf-8").split("```")[1::2]), re.MULTILINE
    )
    split = [shlex.split(line.replace("--serve", "--last 12h"), comments=True) for line in lines]
    return [
        words for words in split if words[-2:] != ["monitor", "monitor.toml"] and "--cluster" not in words
    ]


def write_samples(folder):
    meter = simulated_meter(days=26)
    past, homes = meter[:-24].rename(columns={"kwh": "load"}), simulated_homes(300)
    guesses = past.assign(vendor=past["load"] + 3, in_house=0.9 * past["load"])
    ends = {
        f"{method}{end}": guesses["load"] + shift + width
        for method, shift in {"t": 0, "a_": 1, "b_": -2}.items()
        for end, width in {"min": 0, "max": 9}.items()
    }
    fleet = pd.concat({"a": meter, "b": meter}, names=["meter"]).reset_index(0)
    tables = {
        "load": past.assign(vendor_forecast=past["load"] + 3),
        "air": past.rename(columns={"load": "pm25", "temperature": "wind"}),
        "forecasts": guesses,
        "ranges": past[["time"]].assign(**ends),
        "meters": fleet,
        "certificates": homes,
        "homes": homes[["label", "year_built", "wall_u", "roof_u", "total_floor_area"]],
        "portfolio": simulated_homes(30, seed=1).drop(columns=["label", "kwh_m2"]),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    fleet.to_parquet(folder / "meters", partition_cols=["meter"], index=False)
    (folder / "costs.toml").write_text("[costs]\nwind = 2\n")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch, casecast_command):
    monkeypatch.chdir(tmp_path)
    write_samples(tmp_path)
    for words in commands(page):
        redirected = ">" in words
        run = casecast_command(*words[: -2 if redirected else None])
        assert run.status in ((0, 3) if words[0] == "backtest" else (0,)), (words, run.err)
        if redirected:
            Path(words[-1]).write_text(run.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_reference_has_every_public_name():
    reference = (DOCS / "reference.md").read_text(encoding="utf-8")
    assert [name for name in casecast.__all__ if f"`{name}`" not in reference] == []
