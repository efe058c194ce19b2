#!/usr/bin/env python3
"""For recipe.sh: check the options of a run.sh, hold its work directory, and print shell assignments.

usage: resolve_options.py <run.sh> [options]
"""

import sys
from pathlib import Path

from paraling_cli.failures import plain_failures
from paraling_cli.recipe import serve_recipe

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] in ("--help", "-h"):
        print(__doc__)
    else:
        with plain_failures("run.sh"):
            serve_recipe(Path(sys.argv[1]), sys.argv[2:])
