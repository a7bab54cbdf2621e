"""Operations that search, and that tune the index for searches."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ._api import pb
from ._frames import columns_of, is_frame
from ._ids import Ids, IdsLike
from ._manage import settings_of
from ._messages import build
from ._options import SearchOptions, limit_of, search_options
from ._progress import progress
from ._ratings import Ratings, check_unlabelled, is_by_item, is_rating_rows, width_of
from ._read import PAYLOADS_PER_CALL
from ._reports import TunedSegment, report
from ._results import BatchCollector, BatchResults, Results, single_results
from ._session import Session, spans_within
from ._transport import Operation
from ._vectors import Vectors, VectorsLike, by_name, one_row

# Enough to keep a server's threads busy, and few enough that a call ends within its deadline.
_QUERIES_PER_CALL = 1000
# These two are far below the API's limits, so that a server with the least memory can answer.
_RESULTS_PER_CALL = 20_000
_EXPLAINED_COORDINATES_PER_CALL = 100_000


def _queries(session: Session, collection: str, queries: Any, items: IdsLike | None = None,
             single: bool = False) -> Operation[Vectors | Ratings]:
    """Asks for the collection's settings only if the meaning of the queries depends on them."""
    settings = None
    if is_frame(queries) or is_by_item(queries) or is_rating_rows(queries):
        settings = yield from settings_of(session, collection)
        if settings.element_type == pb.ELEMENT_TYPE_SPARSE:
            return Ratings.of_one(queries, items) if single else Ratings.of_rows(queries, items)
    check_unlabelled(items=items)
    queries = one_row(queries) if single else queries
    if is_frame(queries) or isinstance(queries, dict):
        return by_name(columns_of(queries), settings, "", is_query=True)
    return Vectors.of_rows(queries, "the queries")


def _search_one(session: Session, collection: str, options: Any, **target: Any) -> Operation[Results]:
    return single_results((yield from session.ask("Search", collection=collection, options=options, **target)), options)


def _search_many(session: Session, collection: str, options: Any, sizes: NDArray[np.int64], dimension: int,
                 fill: Callable[[slice, Any], object]) -> Operation[BatchResults]:
    count, limit = len(sizes), limit_of(options)
    results = PAYLOADS_PER_CALL if options.with_payload else _RESULTS_PER_CALL
    if options.explain:
        results = min(results, _EXPLAINED_COORDINATES_PER_CALL // max(dimension, 1))
    # A limit of 0 is for the server to refuse.
    batches = spans_within(sizes, session.batch_bytes, min(_QUERIES_PER_CALL, results // max(limit, 1)))
    collector = BatchCollector(options, limit if count else min(limit, _RESULTS_PER_CALL))

    def request_for(rows: slice) -> Any:
        request = build(pb.SearchBatchRequest, collection=collection, options=options)
        fill(rows, request)
        return request

    def on_reply(rows: slice, reply: Any) -> None:
        collector.add(reply)
        update(rows.stop / count)

    with progress(f"Searching {collection} for {count:,} queries", session.progress) as update:
        yield from session.pipeline("SearchBatch", batches, request_for, on_reply)
    return collector.results()


def search(self: Session, collection: str, query: VectorsLike, *, items: IdsLike | None = None,
           **options: Unpack[SearchOptions]) -> Operation[Results]:
    """Finds the nearest points to one vector. A dict, a Series or a frame of one row is matched by name."""
    message, packed = search_options(options), pb.PackedVectors()
    vectors = yield from _queries(self, collection, query, items, single=True)
    if isinstance(vectors, Ratings):
        vector = build(pb.Vector, named=vectors.dicts()[0])
    else:
        vectors.pack(slice(0, 1), packed)
        vector = pb.Vector(**{"uint8" if vectors.is_bytes else "float32": packed.data})
    return (yield from _search_one(self, collection, message, query=vector))


def search_by_id(self: Session, collection: str, id: str | int, **options: Unpack[SearchOptions]) -> Operation[Results]:
    """Finds the nearest points to a stored point, leaving that point out."""
    return (yield from _search_one(self, collection, search_options(options), id=Ids([id]).texts()[0]))


def search_batch(self: Session, collection: str, queries: VectorsLike, *, items: IdsLike | None = None,
                 **options: Unpack[SearchOptions]) -> Operation[BatchResults]:
    """Finds the nearest points to each row, for any number of rows. A frame's columns are matched by name.

    A sparse collection takes dicts of ratings by item, or a scipy.sparse matrix whose columns are `items`.
    """
    message = search_options(options)
    vectors = yield from _queries(self, collection, queries, items)
    return (yield from _search_many(self, collection, message, vectors.sizes(), vectors.dimension,
                                    lambda rows, request: vectors.pack(rows, request.packed)))


def search_batch_by_id(self: Session, collection: str, ids: IdsLike,
                       **options: Unpack[SearchOptions]) -> Operation[BatchResults]:
    """Finds the nearest points to each of these stored points, leaving each out of its own results."""
    message, wanted = search_options(options), Ids(ids)
    dimension = width_of((yield from settings_of(self, collection)))
    # The server holds the vectors, as if they had been sent.
    return (yield from _search_many(self, collection, message, 4 * dimension + wanted.sizes(), dimension,
                                    lambda rows, request: request.ids.extend(wanted.texts(rows))))


def tune(self: Session, collection: str, queries: VectorsLike,
         **options: Unpack[SearchOptions]) -> Operation[list[TunedSegment]]:
    """Measures the index on 50 to 10,000 sample queries, so that later searches with these options cost least."""
    message, packed = search_options(options), pb.PackedVectors()
    vectors = yield from _queries(self, collection, queries)
    vectors.pack(slice(0, len(vectors)), packed)
    reply = yield from self.ask("Tune", collection=collection, packed=packed, options=message)
    return [report(TunedSegment, segment) for segment in reply.segments]
