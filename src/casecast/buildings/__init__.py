"""From a register of certificates to labels, rankings and refurbishment plans."""
