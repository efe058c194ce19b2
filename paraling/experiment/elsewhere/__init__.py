"""An exported model, tested on another labelled corpus."""
