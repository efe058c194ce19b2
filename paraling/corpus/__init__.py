"""Importing a corpus, its audit, its data directories and their speaker-wise splits."""
