"""From readings to cases, members, their combination, bands and backtests."""
