"""Search results and stored points, as arrays."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._consistency import Answer, state_of
from ._frames import new_frame
from ._messages import from_payload, objects


class Dropped(NamedTuple):
    """A coordinate that was left out of a distance. `name` is empty if the collection has no names."""

    coordinate: int
    name: str
    gap: float


@dataclass(frozen=True, eq=False)
class _Neighbors(Answer):
    ids: NDArray[np.object_]
    distances: NDArray[np.float64]
    # The coordinates compared.
    overlaps: NDArray[np.int64]
    # 1 where the distance is the true one.
    within_factors: NDArray[np.float64]
    # With `explain`, a list of Dropped for each result.
    dropped: NDArray[np.object_] | None
    # With `with_payload`, a dict for each result.
    payloads: NDArray[np.object_] | None
    # With `costs`, what each pair could spend.
    budget: float | None

    def _frame(self, found: Any, **leading: Any) -> Any:
        columns = leading | {"id": self.ids[found], "distance": self.distances[found], "overlap": self.overlaps[found]}
        if self.dropped is not None:
            columns["dropped"] = self.dropped[found]
        return _with_payloads(new_frame(columns), None if self.payloads is None else self.payloads[found])


@dataclass(frozen=True, eq=False)
class Results(_Neighbors):
    """The results of one query, nearest first. Each array has one entry for each."""

    # Whether these are certainly the nearest points.
    exact: bool
    # How many gaps each pair dropped.
    ignore: int

    def __len__(self) -> int:
        return len(self.ids)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each result."""
        return self._frame(slice(None))


@dataclass(frozen=True, eq=False)
class BatchResults(_Neighbors):
    """The results of many queries, in arrays of queries x limit.

    Past a query's `counts`, ids are None and distances are NaN, which no result has. `results[i]` is one query's.
    """

    # These three have an entry for each query.
    counts: NDArray[np.int64]
    exact: NDArray[np.bool_]
    ignore: NDArray[np.int64]

    @property
    def found(self) -> NDArray[np.bool_]:
        """True where the arrays hold a result."""
        return found_mask(self.counts, self.ids.shape[1])

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, query: int) -> Results:
        found = query, slice(self.counts[query])
        return Results(self.ids[found], self.distances[found], self.overlaps[found], self.within_factors[found],
                       None if self.dropped is None else self.dropped[found],
                       None if self.payloads is None else self.payloads[found],
                       self.budget, bool(self.exact[query]), int(self.ignore[query]), **self._state())

    def __iter__(self) -> Iterator[Results]:
        return map(self.__getitem__, range(len(self)))

    def to_frame(self) -> Any:
        """A pandas frame with a row for each result. `query` and `rank` count from 0."""
        query, rank = np.nonzero(self.found)
        return self._frame((query, rank), query=query, rank=rank)


@dataclass(frozen=True, eq=False)
class Points(Answer):
    """Stored points. Row i of `vectors`, and entry i of `payloads`, belong to ids[i]."""

    ids: NDArray[np.object_]
    # From a sparse collection, a dict of ratings by item for each point.
    vectors: NDArray[Any] | None
    payloads: NDArray[np.object_] | None
    coordinate_names: list[str]
    # From `get`, the ids that were not found.
    missing: list[str]
    # From `scroll`, the `after` of the next page, or None on the last.
    next: str | None

    def __len__(self) -> int:
        return len(self.ids)

    def to_frame(self) -> Any:
        """A pandas frame of the coordinates and the payload fields, with the ids as its index.

        From a sparse collection it has a row for each rating, with the columns `item` and `rating`.
        """
        if self.vectors is not None and self.vectors.ndim == 1:
            points = np.repeat(np.arange(len(self)), list(map(len, self.vectors)))
            frame = new_frame([pair for ratings in self.vectors for pair in ratings.items()],
                              columns=["item", "rating"])
        else:
            points = np.arange(len(self))
            frame = (new_frame({}, index=range(len(self))) if self.vectors is None else
                     new_frame(self.vectors, columns=self.coordinate_names or None))
        payloads = None if self.payloads is None else self.payloads[points]
        return _with_payloads(frame, payloads).set_axis(self.ids[points]).rename_axis("id")


