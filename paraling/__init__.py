"""Paralinguistic speech classification: arrays in, arrays out, and the file formats.

Sub-packages follow the data: formats, corpus, features, speakers, classifiers, evaluation. None imports a
later one. Slow libraries (torch, scikit-learn, SciPy, openSMILE) are imported where they are used, so that a
step with nothing to do ends at once.
"""

__version__ = "0.1.0"
