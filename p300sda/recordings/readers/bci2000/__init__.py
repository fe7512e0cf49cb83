"""BCI2000: its .dat files, and what their parameters and states mean."""
