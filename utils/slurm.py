#!/usr/bin/env python3
"""Run a command, or an array of them, on Slurm, and wait. See --help."""

from paraling.engine.slurm import main

if __name__ == "__main__":
    main()
