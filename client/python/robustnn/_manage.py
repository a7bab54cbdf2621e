"""Operations on collections, aliases, snapshots and the server."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ._errors import RobustNNError
from ._options import CollectionOptions, as_list, collection_settings
from ._progress import progress
from ._reports import Collection, Server, Snapshot, collection_report, report
from ._session import Session
from ._transport import Operation

_FIRST_POLL_SECONDS = 0.01
_LONGEST_POLL_SECONDS = 0.2


def settings_of(session: Session, collection: str) -> Operation[Any]:
    """Never cached, since an alias may move and a collection may be replaced."""
    return (yield from session.ask("DescribeCollection", collection=collection)).collection.settings


def describe_server(self: Session) -> Operation[Server]:
    """Reports the version, the limits and the memory budget. It answers while the server is loading."""
    return report(Server, (yield from self.ask("DescribeServer")))


def create_collection(self: Session, collection: str, dimension: int = 0,
                      **options: Unpack[CollectionOptions]) -> Operation[Collection]:
    """Creates an empty collection. The distance options become the default of its searches.

    One with element_type="sparse" has no dimension.
    """
    settings = collection_settings(dimension, options)
    reply = yield from self.ask("CreateCollection", collection=collection, settings=settings)
    return collection_report(reply.collection, reply.state)


def describe_collection(self: Session, collection: str) -> Operation[Collection]:
    """Reports a collection's settings, size and indexing progress."""
    reply = yield from self.ask("DescribeCollection", collection=collection)
    return collection_report(reply.collection, reply.state)


def list_collections(self: Session) -> Operation[list[Collection]]:
    """Reports every collection, ordered by name."""
    reply = yield from self.ask("ListCollections")
    return [collection_report(collection, reply.state) for collection in reply.collections]


def drop_collection(self: Session, collection: str) -> Operation[None]:
    """Removes a collection and its points."""
    yield from self.ask("DropCollection", collection=collection)


def wait_until_indexed(self: Session, collection: str) -> Operation[Collection]:
    """Waits, however long it takes, for background indexing to end. Points are searchable before that."""
    pause = _FIRST_POLL_SECONDS
    with progress(f"Indexing {collection}", self.progress) as update:
        while (state := (yield from describe_collection(self, collection))).indexing:
            update(state.indexing_progress)
            yield self.transport.sleep(pause)
            pause = min(2 * pause, _LONGEST_POLL_SECONDS)
        if state.indexing_error:
            raise RobustNNError(f"the points are stored, but indexing them failed: {state.indexing_error}")
    return state


def update_aliases(self: Session, set: Mapping[str, str] | None = None, remove: Iterable[str] = ()) -> Operation[None]:
    """In one step, makes each key of `set` stand for its collection, and removes the aliases in `remove`."""
    yield from self.ask("UpdateAliases", set=dict(set or {}), remove=as_list(remove))


def create_snapshot(self: Session, collection: str, snapshot: str | None = None) -> Operation[Snapshot]:
    """Writes a collection to the server's snapshot folder. The default name is the collection's and the time."""
    return report(Snapshot, (yield from self.ask("CreateSnapshot", collection=collection, snapshot=snapshot)).snapshot)


def list_snapshots(self: Session) -> Operation[list[Snapshot]]:
    """Lists the snapshot folder."""
    return [report(Snapshot, snapshot) for snapshot in (yield from self.ask("ListSnapshots")).snapshots]


def delete_snapshot(self: Session, snapshot: str) -> Operation[None]:
    """Removes a snapshot's file."""
    yield from self.ask("DeleteSnapshot", snapshot=snapshot)


def restore_snapshot(self: Session, collection: str, snapshot: str, *, replace: bool = False) -> Operation[Collection]:
    """Makes a collection of a snapshot. With `replace`, it takes the place of one with that name."""
    reply = yield from self.ask("RestoreSnapshot", collection=collection, snapshot=snapshot, replace=replace)
    return collection_report(reply.collection, reply.state)
