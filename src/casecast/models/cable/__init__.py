"""CABLE (Tchomté et al. 2019): retrieve, reuse, revise, retain."""
