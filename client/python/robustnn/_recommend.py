"""Operations that recommend items from a sparse collection."""

from typing import Any, Unpack

import numpy as np

from ._api import pb
from ._errors import InvalidArgumentError
from ._ids import Ids, IdsLike
from ._messages import build, objects
from ._options import RecommendOptions, limit_of, recommend_options
from ._progress import progress
from ._ratings import Ratings, check_unlabelled, is_rating_rows
from ._recommendations import BatchRecommendations, Recommendations, batch_recommendations, single_recommendations
from ._session import Session, spans_within
from ._transport import Operation

# So that a server with the least memory can answer.
_RESULTS_PER_CALL = 5000
_USERS_PER_CALL = 1000


def recommend(self: Session, collection: str, id: str | int | None = None, *, ratings: Any = None,
              items: IdsLike | None = None, **options: Unpack[RecommendOptions]) -> Operation[Recommendations]:
    """Ranks unrated items for a stored user, or for a visitor's `ratings` by item. With neither, they are popular."""
    if id is not None and ratings is not None:
        raise InvalidArgumentError("give either id or ratings")
    if ratings is None:
        check_unlabelled(items=items)
    reply = yield from self.ask("Recommend", collection=collection, options=recommend_options(options),
                                id=None if id is None else Ids([id]).texts()[0],
                                ratings=None if ratings is None else Ratings.of_one(ratings, items).dicts()[0])
    return single_recommendations(reply)


def recommend_batch(self: Session, collection: str, users: Any, *, items: IdsLike | None = None,
                    **options: Unpack[RecommendOptions]) -> Operation[BatchRecommendations]:
    """Recommends for any number of stored users' ids, or of visitors.

    Visitors are dicts of ratings by item, or the rows of a scipy.sparse matrix whose columns are `items`.
    """
    message = recommend_options(options)
    wanted: Ratings | Ids = Ratings.of_rows(users, items) if is_rating_rows(users) else Ids(users)
    if isinstance(wanted, Ids):
        check_unlabelled(items=items)
    limit = limit_of(message)
    replies = []

    def request_for(rows: slice) -> Any:
        request = build(pb.RecommendBatchRequest, collection=collection, options=message)
        if isinstance(wanted, Ids):
            request.ids.extend(wanted.texts(rows))
        else:
            wanted.pack(rows, request.packed)
        return request

    def on_reply(rows: slice, reply: Any) -> None:
        replies.append(reply)
        update(rows.stop / len(wanted))

    # A limit of 0 is for the server to refuse.
    batches = spans_within(wanted.sizes(), self.batch_bytes, min(_USERS_PER_CALL, _RESULTS_PER_CALL // max(limit, 1)))
    with progress(f"Recommending from {collection} for {len(wanted):,} users", self.progress) as update:
        yield from self.pipeline("RecommendBatch", batches, request_for, on_reply)
    labels: Any = objects(wanted.texts()) if isinstance(wanted, Ids) else np.arange(len(wanted))
    return batch_recommendations(replies, labels, limit if len(wanted) else min(limit, _RESULTS_PER_CALL))
