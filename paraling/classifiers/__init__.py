"""From utterance vectors to class posteriors."""
