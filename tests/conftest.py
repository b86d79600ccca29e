import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from casecast.cli import main

# The tests' matrices are small, and idle threads spin. NumPy is not yet imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = ["browsing"]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_itemcollected(item):
    if {"browser", "real_data"} & set(item.fixturenames):
        item.add_marker("system")


@pytest.fixture(scope="session")
def real_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def write(tmp_path):
    """Write lines, text or bytes to a file, and return its path."""

    def write(content, name="data.csv", encoding="utf-8"):
        if not isinstance(content, str | bytes):
            content = "\n".join(content) + "\n"
        path = tmp_path / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def casecast_command(capsys):
    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code, *capsys.readouterr())

    return run
