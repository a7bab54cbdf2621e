"""What a client demands of a cluster, and what an answer says that it lacks."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ._api import READS


class Demands:
    """Carries the position of the last write to the calls that follow. A single node has no positions."""

    def __init__(self, read_your_writes: bool, allow_partial: bool) -> None:
        self._read_your_writes = read_your_writes
        self._allow_partial = allow_partial
        self._position = 0
        self._lock = threading.Lock()

    @property
    def position(self) -> int:
        return self._position

    @position.setter
    def position(self, position: int) -> None:
        with self._lock:
            self._position = position

    def add_to(self, request: Any) -> Any:
        """A request that comes with a `consistency` keeps its own `allow_partial`."""
        if hasattr(request, "consistency"):
            if self._allow_partial and not request.HasField("consistency"):
                request.consistency.allow_partial = True
            if position := self._position:
                request.consistency.min_position = position
        return request

    def learn(self, method: str, response: Any) -> None:
        if self._read_your_writes and method not in READS and hasattr(response, "state"):
            with self._lock:
                self._position = max(self._position, response.state.position)


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer:
    # Whether a node could not reach the cluster's database, so that there may be later writes.
    stale: bool
    # With `allow_partial`, the shards whose points were left out.
    missing_shards: list[int]

    def _state(self) -> dict[str, Any]:
        return {"stale": self.stale, "missing_shards": self.missing_shards}


def state_of(states: Iterable[Any]) -> dict[str, Any]:
    """The fields of an Answer that is joined from replies with these states."""
    states = list(states)
    return {"stale": any(state.stale for state in states),
            "missing_shards": sorted({shard for state in states for shard in state.missing_shards})}


class Count(int):
    """A number of points, with the attributes of an Answer."""

    stale: bool
    missing_shards: list[int]
