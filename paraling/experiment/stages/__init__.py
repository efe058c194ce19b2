"""The steps from the folds on. Each lists its tasks, and leaves the method to the packages below."""
