"""The frame DNN, pretrained encoders, and where they run."""
