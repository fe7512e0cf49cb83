"""Many subjects: jobs, fingerprints and the results folder."""
