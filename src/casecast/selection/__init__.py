"""Which columns matter, with splits by time or by building."""
