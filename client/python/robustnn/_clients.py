"""The two clients. Each method is an operation from another module, run by the client's transport."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from . import _manage, _patch, _read, _recommend, _search, _write
from ._consistency import Demands
from ._messages import must_be
from ._session import Session
from ._transport import AsyncTransport, BlockingTransport, Operation, Tls, Transport

P = ParamSpec("P")
T = TypeVar("T")
TransportT = TypeVar("TransportT", bound=Transport)


class _Base(Generic[TransportT]):
    _transport_type: type[TransportT]

    def __init__(self, address: str | None = None, *, api_key: str | None = None, tls: Tls | bool | None = None,
                 timeout: float | None = 60, job_timeout: float | None = 3600, retry_for: float = 10,
                 batch_bytes: int = 1 << 20, progress: bool = True, read_your_writes: bool = True,
                 allow_partial: bool = False) -> None:
        """Nothing is sent until the first call.

        address: HOST:PORT. The default is $ROBUSTNN_SERVER, or 127.0.0.1:50051. Several nodes under it take turns.
        api_key: The default is $ROBUSTNN_API_KEY.
        tls: True, False or a Tls. By default TLS is on if a ROBUSTNN_TLS_* variable is set.
        timeout: The seconds that one call to the server, or one batch of an upload, may take. None is no limit.
        job_timeout: The same for a batch of searches, tuning, deleting, dropping and snapshots.
        retry_for: The seconds to keep trying a server that is busy, loading or restarting.
        batch_bytes: Uploads and batches of searches go in calls of about this size.
        progress: Whether work that takes over two seconds shows progress on standard error.
        read_your_writes: Whether each write to a cluster raises `position`, so that later calls see it.
        allow_partial: Whether a read may leave out the shards that are down, and list them in `missing_shards`.
        """
        for name, value in {"timeout": timeout, "job_timeout": job_timeout, "batch_bytes": batch_bytes}.items():
            if value is not None and not 0 < value < 2**31:
                raise must_be(name, "above 0 and below 2**31", value)
        self._transport = self._transport_type(address, api_key, tls)
        self._session = Session(self._transport, timeout, job_timeout, retry_for, int(batch_bytes), progress,
                                Demands(read_your_writes, allow_partial))

    @property
    def position(self) -> int:
        """The position that calls demand of a cluster. Set another client's to it, to read this one's writes there."""
        return self._session.demands.position

    @position.setter
    def position(self, position: int) -> None:
        if not isinstance(position, int) or not 0 <= position < 2**64:
            raise must_be("position", "an integer from 0 to 2**64 - 1", position)
        self._session.demands.position = position

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._transport.address!r})"


def _blocking(operation: Callable[Concatenate[Session, P], Operation[T]]) -> Callable[Concatenate["Client", P], T]:
    @wraps(operation)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._transport.run(operation(self._session, *args, **kwargs))
    return method


def _awaitable(operation: Callable[Concatenate[Session, P], Operation[T]]
               ) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(operation)
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._transport.run(operation(self._session, *args, **kwargs))
    return method


class Client(_Base[BlockingTransport]):
    """A connection to a server or a cluster. Any number of threads may share it."""

    _transport_type = BlockingTransport

    load = _blocking(_write.load)
    upsert = _blocking(_write.upsert)
    load_ratings = _blocking(_patch.load_ratings)
    patch = _blocking(_patch.patch)
    delete = _blocking(_write.delete)
    clear = _blocking(_write.clear)
    search = _blocking(_search.search)
    search_batch = _blocking(_search.search_batch)
    search_by_id = _blocking(_search.search_by_id)
    search_batch_by_id = _blocking(_search.search_batch_by_id)
    tune = _blocking(_search.tune)
    recommend = _blocking(_recommend.recommend)
    recommend_batch = _blocking(_recommend.recommend_batch)
    get = _blocking(_read.get)
    count = _blocking(_read.count)
    scroll = _blocking(_read.scroll)
    create_collection = _blocking(_manage.create_collection)
    describe_collection = _blocking(_manage.describe_collection)
    list_collections = _blocking(_manage.list_collections)
    drop_collection = _blocking(_manage.drop_collection)
    wait_until_indexed = _blocking(_manage.wait_until_indexed)
    update_aliases = _blocking(_manage.update_aliases)
    create_snapshot = _blocking(_manage.create_snapshot)
    list_snapshots = _blocking(_manage.list_snapshots)
    delete_snapshot = _blocking(_manage.delete_snapshot)
    restore_snapshot = _blocking(_manage.restore_snapshot)
    describe_server = _blocking(_manage.describe_server)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Base[AsyncTransport]):
    """The methods of Client as coroutines. Any number of tasks in one event loop may share it."""

    _transport_type = AsyncTransport

    load = _awaitable(_write.load)
    upsert = _awaitable(_write.upsert)
    load_ratings = _awaitable(_patch.load_ratings)
    patch = _awaitable(_patch.patch)
    delete = _awaitable(_write.delete)
    clear = _awaitable(_write.clear)
    search = _awaitable(_search.search)
    search_batch = _awaitable(_search.search_batch)
    search_by_id = _awaitable(_search.search_by_id)
    search_batch_by_id = _awaitable(_search.search_batch_by_id)
    tune = _awaitable(_search.tune)
    recommend = _awaitable(_recommend.recommend)
    recommend_batch = _awaitable(_recommend.recommend_batch)
    get = _awaitable(_read.get)
    count = _awaitable(_read.count)
    scroll = _awaitable(_read.scroll)
    create_collection = _awaitable(_manage.create_collection)
    describe_collection = _awaitable(_manage.describe_collection)
    list_collections = _awaitable(_manage.list_collections)
    drop_collection = _awaitable(_manage.drop_collection)
    wait_until_indexed = _awaitable(_manage.wait_until_indexed)
    update_aliases = _awaitable(_manage.update_aliases)
    create_snapshot = _awaitable(_manage.create_snapshot)
    list_snapshots = _awaitable(_manage.list_snapshots)
    delete_snapshot = _awaitable(_manage.delete_snapshot)
    restore_snapshot = _awaitable(_manage.restore_snapshot)
    describe_server = _awaitable(_manage.describe_server)

    async def close(self) -> None:
        await self._transport.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
