"""Deadlines, retries and pipelining, for either transport."""

import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np
from numpy.typing import NDArray

from ._api import SAFE_TO_REPEAT, pb
from ._consistency import Demands
from ._errors import (InvalidArgumentError, ResourceExhaustedError, RobustNNError, UnavailableError, from_grpc,
                      may_have_run, never_connected)
from ._messages import build
from ._transport import Operation, Pending, Step, Transport

# Their time grows with the collection.
_JOBS = frozenset({"SearchBatch", "RecommendBatch", "Tune", "Delete", "DropCollection", "CreateSnapshot",
                   "RestoreSnapshot"})
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
_RECONNECT_SECONDS = 0.2
# One being served, and one that has arrived behind it.
_IN_FLIGHT = 2


def spans(count: int, size: int) -> list[slice]:
    """Cuts `count` rows into runs of `size`, or of one if that is less."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def spans_within(sizes: NDArray[np.int64], batch_bytes: int, most_rows: int | None = None) -> Iterator[slice]:
    """Runs of rows within `batch_bytes` and `most_rows`, or of one row."""
    ends = np.cumsum(sizes)
    start = 0
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + batch_bytes, "right"))
        stop = max(stop if most_rows is None else min(stop, start + most_rows), start + 1)
        yield slice(start, stop)
        start = stop


@dataclass
class Session:
    transport: Transport
    timeout: float | None
    job_timeout: float | None
    retry_for: float
    batch_bytes: int
    progress: bool
    demands: Demands
    _reached: bool = False

    def ask(self, method: str, **fields: Any) -> Operation[Any]:
        """One call, whose request has these fields."""
        request = self.demands.add_to(build(getattr(pb, f"{method}Request"), **fields))
        return (yield from self._finish(method, request, self.transport.call(method, request, self._timeout(method))))

    def pipeline(self, method: str, batches: Iterable[slice], request_for: Callable[[slice], Any],
                 on_reply: Callable[[slice, Any], object],
                 on_doubt: Callable[[slice], object] = lambda rows: None) -> Operation[None]:
        """A call for each run of rows, each prepared while the one before is served. Replies come in order.

        After a failure nothing more is sent, but calls under way are heard out, so that every batch that was sent
        is refused, or goes to `on_reply`, or to `on_doubt` if its outcome is unknown.
        """
        waiting = deque(batches)
        sent: deque[tuple[slice, Any, Pending]] = deque()
        failures: list[tuple[int, RobustNNError]] = []
        try:
            while sent or (waiting and not failures):
                try:
                    if waiting and not failures and len(sent) < _IN_FLIGHT:
                        rows = waiting.popleft()
                        request = self.demands.add_to(request_for(rows))
                        sent.append((rows, request, self.transport.start(method, request, self._timeout(method))))
                    else:
                        rows, request, pending = sent.popleft()
                        on_reply(rows, (yield from self._finish_batch(method, request, pending, rows, on_doubt)))
                except RobustNNError as error:
                    failures.append((rows.start, error))
        finally:
            for _, _, pending in sent:
                pending.cancel()
        if failures:
            raise min(failures, key=lambda failure: failure[0])[1]

    def _finish_batch(self, method: str, request: Any, pending: Pending, rows: slice,
                      on_doubt: Callable[[slice], object]) -> Operation[Any]:
        try:
            return (yield from self._finish(method, request, pending.wait, lambda: on_doubt(rows)))
        except InvalidArgumentError as error:
            if rows.start:
                error.add_context(f"in the batch that starts at row {rows.start}")
            raise
        finally:
            pending.cancel()

    def _finish(self, method: str, request: Any, attempt: Step,
                on_doubt: Callable[[], object] = lambda: None) -> Operation[Any]:
        pause, give_up = _FIRST_PAUSE, None
        while True:
            try:
                response = yield attempt
                self._reached = True
                self.demands.learn(method, response)
                return response
            except grpc.RpcError as failure:
                error = from_grpc(failure, self.transport.address)
            if never_connected(error):
                yield from self._reconnect()
            else:
                self._reached = True
                if may_have_run(error):
                    on_doubt()
            # Counted from the first failure, since a sound call may take any time.
            give_up = give_up or time.monotonic() + self.retry_for
            if not self._may_pass(method, error) or time.monotonic() + pause >= give_up:
                raise error from None
            # Clients that were refused together should not return together.
            yield self.transport.sleep(random.SystemRandom().uniform(pause / 2, pause))
            pause = min(2 * pause, _LONGEST_PAUSE)
            attempt = self.transport.call(method, request, self._timeout(method))

    def _reconnect(self) -> Operation[None]:
        """gRPC 1.51 advances a connection only while a call waits, or else takes seconds to find a server again."""
        try:
            yield self.transport.await_connection(_RECONNECT_SECONDS)
            self._reached = True
        except grpc.RpcError as failure:
            self._reached |= failure.code() != grpc.StatusCode.DEADLINE_EXCEEDED

    def _may_pass(self, method: str, error: RobustNNError) -> bool:
        # A full queue shares its code with the memory budget, a full disk and an oversized message.
        if isinstance(error, ResourceExhaustedError):
            return "retry after a pause" in error.message
        if never_connected(error):
            return self._reached
        return isinstance(error, UnavailableError) and method in SAFE_TO_REPEAT

    def _timeout(self, method: str) -> float | None:
        return self.job_timeout if method in _JOBS else self.timeout
