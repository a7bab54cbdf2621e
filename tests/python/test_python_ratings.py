"""Sparse collections through the Python package: loading, patching, searching and recommending."""

import asyncio

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import robustnn

pytest_plugins = ["python_fixtures"]
TRIPLES = [(7, 1, 5.0), (3, 2, 0.0), (7, 2, 1.5), (7, 1, 2.0), (10**12, 1, 4.0)]
STORED = {"7": {"1": 2.0, "2": 1.5}, "3": {"2": 0.0}, str(10**12): {"1": 4.0}}


@pytest.fixture
def client(python_client):
    return python_client


@pytest.fixture
def matrix(client):
    """The ratings in the collection "c"."""
    random = np.random.default_rng(0)
    ratings = sparse.csr_matrix(random.integers(1, 6, (60, 40)) * (random.random((60, 40)) < 0.3))
    client.load_ratings("c", ratings)
    return ratings


def stored(client):
    points = client.scroll("c", limit=None)
    return dict(zip(points.ids, points.vectors))


@pytest.mark.parametrize("form", [
    list, iter, np.array,
    lambda triples: tuple(map(np.array, zip(*triples))),
    lambda triples: [(str(user) if rating == 2 else user, item, rating, 0) for user, item, rating in triples],
    lambda triples: pd.DataFrame(triples, columns=["userId", "movieId", "stars"]).assign(time=0),
    lambda triples: pd.DataFrame(triples, columns=["user", "item", "rating"]).iloc[:, ::-1].convert_dtypes(),
    lambda triples: pd.DataFrame(triples).astype({0: str, 1: "category"}),
])
def test_triples_load_from_every_form(client, module_server, form):
    with robustnn.Client(module_server.address, batch_bytes=30) as small:
        assert small.load_ratings("c", form(TRIPLES)) == robustnn.LoadedRatings(4, 3, 3, 1, 0)
    assert stored(client) == STORED


def test_a_matrix_keeps_its_zeros_and_last_repeats_and_adds_to_what_is_stored(client):
    ratings = sparse.coo_matrix(([5, 0, 2], ([0, 2, 0], [1, 0, 1])), shape=(3, 3))
    assert client.load_ratings("c", ratings, users=["a", "b", "c"], items=["x", "y", "z"], center=True).repeated == 1
    assert client.load_ratings("c", [("a", "z", 1), ("c", "x", 0)]) == robustnn.LoadedRatings(2, 2, 0, 0, 1)
    assert stored(client) == {"a": {"y": 2, "z": 1}, "c": {"x": 0}}
    state = client.describe_collection("c")
    assert (state.element_type, state.center, state.ratings["count"]) == ("sparse", True, 3)
    assert state.missing_gap == state.ratings["default_missing_gap"] > 0


@pytest.mark.parametrize("ratings, options, message", [
    *[([(1, 1, 1), (1, 2, wrong)], {}, "rating at row 1") for wrong in ["4", None, np.nan, np.inf, 1e10, 10**400]],
    (([1, 2], [1, 2], np.ma.array([1, 2], mask=[0, 1])), {}, "rating at row 1"),
    (sparse.csr_matrix([[1, 0], [0, np.nan]]), {}, "row 1, column 1"),
    (sparse.eye(2), {"items": ["a"]}, "1 items"),
    (sparse.eye(2), {"users": [1, "1"]}, "given 2 times"),
    ([(1, 1, 1)], {"users": [1]}, "users= labels"),
    ([(1, 1, 1), (None, 1, 1)], {}, "row 1.*the users"),
    ([(1, 1, 1), (1, 1)], {}, "row 1"),
    ([(1, "", 1)], {}, "item"),
    (([1, 2], [1], [1, 2]), {}, "2 users, 1 items"),
    (pd.DataFrame({"rating": [1], "u": [1], "i": [1]}), {}, "columns"),
    ([], {}, "no rows"),
])
def test_bad_ratings_store_nothing(client, ratings, options, message):
    with pytest.raises(robustnn.InvalidArgumentError, match=message):
        client.load_ratings("c", ratings, **options)
    assert client.list_collections() == []


