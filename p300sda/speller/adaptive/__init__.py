"""Spelling with no calibration: whiten without labels, expect a response, and search for the text."""
