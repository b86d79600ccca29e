"""A register and a portfolio, read and cleaned, and what their columns mean."""
