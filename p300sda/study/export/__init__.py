"""A classifier for BCI2000: what its amplifier gives, the weights, their test, and the parameter file."""
