"""Tasks, their records, locks and jobs. It knows nothing of speech."""
