"""Starting the server, and what it offers beside the API: health, reflection and metrics."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

from calls import assert_refused, create, health_of, load, rpc, search
from server_process import reserve_port, run_server
from stubs import pb

GRPCURL = shutil.which("grpcurl") or shutil.which("/opt/grpcurl/bin/grpcurl")


def listening_hosts(server):
    """The hosts of the server's listening sockets, as the kernel reports them."""
    process = Path(f"/proc/{server.process.pid}")
    sockets = {os.path.basename(os.path.realpath(descriptor)) for descriptor in (process / "fd").iterdir()}
    rows = [line.split() for table in process.glob("net/tcp*") for line in table.read_text().splitlines()[1:]]
    hosts = [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    # gRPC listens on IPv4 through an IPv6 socket.
    return [socket.inet_ntoa(bytes.fromhex(host.removeprefix("0000000000000000FFFF0000"))[::-1]) for host in hosts]


def test_version(tmp_path):
    result = run_server(tmp_path, "--version")
    assert result.returncode == 0
    assert re.fullmatch(r"robustnn-server \d+\.\d+\.\d+\n", result.stdout)


def test_the_defaults_are_loopback(tmp_path):
    usage = run_server(tmp_path, "--help").stdout
    assert re.search(r"--listen \S*127.0.0.1:50051", usage)
    assert re.search(r"--metrics-listen \S*127.0.0.1:9464", usage)


@pytest.mark.parametrize("address", ["0", ":0", "localhost:0"])
def test_a_port_alone_or_localhost_binds_only_loopback(start_server, address):
    assert listening_hosts(start_server("--listen", address, "--metrics-listen", address)) == ["127.0.0.1"] * 2


def test_metrics_can_be_off(start_server):
    server = start_server("--metrics-listen", "off", "--log-level", "error")
    assert listening_hosts(server) == ["127.0.0.1"]
    assert len(server.log().splitlines()) == 2


@pytest.mark.parametrize("flag, value", [
    ("--threads", "0"), ("--threads", "-1"), ("--threads", str(2**64)), ("--max-queue", "-1"), ("--max-queue", "many"),
    ("--listen", "127.0.0.1:65536"), ("--metrics-listen", "localhost"), ("--log-level", "loud"), ("--colour", "red"),
    *[("--memory-budget", size) for size in ["0", "127M", "-1", "-4G", "4X", "much", "", str(2**64), f"{2**40}G"]],
    *[(flag, "") for flag in ["--data-dir", "--snapshot-dir", "--api-key-file", "--read-key-file"]],
    ("--tls-cert", "alone.pem"), ("--tls-key", "alone.pem"), ("--tls-client-ca", "alone.pem"),
])
def test_a_bad_flag_is_named(tmp_path, flag, value):
    flags = {"--listen": "0", "--metrics-listen": "0", flag: value}
    result = run_server(tmp_path, *(word for pair in flags.items() for word in pair))
    assert result.returncode == 2
    assert flag in result.stderr


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("flag, other", [("--listen", "--metrics-listen"), ("--metrics-listen", "--listen")])
def test_a_taken_port_fails_in_one_line(server, tmp_path, host, flag, other):
    result = run_server(tmp_path, flag, server.address.replace("127.0.0.1", host), other, "0")
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.endswith(f"cannot listen on {server.address}: Address already in use")


def test_metrics_on_ipv6_are_refused_with_the_reason(tmp_path):
    result = run_server(tmp_path, "--listen", "0", "--metrics-listen", "[::1]:0")
    assert result.returncode == 1
    assert "metrics need an IPv4 address" in result.stderr


def test_a_restart_can_take_the_same_ports(start_server):
    with reserve_port() as api, reserve_port() as metrics:
        flags = ["--listen", str(api.getsockname()[1]), "--metrics-listen", str(metrics.getsockname()[1])]
        first = start_server(*flags)
        create(first, "a", dimension=1)
        first.metrics()
        first.stop()
        second = start_server(*flags)
    assert (second.address, second.metrics_address) == (first.address, first.metrics_address)


@pytest.mark.parametrize("service", ["", "robustnn.v1.RobustNN", "liveness"])
def test_health(server, service):
    assert health_of(server.channel, service) == "SERVING"


@pytest.mark.parametrize("symbol", [b"robustnn.v1.RobustNN", b"grpc.health.v1.Health"])
def test_reflection_has_each_service(server, symbol):
    reflect = server.channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    # Field 4 of the request is file_containing_symbol.
    (reply,) = reflect(iter([b"\x22" + bytes([len(symbol)]) + symbol]))
    assert b".proto" in reply


@pytest.mark.skipif(GRPCURL is None, reason="grpcurl is not installed")
def test_grpcurl_needs_no_proto_files(server):
    def call(method, request):
        command = [GRPCURL, "-plaintext", "-d", json.dumps(request), server.address, method]
        return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=30).stdout)

    assert call("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}
    load(server, "example", np.array([[3, 4, 0, 5], [3, 2, 1, 2], [2, 3, 3, 1]]))
    reply = call("robustnn.v1.RobustNN/Search",
                 {"collection": "example", "query": {"values": [1, 2, 1, 5]}, "options": {"distance": {"ignore": 2}}})
    assert {neighbor["id"]: neighbor["distance"] for neighbor in reply["neighbors"]} == {"0": 1, "1": 0, "2": 2}


def test_the_server_reports_its_limits(start_server):
    reply = rpc(start_server("--memory-budget", "4G"), "DescribeServer")
    assert (reply.ready, reply.durable, reply.memory_needed_bytes) == (True, True, 0)
    assert re.fullmatch(r"\d+\.\d+\.\d+", reply.version)
    assert 2**31 < reply.memory_budget_bytes < 2**32
    assert reply.limits == pb.Limits(
        message_bytes=2**26, dimension=65_536, limit=10_000, batch_results=10**6, batch_points=10**6, id_bytes=512,
        payload_bytes=2**16, filter_depth=16, filter_conditions=1000, filter_values=10**6, collections=10_000,
        aliases=10_000, points=2 * 10**9)


def test_metrics_follow_calls_and_collections(server):
    load(server, "eye", np.eye(4))
    search(server, "eye", [0] * 4)
    assert_refused(lambda: search(server, "absent", [0] * 4), "NOT_FOUND")
    metrics = server.metrics()
    expected = {
        'robustnn_requests_total{code="OK",method="Search"}': 1,
        'robustnn_requests_total{code="NOT_FOUND",method="Search"}': 1,
        'robustnn_requests_total{code="OK",method="Tune"}': 0,
        'robustnn_request_duration_seconds_count{method="Search"}': 2,
        "robustnn_queue_depth": 0,
        "robustnn_running_calls": 0,
        "robustnn_write_queue_depth": 0,
        "robustnn_ready": 1,
        "robustnn_damaged_collections": 0,
        "robustnn_memory_budget_bytes": rpc(server, "DescribeServer").memory_budget_bytes,
        "robustnn_memory_needed_bytes": rpc(server, "DescribeServer").memory_needed_bytes,
        'robustnn_deleted_points{collection="eye"}': 0,
        'robustnn_segments{collection="eye"}': 0,
        'robustnn_built_points_total{collection="eye"}': 0,
        'robustnn_slowed_seconds_total{collection="eye"}': 0,
        'robustnn_points{collection="eye"}': 4,
        'robustnn_indexed_points{collection="eye"}': 0,
        'robustnn_embeddings{collection="eye"}': 0,
        'robustnn_indexing_progress{collection="eye"}': 1,
        'robustnn_memory_bytes{collection="eye"}': server.describe("eye").memory_bytes,
        'robustnn_distance_evaluations_total{collection="eye",kind="embedding"}': 0,
    }
    assert {series: metrics.get(series) for series in expected} == expected
    assert metrics['robustnn_distance_evaluations_total{collection="eye",kind="exact"}'] >= 4
    assert metrics["robustnn_resident_memory_bytes"] > 2**20


def test_series_vanish_with_their_collections(start_server):
    server = start_server("--in-memory")
    before = server.metrics().keys()
    names = [f"c{number}" for number in range(1000)]
    for name in names:
        create(server, name, dimension=1)
    assert len(server.metrics()) > len(before) + len(names)
    for name in names:
        server.stub.DropCollection(pb.DropCollectionRequest(collection=name))
    assert server.metrics().keys() == before
