"""Cross-validation of one subject: splits, fits and statistics."""
