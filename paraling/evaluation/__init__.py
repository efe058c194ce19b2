"""Scores of test predictions."""
