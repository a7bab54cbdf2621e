"""(user, item, rating) triples as callers give them, grouped by user."""

from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgumentError
from ._frames import columns_of, is_frame
from ._ids import Ids
from ._messages import must_be, objects
from ._ratings import (Ratings, axis_labels, check_unlabelled, is_matrix, label_texts, matrix_entries, numbered,
                       rating_values)
from ._vectors import ma

_NAMES = ("user", "item", "rating")
# The fourth is a timestamp.
_WIDTHS = {3, 4}
_FORMS = "(user, item, rating) triples, a frame of them, a tuple of three arrays or a scipy.sparse matrix"


class Grouped(NamedTuple):
    """Row i of `ratings` belongs to users[i], and has each of its items once."""

    users: Ids
    ratings: Ratings
    kept: int
    repeated: int


def _frame_columns(frame: Any) -> list[Any]:
    columns = columns_of(frame)
    if all(name in columns for name in _NAMES):
        return [columns[name] for name in _NAMES]
    # As in movieId, userId, timestamp, rating.
    users, ratings, times = ([name for name in columns if word in name.lower()] for word in ("user", "rating", "time"))
    items = [name for name in columns if name not in users + ratings + times]
    if len(users) == len(items) == 1 and len(ratings) == 1 and users != ratings:
        return [columns[name] for name in users + items + ratings]
    if len(columns) not in _WIDTHS or any(word in name.lower() and _NAMES.index(word) != place
                                          for place, name in enumerate(list(columns)[:3]) for word in _NAMES):
        raise must_be("the list of columns", "user, item and rating, by those names or in that order", list(columns))
    return list(columns.values())[:3]


def _is_triple(row: Any) -> bool:
    return isinstance(row, tuple | list | np.ndarray) and len(row) in _WIDTHS


def _columns(data: Any) -> list[Any]:
    if is_frame(data):
        return _frame_columns(data)
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] in _WIDTHS:
        return list(data.T[:3])
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise must_be("the ratings", _FORMS, data)
    if isinstance(data, tuple) and len(data) == 3 and not (isinstance(data[0], tuple) and _is_triple(data[0])):
        if not all(isinstance(column, Iterable) for column in data):
            raise must_be("the ratings", _FORMS, data)
        return list(data)
    rows = list(data)
    if not all(map(_is_triple, rows)):
        row = next(row for row, entry in enumerate(rows) if not _is_triple(entry))
        raise must_be(f"row {row}", "a (user, item, rating) triple; three arrays go in a tuple", rows[row])
    return [list(map(itemgetter(place), rows)) for place in range(3)]


def _numbered(column: Any, what: str) -> tuple[NDArray[np.object_], NDArray[Any]]:
    """The distinct labels, and the place of each entry among them."""
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and column.ndim == 1 and not ma.is_masked(column):
        column = np.asarray(column)
        # In one array with their ratings, whole numbers are floats.
        if dtype == np.float64:
            for row in np.flatnonzero(~(np.abs(column) < 2**53) | (column != np.floor(column)))[:1]:
                raise must_be(f"row {row} of {what}", "a string or an integer", float(column[row]))
            column = column.astype(np.int64)
        if column.dtype.kind != "f":
            if len(column) and 0 <= column.min() and column.max() < 4 * len(column):
                # Far quicker than sorting.
                present = np.bincount(column.astype(np.int64, copy=False)) > 0
                numbers, places = np.flatnonzero(present), (np.cumsum(present) - 1)[column]
            else:
                numbers, places = np.unique(column, return_inverse=True)
            return objects(Ids(numbers).texts()), places
    return numbered(label_texts(column, what))


def grouped(data: Any, users: Any, items: Any) -> Grouped:
    """Keeps the last rating of each pair, and leaves out users who have none."""
    if is_matrix(data):
        rows, columns, values = matrix_entries(data)
        users, items = axis_labels(users, data.shape[0], "users"), axis_labels(items, data.shape[1], "items")
    else:
        check_unlabelled(users=users, items=items)
        given = _columns(data)
        (users, rows), (items, columns) = _numbered(given[0], "the users"), _numbered(given[1], "the items")
        values = rating_values(given[2], lambda row: f"at row {row}")
        if not len(rows) == len(columns) == len(values):
            raise InvalidArgumentError(f"there are {len(rows)} users, {len(columns)} items and {len(values)} ratings, "
                                       "but each triple needs one of each")
    pairs = rows.astype(np.int64) * len(items) + columns
    order = np.argsort(pairs, kind="stable")
    pairs = pairs[order]
    last = np.ones(len(order), bool)
    last[:-1] = pairs[1:] != pairs[:-1]
    kept = order[last]
    counts = np.bincount(pairs[last] // max(len(items), 1), minlength=len(users))
    return Grouped(Ids(users[counts > 0]), Ratings(items, counts[counts > 0], columns[kept], values[kept]), len(kept),
                   len(order) - len(kept))
