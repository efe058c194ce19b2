"""Files on disk: audio, Kaldi archives and tables, fitted state."""
