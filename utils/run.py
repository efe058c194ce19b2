#!/usr/bin/env python3
"""Run a command, or an array of them, on this machine, as Kaldi's run.pl does. See --help."""

from paraling.engine.local import main

if __name__ == "__main__":
    main()
