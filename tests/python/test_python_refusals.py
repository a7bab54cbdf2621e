"""Bad arguments raise an error that names the cause, whether the package or the server finds it, and change nothing."""

import math
import re

import numpy as np
import pandas as pd
import pytest

import robustnn
from test_api_refusals import BAD_DISTANCES

pytest_plugins = ["python_fixtures"]
GOOD = [1, 2, 3, 4]


@pytest.fixture(scope="module")
def client(module_server):
    with robustnn.Client(module_server.address, tls=False) as client:
        client.load("four", np.eye(4), coordinate_names=list("abcd"))
        client.load("bytes", np.eye(4, dtype=np.uint8))
        yield client
        assert [(each.name, each.points) for each in client.list_collections()] == [("bytes", 4), ("four", 4)]


def refused(phrase):
    return pytest.raises(robustnn.InvalidArgumentError, match=re.escape(phrase))


def as_keywords(distance):
    return {name: value.get("values") or value["named"] if isinstance(value, dict) else value
            for name, value in distance.items()}


@pytest.mark.parametrize("options, phrase", [
    *[(as_keywords(distance), phrase) for distance, phrase in BAD_DISTANCES if not phrase.endswith("both")],
    ({"ignore": -1}, "ignore cannot be -1"), ({"ignore": 0.1}, "ignore_share"), ({"p": "two"}, "p cannot be"),
    ({"ignore": 1, "ignore_share": 0.1}, "both set"), ({"missing_gap": 1, "skip_missing": True}, "both set"),
    ({"skip_missing": False}, "missing_gap"), ({"mask": np.ones(4, bool)}, "flatnonzero"),
    *[({"weights": bad}, "a number for each") for bad in [2, "1234", [], np.eye(4), {"a": "x"}]],
])
def test_bad_distance(client, options, phrase):
    with refused(phrase):
        client.search("four", GOOD, **options)
    with refused(phrase):
        client.create_collection("new", 4, **options)


@pytest.mark.parametrize("options, phrase", [
    *[({"limit": limit}, f"limit is {limit}") for limit in [0, 10_001, 2**32 - 1]],
    *[({"limit": limit}, "limit cannot be") for limit in [-1, 2.5, 2**40]],
    ({"recall": math.nan}, "recall is"), ({"exact": True, "recall": 0.5}, "at most one"), ({"radius": -1}, "radius is"),
    ({"effort": {"width": 1}}, "width"), ({"effort": 3}, "a dict"), ({"bicriteria": True}, "guaranteed profile"),
])
def test_bad_search_options(client, options, phrase):
    with refused(phrase):
        client.search_batch("four", [GOOD], **options)


def test_a_misspelt_option(client):
    with pytest.raises(TypeError, match="did you mean 'ignore'"):
        client.search("four", GOOD, ignored=1)
    with pytest.raises(TypeError, match="unknown option 'limit'"):
        client.load("four", [GOOD], ["a"], limit=1)


