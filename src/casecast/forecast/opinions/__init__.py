"""Forecasts with quantiles of their own, blended in after the ensemble where its ledger cannot judge them."""
