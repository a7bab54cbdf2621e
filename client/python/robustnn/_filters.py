"""Filters written as plain dicts, in the syntax of the CLI."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._api import pb
from ._errors import InvalidArgumentError
from ._ids import Ids
from ._messages import LISTS, must_be, plain, to_scalar

Filter = Mapping[str, Any]

# The server's limit, checked here too because protobuf cannot carry a much deeper filter to it.
_DEEPEST = 16
_BOUNDS = {"gt": "lower", "gte": "lower", "lt": "upper", "lte": "upper"}


def to_filter(filter: Filter | None) -> Any:
    return None if filter is None else _all_of(filter, 1)


def _all_of(filter: Any, depth: int) -> Any:
    # An empty filter is far more often a mistake than a wish to match, and perhaps delete, everything.
    if not isinstance(filter, Mapping) or not filter:
        raise must_be("a filter", "a dict with a condition, such as {'genre': 'rock'}", filter)
    if depth > _DEEPEST:
        raise InvalidArgumentError(f"the filter is more than {_DEEPEST} deep")
    conditions = [condition for key, value in filter.items() for condition in _member(key, value, depth)]
    return conditions[0] if len(conditions) == 1 else pb.Filter(all=pb.FilterList(filters=conditions))


def _member(key: Any, value: Any, depth: int) -> list[Any]:
    if key in ("$and", "$or"):
        if not isinstance(value, list | tuple) or not value:
            raise must_be(key, "a list of one or more filters", value)
        filters = [_all_of(entry, depth + 1) for entry in value]
        return filters if key == "$and" else [pb.Filter(any=pb.FilterList(filters=filters))]
    if key == "$not":
        return [_negated(_all_of(value, depth + 1))]
    if key == "$ids":
        return [pb.Filter(ids=pb.IdList(ids=Ids(value).texts()))]
    if not isinstance(key, str) or key.startswith("$"):
        raise must_be("a filter's key", "a field's name, $and, $or, $not or $ids", key)
    if isinstance(value, Mapping):
        return list(_comparisons(key, value))
    return [_any_of(key, value) if isinstance(plain(value), LISTS) else _equals(key, value)]


def _comparisons(field: str, comparisons: Mapping[Any, Any]) -> Iterator[Any]:
    if not comparisons:
        raise must_be(repr(field), "a value, a list or a comparison such as {'gte': 1990}", comparisons)
    # The bounds make one Range, so that a single entry of a list must meet both.
    bounds = pb.Range(field=field)
    for key, operand in comparisons.items():
        name = str(key).removeprefix("$")
        if name in _BOUNDS:
            if bounds.WhichOneof(_BOUNDS[name]):
                raise InvalidArgumentError(f"{field!r} has two {_BOUNDS[name]} bounds; keep one")
            getattr(bounds, name).CopyFrom(to_scalar(operand, f"{name} of {field!r}"))
        elif name in ("eq", "ne"):
            yield _equals(field, operand) if name == "eq" else _negated(_equals(field, operand))
        elif name == "in":
            yield _any_of(field, operand)
        elif name == "exists":
            if not isinstance(plain(operand), bool):
                raise must_be("exists", "True or False", operand)
            yield pb.Filter(has=field) if operand else _negated(pb.Filter(has=field))
        else:
            raise must_be(f"a comparison of {field!r}", "gt, gte, lt, lte, eq, ne, in or exists", key)
    if bounds.WhichOneof("lower") or bounds.WhichOneof("upper"):
        yield pb.Filter(range=bounds)


def _equals(field: str, value: Any) -> Any:
    return pb.Filter(equals=pb.Equals(field=field, value=to_scalar(value, repr(field))))


def _any_of(field: str, values: Any) -> Any:
    if not isinstance(plain(values), LISTS):
        raise must_be("in", "a list", values)
    return pb.Filter(any_of=pb.AnyOf(field=field, values=[to_scalar(v, f"a choice for {field!r}") for v in values]))


def _negated(filter: Any) -> Any:
    return pb.Filter(none=pb.FilterList(filters=[filter]))
