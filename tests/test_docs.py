import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from casecast import read_comparisons
from casecast.models import ahp_weights

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["forecasting.md", "estimators.md", "buildings.md", "optimising.md"])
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
