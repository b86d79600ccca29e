import pandas as pd
import pytest
from samples import meter


@pytest.fixture(scope="session")
def meters():
    """Twelve simulated meters of different sizes, as a long table."""
    frames = [meter(26, seed=number, noise=1 + number / 4).drop(columns="truth") for number in range(12)]
    named = {
        f"m{number:02d}": frame.assign(load=(1 + number) * frame["load"])
        for number, frame in enumerate(frames)
    }
    return (
        pd.concat(named, names=["meter"]).reset_index(0).reset_index(drop=True).round({"load": 2, "temp": 2})
    )


@pytest.fixture(scope="session")
def folder(meters, tmp_path_factory):
    path = tmp_path_factory.mktemp("meters")
    for name, rows in meters.groupby("meter"):
        rows.to_parquet(path / f"{name}.parquet", index=False)
    return path
