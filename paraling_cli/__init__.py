"""What the executables share: options, records of outputs, array jobs and progress."""
