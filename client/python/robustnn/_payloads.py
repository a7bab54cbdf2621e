"""Payloads as callers give them. A column of one plain type travels as a column, and anything else point by point."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._api import pb
from ._errors import InvalidArgumentError
from ._frames import columns_of, is_frame, is_missing, is_series, loaded_pandas
from ._ids import utf8_sizes
from ._messages import must_be, to_value
from ._vectors import ma

# Columns by name, as a mapping or a frame; or a dict for each point; or the names of columns of the data.
PayloadLike = Any

# A field takes the server this much, however few bytes it travels in.
_FIELD_BYTES = 32
_FIELDS = {"b": "bool_values", "i": "int_values", "u": "int_values", "f": "double_values", "U": "string_values"}
_OBJECT_KINDS: dict[str, Any] = {"U": str, "b": bool | np.bool_, "i": int | np.signedinteger, "f": float | np.floating}


@dataclass
class _Column:
    # A key of _FIELDS, or "O" for lists and mixed types.
    kind: str
    values: NDArray[Any]
    absent: NDArray[np.bool_]


def _array(column: Any, what: str) -> NDArray[Any]:
    if isinstance(column, list | tuple | range):
        # NumPy would turn [1, "a"] into strings, and lists of one length into a matrix.
        return np.fromiter(column, object, len(column))
    if is_series(column) and not isinstance(column.dtype, np.dtype):
        # Nullable integers would pass through float64.
        column = column.astype(object)
    array: NDArray[Any] = np.asanyarray(column)
    if array.ndim != 1:
        raise must_be(what, "a list or a one-dimensional array, with an entry for each point", column)
    return array


def _column(column: Any, what: str) -> _Column:
    array = _array(column, what)
    values, absent, kind = ma.getdata(array), ma.getmaskarray(array), array.dtype.kind
    if kind in "OT":
        values = values.astype(object)
        absent = absent | (loaded_pandas().isna(values) if loaded_pandas() else
                           np.fromiter(map(is_missing, values), bool, len(values)))
        types = set(map(type, values[~absent]))
        kind = next((kind for kind, base in _OBJECT_KINDS.items()
                     if all(issubclass(each, base) and (each is not bool or kind == "b") for each in types)), "O")
        if kind != "O":
            values[absent] = "" if kind == "U" else 0
        if kind in "bif":
            try:
                values = values.astype({"b": np.bool_, "i": np.int64, "f": np.float64}[kind])
            except OverflowError:
                raise InvalidArgumentError(f"{what} holds an integer beyond int64") from None
    elif kind not in _FIELDS:
        raise InvalidArgumentError(f"{what} has the type {array.dtype}; convert it to strings or numbers")
    if kind == "f":
        absent = absent | np.isnan(values)
        values = values.astype(np.float64)
        for row in np.flatnonzero(np.isinf(values) & ~absent)[:1]:
            raise must_be(f"row {row} of {what}", "finite", float(values[row]))
    if kind in "uf":
        values = np.where(absent, values.dtype.type(0), values)
    if kind == "u" and int(values.max(initial=0)) >= 2**63:
        raise InvalidArgumentError(f"{what} holds an integer beyond int64")
    return _Column(kind, values, absent)


def _message(payload: Any, row: int) -> Any:
    if payload is None:
        return pb.Payload()
    if not isinstance(payload, Mapping) or not all(isinstance(name, str) for name in payload):
        raise must_be(f"the payload at row {row}", "a dict whose keys are strings", payload)
    return pb.Payload(fields={name: to_value(value, f"{name!r} in the payload at row {row}")
                              for name, value in payload.items() if not is_missing(value)})


class Payloads:
    def __init__(self, payload: PayloadLike, count: int) -> None:
        self._count = count
        self._columns: dict[str, _Column] = {}
        by_point: Sequence[Any] = []
        if is_frame(payload) or isinstance(payload, Mapping):
            for name, given in columns_of(payload).items():
                self._columns[name] = _column(given, f"the payload column {name!r}")
                self._check_length(self._columns[name].values, f"entries in the payload column {name!r}")
            mixed = {name: self._columns.pop(name) for name in list(self._columns) if self._columns[name].kind == "O"}
            by_point = [{name: column.values[row] for name, column in mixed.items() if not column.absent[row]}
                        for row in range(count if mixed else 0)]
        elif payload is not None:
            by_point = list(_array(payload, "payload"))
            self._check_length(by_point, "payloads")
        self._messages = [_message(entry, row) for row, entry in enumerate(by_point)]

    def sizes(self) -> NDArray[np.int64]:
        """About the bytes that each point's payload takes."""
        sizes = np.zeros(self._count, np.int64)
        for name, column in self._columns.items():
            sizes += _FIELD_BYTES + len(name)
            if column.kind == "U":
                sizes += utf8_sizes(column.values.tolist(), f"an entry of the payload column {name!r}")
        if self._messages:
            sizes += [message.ByteSize() + _FIELD_BYTES * len(message.fields) for message in self._messages]
        return sizes

    def pack(self, rows: slice, packed: Any) -> None:
        """Adds them to a PackedPoints."""
        packed.payloads.extend(self._messages[rows])
        for name, column in self._columns.items():
            getattr(packed.columns[name], _FIELDS[column.kind]).extend(column.values[rows].tolist())
            if column.absent[rows].any():
                packed.columns[name].absent.extend(column.absent[rows].tolist())

    def _check_length(self, entries: Any, what: str) -> None:
        if len(entries) != self._count:
            raise InvalidArgumentError(f"there are {len(entries)} {what} for {self._count} vectors")
