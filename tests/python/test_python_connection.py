"""Keys, TLS, deadlines, retries, progress and failed uploads, through both clients."""

import asyncio
import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import robustnn
from certificates import issue
from robustnn import _progress
from server_process import reserve_port
from stubs import pb

pytest_plugins = ["python_fixtures"]
pytestmark = pytest.mark.usefixtures("no_client_variables")
BUSY = (grpc.StatusCode.RESOURCE_EXHAUSTED, "the queue is full; retry after a pause")
FULL = (grpc.StatusCode.RESOURCE_EXHAUSTED, "the disk is full")
LOADING = (grpc.StatusCode.UNAVAILABLE, "loading")


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    """Makes a client, and returns a function that runs one of its methods to the end."""
    loop = asyncio.new_event_loop()
    made = []

    def connect(*arguments, **options):
        client = (robustnn.Client if request.param == "blocking" else robustnn.AsyncClient)(*arguments, **options)

        def call(method, *arguments, **options):
            result = getattr(client, method)(*arguments, **options)
            return result if request.param == "blocking" else loop.run_until_complete(result)

        made.append(call)
        return call

    yield connect
    for call in made:
        call("close")
    loop.close()


class Scripted(grpc.GenericRpcHandler):
    """A server whose calls meet the failures, or the delays, in `script`, and then get empty replies."""

    def __init__(self):
        self.script, self.calls, self.address = [], 0, ""

    def service(self, details):
        return grpc.unary_unary_rpc_method_handler(self.answer)

    def answer(self, request, context):
        self.calls += 1
        step = self.script.pop(0) if self.script else 0
        context.abort(*step) if isinstance(step, tuple) else time.sleep(step)
        return b""


@pytest.fixture
def scripted():
    handler = Scripted()
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    handler.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield handler
    server.stop(0).wait()


@pytest.fixture
def reserved_port():
    with reserve_port() as holder:
        yield holder.getsockname()[1]


def test_the_clients_have_the_same_methods():
    blocking, awaitable = ({name: inspect.unwrap(method) for name, method in vars(kind).items()
                            if hasattr(method, "__wrapped__")} for kind in (robustnn.Client, robustnn.AsyncClient))
    assert blocking == awaitable and all(name == method.__name__ for name, method in blocking.items())
    # Uploads overlap plain calls instead of using the stream, so that each batch has its own deadline.
    methods = pb.SearchRequest.DESCRIPTOR.file.pool.FindServiceByName("robustnn.v1.RobustNN").methods
    assert {method.name for method in methods} - {name.title().replace("_", "") for name in blocking} == {
        "UpsertStream", "AskShard", "ChangeShard"}


def test_only_what_is_safe_is_retried(connect, scripted):
    call = connect(scripted.address)
    scripted.script = [BUSY, LOADING]
    assert call("upsert", "c", [[1]], ["a"]).rows == 1 and scripted.calls == 3
    scripted.script = [BUSY, LOADING]
    with pytest.raises(robustnn.UnavailableError):
        call("drop_collection", "c")
    scripted.script = [FULL]
    with pytest.raises(robustnn.ResourceExhaustedError, match="nothing was stored") as failure:
        call("upsert", "c", [[1]], ["a"])
    assert failure.value.message == "the disk is full" and scripted.calls == 6
    scripted.script = [BUSY] * 100
    with pytest.raises(robustnn.ResourceExhaustedError):
        connect(scripted.address, retry_for=0.1)("count", "c")


def test_deadlines_spare_jobs_and_leave_a_write_in_doubt(connect, scripted):
    call = connect(scripted.address, timeout=0.1)
    scripted.script = [0.15, 0.3]
    assert call("clear", "c") == 0
    with pytest.raises(robustnn.DeadlineExceededError, match="rows 0 to 1 may have been stored"):
        call("upsert", "c", [[1], [2]], ["a", "b"])


def test_a_failed_upload_says_exactly_what_was_stored(connect, python_client, module_server):
    ids = np.array([f"{row:02}" for row in range(20)], object)
    ids[9] = ""
    with pytest.raises(robustnn.InvalidArgumentError, match=r"starts at row 8.*rows 0 to 7 and 10 to 11 were") as error:
        connect(module_server.address, batch_bytes=80)("load", "c", np.ones((20, 1)), ids)
    assert python_client.scroll("c").ids.tolist() == ids[error.value.stored].tolist()


