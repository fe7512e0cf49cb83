"""From scores to letters, on plain arrays."""
