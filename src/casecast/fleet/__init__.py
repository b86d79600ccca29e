"""Many meters, each read, forecast and released alone, on local cores or a Dask cluster."""
