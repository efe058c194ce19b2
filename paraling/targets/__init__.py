"""What is predicted: how it is encoded, and how it is scored."""
