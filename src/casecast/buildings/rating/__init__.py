"""What is learned from a register, how well, and its estimates for a portfolio."""
