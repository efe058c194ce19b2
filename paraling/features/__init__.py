"""From audio to frames, and from frames to one vector an utterance."""
