"""Between plain Python values and protobuf messages."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from ._api import pb
from ._errors import InvalidArgumentError

# Subclasses count, so bool comes before int.
_VALUE_FIELDS = {bool: "bool_value", int: "int_value", float: "double_value", str: "string_value"}
LISTS = (list, tuple, set, frozenset, range)


def plain(value: Any) -> Any:
    """A NumPy or pandas scalar or array as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def objects(entries: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(entries, object, len(entries))


def must_be(what: str, expected: str, value: object) -> InvalidArgumentError:
    return InvalidArgumentError(f"{what} is {reprlib.repr(value)}, but must be {expected}")


def build(kind: Any, /, **fields: Any) -> Any:
    """A message, leaving out fields that are None. Protobuf's own errors do not name the field."""
    fields = {name: plain(value) for name, value in fields.items() if value is not None}
    try:
        return kind(**fields)
    except (TypeError, ValueError, OverflowError):
        for name, value in fields.items():
            try:
                kind(**{name: value})
            except (TypeError, ValueError, OverflowError) as error:
                raise InvalidArgumentError(f"{name} cannot be {reprlib.repr(value)}: {error}") from None
        raise


def to_scalar(value: Any, what: str) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        raise must_be(what, "a string or a number; convert it", value)
    value = plain(value)
    for kind, field in _VALUE_FIELDS.items():
        if isinstance(value, kind):
            try:
                return pb.Value(**{field: value})
            except ValueError:
                raise must_be(what, "valid Unicode" if kind is str else "within int64", value) from None
    raise must_be(what, "a string, a number or a bool", value)


def to_value(value: Any, what: str) -> Any:
    if isinstance(value, LISTS) or np.ndim(value) > 0:
        return pb.Value(list_value=pb.ValueList(values=[to_scalar(entry, f"an entry of {what}") for entry in value]))
    return to_scalar(value, what)


def from_value(value: Any) -> Any:
    field = value.WhichOneof("kind")
    return list(map(from_value, value.list_value.values)) if field == "list_value" else getattr(value, field)


def from_payload(fields: Any) -> dict[str, Any]:
    return {name: from_value(fields[name]) for name in sorted(fields)}


def from_field(value: Any) -> Any:
    """A field's value, with a message as the dict of the fields that it sets."""
    if isinstance(value, Message):
        return {field.name: from_field(entry) for field, entry in value.ListFields()}
    if isinstance(value, Mapping):
        return dict(value)
    return value if isinstance(value, str | int | float) else list(map(from_field, value))
