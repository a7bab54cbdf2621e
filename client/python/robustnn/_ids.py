"""Ids as callers give them: strings, or whole numbers that stand for their digits."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgumentError
from ._messages import must_be, plain

IdsLike = Iterable[str] | Iterable[int] | NDArray[Any]
_DIGITS_OF_INT64 = 20


def utf8_sizes(texts: Any, what: str) -> NDArray[np.int64]:
    try:
        return np.fromiter(map(len, map(str.encode, texts)), np.int64, len(texts))
    except UnicodeEncodeError as error:
        raise must_be(what, "valid Unicode", error.object) from None


def _is_id(kind: type) -> bool:
    return issubclass(kind, str | int | np.integer) and kind is not bool


class Ids:
    def __init__(self, ids: Any) -> None:
        # A string would pass as its characters.
        if isinstance(ids, str | bytes | Mapping) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) != 1:
            raise must_be("ids", "a list or a one-dimensional array", ids)
        dtype = getattr(ids, "dtype", None)
        # Numbers become text batch by batch, while the server is busy with the batch before.
        self._numbers: NDArray[Any] | None = None
        self._texts: list[str] = []
        if isinstance(dtype, np.dtype) and dtype.kind in "iu" and not isinstance(ids, np.ma.MaskedArray):
            self._numbers = np.asarray(ids)
            return
        values = list(plain(ids))
        if not all(map(_is_id, set(map(type, values)))):
            row = next(row for row, value in enumerate(values) if not _is_id(type(value)))
            raise must_be(f"the id at row {row}", "a string or an integer", values[row])
        self._texts = list(map(str, values))

    def __len__(self) -> int:
        return len(self._texts) if self._numbers is None else len(self._numbers)

    def texts(self, rows: slice = slice(None)) -> list[str]:
        return self._texts[rows] if self._numbers is None else list(map(str, self._numbers[rows].tolist()))

    def sizes(self) -> NDArray[np.int64]:
        """At least the bytes of each."""
        return utf8_sizes(self._texts, "an id") if self._numbers is None else np.full(len(self), _DIGITS_OF_INT64)

    def check_distinct(self) -> None:
        if self._numbers is None:
            distinct = len(set(self._texts)) == len(self)
        else:
            ordered = np.sort(self._numbers, kind="stable")
            distinct = bool((ordered[1:] != ordered[:-1]).all())
        if not distinct:
            repeated, times = Counter(self.texts()).most_common(1)[0]
            raise InvalidArgumentError(f"the id {repeated!r} is given {times} times; only one such point could be kept")
