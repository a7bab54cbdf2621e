"""Sparse vectors as callers give them, and as they travel."""

import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgumentError
from ._frames import is_series
from ._ids import Ids, utf8_sizes
from ._messages import must_be, objects, plain
from ._vectors import ma

_LARGEST_RATING = 1e9
# An index and a value.
_RATING_BYTES = 8
# Calls about stored users are sized as if each had this many ratings.
_ASSUMED_RATINGS = 1000


def width_of(settings: Any) -> int:
    """About the values in each of a collection's points."""
    return int(settings.dimension) or _ASSUMED_RATINGS


def is_matrix(data: object) -> bool:
    """Whether it comes from scipy.sparse, which only the caller may import."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def is_by_item(data: object) -> bool:
    return isinstance(data, Mapping) or is_series(data)


def is_rating_rows(data: Any) -> bool:
    """Whether it is a sparse matrix, or starts with a dict."""
    is_list = isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and data.ndim == 1)
    return is_matrix(data) or (is_list and len(data) > 0 and isinstance(data[0], Mapping))


def label_texts(labels: Any, what: str) -> list[str]:
    try:
        return Ids(labels).texts()
    except InvalidArgumentError as error:
        error.add_context(f"in {what}")
        raise


def numbered(texts: Sequence[str]) -> tuple[NDArray[np.object_], NDArray[np.int64]]:
    """The distinct texts, and the place of each text among them."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return objects(list(places)), np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))


def axis_labels(labels: Any, count: int, name: str) -> NDArray[np.object_]:
    """The names of a matrix's rows or columns, which by default are their numbers."""
    if isinstance(labels, set | frozenset):
        raise must_be(name, "in the order of the matrix, which a set is not", labels)
    texts = label_texts(np.arange(count) if labels is None else labels, name)
    if len(texts) != count:
        raise InvalidArgumentError(f"there are {len(texts)} {name} for a matrix that has {count}")
    Ids(texts).check_distinct()
    return objects(texts)


def _is_number(kind: type) -> bool:
    return issubclass(kind, int | float | np.integer | np.floating | np.bool_)


def rating_values(given: Any, place: Callable[[int], str]) -> NDArray[np.float32]:
    """As float32. `place` says where the entry with some number came from."""
    if ma.is_masked(given) or not (isinstance(getattr(given, "dtype", None), np.dtype) and given.dtype.kind in "biuf"):
        entries = list(plain(given))
        # NumPy would read the string "4" as a number.
        if not all(map(_is_number, set(map(type, entries)))):
            entry = next(entry for entry, value in enumerate(entries) if not _is_number(type(value)))
            raise must_be(f"the rating {place(entry)}", "a number", entries[entry])
        given = entries
    values = np.asarray(given)
    if values.ndim != 1:
        raise must_be("the ratings", "one-dimensional", given)
    with np.errstate(invalid="ignore", over="ignore"):
        sound = (values >= np.array([-_LARGEST_RATING])) & (values <= np.array([_LARGEST_RATING]))
    for wrong in np.flatnonzero(~sound)[:1]:
        raise must_be(f"the rating {place(int(wrong))}", "a number within 1e9 of 0", plain(values[wrong]))
    return values.astype("<f4", copy=False)


def matrix_entries(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.float32]]:
    """The row, column and value of everything stored, zeros and repeats included."""
    if len(matrix.shape) != 2:
        raise must_be("the shape of the matrix", "(users, items)", matrix.shape)
    entries = matrix.tocoo()
    rows, columns = entries.row, entries.col
    return rows, columns, rating_values(entries.data, lambda at: f"at row {rows[at]}, column {columns[at]}")


class Ratings:
    """Compressed rows: `counts` entries each of `indices`, which are places in `items`, and of `values`."""

    def __init__(self, items: NDArray[np.object_], counts: NDArray[Any], indices: NDArray[Any],
                 values: NDArray[np.float32]) -> None:
        self._items, self._counts, self._indices, self._values = items, counts, indices, values
        self._starts = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
        # The most that a row has.
        self.dimension = int(counts.max(initial=0))

    def __len__(self) -> int:
        return len(self._counts)

    @classmethod
    def of_rows(cls, data: Any, items: Any = None) -> "Ratings":
        """From a scipy.sparse matrix whose columns are `items`, or from a dict for each row."""
        if is_matrix(data):
            rows, columns, values = matrix_entries(data)
            order = np.argsort(rows, kind="stable")
            return cls(axis_labels(items, data.shape[1], "items"), np.bincount(rows, minlength=data.shape[0]),
                       columns[order], values[order])
        check_unlabelled(items=items)
        if not isinstance(data, list | tuple | np.ndarray) or not all(map(is_by_item, data)):
            raise must_be("the ratings", "dicts of ratings by item, or a scipy.sparse matrix", data)
        counts = np.fromiter(map(len, data), np.int64, len(data))
        texts = label_texts(list(chain.from_iterable(row.keys() for row in data)), "the items")
        values = rating_values([value for row in data for _, value in row.items()],
                               lambda at: f"of {texts[at]!r} at row {np.searchsorted(counts.cumsum(), at, 'right')}")
        labels, indices = numbered(texts)
        return cls(labels, counts, indices, values)

    @classmethod
    def of_one(cls, data: Any, items: Any = None) -> "Ratings":
        """From a dict, a Series or a matrix of one row."""
        ratings = cls.of_rows(data if is_matrix(data) else [data], items)
        if len(ratings) != 1:
            raise InvalidArgumentError(f"the matrix has {len(ratings)} rows; use a batch for any number but one")
        return ratings

    @classmethod
    def unpack(cls, sparse: Any) -> "Ratings":
        return cls(objects(sparse.items[:]), np.array(sparse.counts[:], np.int64),
                   np.frombuffer(sparse.indices, "<u4"), np.frombuffer(sparse.values, "<f4"))

    def dicts(self) -> list[dict[str, float]]:
        items, values = self._items[self._indices].tolist(), self._values.tolist()
        return [dict(zip(items[start:stop], values[start:stop])) for start, stop in pairwise(self._starts.tolist())]

    def sizes(self) -> NDArray[np.int64]:
        """At least the bytes of each row."""
        ends = np.zeros(len(self._indices) + 1, np.int64)
        np.cumsum((utf8_sizes(self._items, "an item") + _RATING_BYTES)[self._indices], out=ends[1:])
        return np.diff(ends[self._starts]) + 1

    def pack(self, rows: slice, packed: Any) -> None:
        """Fills a PackedVectors."""
        self.pack_sparse(rows, packed.sparse)

    def pack_sparse(self, rows: slice, sparse: Any) -> None:
        """Fills a SparseVectors, with only the items that these rows have."""
        entries = slice(self._starts[rows.start], self._starts[rows.stop])
        used, places = np.unique(self._indices[entries], return_inverse=True)
        sparse.items.extend(self._items[used].tolist())
        sparse.counts.extend(self._counts[rows].tolist())
        sparse.indices = places.astype("<u4").tobytes()
        sparse.values = self._values[entries].tobytes()


def check_unlabelled(**labels: Any) -> None:
    for name, given in labels.items():
        if given is not None:
            raise InvalidArgumentError(f"{name}= labels a scipy.sparse matrix of ratings, and goes with nothing else")
