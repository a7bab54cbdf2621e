"""API keys, TLS, and the refusal to listen beyond loopback without a key."""

from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import descriptor_pool

from calls import assert_refused, health_of
from certificates import issue
from server_process import run_server

METHODS = descriptor_pool.Default().FindServiceByName("robustnn.v1.RobustNN").methods
READS = {"DescribeCollection", "ListCollections", "Get", "Count", "Scroll", "Search", "SearchBatch", "ListSnapshots",
         "DescribeServer", "Recommend", "RecommendBatch", "AskShard"}
WRITE_KEYS = ["secret-old", "secret-new", "secret-from-environment"]
READ_KEYS = ["secret-reader", "secret-other-reader"]
FREE_PORTS = ("--listen", "0", "--metrics-listen", "off")


def outcome(channel, method, authorization=None, message=b""):
    """The status of one raw message. Streams and single calls look alike on the wire."""
    metadata = [] if authorization is None else [("authorization", authorization)]
    call = channel.stream_unary(f"/robustnn.v1.RobustNN/{method}").future(iter([message]), 10, metadata)
    assert "secret" not in (call.details() or "")
    return call.code().name


def refusal(folder, *flags, **options):
    result = run_server(folder, *flags, **options)
    assert result.returncode == 1, result.stderr
    assert "secret" not in result.stderr
    assert not (folder / "robustnn-data").exists()
    return result.stderr


@pytest.fixture
def keyed(start_server, tmp_path):
    (tmp_path / "write").write_text(f"{WRITE_KEYS[0]}\r\n\n  {WRITE_KEYS[1]}")
    (tmp_path / "read").write_text(f"{READ_KEYS[0]}\n")
    server = start_server("--api-key-file", str(tmp_path / "write"), "--read-key-file", str(tmp_path / "read"),
                          "--log-level", "debug",
                          environment={"ROBUSTNN_API_KEY": WRITE_KEYS[2], "ROBUSTNN_READ_KEY": READ_KEYS[1]})
    yield server
    assert "secret" not in server.log() + str(server.metrics())


def test_each_key_may_call_exactly_its_methods(keyed):
    def refused(authorization, code):
        return {method.name for method in METHODS if outcome(keyed.channel, method.name, authorization) == code}

    every = {method.name for method in METHODS}
    assert refused(None, "UNAUTHENTICATED") == every
    for key in WRITE_KEYS + READ_KEYS:
        assert refused(f"Bearer {key}", "UNAUTHENTICATED") == set()
        assert refused(f"Bearer {key}", "PERMISSION_DENIED") == (every - READS if key in READ_KEYS else set())


def test_only_a_whole_key_will_do(keyed):
    for header in ["", "Bearer", "Bearer ", "secret-old", "Basic secret-old", "Bearer secret-ol", "Bearer secret-older",
                   "Bearer SECRET-OLD"]:
        assert outcome(keyed.channel, "ListCollections", header) == "UNAUTHENTICATED", header
    assert outcome(keyed.channel, "ListCollections", "bearer secret-old") == "OK"


def test_the_key_is_checked_before_the_request(keyed):
    assert outcome(keyed.channel, "Upsert", message=b"\xff") == "UNAUTHENTICATED"
    assert_refused(lambda: list(keyed.stub.UpsertStream(iter([]))), "UNAUTHENTICATED", "Bearer KEY")
    assert keyed.metrics()['robustnn_requests_total{code="UNAUTHENTICATED",method="UpsertStream"}'] == 1


def test_health_and_reflection_need_no_key(keyed):
    assert health_of(keyed.channel) == "SERVING"
    reflect = keyed.channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    # Field 7 of the request is list_services.
    (reply,) = reflect(iter([b"\x3a\x00"]))
    assert b"robustnn.v1.RobustNN" in reply


@pytest.mark.parametrize("flag, variable", [("--api-key-file", "ROBUSTNN_API_KEY"),
                                            ("--read-key-file", "ROBUSTNN_READ_KEY")])
