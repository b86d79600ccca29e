"""From a file of measures and a budget to the works to buy."""
