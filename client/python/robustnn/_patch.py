"""Operations that change some coordinates of points, and leave the rest."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ._api import pb
from ._creation import created_if_absent
from ._errors import InvalidArgumentError, RobustNNError
from ._ids import Ids, IdsLike
from ._messages import build, must_be, plain
from ._options import RatingOptions, as_list, given
from ._progress import progress
from ._ratings import is_by_item, label_texts
from ._reports import LoadedRatings, Patched, report
from ._session import Session, spans_within
from ._transport import Operation
from ._triples import Grouped, grouped

# The server limits the size of the users as patched, with the ratings that they had before.
_USERS_PER_CALL = 1000


def patch(self: Session, collection: str, id: str | int, *, set: Mapping[Any, float] | None = None,
          clear: Iterable[str | int] = ()) -> Operation[Patched]:
    """In one step, gives values to the items or coordinates in `set`, and makes those in `clear` missing.

    A sparse collection creates a point that it lacks.
    """
    set = {} if set is None else set
    if not is_by_item(set):
        raise must_be("set", "a dict of values by item or coordinate", set)
    values = dict(zip(label_texts(list(set.keys()), "set"), (plain(value) for _, value in set.items())))
    change = build(pb.PointPatch, id=Ids([id]).texts()[0], set=values, clear=label_texts(as_list(clear), "clear"))
    reply = yield from self.ask("Patch", collection=collection, patches=[change])
    return report(Patched, reply, created=bool(reply.created))


def _send(session: Session, collection: str, triples: Grouped) -> Operation[LoadedRatings]:
    users = len(triples.users)
    replies: list[Any] = []

    def request_for(rows: slice) -> Any:
        request = build(pb.PatchRequest, collection=collection, ids=triples.users.texts(rows))
        triples.ratings.pack_sparse(rows, request.ratings)
        return request

    def on_reply(rows: slice, reply: Any) -> None:
        replies.append(reply)
        update(rows.stop / users)

    batches = spans_within(triples.users.sizes() + triples.ratings.sizes(), session.batch_bytes, _USERS_PER_CALL)
    try:
        with progress(f"Uploading {triples.kept:,} ratings to {collection}", session.progress) as update:
            yield from session.pipeline("Patch", batches, request_for, on_reply)
    except RobustNNError as error:
        error.add_context(f"{sum(reply.patched for reply in replies)} of {users} users are known to be stored, "
                          "and loading them again does no harm")
        raise
    return LoadedRatings(triples.kept, users, sum(reply.created for reply in replies), triples.repeated,
                         sum(reply.overwritten for reply in replies))


def load_ratings(self: Session, collection: str, ratings: Any, *, users: IdsLike | None = None,
                 items: IdsLike | None = None, **options: Unpack[RatingOptions]) -> Operation[LoadedRatings]:
    """Creates a sparse collection from `options` if it is absent, and adds the ratings to those that it has.

    `ratings` is (user, item, rating) triples, a frame of them, a tuple of three arrays, or a scipy.sparse matrix
    whose rows are `users` and whose columns are `items`. A repeated pair keeps its last rating.
    """
    settings = given(options, RatingOptions)
    triples = grouped(ratings, users, items)

    def fill(state: Any) -> Operation[LoadedRatings]:
        if state.element_type != "sparse":
            raise InvalidArgumentError(f"collection {collection!r} is dense; ratings need a sparse one")
        return (yield from _send(self, collection, triples))

    return (yield from created_if_absent(self, collection, {"element_type": "sparse"} if triples.kept else None,
                                         settings, fill))
