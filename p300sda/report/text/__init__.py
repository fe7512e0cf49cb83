"""The tables and sentences."""
