"""What users read from a forecast: tables, totals, limits, precedents, cautions and sentences."""
