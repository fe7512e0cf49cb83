"""Text tables: recordings, event files and BIDS's side files."""
