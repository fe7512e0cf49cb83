"""Step 1: which files belong to which subject, and how they are to be read."""
