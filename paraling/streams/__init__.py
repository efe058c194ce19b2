"""From audio or frames to one vector an utterance: a module for each stream."""