@pytest.mark.parametrize("keys, phrase", [("", "holds no key"), (" \n\n", "holds no key"), ("ok\nsecret 2", "line 2")])
def test_a_source_of_keys_must_hold_one(tmp_path, flag, variable, keys, phrase):
    (tmp_path / "keys").write_text(keys)
    from_file = refusal(tmp_path, *FREE_PORTS, flag, "keys")
    assert flag in from_file and phrase in from_file
    from_environment = refusal(tmp_path, *FREE_PORTS, environment={variable: keys})
    assert variable in from_environment and phrase in from_environment


def test_other_mistakes_with_keys(tmp_path):
    assert "--api-key-file: No such file" in refusal(tmp_path, *FREE_PORTS, "--api-key-file", "secret-not-a-path")
    assert "--api-key-file: Is a directory" in refusal(tmp_path, *FREE_PORTS, "--api-key-file", ".")
    both = {"ROBUSTNN_API_KEY": "secret", "ROBUSTNN_READ_KEY": "secret"}
    assert "use different keys" in refusal(tmp_path, *FREE_PORTS, environment=both)


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_needs_a_key(tmp_path, address):
    message = refusal(tmp_path, "--listen", address, "--metrics-listen", "off")
    assert all(word in message for word in ["ROBUSTNN_API_KEY", "--api-key-file", "--allow-anonymous"])


def test_anonymous_access_can_be_allowed(start_server):
    server = start_server("--listen", "0.0.0.0:0", "--allow-anonymous")
    assert outcome(server.channel, "ListCollections") == "OK"
    assert "needs no API key" in server.log()


def test_keys_beyond_loopback_are_enforced_and_want_tls(start_server):
    server = start_server("--listen", "0.0.0.0:0", "--allow-anonymous", environment={"ROBUSTNN_API_KEY": "secret"})
    assert outcome(server.channel, "ListCollections") == "UNAUTHENTICATED"
    assert "unencrypted" in server.log()


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    authority, other = issue(folder, "authority"), issue(folder, "other")
    server = issue(folder, "server", authority)
    return SimpleNamespace(authority=authority, other=other, server=server, client=issue(folder, "client", authority),
                           stranger=issue(folder, "stranger", other),
                           flags=("--tls-cert", str(server.certificate), "--tls-key", str(server.key)))


def connect(server, authority, identity=None):
    files = [authority.certificate, *([identity.key, identity.certificate] if identity else [])]
    return server.connect(grpc.ssl_channel_credentials(*(path.read_bytes() for path in files)))


def test_tls(start_server, issued):
    server = start_server(*issued.flags, environment={"ROBUSTNN_API_KEY": "secret"})
    log = server.log()
    assert outcome(connect(server, issued.authority), "ListCollections", "Bearer secret") == "OK"
    assert outcome(connect(server, issued.authority), "ListCollections") == "UNAUTHENTICATED"
    for channel in [server.channel, connect(server, issued.other)]:
        assert outcome(channel, "ListCollections", "Bearer secret") == "UNAVAILABLE"
    assert server.log() == log


def test_client_certificates(start_server, issued):
    server = start_server(*issued.flags, "--tls-client-ca", str(issued.authority.certificate))
    for identity, expected in [(issued.client, "OK"), (None, "UNAVAILABLE"), (issued.stranger, "UNAVAILABLE")]:
        assert outcome(connect(server, issued.authority, identity), "ListCollections") == expected


def test_bad_certificate_files_are_explained(tmp_path, issued):
    for flag, path, phrase in [
        ("--tls-cert", "absent", "--tls-cert: No such file"),
        ("--tls-cert", issued.server.key, "--tls-cert holds no PEM certificate"),
        ("--tls-key", issued.server.certificate, "--tls-key holds no unencrypted PEM private key"),
        ("--tls-key", issued.client.key, "--tls-key is not the key of"),
        ("--tls-client-ca", issued.client.key, "--tls-client-ca holds no PEM certificate"),
    ]:
        flags = {"--tls-cert": issued.server.certificate, "--tls-key": issued.server.key, flag: path}
        assert phrase in refusal(tmp_path, *FREE_PORTS, *(str(word) for pair in flags.items() for word in pair))
