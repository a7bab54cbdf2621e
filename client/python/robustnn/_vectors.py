"""Vectors as callers give them, and as they travel."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._api import pb
from ._errors import InvalidArgumentError
from ._frames import columns_of, is_frame, is_series, loaded_pandas

# An array, nested lists or a pandas frame. The types of pandas cannot be named without requiring it.
VectorsLike = Any
_FLOAT32 = np.dtype("<f4")
# NumPy declares no types for it.
ma: Any = np.ma


def _numbers(data: Any, what: str, advice: str = "") -> NDArray[Any]:
    """An array of a real type, perhaps masked. An array that is one already is not copied."""
    if hasattr(data, "toarray"):
        raise InvalidArgumentError(f"{what} is a sparse matrix; pass its toarray(), or use a sparse collection")
    if is_series(data) and not isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf":
        data = data.to_numpy(np.float64, na_value=np.nan)
    elif is_series(data) and data.dtype.name == "category":
        raise InvalidArgumentError(f"{what} holds categories, but must hold numbers{advice}")
    try:
        masked_rows = isinstance(data, list | tuple) and ma.MaskedArray in set(map(type, data))
        array: NDArray[Any] = data if ma.isMaskedArray(data) else (ma.array if masked_rows else np.asarray)(data)
    except ValueError:
        raise InvalidArgumentError(f"the rows of {what} have different lengths") from None
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind != "O":
        raise InvalidArgumentError(f"{what} has the type {array.dtype}, but must hold real numbers{advice}")
    array = ma.filled(array, np.nan)
    if loaded_pandas():
        array = np.where(loaded_pandas().isna(array), np.nan, array)
    # NumPy would read the string "007" as a number.
    for kind in set(map(type, array.flat)):
        if not issubclass(kind, int | float | np.integer | np.floating | np.bool_ | type(None)):
            raise InvalidArgumentError(f"{what} holds a {kind.__name__}, but must hold numbers{advice}")
    try:
        return array.astype(np.float64)
    except OverflowError:
        raise InvalidArgumentError(f"{what} holds an integer beyond the range of float32") from None


def _narrowed(array: NDArray[Any], first_row: int, labels: Sequence[object]) -> NDArray[np.float32]:
    """Rows as float32, with NaN where they are masked."""
    if ma.isMaskedArray(array):
        array = np.where(ma.getmaskarray(array), np.nan, ma.getdata(array))
    with np.errstate(over="ignore"):
        narrow = array.astype(_FLOAT32, copy=False)
    # The server would take the infinity that these become as a value that is infinitely wrong.
    if array.itemsize > _FLOAT32.itemsize and np.isinf(narrow).any():
        for row, column in np.argwhere(np.isinf(narrow) & np.isfinite(array))[:1]:
            raise InvalidArgumentError(f"row {first_row + row}, column {labels[column]!r} is {array[row, column]}, "
                                       "which is beyond the range of float32; scale the data")
    return narrow


class Vectors:
    """A matrix, narrowed only batch by batch so that a memory-mapped array need not fit in memory."""

    def __init__(self, array: NDArray[Any], labels: Sequence[str] = ()) -> None:
        self._array = array
        self.labels = list(labels)
        self.dimension = array.shape[1]
        self.is_bytes = array.dtype == np.uint8 and not ma.is_masked(array)

    def __len__(self) -> int:
        return len(self._array)

    @classmethod
    def of_rows(cls, data: VectorsLike, what: str) -> "Vectors":
        if is_frame(data):
            return cls.of_columns(columns_of(data), "; leave it out")
        array = _numbers(data, what)
        if array.shape == (0,):
            return cls(array.reshape(0, 1))
        if array.ndim != 2 or array.shape[1] == 0:
            advice = {1: "; put a single vector in a list", 2: "", 0: ""}.get(array.ndim, "; use reshape(len(x), -1)")
            raise InvalidArgumentError(f"the shape of {what} is {array.shape}, but must be (rows, dimension){advice}")
        return cls(array)

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any], advice: str = "") -> "Vectors":
        if not columns:
            raise InvalidArgumentError("there are no columns to use as coordinates")
        arrays = {label: _numbers(column, f"column {label!r}", advice) for label, column in columns.items()}
        for label, array in arrays.items():
            if array.ndim != 1:
                raise InvalidArgumentError(f"column {label!r} must hold one number for each row")
        if all(array.dtype == np.uint8 for array in arrays.values()):
            return cls(np.array(list(arrays.values())).T, list(columns))
        narrow = [_narrowed(array[:, np.newaxis], 0, [label])[:, 0] for label, array in arrays.items()]
        return cls(np.array(narrow).T, list(columns))

    def names(self) -> list[str]:
        """The labels, unless they are only numbers, which cannot name a coordinate."""
        return [] if all(map(str.isdigit, self.labels)) else self.labels

    def sizes(self) -> NDArray[np.int64]:
        """The bytes of each row."""
        return np.full(len(self), self.dimension * (1 if self.is_bytes else _FLOAT32.itemsize))

    def pack(self, rows: slice, packed: Any) -> None:
        """Fills a PackedVectors in place, since protobuf would copy one that it was given."""
        packed.element_type = pb.ELEMENT_TYPE_UINT8 if self.is_bytes else pb.ELEMENT_TYPE_FLOAT32
        packed.dimension = self.dimension
        array = self._array[rows]
        array = np.asarray(array) if self.is_bytes else _narrowed(array, rows.start, range(self.dimension))
        packed.data = np.ascontiguousarray(array).tobytes()


def by_name(columns: Mapping[str, Any], settings: Any, advice: str, is_query: bool) -> Vectors:
    """Columns in the order of a collection's coordinates. In a query, those that have no column are missing."""
    names = list(settings.coordinate_names)
    if not names and len(columns) == settings.dimension and set(columns) != set(map(str, range(len(columns)))):
        warnings.warn(f"the collection's coordinates have no names, so the columns {_some(list(columns))} are taken in "
                      "order; in a query with fewer, numbers mean places from 0", stacklevel=2)
        return Vectors.of_columns(columns, advice)
    places = {str(place): place for place in range(settings.dimension)} | dict(zip(names, range(len(names))))
    known = {places[label]: label for label in columns if label in places}
    unknown = [label for label in columns if known.get(places.get(label, -1)) != label]
    # With every coordinate present, a further column cannot be a misspelling of one.
    if not known or (unknown and not (is_query and len(known) == settings.dimension)):
        has = f"the coordinates {_some(names)}" if names else f"{settings.dimension} coordinates without names"
        raise InvalidArgumentError(f"the collection has {has}, which the columns {_some(unknown)} do not match{advice}")
    if not is_query and len(known) < settings.dimension:
        lacking = [names[place] if names else str(place) for place in range(settings.dimension) if place not in known]
        raise InvalidArgumentError(f"the data has no column for {_some(lacking)}, and a point is replaced whole; "
                                   "give NaN where a value is missing")
    rows = len(next(iter(columns.values())))
    absent = np.full(rows, np.nan, _FLOAT32)
    return Vectors.of_columns({known.get(place, str(place)): columns[known[place]] if place in known else absent
                               for place in range(settings.dimension)}, advice)


def _some(names: Sequence[str]) -> str:
    return "[" + ", ".join([*map(repr, names[:10]), *["..."] * (len(names) > 10)]) + "]"


def one_row(query: Any) -> Any:
    """A single query as a batch of one: a matrix, or columns by name."""
    if is_frame(query):
        if len(query) != 1:
            raise InvalidArgumentError(f"the query has {len(query)} rows; use search_batch for any number but one")
        return columns_of(query)
    if is_series(query) or isinstance(query, Mapping):
        return {label: [value] for label, value in columns_of(query).items()}
    array = _numbers(query, "the query")
    if array.ndim != 1 and array.shape[:-1] != (1,):
        raise InvalidArgumentError(f"the shape of the query is {array.shape}, but must be (dimension,); "
                                   "use search_batch for many queries, or ravel() for an image")
    return array.reshape(1, array.size)


def unpack(packed: Any, dimension: int) -> NDArray[Any]:
    dtype: Any = np.uint8 if packed.element_type == pb.ELEMENT_TYPE_UINT8 else _FLOAT32
    return np.frombuffer(packed.data, dtype).reshape(-1, dimension)
