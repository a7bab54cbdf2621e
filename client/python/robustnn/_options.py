"""The keyword options of searches, recommendations and new collections. docs/api.md gives their ranges."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from ._api import pb
from ._errors import InvalidArgumentError
from ._filters import Filter, to_filter
from ._frames import is_series
from ._ids import Ids, IdsLike
from ._messages import LISTS, build, must_be, plain

PerCoordinate = ArrayLike | Mapping[str, float] | Mapping[int, float]


class DistanceOptions(TypedDict, total=False):
    p: float | None
    ignore: int | None
    ignore_share: float | None
    costs: PerCoordinate | None
    budget: float | None
    weights: PerCoordinate | None
    mask: Iterable[str | int] | None
    missing_gap: float | None
    skip_missing: bool | None
    min_overlap: float | None


class SearchOptions(DistanceOptions, total=False):
    limit: int | None
    filter: Filter | None
    with_payload: bool
    explain: bool
    radius: float | None
    recall: float | None
    exact: bool
    effort: Mapping[str, float] | None
    bicriteria: bool


class RecommendOptions(DistanceOptions, total=False):
    limit: int | None
    neighbors: int | None
    filter: Filter | None
    allow: IdsLike | None
    exclude: IdsLike | None


class RatingOptions(DistanceOptions, total=False):
    center: bool | None


class CollectionOptions(RatingOptions, total=False):
    element_type: Literal["float32", "uint8", "sparse"]
    coordinate_names: Iterable[str] | None
    image_shape: Sequence[int] | None
    profile: Literal["fast", "guaranteed"]
    delta: float | None
    epsilon: float | None
    expected_points: int | None


_DEFAULT_LIMIT = 10
ELEMENT_TYPES = {"float32": pb.ELEMENT_TYPE_FLOAT32, "uint8": pb.ELEMENT_TYPE_UINT8, "sparse": pb.ELEMENT_TYPE_SPARSE}
PROFILES = {"fast": pb.PROFILE_FAST, "guaranteed": pb.PROFILE_GUARANTEED}


def given(options: Mapping[str, Any], known: Any) -> dict[str, Any]:
    """The options that are not None. A misspelt one must not be passed over."""
    for name in options.keys() - known.__optional_keys__:
        near = difflib.get_close_matches(name, known.__optional_keys__, 1)
        raise TypeError(f"unknown option {name!r}; " + (f"did you mean {near[0]!r}?" if near else
                                                        f"the options are {', '.join(known.__annotations__)}"))
    return {name: value for name, value in options.items() if value is not None}


def as_list(value: Any) -> list[Any]:
    """A lone name is a list of one, rather than of its characters."""
    value = plain(value)
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(map(plain, value))


def _per_coordinate(name: str, numbers: Any) -> Any:
    try:
        if isinstance(numbers, Mapping) or is_series(numbers):
            return pb.PerCoordinate(named={str(key): plain(number) for key, number in numbers.items()})
        if isinstance(plain(numbers), LISTS) and len(numbers):
            return pb.PerCoordinate(values=as_list(numbers))
    except (TypeError, ValueError):
        pass
    raise must_be(name, "a number for each coordinate, or a dict of some", numbers)


def _take_distance(options: dict[str, Any]) -> Any:
    fields = {name: options.pop(name) for name in DistanceOptions.__optional_keys__ if name in options}
    if not fields.get("skip_missing", True):
        raise InvalidArgumentError("skip_missing can only be True; set missing_gap to count missing values")
    # Protobuf would keep one of each pair without a word.
    for pair in (("ignore", "ignore_share"), ("missing_gap", "skip_missing")):
        if all(name in fields for name in pair):
            raise InvalidArgumentError(f"{pair[0]} and {pair[1]} are both set; keep one")
    if isinstance(plain(fields.get("ignore")), float):
        raise must_be("ignore", "an integer; ignore_share takes a share", fields["ignore"])
    for name in fields.keys() & {"costs", "weights"}:
        fields[name] = _per_coordinate(name, fields[name])
    if "mask" in fields:
        coordinates = as_list(fields["mask"])
        if bool in set(map(type, coordinates)):
            raise must_be("mask", "names or numbers of coordinates, such as np.flatnonzero(mask)", fields["mask"])
        fields["mask"] = list(map(str, coordinates))
    return build(pb.Distance, **fields) if fields else None


def _choice(name: str, value: Any, choices: Mapping[str, int]) -> int:
    if not isinstance(value, str) or value not in choices:
        raise must_be(name, " or ".join(map(repr, choices)), value)
    return choices[value]


def search_options(options: Mapping[str, Any]) -> Any:
    fields = given(options, SearchOptions)
    distance = _take_distance(fields)
    if "effort" in fields:
        if not isinstance(fields["effort"], Mapping):
            raise must_be("effort", "a dict such as {'walk_width': 200}", fields["effort"])
        fields["effort"] = build(pb.Effort, **fields["effort"])
    return build(pb.SearchOptions, distance=distance, filter=to_filter(fields.pop("filter", None)), **fields)


def recommend_options(options: Mapping[str, Any]) -> Any:
    fields = given(options, RecommendOptions)
    distance = _take_distance(fields)
    for name in fields.keys() & {"allow", "exclude"}:
        fields[name] = Ids(as_list(fields[name])).texts()
    if "allow" in fields:
        fields["allow"] = build(pb.IdList, ids=fields["allow"])
    return build(pb.RecommendOptions, distance=distance, filter=to_filter(fields.pop("filter", None)), **fields)


def limit_of(options: Any) -> int:
    return int(options.limit) if options.HasField("limit") else _DEFAULT_LIMIT


def collection_settings(dimension: int, options: Mapping[str, Any]) -> Any:
    fields = given(options, CollectionOptions)
    distance = _take_distance(fields)
    element_type = _choice("element_type", fields.pop("element_type", "float32"), ELEMENT_TYPES)
    profile = _choice("profile", fields.pop("profile", "fast"), PROFILES)
    lists = {name: as_list(fields.pop(name)) for name in ("coordinate_names", "image_shape") if name in fields}
    center = fields.pop("center", None)
    return build(pb.CollectionSettings, dimension=dimension, element_type=element_type, distance=distance,
                 center=center, index=build(pb.IndexSettings, profile=profile, **fields), **lists)
