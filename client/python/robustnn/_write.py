"""Operations that store and remove points."""

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from ._api import pb
from ._creation import created_if_absent
from ._errors import AlreadyExistsError, InvalidArgumentError, RobustNNError
from ._filters import Filter, to_filter
from ._frames import columns_of, is_frame
from ._ids import Ids, IdsLike
from ._manage import describe_collection, settings_of, wait_until_indexed
from ._messages import build, must_be
from ._options import CollectionOptions, as_list, given
from ._payloads import PayloadLike, Payloads
from ._progress import progress
from ._ratings import Ratings, check_unlabelled, is_rating_rows
from ._reports import Collection, Upserted
from ._session import Session, spans, spans_within
from ._transport import Operation
from ._vectors import Vectors, VectorsLike, by_name

# A point takes the server this much, however few bytes it travels in.
_POINT_BYTES = 32
_ADVICE = "; name it in ids= or payload=, or leave it out"


class _Table(NamedTuple):
    """The arguments of an upload, checked. `columns` holds a frame's coordinates, and is otherwise empty."""

    vectors: Vectors | Ratings
    columns: dict[str, Any]
    ids: Ids
    payloads: Payloads


def _take(columns: dict[str, Any], names: list[str]) -> dict[str, Any]:
    for name in names:
        if name not in columns:
            raise must_be("a column's name", f"one of the frame's: {', '.join(list(columns)[:20])}", name)
    return {name: columns[name] for name in names}


def _check_no_ids(labels: list[str]) -> None:
    # The second is what pandas calls an index that it saved and read back.
    for label in labels:
        if label.lower() in ("id", "unnamed: 0"):
            raise InvalidArgumentError(f"the frame has {label!r}, but its rows would be numbered; pass ids={label!r}, "
                                       "or ids=frame.index, or leave that column out")


def _table(data: VectorsLike, ids: IdsLike | str | None, payload: PayloadLike, first_id: int = 0) -> _Table:
    columns = {}
    vectors: Vectors | Ratings
    if isinstance(data, Ratings):
        vectors = data
    elif is_frame(data):
        every = columns_of(data)
        taken = []
        if isinstance(ids, str):
            taken = [ids]
            ids = _take(every, taken)[ids]
        if isinstance(payload, str) or (isinstance(payload, list | tuple) and set(map(type, payload)) <= {str}):
            payload = _take(every, as_list(payload))
            taken += payload
        if ids is None:
            _check_no_ids([*(name for name in every if name not in taken), str(data.index.name)])
        columns = {name: column for name, column in every.items() if name not in taken}
        vectors = Vectors.of_columns(columns, _ADVICE)
    else:
        vectors = Vectors.of_rows(data, "the data")
    if isinstance(ids, set | frozenset):
        raise must_be("ids", "in the order of the rows, which a set is not", ids)
    checked = Ids(np.arange(len(vectors)) + first_id if ids is None else ids)
    if len(checked) != len(vectors):
        raise InvalidArgumentError(f"there are {len(checked)} ids for {len(vectors)} vectors")
    # Batches overlap in time, so nothing would decide which of two points with one id is kept.
    checked.check_distinct()
    return _Table(vectors, columns, checked, Payloads(payload, len(vectors)))


def _rows_text(rows: NDArray[np.bool_]) -> str:
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2)
    return "rows " + " and ".join(f"{start} to {stop - 1}" for start, stop in edges)


def _upload(session: Session, collection: str, table: _Table) -> Operation[Upserted]:
    vectors = table.vectors
    if table.columns:
        settings = yield from settings_of(session, collection)
        if list(table.columns) != list(settings.coordinate_names):
            vectors = by_name(table.columns, settings, _ADVICE, is_query=False)
    sizes = table.ids.sizes() + table.payloads.sizes() + vectors.sizes() + _POINT_BYTES
    stored, doubtful = np.zeros((2, len(vectors)), bool)
    replaced = 0

    def request_for(rows: slice) -> Any:
        request = build(pb.UpsertRequest, collection=collection)
        request.packed.ids.extend(table.ids.texts(rows))
        vectors.pack(rows, request.packed.vectors)
        table.payloads.pack(rows, request.packed)
        return request

    def on_reply(rows: slice, reply: Any) -> None:
        nonlocal replaced
        stored[rows] = True
        replaced += reply.replaced
        update(rows.stop / len(vectors))

    try:
        with progress(f"Uploading {len(vectors):,} points to {collection}", session.progress) as update:
            yield from session.pipeline("Upsert", spans_within(sizes, session.batch_bytes), request_for, on_reply,
                                        lambda rows: doubtful[rows].fill(True))
    except RobustNNError as error:
        error.stored = stored
        doubtful &= ~stored
        known = [f"{_rows_text(rows)} {verb}" for rows, verb in
                 [(stored, "were stored"), (doubtful, "may have been stored")] if rows.any()]
        error.add_context(f"of {len(vectors)} rows, {', '.join(known)}, and no others" if known else
                          "nothing was stored")
        raise
    return Upserted(len(vectors), replaced)


