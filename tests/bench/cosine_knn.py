"""The cosine user-kNN that a backend would write with SciPy, in each way that might be its fastest."""

from collections.abc import Callable

import numpy as np
from scipy import sparse  # type: ignore

from calls import Rows
from rating_matrix import Matrix, owners, with_values

# From queries to their similarity with every user, as a row for each query.
Product = Callable[[Matrix], Matrix]


def unit_rows(matrix: Matrix) -> Matrix:
    users = owners(matrix)
    lengths = np.sqrt(np.bincount(users, matrix.data ** 2))
    return with_values(matrix, matrix.data / np.maximum(lengths, 1e-9)[users])


def largest(values: Rows, count: int) -> Rows:
    """The places of the `count` largest values, in no order."""
    return np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))


def _row(matrix: Matrix, row: int) -> tuple[Rows, Rows]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


class CosineKnn:
    def __init__(self, ratings: Matrix) -> None:
        self._ratings = ratings
        self._by_user = unit_rows(ratings)
        self._by_item = self._by_user.T.tocsr()
        self.products: dict[str, Product] = {
            "CSR times dense queries": self._scan,
            "inverted lists, dense result": self._sum_lists,
            "inverted lists, sparse result": lambda queries: queries @ self._by_item,
        }

    def _scan(self, queries: Matrix) -> Matrix:
        return (self._by_user @ queries.T.toarray(order="C")).T

    def _sum_lists(self, queries: Matrix) -> Matrix:
        rows = (_row(queries, row) for row in range(queries.shape[0]))
        return [self._by_item[items].T @ values for items, values in rows]

    def neighbors(self, queries: Matrix, selves: Rows | None, count: int, product: Product | None = None) -> Matrix:
        """A row for each query, with its similarity to the `count` nearest users other than itself."""
        similarities = (product or self._scan)(queries)
        users, weights = [], []
        for row in range(queries.shape[0]):
            candidates, values = _row(similarities, row) if sparse.issparse(similarities) else (None, similarities[row])
            places = largest(values, count + (selves is not None))
            found = places if candidates is None else candidates[places]
            kept = (values[places] > 0) & (found != (-1 if selves is None else selves[row]))
            users.append(found[kept])
            weights.append(values[places[kept]])
        starts = np.cumsum([0, *map(len, users)])
        return sparse.csr_matrix((np.concatenate(weights), np.concatenate(users), starts),
                                 (queries.shape[0], self._ratings.shape[0]))

    def recommend(self, queries: Matrix, selves: Rows | None, neighbors: int, limit: int,
                  product: Product | None = None) -> list[Rows]:
        """For each query, the unrated items with the largest sums of similarity times rating, best first."""
        scores = self.neighbors(queries, selves, neighbors, product) @ self._ratings
        answers = []
        for row in range(queries.shape[0]):
            items, values = _row(scores, row)
            unseen = np.isin(items, _row(queries, row)[0], assume_unique=True, invert=True)
            items, values = items[unseen], values[unseen]
            best = largest(values, limit)
            answers.append(items[best[np.argsort(-values[best])]])
        return answers
