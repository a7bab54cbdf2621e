"""The API as JSON over HTTP, and what keeps other sites from it."""

import http.client
import json
import random
import ssl

import grpc
import numpy as np
import pytest
from google.protobuf import json_format

from calls import load, rpc
from certificates import issue
from server_process import run_server, wait_until
from stubs import pb

JSON = {"Content-Type": "application/json"}
ROWS = np.array([[3, 4, 0, 5], [3, 2, 1, 2], [2, 3, 3, 1]])


def send(server, path, body=None, headers=JSON, verb="POST", tls=None):
    kind, options = (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
    connection = kind(server.http_address, timeout=30, **options)
    try:
        connection.request(verb, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()


def call(server, method, body=None, **options):
    response, text = send(server, f"/v1/{method}", body, **options)
    return response.status, json.loads(text)


@pytest.fixture
def server(start_server):
    server = start_server("--in-memory", "--http-listen", "0", "--http-host", "Search.internal",
                          "--memory-budget", "256M")
    load(server, "c", ROWS, [{"n": 1}, {"n": 2}, {"n": 3}], distance={"ignore": 2})
    return server


def test_every_unary_method_answers_as_over_grpc(server):
    service = pb.SearchRequest.DESCRIPTOR.file.pool.FindServiceByName("robustnn.v1.RobustNN")
    for name in set(service.methods_by_name) - {"UpsertStream"}:
        status, reply = call(server, name)
        try:
            assert (200, rpc(server, name)) == (status, json_format.ParseDict(reply, getattr(pb, name + "Response")()))
        except grpc.RpcError as error:
            assert reply == {"code": error.code().name, "message": error.details()}
    assert call(server, "UpsertStream")[0] == 404


@pytest.mark.parametrize("change", [
    {}, {"options": {"limit": 0}}, {"options": {"limit": 2**32 - 1}}, {"options": {"recall": "NaN"}},
    {"options": {"explain": True, "with_payload": True}}, {"options": {"radius": 0.5, "filter": {"has": "absent"}}},
    {"query": {"values": [1, "NaN", "Infinity", 5]}}, {"query": {"values": [1]}}, {"collection": "\"<b>\né"},
])
def test_a_search_is_checked_and_answered_alike(server, change):
    body = {"collection": "c", "query": {"values": [1, 2, 1, 5]}} | change
    _, reply = call(server, "Search", body)
    try:
        expected = server.stub.Search(json_format.ParseDict(body, pb.SearchRequest()))
        assert json_format.ParseDict(reply, pb.SearchResponse()) == expected
        assert all("distance" in neighbor for neighbor in reply["neighbors"])
    except grpc.RpcError as error:
        assert reply == {"code": error.code().name, "message": error.details()}


def test_from_ratings_to_recommendations(server):
    settings = {"element_type": "ELEMENT_TYPE_SPARSE"}
    patches = [{"id": "ann", "set": {"alien": 5}}, {"id": "bob", "set": {"alien": 5, "dune": 4}}]
    assert call(server, "CreateCollection", {"collection": "r", "settings": settings})[0] == 200
    assert call(server, "Patch", {"collection": "r", "patches": patches})[0] == 200
    for user in [{"id": "ann"}, {"ratings": {"alien": 4}}]:
        _, reply = call(server, "Recommend", {"collection": "r"} | user)
        assert [(entry["item"], entry["popular"]) for entry in reply["items"]] == [("dune", False)]
        assert json_format.ParseDict(reply, pb.RecommendResponse()) == rpc(server, "Recommend", collection="r", **user)
    assert call(server, "RecommendBatch", {"collection": "r", "ids": ["ann", "bob"]})[1]["counts"] == [1, 0]
    assert call(server, "Recommend", {"collection": "r", "id": "nobody"})[0] == 404


def test_payload_columns(server):
    def upsert(**columns):
        vectors = {"element_type": "ELEMENT_TYPE_UINT8", "dimension": 4, "data": "AAAAAAAAAAA="}
        return call(server, "Upsert", {"collection": "c", "packed": {"ids": ["x", "y"], "vectors": vectors,
                                                                     "columns": columns}})

    assert upsert(a={"int_values": [1, 2], "absent": [True, False]}, b={"string_values": ["p", "q"]})[0] == 200
    points = call(server, "Get", {"collection": "c", "ids": ["x", "y"]})[1]["points"]
    assert [point["payload"] for point in points] == [
        {"b": {"string_value": "p"}}, {"a": {"int_value": "2"}, "b": {"string_value": "q"}}]
    for column in [{}, {"int_values": [1]}, {"int_values": [1], "bool_values": [True]},
                   {"int_values": [1, 2], "absent": [True]}]:
        assert "each of the 2 ids" in upsert(a=column)[1]["message"]


def test_bad_bodies_are_refused_and_counted(server):
    nested = '{"collection":"c","filter":' + '{"all":{"filters":[' * 3000 + "]}}" * 3000 + "}"
    for body, phrase in [('{"colection": "c"}', "colection"), ("{", "CountRequest"), (nested, "CountRequest"),
                         (b'{"collection": "\xff"}', "UTF-8"), ('{"collection":' + "[" * 100_000, "inside a list")]:
        status, reply = call(server, "Count", body)
        assert status == 400 and phrase in reply["message"], reply
    assert server.metrics()['robustnn_requests_total{code="INVALID_ARGUMENT",method="Count"}'] == 5

    valid = json.dumps({"collection": "c", "query": {"values": [1, 2, 1, 5]}, "options": {"filter": {"has": "n"}}})
    chance = random.Random(1)
    for _ in range(200):
        at = chance.randrange(len(valid))
        body = valid[:at] + chance.choice(["", "{", "}", "[", "]", '"', "\\", "null", "-1e999"]) + valid[at + 1:]
        assert call(server, "Search", body)[0] in (200, 400, 404)


def test_what_the_parser_would_drop_is_refused(server):
    for method, body in [("Delete", {"filter": {"all": {"filters": [None]}}}),
                         ("Search", {"query": {"named": {"0": 1, "1": None}}}),
                         ("Search", {"query": {"values": [1, 2, None, 1, 5]}}),
                         ("Search", {"query": {"values": [[1, 2], [1, 5]]}})]:
        assert call(server, method, {"collection": "c"} | body)[0] == 400
    assert call(server, "Count", {"collection": "c", "filter": {"exclude_ids": {"ids": ["\\", "'\"[[null"]}}}) == (
        200, {"count": "3"})


def test_large_bodies_are_refused(server):
    too_large = b" " * (5 << 20)
    for body in (too_large, iter([too_large]), '{"points": [' + "{}," * 500_000 + "{}]}"):
        status, reply = call(server, "Upsert", body)
        assert (status, reply["code"]) == (429, "RESOURCE_EXHAUSTED")
    assert call(server, "Count", '{"collection": "c"}' + " " * (3 << 20)) == (200, {"count": "3"})


@pytest.mark.parametrize("headers, status", [
    ({"Host": "rebound.example"}, 403), ({"Host": "127.0.0.1.example"}, 403), ({"Host": ""}, 403),
    ({"Origin": "http://other.example"}, 403), ({"Origin": "null"}, 403), ({"Origin": "http://127.0.0.1:1"}, 403),
    ({"Content-Type": "text/plain"}, 400), ({"Content-Type": "text/plain; application/json"}, 400),
    ({"Content-Type": "Application/JSON; charset=utf-8"}, 200), ({"Host": "[::1]:8"}, 200),
    ({"Host": "LOCALHOST"}, 200), ({"Host": "search.internal:8", "Origin": "https://search.internal:8"}, 200),
])
def test_only_this_site_may_call(server, headers, status):
    response, _ = send(server, "/v1/DropCollection", {"collection": "c"}, JSON | headers)
    assert response.status == status
    assert len(rpc(server, "ListCollections").collections) == (status != 200)


def test_the_console_is_for_this_site_alone(server):
    response, page = send(server, "/", verb="GET")
    assert b"<title>robustnn" in page and "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert send(server, "/", verb="GET", headers={"Host": "rebound.example"})[0].status == 403
    for verb, path in [("GET", "/v1/ListCollections"), ("OPTIONS", "/v1/ListCollections"),
                       ("GET", "/../CMakeLists.txt")]:
        response, _ = send(server, path, verb=verb)
        assert response.status == 404 and "Access-Control-Allow-Origin" not in response.headers


def test_keys(start_server, tmp_path):
    server = start_server("--http-listen", "0", environment={"ROBUSTNN_API_KEY": "write", "ROBUSTNN_READ_KEY": "read"})
    body = {"collection": "c", "settings": {"dimension": 1}}
    assert [call(server, "CreateCollection", body, headers=JSON | {"Authorization": f"Bearer {key}"})[0]
            for key in ("", "wrong", "read", "write")] == [401, 401, 403, 200]
    refused = run_server(tmp_path, "--listen", "0", "--metrics-listen", "off", "--http-listen", "0.0.0.0:0")
    assert refused.returncode == 1 and "without an API key" in refused.stderr


def test_tls_and_client_certificates(start_server, tmp_path):
    authority, other = issue(tmp_path, "authority"), issue(tmp_path, "other")
    own = issue(tmp_path, "server", authority)
    server = start_server("--http-listen", "0", "--tls-cert", str(own.certificate), "--tls-key", str(own.key),
                          "--tls-client-ca", str(authority.certificate))
    for identity, status in [(issue(tmp_path, "client", authority), 200), (None, 403),
                             (issue(tmp_path, "stranger", other), 403)]:
        context = ssl.create_default_context(cafile=authority.certificate)
        if identity:
            context.load_cert_chain(identity.certificate, identity.key)
        assert call(server, "ListCollections", tls=context)[0] == status


def test_hanging_up_stops_the_work(start_server):
    server = start_server("--in-memory", "--http-listen", "0")
    load(server, "c", np.random.default_rng(1).random((1900, 200), np.float32))
    options = {"limit": 500, "distance": {"costs": {"values": list(np.linspace(0.01, 0.03, 200))}}}
    connection = http.client.HTTPConnection(server.http_address)
    body = {"collection": "c", "ids": ["0"] * 2000, "options": options}
    connection.request("POST", "/v1/SearchBatch", json.dumps(body), JSON)
    wait_until(lambda: server.metrics()["robustnn_running_calls"] == 1, "the search")
    connection.close()
    cancelled = 'robustnn_requests_total{code="CANCELLED",method="SearchBatch"}'
    wait_until(lambda: server.metrics().get(cancelled), "its end")
    assert server.metrics()["robustnn_running_calls"] == 0
