"""A methods paragraph, from the settings and sizes of a run. It states only what was done."""
