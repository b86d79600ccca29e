"""One series' forecast from one origin: the ensemble's answer, blended with the opinions."""
