"""What the server reports about itself and its collections. The comments in proto/ describe the fields."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from ._messages import from_field
from ._options import ELEMENT_TYPES, PROFILES

T = TypeVar("T")


@dataclass(frozen=True)
class Collection:
    name: str
    dimension: int
    element_type: str
    points: int
    indexed_points: int
    deleted_points: int
    indexing: bool
    indexing_progress: float
    indexing_error: str
    ignore: int
    distance: dict[str, Any]
    index: dict[str, Any]
    guarantee: dict[str, Any]
    coordinate_names: list[str]
    image_shape: list[int]
    aliases: list[str]
    segments: int
    embeddings: int
    memory_bytes: int
    damage: str
    center: bool
    # Empty unless the collection is sparse.
    ratings: dict[str, Any]
    # What a search counts for a missing value unless it says otherwise, or None if it skips them.
    missing_gap: float | None
    # As in the results of a search.
    stale: bool
    missing_shards: list[int]


@dataclass(frozen=True)
class Server:
    version: str
    ready: bool
    durable: bool
    limits: dict[str, int]
    memory_budget_bytes: int
    memory_needed_bytes: int
    # In a cluster, the shard that this node holds, and how many there are; otherwise both are 0.
    shard: int
    shards: int


@dataclass(frozen=True)
class Snapshot:
    name: str
    bytes: int
    unix_seconds: int


@dataclass(frozen=True)
class TunedSegment:
    points: int
    before: dict[str, Any]
    after: dict[str, Any]


@dataclass(frozen=True)
class Upserted:
    rows: int
    # How many of their ids the collection already had.
    replaced: int


@dataclass(frozen=True)
class Patched:
    created: bool
    # Coordinates that had a value, and were set or cleared.
    overwritten: int


@dataclass(frozen=True)
class LoadedRatings:
    # The distinct (user, item) pairs.
    ratings: int
    users: int
    new_users: int
    # Ratings that gave way to a later one for the same pair in the data.
    repeated: int
    # Pairs that the collection had a rating for.
    overwritten: int


def report(kind: type[T], *messages: Any, **values: Any) -> T:
    """Takes each field that is not among `values` from the first message that has it."""
    for field in fields(kind):
        if field.name not in values:
            values[field.name] = from_field(next(getattr(m, field.name) for m in messages if hasattr(m, field.name)))
    return kind(**values)


def _name(number: int, names: dict[str, int]) -> str:
    """The first of the names is what an unspecified value means."""
    return next((name for name in names if names[name] == number), next(iter(names)))


def _missing_gap(message: Any) -> float | None:
    distance = message.settings.distance
    if distance.HasField("missing_gap"):
        return float(distance.missing_gap)
    return message.ratings.default_missing_gap if message.HasField("ratings") and not distance.skip_missing else None


def collection_report(message: Any, state: Any) -> Collection:
    settings = message.settings
    return report(Collection, message, settings, state, element_type=_name(settings.element_type, ELEMENT_TYPES),
                  missing_gap=_missing_gap(message),
                  index=from_field(settings.index) | {"profile": _name(settings.index.profile, PROFILES)})
