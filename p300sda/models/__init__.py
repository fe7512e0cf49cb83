"""Saved models and priors, and their use on new recordings."""
