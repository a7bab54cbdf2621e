"""Progress on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 10.0


@contextmanager
def progress(label: str, enabled: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done."""
    # A notebook is no terminal, but it does redraw a line.
    redraws = enabled and ((sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules)
    due = time.monotonic() + QUIET_SECONDS
    shown = False

    def show(share: float) -> None:
        line = f"{label}: {int(100 * share)}%"
        print(f"\r{line}  " if redraws else line, end="" if redraws else "\n", file=sys.stderr, flush=True)

    def update(share: float) -> None:
        nonlocal due, shown
        if enabled and share < 1 and time.monotonic() >= due:
            show(share)
            shown = True
            due = time.monotonic() + (_REDRAW_SECONDS if redraws else _LOG_SECONDS)

    try:
        yield update
        if shown:
            show(1)
    finally:
        if shown and redraws:
            print(file=sys.stderr)
