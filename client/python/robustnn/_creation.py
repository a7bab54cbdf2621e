"""Creating the collection that a load needs."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from ._errors import AlreadyExistsError, InvalidArgumentError, NotFoundError
from ._manage import create_collection, describe_collection, drop_collection
from ._reports import Collection
from ._session import Session
from ._transport import Operation

T = TypeVar("T")


def _find_or_create(session: Session, collection: str, inferred: dict[str, Any] | None,
                    options: dict[str, Any]) -> Operation[tuple[Collection, bool]]:
    """The collection, and whether this call created it."""
    try:
        state = yield from describe_collection(session, collection)
    except NotFoundError:
        if inferred is None:
            raise InvalidArgumentError("the data has no rows to create the collection from") from None
        try:
            return (yield from create_collection(session, collection, **(inferred | options))), True
        except AlreadyExistsError:
            state = yield from describe_collection(session, collection)
    if options:
        # Between here and the caller lie created_if_absent, the load, the transport and the client's method.
        warnings.warn(f"collection {collection!r} exists and keeps its settings; not applied: {', '.join(options)}",
                      stacklevel=6)
    return state, False


def created_if_absent(session: Session, collection: str, inferred: dict[str, Any] | None, options: dict[str, Any],
                      fill: Callable[[Collection], Operation[T]]) -> Operation[T]:
    """Runs `fill` on the collection. `inferred` has the settings that the data implies, or is None if it is empty."""
    state, created = yield from _find_or_create(session, collection, inferred, options)
    try:
        return (yield from fill(state))
    except InvalidArgumentError:
        # The corrected call may bring other settings.
        if created:
            state = yield from describe_collection(session, collection)
            if not state.points and not state.missing_shards:
                yield from drop_collection(session, collection)
        raise
