"""Step 4: choose the channels, find the faults, filter, and cut an epoch at each flash."""
