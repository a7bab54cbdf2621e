"""What goes in through the Python package comes out again, and searches find what NumPy does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robustnn

pytest_plugins = ["python_fixtures"]
NAN = np.nan


@pytest.fixture
def client(python_client):
    return python_client


@pytest.mark.parametrize("seed", range(25))
def test_any_array_is_stored_and_searched_faithfully(client, module_server, seed):
    random = np.random.default_rng(seed)
    rows, dimension, limit = random.integers([1, 2, 1], [80, 12, 20])
    dtype = random.choice(["u1", "i2", ">i4", "u8", "f2", "<f4", ">f4", "f8", "?"])
    data = random.uniform(0, 200, (rows, 2 * dimension)).astype(dtype)[:, ::2]
    data = [data, np.asfortranarray(data), data.tolist(), np.ma.array(data)][seed % 4]
    expected = np.array(data, np.float64).astype(np.float32)
    ids = random.permutation(1000)[:rows]
    queries = np.ma.array(random.uniform(0, 200, (9, dimension)).astype(np.float32))
    queries[::2, 0] = np.ma.masked
    ignore = random.integers(dimension - 1)
    with robustnn.Client(module_server.address, batch_bytes=random.integers(1, 2000)) as small:
        assert small.load("c", data, ids if seed % 3 else list(map(str, ids)), payload={"id": ids}).points == rows
        points = small.get("c", ids)
        results = small.search_batch("c", queries, limit=limit, ignore=ignore, exact=True, with_payload=True)
    assert_array_equal(points.vectors, expected)
    assert points.payloads.tolist() == [{"id": each} for each in ids]
    assert results.ids.shape == (9, limit) and results.exact.all() and (results.ignore == ignore).all()
    assert_array_equal(np.isnan(results.distances), ~results.found)
    assert set(results.ids[~results.found]) <= {None}
    for query, found in zip(queries, results):
        gaps = np.sort(abs(expected - query.data)[:, ~query.mask])
        # The sum is scaled up for the coordinate that the query lacks.
        distances = dict(zip(ids, gaps[:, :gaps.shape[1] - ignore].mean(axis=1) * (dimension - ignore)))
        assert_allclose(found.distances, sorted(distances.values())[:limit], rtol=1e-4)
        assert_allclose(found.distances, [distances[each] for each in found.ids.astype(int)], rtol=1e-4)
        assert [payload["id"] for payload in found.payloads] == found.ids.astype(int).tolist()
        single = client.search("c", query, limit=limit, ignore=ignore, exact=True)
        assert_array_equal(single.ids, found.ids)


@pytest.mark.parametrize("data", [
    [[1, None], [NAN, 4]],
    [[1, pd.NA], [pd.NA, 4]],
    np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [1, 0]], dtype=np.uint8),
    np.ma.array([[1, 1e300], [3, 4]], mask=[[0, 1], [1, 0]]),
    list(np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [1, 0]])),
    pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": pd.array([None, 4], "Float32")}),
    pd.DataFrame({"a": [1, pd.NA], "b": [None, 4]}, dtype=object),
])
def test_missing_values(client, data):
    client.load("c", data)
    assert_array_equal(client.get("c", [0, 1]).vectors, [[1, NAN], [NAN, 4]])


def test_payload_columns(client):
    frame = pd.DataFrame({
        "id": ["é", "b"], "x": [1, 2], "text": ["<b>", None], "big": pd.array([2**62 + 1, None], "Int64"),
        "real": [NAN, 0.5], "flag": [True, False], "maybe": pd.array([None, True], "boolean"),
        "kind": pd.Categorical(["p", None]), "tags": [["a", 1], None], "mixed": [1, "1"], "nothing": [None, None],
    })
    client.load("c", frame, "id", payload=list(frame.columns[2:]))
    points = client.get("c", ["é", "absent", "b"])
    assert points.missing == ["absent"]
    assert repr(points.payloads.tolist()) == repr([
        {"big": 2**62 + 1, "flag": True, "kind": "p", "mixed": 1, "tags": ["a", 1], "text": "<b>"},
        {"flag": False, "maybe": True, "mixed": "1", "real": 0.5}])
    assert points.to_frame().loc["é", "big"] == 2**62 + 1 and points.to_frame()["x"].tolist() == [1, 2]


def test_frames_are_matched_by_name(client):
    assert client.load("c", pd.DataFrame({"a": [0, 10], "b": [5, 0]})).coordinate_names == ["a", "b"]
    assert client.upsert("c", pd.DataFrame({"b": [7, 0], "a": [20, 10]}), [2, 1]) == robustnn.Upserted(2, 1)
    with pytest.raises(robustnn.InvalidArgumentError, match=r"no column for \['a'\]"):
        client.upsert("c", pd.DataFrame({"b": [99]}), [3])
    client.upsert("c", pd.DataFrame({"b": [99], "a": [NAN]}), [3])
    assert_array_equal(client.get("c", [2, 3]).vectors, [[20, 7], [NAN, 99]])
    queries = pd.DataFrame({"note": ["x", "y"], "b": [7, 5], "a": [20, 0]})
    frame = client.search_batch("c", queries, limit=1).to_frame()
    assert frame.values.tolist() == [[0, 0, "2", 0, 2], [1, 0, "0", 0, 2]]
    for query in [queries.iloc[0], queries.iloc[:1], {"a": 20}, {"b": 7, "a": None}, {1: 7}, [[20, 7]]]:
        assert client.search("c", query, limit=1).to_frame()["id"].tolist() == ["2"]


def test_what_a_frame_might_not_mean_is_refused_or_warned_of(client):
    for frame in [pd.DataFrame({"ID": [7], "a": [1]}), pd.DataFrame({"id": [7], "a": [1]}).set_index("id")]:
        with pytest.raises(robustnn.InvalidArgumentError, match="pass ids="):
            client.load("c", frame)
    with pytest.raises(robustnn.InvalidArgumentError, match="range of float32"):
        client.load("c", [[1e300]])
    assert client.list_collections() == []
    with pytest.warns(UserWarning, match="taken in order"):
        client.load("c", pd.DataFrame({2021: [1], 2020: [2]}))


def test_row_numbers_never_overwrite_unasked(client):
    client.load("c", [[1], [2]])
    with pytest.raises(robustnn.AlreadyExistsError, match="replace=True"):
        client.load("c", [[3], [4]], first_id=1)
    assert client.load("c", [[5]], first_id=2).points == 3
    with pytest.warns(UserWarning, match="not applied: p") as warned:
        client.load("c", [[6]], replace=True, p=2)
    assert warned[0].filename == __file__
    assert client.scroll("c").vectors.tolist() == [[6], [2], [5]]


@pytest.mark.parametrize("filter, ids", [
    ({"genre": "rock"}, "0"), ({"genre": np.array(["rock", "pop"])}, "01"), ({"genre": []}, ""),
    ({"year": {"gte": np.int64(1990), "$lt": 2000}}, "1"), ({"year": {"gt": 1980, "lte": 2000.0}}, "12"),
    ({"genre": {"ne": "rock"}}, "12"), ({"genre": {"eq": "pop"}, "year": {"in": {1990}}}, "1"),
    ({"genre": {"exists": False}}, "2"), ({"tags": {"exists": True}}, "0"), ({"$not": {"tags": "live"}}, "12"),
    ({"$or": [{"year": 1980}, {"$ids": [2]}]}, "02"), ({"$and": [{"$ids": ["0", "1"]}, {"year": 1990}]}, "1"),
])
def test_filters(client, filter, ids):
    client.load("c", np.eye(3), payload=[{"genre": "rock", "year": 1980, "tags": ["live"]},
                                         {"genre": "pop", "year": np.int32(1990)}, {"genre": None, "year": 2000}])
    assert "".join(client.scroll("c", filter=filter).ids) == ids
    assert "".join(sorted(client.search("c", [0, 0, 0], filter=filter).ids)) == ids
    assert client.count("c", filter=filter) == client.delete("c", filter=filter) == len(ids)


def test_paging_and_deleting(client):
    client.load("c", np.arange(5, dtype=np.uint8)[:, None])
    first = client.scroll("c", limit=3, with_payload=False)
    rest = client.scroll("c", after=first.next, limit=None, with_vectors=False)
    assert first.vectors.dtype == np.uint8 and first.payloads is None and rest.vectors is None and rest.next is None
    assert [*first.ids, *rest.to_frame().index] == list("01234")
    assert [client.delete("c", []), client.delete("c", [0, 9]), client.clear("c")] == [0, 1, 4]


def test_nothing_in_gives_nothing_out(client):
    client.create_collection("c", 3)
    assert client.upsert("c", [], []).rows == 0
    assert client.get("c", []).vectors.shape == client.scroll("c").vectors.shape == (0, 3)
    assert client.search_batch("c", np.empty((0, 3))).ids.shape == (0, 10)
    results = client.search_batch("c", np.eye(3), limit=2, with_payload=True, explain=True)
    assert results.ids.tolist() == [[None, None]] * 3 and results.to_frame().empty and len(results[0]) == 0


def test_distance_options_and_stored_queries(client):
    state = client.load("c", [[0, 0, 0], [1, 2, 30]], coordinate_names=["a", "b", "c"], image_shape=(1, 3), p=2)
    assert (state.distance["p"], state.image_shape, state.index["profile"]) == (2, [1, 3], "fast")
    for options, distance in [({"weights": pd.Series({"c": 0.1})}, 6), ({"weights": np.array([2, 1, 0])}, 4),
                              ({"mask": "c"}, 3), ({"mask": np.array([0, 2])}, 2), ({"ignore_share": 0.7}, 1),
                              ({"costs": {"c": 5}, "budget": 2}, 30), ({"effort": {"walk_width": 9}}, 33)]:
        assert client.search_by_id("c", 0, p=1, **options).distances == pytest.approx([distance])
    results = client.search_batch_by_id("c", [0, 1], costs=[1, 1, 1], explain=True, limit=1)
    assert results.ids.tolist() == [["1"], ["0"]] and results.budget == 1
    assert results.dropped[0, 0] == results.to_frame()["dropped"][1] == [robustnn.Dropped(2, "c", 30)]


def test_tuning_snapshots_and_aliases(client):
    points = np.random.default_rng(0).normal(size=(2500, 4))
    assert client.load("c", points).indexed_points == 2500
    [segment] = client.tune("c", points[:50], limit=3)
    assert segment.points == 2500 and segment.after["recall"] >= 0.95
    assert [client.create_snapshot("c", "s")] == client.list_snapshots()
    assert client.restore_snapshot("copy", "s").points == 2500
    client.delete_snapshot("s")
    client.update_aliases({"live": "copy"})
    assert client.describe_collection("live").aliases == ["live"]
    with pytest.raises(robustnn.FailedPreconditionError):
        client.drop_collection("copy")
    client.update_aliases(remove="live")
    assert client.list_snapshots() == [] and client.describe_server().limits["dimension"] == 65_536


def test_the_server_with_least_memory_takes_large_jobs(start_server, no_client_variables):
    with robustnn.Client(start_server("--memory-budget", "256M", "--in-memory").address) as client:
        wide = np.random.default_rng(0).random((1200, 1000), np.float32)
        client.load("wide", wide, payload={"text": ["x" * 3000] * 1200})
        assert_array_equal(client.get("wide", range(1200)).vectors, wide)
        assert len(client.scroll("wide", limit=None)) == 1200
        assert client.search_batch("wide", wide[:30], explain=True, ignore=900).found.all()
        client.load("narrow", wide[:, :1])
        assert client.search_batch("narrow", wide[:300, :1], limit=1000).found.all()
        flags = {str(field): np.ones(20_000, bool) for field in range(10)}
        assert client.load("flags", np.zeros((20_000, 1), np.uint8), payload=flags, wait=False).points == 20_000
