"""Live sensors to early warnings: receive, store, forecast, warn and show."""
