"""Tikhonov's solver, its rules, and the Phillips problem."""
