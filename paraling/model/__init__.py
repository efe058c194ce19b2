"""What is fitted on a fold, for scoring, export and prediction alike."""
