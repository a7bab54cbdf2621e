"""Recommended items, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._consistency import Answer, state_of
from ._frames import new_frame
from ._results import found_mask, padded

# Each array: its field in a Recommendation and column in a frame, and what pads it.
_COLUMNS: dict[str, tuple[str, Any]] = {
    "items": ("item", None), "scores": ("score", np.nan), "predicted_ratings": ("predicted_rating", np.nan),
    "supports": ("support", np.int64(0)), "popular": ("popular", False)}


@dataclass(frozen=True, eq=False)
class _Items(Answer):
    items: NDArray[np.object_]
    # These order one user's items, and are no ratings.
    scores: NDArray[np.float64]
    predicted_ratings: NDArray[np.float64]
    # The neighbours who rated the item or, for a popular one, all the users who did.
    supports: NDArray[np.int64]
    # Whether the item is here only because many users rated it.
    popular: NDArray[np.bool_]

    def _frame(self, found: Any, **leading: Any) -> Any:
        return new_frame(leading | {column: getattr(self, name)[found] for name, (column, _) in _COLUMNS.items()})


@dataclass(frozen=True, eq=False)
class Recommendations(_Items):
    """One user's items, best first. Each array has one entry for each."""

    # The users whose ratings were pooled.
    neighbors: int

    def __len__(self) -> int:
        return len(self.items)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each item."""
        return self._frame(slice(None))


@dataclass(frozen=True, eq=False)
class BatchRecommendations(_Items):
    """The items of many users, in arrays of users x limit.

    Past a user's `counts`, items are None and scores are NaN. `recommendations[i]` is one user's.
    """

    # These have an entry for each user. `users` holds their ids, or the row numbers of visitors.
    users: NDArray[Any]
    counts: NDArray[np.int64]
    neighbors: NDArray[np.int64]

    @property
    def found(self) -> NDArray[np.bool_]:
        """True where the arrays hold an item."""
        return found_mask(self.counts, self.items.shape[1])

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, user: int) -> Recommendations:
        arrays = {name: getattr(self, name)[user, :self.counts[user]] for name in _COLUMNS}
        return Recommendations(neighbors=int(self.neighbors[user]), **arrays, **self._state())

    def __iter__(self) -> Iterator[Recommendations]:
        return map(self.__getitem__, range(len(self)))

    def to_frame(self) -> Any:
        """A pandas frame with a row for each item of each user. `rank` counts from 0."""
        user, rank = np.nonzero(self.found)
        return self._frame((user, rank), user=self.users[user], rank=rank)


def _array(entries: Any, filler: Any) -> NDArray[Any]:
    return np.array(entries, np.array(filler).dtype)


def single_recommendations(reply: Any) -> Recommendations:
    arrays: dict[str, Any] = {name: _array([getattr(each, field) for each in reply.items], filler)
                              for name, (field, filler) in _COLUMNS.items()}
    return Recommendations(neighbors=reply.neighbors, **arrays, **state_of([reply.state]))


def batch_recommendations(replies: list[Any], users: NDArray[Any], limit: int) -> BatchRecommendations:
    def joined(name: str, filler: Any = np.int64(0)) -> NDArray[Any]:
        return np.concatenate([_array([], filler), *(_array(getattr(reply, name)[:], filler) for reply in replies)])

    counts = joined("counts")
    found = found_mask(counts, limit)
    arrays: dict[str, Any] = {name: padded(joined(name, filler), found, filler)
                              for name, (_, filler) in _COLUMNS.items()}
    return BatchRecommendations(users=users, counts=counts, neighbors=joined("neighbors"), **arrays,
                                **state_of(reply.state for reply in replies))
