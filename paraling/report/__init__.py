"""Results in, figures and a page out."""
