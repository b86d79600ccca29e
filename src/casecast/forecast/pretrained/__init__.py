"""A small network, trained once on simulated series, that forecasts a day from the weeks before it."""
