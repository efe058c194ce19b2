"""Stage 1's first half: from a corpus to data/all."""
