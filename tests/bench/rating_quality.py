"""How well held-out MovieLens ratings are found and predicted, from clean and from corrupted ratings."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse  # type: ignore

import datasets
import markdown_table
import rating_matrix
from calls import Rows, rpc
from cosine_knn import CosineKnn
from rating_matrix import Matrix, owners, with_values
from server_process import ServerProcess

_HELD_OUT = 0.2
_LIMIT = 10
_LIKED = 4
_SCALE = np.arange(0.5, 5.5, 0.5)
_WILD = np.array([-50, 50])
_NEIGHBOR_COUNTS = (5, 10, 20, 30, 50, 100, 200, 400, 1000)
_DAMAGE = {"Clean": (0.0, _SCALE), "10% random": (0.1, _SCALE), "20% random": (0.2, _SCALE),
           "10% wild": (0.1, _WILD), "20% wild": (0.2, _WILD)}
# Each with its collection and its distance.
_OURS: dict[str, tuple[str, dict[str, Any]]] = {
    "Ours": ("plain", {}),
    "Ours, `center`": ("centered", {}),
    "Ours, `ignore` 0": ("plain", {"ignore": 0}),
    "Ours, `ignore` 20%": ("plain", {"ignore_share": 0.2}),
}


def split(triples: Rows, random: np.random.Generator) -> tuple[Matrix, Matrix]:
    """The ratings to learn from, and the share of each user's that is held out."""
    users, items = (np.unique(triples[:, column], return_inverse=True)[1] for column in (0, 1))
    held = np.zeros(len(triples), bool)
    for user in range(users.max() + 1):
        own = np.flatnonzero(users == user)
        held[random.choice(own, round(_HELD_OUT * len(own)), replace=False)] = True
    shape = (users.max() + 1, items.max() + 1)
    known, hidden = (sparse.csr_matrix((triples[part, 2], (users[part], items[part])), shape) for part in (~held, held))
    return known, hidden


def corrupt(ratings: Matrix, share: float, choices: Rows, random: np.random.Generator) -> Matrix:
    values = ratings.data.copy()
    places = random.choice(len(values), round(share * len(values)), replace=False)
    values[places] = random.choice(choices, len(places))
    return with_values(ratings, values)


def precision(answers: Iterable[Rows], held: Matrix) -> float:
    """Averaged over the users who liked a held-out item."""
    liked = held.toarray() >= _LIKED
    return float(np.mean([own[items].sum() / _LIMIT for own, items in zip(liked, answers, strict=True) if own.any()]))


def _error(predicted: Rows, held: Matrix) -> float:
    return float(np.sqrt(np.mean((predicted.clip(_SCALE[0], _SCALE[-1]) - held.data) ** 2)))


def _user_means(known: Matrix) -> Rows:
    means: Rows = np.bincount(owners(known), known.data) / np.diff(known.indptr)
    return means


def _popular(known: Matrix) -> list[Rows]:
    ranked = np.argsort(-known.getnnz(axis=0), kind="stable")
    return [ranked[~np.isin(ranked, row.indices)][:_LIMIT] for row in known]


def _item_means(known: Matrix, held: Matrix) -> Rows:
    counts = known.getnnz(axis=0)[held.indices]
    sums = np.bincount(known.indices, known.data, known.shape[1])[held.indices]
    return np.where(counts > 0, sums / np.maximum(counts, 1), _user_means(known)[owners(held)])


def _centered_cosine(known: Matrix, held: Matrix, neighbors: int) -> Rows:
    means, users = _user_means(known), owners(held)
    centered = with_values(known, known.data - means[owners(known)])
    weights = CosineKnn(centered).neighbors(centered, np.arange(known.shape[0]), neighbors)
    moves, totals = ((weights @ pooled).toarray()[users, held.indices]
                     for pooled in (centered, with_values(known, np.ones(known.nnz))))
    predicted: Rows = means[users] + moves / np.maximum(totals, 1e-9)
    return predicted


def _rivals(known: Matrix, held: Matrix) -> tuple[dict[str, str], dict[str, str]]:
    cosine, everyone = CosineKnn(known), np.arange(known.shape[0])
    found = max((precision(cosine.recommend(known, everyone, k, _LIMIT), held), k) for k in _NEIGHBOR_COUNTS)
    error = min((_error(_centered_cosine(known, held, k), held), k) for k in _NEIGHBOR_COUNTS)
    return ({"Popularity": f"{precision(_popular(known), held):.3f}", "Cosine kNN": "{:.3f} (k {})".format(*found)},
            {"Item mean": f"{_error(_item_means(known, held), held):.3f}",
             "Mean-centred cosine kNN": "{:.3f} (k {})".format(*error)})


def _recommended(server: ServerProcess, name: str, distance: dict[str, Any], users: int) -> Sequence[Rows]:
    reply = rpc(server, "RecommendBatch", collection=name, ids=map(str, range(users)),
                options={"limit": _LIMIT, "distance": distance})
    return np.split(np.array(list(map(int, reply.items)), int), np.cumsum(reply.counts)[:-1])


def _predicted(server: ServerProcess, name: str, distance: dict[str, Any], known: Matrix, held: Matrix) -> Rows:
    predicted: list[float] = []
    for user, mean in enumerate(_user_means(known)):
        items = list(map(str, held.indices[held.indptr[user]:held.indptr[user + 1]]))
        reply = rpc(server, "Recommend", collection=name, id=str(user),
                    options={"limit": max(1, len(items)), "allow": {"ids": items}, "distance": distance})
        returned = {entry.item: entry.predicted_rating for entry in reply.items}
        predicted += (returned.get(item, mean) for item in items)
    return np.array(predicted)


def _measure(server: ServerProcess, known: Matrix, held: Matrix) -> tuple[dict[str, str], dict[str, str]]:
    found, errors = _rivals(known, held)
    for name in ("plain", "centered"):
        rating_matrix.load(server, name, known, center=name == "centered")
    for method, (name, distance) in _OURS.items():
        found[method] = f"{precision(_recommended(server, name, distance, known.shape[0]), held):.3f}"
        errors[method] = f"{_error(_predicted(server, name, distance, known, held), held):.3f}"
    for name in ("plain", "centered"):
        rpc(server, "DropCollection", collection=name)
    return found, errors


def study(data: Path, seed: int, rows: int | None) -> str:
    triples = datasets.load(data, "movielens")
    random = np.random.default_rng(seed)
    known, held = split(triples[np.isin(triples[:, 0], np.unique(triples[:, 0])[:rows])], random)
    with rating_matrix.running_server(data) as server:
        measured = {label: _measure(server, corrupt(known, *damage, random), held) for label, damage in _DAMAGE.items()}
    found, errors = (markdown_table.table([{"Ratings": label} | figures[part] for label, figures in measured.items()])
                     for part in (0, 1))
    return (f"MovieLens, {known.shape[0]:,} users, {known.nnz:,} ratings stored and {held.nnz:,} held out. Random "
            "ratings are within the scale, and wild ones are 50 or -50. Each cosine figure is at its best k.\n\n"
            f"Precision at {_LIMIT} for held-out items rated {_LIKED} or more:\n\n{found}\n\n"
            f"Root mean square error of the held-out ratings, with every prediction kept within the scale:\n\n{errors}")