def test_patch(client):
    assert client.create_collection("c", element_type="sparse", missing_gap=3).missing_gap == 3
    assert client.patch("c", 1, set={"a": 1, 2: np.float32(2)}) == robustnn.Patched(True, 0)
    assert client.patch("c", 1, set={"b": 0}, clear="a") == robustnn.Patched(False, 1)
    assert stored(client) == {"1": {"2": 2, "b": 0}}
    client.load("dense", [[1, 2, 3]], coordinate_names=["x", "y", "z"])
    client.patch("dense", 0, set={"x": 9}, clear=[2])
    assert_array_equal(client.get("dense", [0]).vectors, [[9, 2, np.nan]])
    with pytest.raises(robustnn.InvalidArgumentError, match="dense"):
        client.load_ratings("dense", [(0, "x", 1)])


def test_upsert_and_read(client):
    client.create_collection("c", element_type="sparse")
    assert len(client.scroll("c").to_frame()) == 0
    client.upsert("c", [{"x": 1, "y": 2}, {}], ["a", "b"], payload={"age": [30, 40]})
    assert client.upsert("c", sparse.csr_matrix([[0, 3]]), ["c"], items=["x", "y"]).rows == 1
    points = client.get("c", ["c", "b", "nobody", "a"])
    assert (points.vectors.tolist(), points.missing) == ([{"y": 3}, {}, {"x": 1, "y": 2}], ["nobody"])
    assert sorted(client.get("c", ["a"]).to_frame().itertuples()) == [("a", "x", 1, 30), ("a", "y", 2, 30)]


def test_search_equals_that_of_the_dense_matrix(client, matrix):
    dense = np.where(matrix.toarray(), matrix.toarray(), np.nan)
    client.load("dense", dense)
    options = {"ignore": 1, "missing_gap": 2, "limit": 5}
    expected = client.search_batch("dense", dense[:9], **options)
    dicts = client.get("c", range(9)).vectors
    for queries in [matrix[:9], dicts, list(dicts)]:
        assert_allclose(client.search_batch("c", queries, **options).distances, expected.distances)
    for query in [matrix[3], dicts[3], pd.Series(dicts[3])]:
        assert_array_equal(client.search("c", query, explain=True, **options).ids, expected.ids[3])
    by_id = client.search_batch_by_id("c", range(9), **options)
    assert_allclose(by_id.distances, client.search_batch_by_id("dense", range(9), **options).distances)
    assert_array_equal(client.search_by_id("c", 3, **options).ids, by_id.ids[3])


def test_batches_of_recommendations_equal_single_ones(client, matrix):
    dicts = client.get("c", range(60)).vectors
    # This limit takes several calls, and pads every row.
    by_id, by_row, by_dict = (client.recommend_batch("c", users, limit=200) for users in [range(60), matrix, dicts])
    assert by_id.items.shape == (60, 200) and len(by_id.to_frame()) == by_id.counts.sum() > 0
    for user in range(60):
        assert not set(by_id[user].items) & set(dicts[user])
        assert by_id[user].to_frame().equals(client.recommend("c", user, limit=200).to_frame())
        visitor = client.recommend("c", ratings=dicts[user], limit=200).to_frame()
        assert visitor.equals(by_row[user].to_frame()) and visitor.equals(by_dict[user].to_frame())
    assert len(client.recommend_batch("c", [])) == 0


def test_recommendation_options(client, matrix):
    first, second, third = client.recommend("c", 0, limit=3).items
    chosen = client.recommend("c", 0, allow={first, second, third}, exclude=[int(second)])
    assert chosen.items.tolist() == [first, third]
    assert len(client.recommend("c", 0, allow=[])) == 0
    assert client.recommend_batch("c", [0, 1], allow=[]).counts.tolist() == [0, 0]
    assert client.recommend("c", 0, neighbors=4, ignore=1).neighbors == 4
    assert client.recommend("c", 0, filter={"$ids": [1]}).neighbors <= 1
    for popular in [client.recommend("c"), client.recommend_batch("c", [{}])[0]]:
        assert popular.popular.all() and popular.supports[0] == matrix.getnnz(axis=0).max()
    with pytest.raises(robustnn.NotFoundError):
        client.recommend("c", "nobody")


def test_concurrent_patches_from_the_async_client(client, module_server):
    async def main():
        async with robustnn.AsyncClient(module_server.address) as other:
            await other.load_ratings("c", TRIPLES)
            await asyncio.gather(*(other.patch("c", "new", set={item: 1}) for item in range(20)))
            return await other.recommend("c", 3), await other.recommend_batch("c", [3])

    one, many = asyncio.run(main())
    assert_array_equal(one.items, many[0].items)
    assert len(stored(client)["new"]) == 20
