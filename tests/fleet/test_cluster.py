"""A real scheduler and real workers, each a process on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import pytest

from casecast import Fleet, Forecaster
from casecast.fleet import workers
from casecast.fleet.export import write_rows
from casecast.fleet.jobs import ForecastJob, Meter
from casecast.fleet.running import Run
from casecast.tables.options import ReadingOptions

pytestmark = pytest.mark.system
pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
MODEL = Forecaster("load", series="meter")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the two workers."""
    home = tmp_path_factory.mktemp("cluster")
    common = ["--host", "127.0.0.1", "--scheduler-file", home / "scheduler.json", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *common], cwd=home, stderr=subprocess.DEVNULL
        )

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0") for _ in range(2)]
    try:
        for _ in range(600):
            if (home / "scheduler.json").exists() and (text := (home / "scheduler.json").read_text()).strip():
                break
            time.sleep(0.1)
        yield json.loads(text)["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def local(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("local") / "out.csv"
    Fleet(folder, n_jobs=1).forecast(MODEL, path)
    return path.read_text()


def test_the_command_gives_the_local_result(cluster, folder, local, casecast_command, tmp_path):
    options = ["--target", "load", "--series", "meter", "--work", tmp_path]
    assert casecast_command("forecast", folder, *options, "--cluster", cluster[0]).out == local


def test_a_worker_killed_midway_changes_nothing(cluster, folder, local, tmp_path, monkeypatch):
    from distributed import Client

    monkeypatch.setattr("casecast.fleet.sources.METERS_A_PART", 1)
    address, processes = cluster
    in_hand = []

    def kill_one(done, total):
        if done >= 2 and processes[0].poll() is None:
            in_hand.extend(map(len, client.processing().values()))
            processes[0].kill()
            processes[0].wait()

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        result = Fleet(folder, cluster=address).forecast(MODEL, tmp_path / "out.csv", progress=kill_one)
    assert sum(in_hand) > 0
    assert (result.failures, (tmp_path / "out.csv").read_text()) == ([], local)


def test_a_meter_that_kills_its_process_is_the_only_loss(folder, tmp_path):
    def open_or_die(table):
        if table.cells["meter"].iloc[0] == "m07":
            os._exit(1)
        model = Forecaster("load", series="meter", members="ridge")
        return Meter(model.read(table), model, [])

    job = ForecastJob(open_or_die)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "_folder", lambda self: tmp_path / "work")  # a local function has no fingerprint
        with Run(folder, ReadingOptions(series="meter"), ["load"], job, [], jobs=2).result() as (
            result,
            journal,
        ):
            write_rows(journal, tmp_path / "out.parquet")
    assert [note.series for note in result.failures] == ["m07"]
    assert pd.read_parquet(tmp_path / "out.parquet")["series"].nunique() == 11


def test_a_scheduler_that_is_not_there_is_an_error(folder, casecast_command, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        run = casecast_command(
            "forecast", folder, "--series", "meter", "--cluster", address, "--work", tmp_path
        )
    assert (run.status, "Cannot reach a Dask scheduler" in run.err, list(tmp_path.iterdir())) == (2, True, [])


def test_local_workers_end_when_the_command_is_killed(folder, tmp_path):
    options = ["--target", "load", "--series", "meter", "--jobs", "2", "--origins", "3", "--work", tmp_path]
    command = psutil.Popen(
        [sys.executable, "-m", "casecast", "backtest", folder, *options], stderr=subprocess.DEVNULL
    )
    while not (
        busy := [
            each for each in command.children() if each.num_threads() > 1 and each.cpu_times().user > 0.5
        ]
    ):
        assert command.poll() is None
        time.sleep(0.05)
    command.kill()
    command.wait()
    for _ in range(100):
        time.sleep(0.1)
        with suppress(psutil.NoSuchProcess):
            if busy[0].status() != psutil.STATUS_ZOMBIE:
                continue
        return
    pytest.fail("a worker outlived the command")


def test_a_worker_can_watch_its_parent_before_any_slow_import():
    code = f"import sys, {workers.end_with.__module__}; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
