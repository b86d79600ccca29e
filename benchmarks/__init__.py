"""Long runs on public data; see docs/benchmarks.md."""
