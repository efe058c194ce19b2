"""Data directories and their speaker-wise splits."""
