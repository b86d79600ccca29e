"""From typed rows to a regular grid, through clock changes, repeats and running totals."""
