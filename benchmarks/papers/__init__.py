"""Each paper's experiment, rerun; see docs/papers.md."""
