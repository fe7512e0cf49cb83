"""Labels that reach the signal by another way than the brain."""