def upsert(self: Session, collection: str, data: VectorsLike, ids: IdsLike | str, *,
           payload: PayloadLike = None, items: IdsLike | None = None) -> Operation[Upserted]:
    """Stores each row of `data` as a point, in place of any with its id.

    If `data` is a frame, `ids` and `payload` may name its columns, and the others are matched to the coordinates.
    Otherwise `payload` is a frame, a dict of columns, or a list with a dict for each point.
    A sparse collection takes dicts of ratings by item, or a scipy.sparse matrix whose columns are `items`.
    """
    if ids is None:
        raise InvalidArgumentError("upsert needs ids; load numbers the rows")
    if is_rating_rows(data) and (yield from settings_of(self, collection)).element_type == pb.ELEMENT_TYPE_SPARSE:
        data = Ratings.of_rows(data, items)
    else:
        check_unlabelled(items=items)
    return (yield from _upload(self, collection, _table(data, ids, payload)))


def _check_unused(session: Session, collection: str, ids: Ids) -> Operation[None]:
    for rows in spans(len(ids), session.batch_bytes // _POINT_BYTES):
        among = pb.Filter(ids=pb.IdList(ids=ids.texts(rows)))
        whole = pb.Consistency(allow_partial=False)
        if (yield from session.ask("Count", collection=collection, filter=among, consistency=whole)).count:
            raise AlreadyExistsError(f"collection {collection!r} has points whose ids are these rows' numbers; "
                                     "give ids= or first_id= to add to them, or replace=True to overwrite them")


def load(self: Session, collection: str, data: VectorsLike, ids: IdsLike | str | None = None, *,
         payload: PayloadLike = None, first_id: int = 0, replace: bool = False, wait: bool = True,
         **options: Unpack[CollectionOptions]) -> Operation[Collection]:
    """Creates the collection from `data` and `options` if it is absent, upserts `data`, and waits for the index.

    Without `ids` the rows are numbered from `first_id`, and overwrite stored points only if `replace` is set.
    """
    if not isinstance(first_id, int | np.integer) or (first_id and ids is not None):
        raise must_be("first_id", "an integer, and goes without ids", first_id)
    table = _table(data, ids, payload, first_id)
    vectors = table.vectors
    assert isinstance(vectors, Vectors)
    inferred = {"dimension": vectors.dimension, "element_type": "uint8" if vectors.is_bytes else "float32",
                "coordinate_names": vectors.names()}

    def fill(state: Collection) -> Operation[Upserted]:
        if ids is None and (state.points or state.missing_shards) and not replace:
            yield from _check_unused(self, collection, table.ids)
        return (yield from _upload(self, collection, table))

    yield from created_if_absent(self, collection, inferred if len(vectors) else None,
                                 given(options, CollectionOptions), fill)
    return (yield from (wait_until_indexed if wait else describe_collection)(self, collection))


def delete(self: Session, collection: str, ids: IdsLike | None = None, *,
           filter: Filter | None = None) -> Operation[int]:
    """Removes the points with these ids, or those that match the filter, all or none. Returns how many there were."""
    if (ids is None) == (filter is None):
        raise InvalidArgumentError("give either ids or filter; clear removes every point")
    # The server refuses an empty list of ids, but takes a filter that matches nothing.
    texts = None if ids is None else Ids(ids).texts()
    matching = pb.Filter(any=pb.FilterList()) if texts == [] else to_filter(filter)
    return int((yield from self.ask("Delete", collection=collection, ids=texts, filter=matching)).deleted)


def clear(self: Session, collection: str) -> Operation[int]:
    """Removes every point and keeps the collection. Returns how many there were."""
    return int((yield from self.ask("Delete", collection=collection, filter=pb.Filter(all=pb.FilterList()))).deleted)
