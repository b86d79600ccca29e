"""What the benchmarks share. Each takes the folder of public data sets that docs/benchmarks.md lists."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from casecast.output import replacing


def arguments(description, needs_data=True):
    parser = argparse.ArgumentParser(description=description)
    if needs_data:
        parser.add_argument("data", type=Path, help="the folder that holds series/ and buildings/")
    parser.add_argument("--resume", type=Path, help="a file in which finished steps are kept and found again")
    return parser.parse_args()


def run_steps(steps, options):
    """Print each step's table. With --resume, a stopped run goes on where it was."""
    done = json.loads(options.resume.read_text()) if options.resume and options.resume.exists() else {}
    for step in steps:
        if step.__name__ not in done:
            done[step.__name__] = pd.DataFrame(step(options)).to_string(
                index=False, float_format="{:.4g}".format
            )
            if options.resume:
                with replacing(options.resume) as file:
                    file.write(json.dumps(done).encode())
        print(f"\n{step.__doc__}\n{done[step.__name__]}", flush=True)


def series(options, name):
    return pd.read_csv(options.data / "series" / f"{name}.csv.gz", parse_dates=["time"])


def named(name, doc, step):
    """A step made in a loop, under its own name and heading."""

    def run(options):
        return step(options)

    run.__name__, run.__doc__ = name, doc
    return run


def cpu_timed(work, *args, **settings):
    start = time.process_time()
    return work(*args, **settings), time.process_time() - start


def register(options, name):
    """Its training rows and its test rows, which share no building."""
    path = options.data / "buildings" / f"{name}.csv.gz"
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    return (table[table["split"] == side].drop(columns=["group", "split"]) for side in ("train", "test"))


def timed(work, *args, repeats=1):
    """The result, and the least wall-clock seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*args)
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def in_new_process(setup, work):
    """The seconds of `work`, and the process's peak memory in MB before and after it (Linux)."""
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024"
    code = f"import time\n{setup}\nbefore, start = {peak}, time.perf_counter()\n{work}\n"
    code += f"print(time.perf_counter() - start, before, {peak})"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    return tuple(map(float, printed.split()[-3:]))
