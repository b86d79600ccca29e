"""From cells to typed rows: when each row is, whose it is, and what it holds."""