@pytest.mark.parametrize("data, phrase", [
    ([[1, 2, 3]], "dimension 3"), (GOOD, "single vector"), (np.ones((1, 2, 2)), "reshape"), ([[]], "(1, 0)"),
    (None, "shape"), ([GOOD, [1]], "different lengths"), ([list("1234")], "real numbers"),
    (np.ones((1, 4), complex), "complex128"), ([[1, 2, None, "4"]], "holds a str"),
    ([[1, 2, -1e39, 4]], "row 0, column 2 is -1e+39"), ([[1, 2, 10**400, 4]], "float32"),
    (pd.DataFrame({"a": [1e39]}), "column 'a' is 1e+39"), (pd.DataFrame({"a": ["1"]}), "column 'a' holds a str"),
    (pd.DataFrame({"a": pd.Categorical([1])}), "categories"), (pd.DataFrame({"a": [GOOD]}), "holds a list"),
    (pd.DataFrame({"a": pd.to_datetime(["2020-01-01"])}), "datetime64"), (pd.DataFrame({"a": [1], "B": [1]}), "['B']"),
    (pd.DataFrame({"a": [1], "0": [1]}), "do not match"), (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns"),
])
def test_bad_vectors(client, data, phrase):
    with refused(phrase):
        client.upsert("four", data, ["new"])
    with refused(phrase):
        client.search_batch("four", data)


@pytest.mark.parametrize("query, phrase", [
    ([], "shape"), (np.eye(4), "search_batch"), ([math.nan] * 4, "query"), ({"e": 1}, "['e']"), ({}, "do not match"),
    (pd.DataFrame({"a": [1, 2]}), "2 rows"), ("0", "real numbers"), ({"a": [1, 2]}, "one number"),
])
def test_bad_query(client, query, phrase):
    with refused(phrase):
        client.search("four", query)


@pytest.mark.parametrize("ids, phrase", [
    (["a"], "1 ids for 2"), (["a", ""], "0 bytes"), (["a", "x" * 513], "513 bytes"), ("ab", "a list"), (None, "ids"),
    (["a", None], "row 1"), (np.array([1.0, 2.0]), "row 0"), ([True, False], "row 0"), (["a", "\ud800"], "Unicode"),
    (pd.Series([1, None], dtype="Int64"), "row 1"), ([7, "7"], "'7' is given 2 times"), (np.array([7, 7]), "2 times"),
    ({"a", "b"}, "order of the rows"),
])
def test_bad_ids(client, ids, phrase):
    with refused(phrase):
        client.upsert("four", [GOOD, GOOD], ids)


@pytest.mark.parametrize("payload, phrase", [
    ([{"f": [[1]]}], "an entry of 'f'"), ([{"f": {"g": 1}}], "'f' in the payload at row 0"), ([{"f": 2**63}], "int64"),
    ([{"f": [math.nan]}], "finite"), ([{"": 1}], "0 bytes"), ([{"f": "x" * 2**16}], "65536"), ([{1: 1}], "strings"),
    ([{}, {}], "2 payloads for 1"), (["f"], "a dict"), ({"f": [1, 2]}, "2 entries"), ({"f": "x"}, "for each point"),
    ({"f": [math.inf]}, "finite"), ({"f": [2**63]}, "int64"), ({"f": np.array([2**63], np.uint64)}, "int64"),
    ({"f": np.array(["2020"], "M8[ns]")}, "convert it"), ({"f": [b"x"]}, "a string, a number"),
])
def test_bad_payload(client, payload, phrase):
    with refused(phrase):
        client.upsert("four", [GOOD], ["a"], payload=payload)


def nested(depth):
    return {"$not": nested(depth - 1)} if depth else {"f": 1}


@pytest.mark.parametrize("filter, phrase", [
    ({}, "a condition"), ({"$not": {}}, "a condition"), ({"$and": []}, "one or more"), ({"f": {}}, "a comparison"),
    ("f=1", "a dict"), ({"$xor": []}, "$and"), ({"f": {"like": 1}}, "gte"), ({"f": {"gt": 1, "gte": 1}}, "two lower"),
    ({"f": None}, "a string"), ({"f": math.nan}, "finite"), ({"f": {"in": "ab"}}, "a list"), ({"": 1}, "0 bytes"),
    ({"f": {"exists": "no"}}, "True or False"), ({"f": {"gte": 1, "lt": "z"}}, "strings"), (nested(200), "16 deep"),
    (None, "either ids or filter"),
])
def test_bad_filter_deletes_nothing(client, filter, phrase):
    with refused(phrase):
        client.delete("four", filter=filter)
    assert client.count("four") == 4


def test_other_refusals(client):
    with pytest.raises(robustnn.NotFoundError, match="absent"):
        client.upsert("absent", [GOOD], ["a"])
    with pytest.raises(robustnn.AlreadyExistsError):
        client.create_collection("four", 4)
    with refused("0 to 255"):
        client.upsert("bytes", [[0, 256, 0, 0]], ["a"])
    with refused("collection name"):
        client.load("a b", [GOOD])
    with refused("no rows"):
        client.load("new", [])
    with refused("one of the frame's: a"):
        client.load("new", pd.DataFrame({"a": [1]}), "id")
    with refused("'float32' or 'uint8'"):
        client.create_collection("new", 4, element_type="float64")
    with refused("tuning queries is 49"):
        client.tune("four", [GOOD] * 49)
