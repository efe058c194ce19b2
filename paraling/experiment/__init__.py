"""A whole experiment: its options, its work directory, and a function for each step."""
