"""Rating matrices, as SciPy CSR matrices of users by items: generating one, and loading one into a server."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse  # type: ignore

from calls import Rows, create, rpc, sparse_vectors
from server_process import ServerProcess
from stubs import pb

Matrix = Any

_RATINGS_A_USER = 100
_USERS_AN_ITEM = 4
_FEWEST_ITEMS = 1000
_TASTES = 32
_FACTORS = 8
# Popularity is 1 / (rank + offset). At full size a third of the users then rate the first item, as in MovieLens.
_RANK_OFFSET = 30
_BATCH_RATINGS = 500_000


def owners(matrix: Matrix) -> Rows:
    """The user of each stored rating."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: Matrix, values: Rows) -> Matrix:
    return sparse.csr_matrix((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def _activity(random: np.random.Generator, users: int, most: int) -> Rows:
    """Log-normal counts of ratings, from 1 to `most`, whose mean is exactly _RATINGS_A_USER."""
    drawn = random.lognormal(0, 1, users)
    counts: Rows = np.clip(drawn * (_RATINGS_A_USER - 1) / drawn.mean(), 1, most).astype(np.int64)
    while short := users * _RATINGS_A_USER - counts.sum():
        counts[random.permutation(np.flatnonzero(counts < most))[:short]] += 1
    return counts


def _distinct_items(random: np.random.Generator, cumulative: Rows, count: int) -> Rows:
    chosen: Rows = np.empty(0, np.int64)
    while len(chosen) < count:
        chosen = np.union1d(chosen, np.searchsorted(cumulative, random.random(count - len(chosen)) * cumulative[-1]))
    return chosen


def generate(users: int, seed: int) -> Matrix:
    """Whole ratings from 1 to 5. A user's taste sways both which items they rate and how."""
    random = np.random.default_rng(seed)
    items = max(users // _USERS_AN_ITEM, _FEWEST_ITEMS)
    popularity = 1 / (random.permutation(items) + _RANK_OFFSET)
    liking = random.standard_normal((_TASTES, _FACTORS)) @ random.standard_normal((_FACTORS, items)) / _FACTORS ** 0.5
    cumulative = np.cumsum(popularity * np.exp(0.7 * liking), axis=1)
    expected = 3.2 + 0.5 * liking + random.normal(0, 0.4, items)
    starts = np.concatenate([[0], np.cumsum(_activity(random, users, items // 4))])
    indices, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for first, last, taste in zip(starts, starts[1:], random.integers(_TASTES, size=users)):
        indices[first:last] = rated = _distinct_items(random, cumulative[taste], last - first)
        values[first:last] = expected[taste, rated] + random.normal(random.normal(0, 0.4), 0.6, len(rated))
    return sparse.csr_matrix((values.round().clip(1, 5), indices, starts), (users, items))


def generated(data: Path, users: int, seed: int) -> Matrix:
    """The result of `generate`, which is kept under `data`."""
    path = data / f"ratings-{users}-seed{seed}.npz"
    if not path.exists():
        data.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            built = Path(scratch) / path.name
            sparse.save_npz(built, generate(users, seed), compressed=False)
            built.rename(path)
    return sparse.load_npz(path)


def wire_form(matrix: Matrix) -> Any:
    """SparseVectors, whose items are the column numbers."""
    items, indices = np.unique(matrix.indices, return_inverse=True)
    return sparse_vectors(items, np.diff(matrix.indptr), indices, matrix.data)


def load(server: ServerProcess, name: str, matrix: Matrix, center: bool = False) -> None:
    """Creates a collection of `matrix`, with the row numbers as ids, and waits for its merges."""
    create(server, name, element_type=pb.ELEMENT_TYPE_SPARSE, center=center)
    users = matrix.shape[0]
    step = max(1, _BATCH_RATINGS * users // matrix.nnz)
    for first in range(0, users, step):
        last = min(first + step, users)
        rpc(server, "Patch", collection=name, ids=map(str, range(first, last)), ratings=wire_form(matrix[first:last]))
    server.wait_until_indexed(name)


@contextmanager
def running_server(data: Path) -> Iterator[ServerProcess]:
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        server = ServerProcess(Path(scratch) / "server.log")
        try:
            yield server
        finally:
            server.stop()
