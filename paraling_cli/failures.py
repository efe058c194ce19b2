"""How every program ends when it fails."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paraling.errors import explain


@contextmanager
def plain_failures(program: str | None = None) -> Iterator[None]:
    """Ends the program with a message, not a traceback, for whatever is not a fault in the code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    program = program or Path(sys.argv[0]).name
    try:
        yield
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(0)
    except KeyboardInterrupt:
        print(f"\n{program}: interrupted. The same command resumes.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        sys.exit(f"{program}: {message}")
