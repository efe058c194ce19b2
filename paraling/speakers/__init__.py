"""Finding unknown speakers, and standardising features by speaker."""