def test_a_restart_is_waited_for_but_an_absent_server_is_not(connect, start_server, reserved_port):
    server = start_server("--listen", str(reserved_port))
    call = connect(server.address, retry_for=60)
    call("load", "c", np.eye(3))
    server.stop()
    with pytest.raises(robustnn.UnavailableError, match=f"cannot connect to {server.address}"):
        connect(server.address, retry_for=1e6)("count", "c")
    restart = threading.Timer(0.1, server.start)
    restart.start()
    assert call("search_batch", "c", np.eye(3)).ids[:, 0].tolist() == ["0", "1", "2"]
    restart.join()
    call("close")
    with pytest.raises(robustnn.FailedPreconditionError, match="closed"):
        call("count", "c")


def test_keys_and_tls(connect, start_server, tmp_path, monkeypatch):
    authority = issue(tmp_path, "authority")
    host, user = issue(tmp_path, "host", authority), issue(tmp_path, "user", authority)
    server = start_server("--tls-cert", str(host.certificate), "--tls-key", str(host.key),
                          "--tls-client-ca", str(authority.certificate),
                          environment={"ROBUSTNN_API_KEY": "w" * 32, "ROBUSTNN_READ_KEY": "r" * 32})
    tls = robustnn.Tls(authority.certificate, user.certificate, user.key)
    with pytest.raises(robustnn.AuthenticationError):
        connect(server.address, tls=tls)("list_collections")
    for name, value in {"SERVER": server.address, "API_KEY": "w" * 32, "TLS_CA": authority.certificate,
                        "TLS_CLIENT_CERT": user.certificate, "TLS_CLIENT_KEY": user.key}.items():
        monkeypatch.setenv(f"ROBUSTNN_{name}", str(value))
    assert connect()("load", "c", np.eye(2)).points == 2
    with pytest.raises(robustnn.PermissionDeniedError):
        connect(api_key="r" * 32)("clear", "c")
    for wrong in [False, robustnn.Tls(server_name="other")]:
        with pytest.raises(robustnn.UnavailableError, match="cannot connect"):
            connect(tls=wrong)("count", "c")


@pytest.mark.parametrize("options, phrase", [
    ({"api_key": "a\n"}, "one word"), ({"timeout": 0}, "timeout"), ({"address": "http://127.0.0.1:1"}, "HOST:PORT"),
    ({"tls": robustnn.Tls(ca="absent.pem")}, "No such file"), ({"tls": robustnn.Tls(ca=__file__)}, "no PEM block"),
    ({"tls": robustnn.Tls(client_key=__file__)}, "give both"),
])
def test_bad_connection_options(options, phrase):
    with pytest.raises(robustnn.InvalidArgumentError, match=phrase):
        robustnn.Client(**options)


def test_progress_shows_only_when_work_is_long(scripted, capsys, monkeypatch):
    def upload(**options):
        with robustnn.Client(scripted.address, batch_bytes=1, **options) as client:
            client.upsert("c", np.eye(4), range(4))
        return capsys.readouterr()

    assert upload() == ("", "")
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    assert upload() == ("", "Uploading 4 points to c: 25%\nUploading 4 points to c: 100%\n")
    assert upload(progress=False) == ("", "")


def test_a_cancelled_upload_sends_no_more(scripted):
    async def upload():
        async with robustnn.AsyncClient(scripted.address, batch_bytes=1) as client:
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(client.upsert("c", np.eye(9), range(9)), 0.1)
            return await client.count("c")

    scripted.script = [0.5]
    assert asyncio.run(upload()) == 0 and scripted.calls <= 3


def test_an_async_client_keeps_to_its_event_loop(scripted):
    async def use(client):
        async with client:
            await client.count("c")
            await asyncio.to_thread(asyncio.run, client.count("c"))

    with pytest.raises(robustnn.FailedPreconditionError, match="another event loop"):
        asyncio.run(use(robustnn.AsyncClient(scripted.address)))


def test_threads_share_a_client_through_a_full_queue(start_server):
    server = start_server("--threads", "1", "--max-queue", "1", "--in-memory")
    points = np.random.default_rng(0).normal(size=(1600, 64))

    def store_and_find(rows):
        client.load("c", points[rows], rows)
        return client.search_batch("c", points[rows], limit=1).ids[:, 0].astype(int)

    with robustnn.Client(server.address, batch_bytes=20_000, retry_for=60) as client, ThreadPoolExecutor(4) as threads:
        found = list(threads.map(store_and_find, np.split(np.arange(1600), 4)))
    assert np.concatenate(found).tolist() == list(range(1600))
