"""Operations that read stored points."""

from itertools import chain
from typing import Any

import numpy as np

from ._api import pb
from ._consistency import Count, state_of
from ._filters import Filter, to_filter
from ._ids import Ids, IdsLike
from ._manage import settings_of
from ._messages import build, objects
from ._ratings import Ratings, width_of
from ._results import Points, payload_dicts
from ._session import Session, spans
from ._transport import Operation
from ._vectors import unpack

# So many of the largest payloads fit one reply.
PAYLOADS_PER_CALL = 1000
_LONGEST_PAGE = 1_000_000


def _read_options(with_vectors: bool, with_payload: bool) -> Any:
    return pb.ReadOptions(packed=True, omit_vectors=not with_vectors, omit_payloads=not with_payload)


def _points(replies: list[Any], settings: Any, options: Any, missing: list[str], next: str | None = None) -> Points:
    pages = [reply.packed for reply in replies]
    vectors = payloads = None
    if not options.omit_vectors and settings.element_type == pb.ELEMENT_TYPE_SPARSE:
        vectors = objects([ratings for page in pages for ratings in Ratings.unpack(page.vectors.sparse).dicts()])
    elif not options.omit_vectors:
        none = pb.PackedVectors(element_type=settings.element_type)
        filled = [page.vectors for page in pages if page.ids] or [none]
        vectors = np.concatenate([unpack(packed, packed.dimension or settings.dimension) for packed in filled])
    if not options.omit_payloads:
        payloads = payload_dicts(chain.from_iterable(page.payloads or [pb.Payload()] * len(page.ids) for page in pages))
    ids = objects(list(chain.from_iterable(page.ids[:] for page in pages)))
    return Points(ids, vectors, payloads, list(settings.coordinate_names), missing, next,
                  **state_of(reply.state for reply in replies))


def count(self: Session, collection: str, *, filter: Filter | None = None) -> Operation[Count]:
    """Counts the points, or those that match the filter, exactly."""
    reply = yield from self.ask("Count", collection=collection, filter=to_filter(filter))
    counted = Count(reply.count)
    vars(counted).update(state_of([reply.state]))
    return counted


def get(self: Session, collection: str, ids: IdsLike, *, with_vectors: bool = True,
        with_payload: bool = True) -> Operation[Points]:
    """Returns the points with these ids, in the order asked. Those that are not stored are listed in `missing`."""
    wanted, options = Ids(ids), _read_options(with_vectors, with_payload)
    settings = yield from settings_of(self, collection)
    replies: list[Any] = []
    yield from self.pipeline(
        "Get", spans(len(wanted), min(self.batch_bytes // (4 * width_of(settings)), PAYLOADS_PER_CALL)),
        lambda rows: build(pb.GetRequest, collection=collection, ids=wanted.texts(rows), options=options),
        lambda rows, reply: replies.append(reply))
    return _points(replies, settings, options, list(chain.from_iterable(reply.missing for reply in replies)))


def scroll(self: Session, collection: str, *, filter: Filter | None = None, after: str | None = None,
           limit: int | None = 100, with_vectors: bool = True, with_payload: bool = True) -> Operation[Points]:
    """Returns the first `limit` points, or all if that is None, in the order of their ids' bytes.

    Pass the result's `next` as `after` for those that follow, until it is None.
    """
    matching, options = to_filter(filter), _read_options(with_vectors, with_payload)
    settings = yield from settings_of(self, collection)
    replies = []
    # The server ends a page early to keep it small.
    while True:
        reply = yield from self.ask("Scroll", collection=collection, filter=matching, after=after, options=options,
                                    limit=_LONGEST_PAGE if limit is None else min(limit, _LONGEST_PAGE))
        replies.append(reply)
        after = reply.next or None
        limit = None if limit is None else limit - len(reply.packed.ids)
        if after is None or limit == 0:
            return _points(replies, settings, options, [], after)