def _with_payloads(frame: Any, payloads: NDArray[np.object_] | None) -> Any:
    if payloads is None:
        return frame
    fields = new_frame(payloads.tolist(), index=frame.index, dtype=object)
    for name in fields:
        # Left to itself, pandas makes floats of integers that have gaps, and so rounds large ones.
        if set(map(type, fields[name].dropna())) == {int} and fields[name].hasnans:
            fields[name] = fields[name].astype("Int64")
    return frame.join(fields.infer_objects(), rsuffix="_payload")


def found_mask(counts: NDArray[np.int64], limit: int) -> NDArray[np.bool_]:
    return np.arange(limit) < counts[:, np.newaxis]


def padded(entries: NDArray[Any], found: NDArray[np.bool_], filler: Any) -> NDArray[Any]:
    array = np.full(found.shape, filler)
    array[found] = entries
    return array


def payload_dicts(payloads: Any) -> NDArray[np.object_]:
    return objects([from_payload(payload.fields) for payload in payloads])


def _dropped(explanations: Any) -> NDArray[np.object_]:
    return objects([[Dropped(each.coordinate, each.name, each.gap) for each in explanation.dropped]
                    for explanation in explanations])


def _budget(reply: Any) -> float | None:
    return reply.budget if reply.HasField("budget") else None


def single_results(reply: Any, options: Any) -> Results:
    found = list(reply.neighbors)
    return Results(objects([each.id for each in found]), np.array([each.distance for each in found], np.float64),
                   np.array([each.overlap for each in found], np.int64),
                   np.array([each.within_factor or 1 for each in found], np.float64),
                   _dropped(each.explanation for each in found) if options.explain else None,
                   objects([from_payload(each.payload) for each in found]) if options.with_payload else None,
                   _budget(reply), reply.exact, reply.ignore, **state_of([reply.state]))


class BatchCollector:
    """Turns each reply into arrays as it arrives, while the server works on the next."""

    _TYPES: dict[str, Any] = {"counts": np.int64, "exact": np.bool_, "ignore": np.int64, "ids": object,
                              "distances": np.float64, "overlaps": np.int64}

    def __init__(self, options: Any, limit: int) -> None:
        self._options = options
        self._limit = limit
        self._parts: list[dict[str, NDArray[Any]]] = []
        self._budget: float | None = None
        self._states: list[Any] = []

    def add(self, reply: Any) -> None:
        # Slicing copies a repeated field without a call into protobuf for each entry.
        part = {name: np.array(getattr(reply, name)[:], dtype) for name, dtype in self._TYPES.items()}
        part["within_factors"] = np.array(reply.within_factors[:]) if reply.within_factors else np.ones(len(reply.ids))
        self._parts.append(part | {"dropped": _dropped(reply.explanations), "payloads": payload_dicts(reply.payloads)})
        self._budget = _budget(reply)
        # The reply's own would keep the whole reply in memory.
        self._states.append(copy(reply.state))

    def results(self) -> BatchResults:
        counts = self._joined("counts", np.int64)
        found = found_mask(counts, self._limit)

        def grid(name: str, filler: Any) -> NDArray[Any]:
            return padded(self._joined(name, np.array(filler).dtype), found, filler)

        return BatchResults(grid("ids", None), grid("distances", np.nan), grid("overlaps", np.int64(0)),
                            grid("within_factors", np.nan),
                            grid("dropped", None) if self._options.explain else None,
                            grid("payloads", None) if self._options.with_payload else None,
                            self._budget, counts, self._joined("exact", np.bool_), self._joined("ignore", np.int64),
                            **state_of(self._states))

    def _joined(self, name: str, dtype: Any) -> NDArray[Any]:
        return np.concatenate([np.empty(0, dtype), *(part[name] for part in self._parts)])
