"""Trained models on new audio, and the methods as scikit-learn transformers."""
