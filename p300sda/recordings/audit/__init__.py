"""Step 5: find what would make a result false."""
