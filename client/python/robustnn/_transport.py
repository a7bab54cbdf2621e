"""The channel to a server, in a blocking and an asyncio form.

An operation is a generator of steps, so that it is written once. A step is a function of no arguments that a transport
made: the blocking one calls it, the asyncio one calls and awaits it, and each sends the outcome back in.
"""

import asyncio
import os
import re
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import grpc

from ._api import pb
from ._errors import FailedPreconditionError, InvalidArgumentError

T = TypeVar("T")
Step = Callable[[], Any]
Operation = Generator[Step, Any, T]


@dataclass(frozen=True)
class Tls:
    """How to use TLS. The files are PEM, and a field left unset is read from ROBUSTNN_TLS_<FIELD>."""

    ca: str | Path | None = None
    client_cert: str | Path | None = None
    client_key: str | Path | None = None
    server_name: str | None = None


class Pending(NamedTuple):
    """A call that is under way."""

    wait: Step
    cancel: Callable[[], object]


def _read_pem(path: str | Path | None, role: str, label: str) -> bytes | None:
    if not path:
        return None
    try:
        pem = Path(path).read_bytes()
    except OSError as error:
        raise InvalidArgumentError(f"cannot use {path} as the TLS {role}: {error.strerror}") from None
    # gRPC would only log this.
    if f"{label}-----".encode() not in pem:
        raise InvalidArgumentError(f"cannot use {path} as the TLS {role}: it has no PEM block BEGIN {label}")
    return pem


def _credentials(tls: Tls) -> Any:
    if bool(tls.client_cert) != bool(tls.client_key):
        raise InvalidArgumentError("a TLS client certificate and its key go together; give both")
    return grpc.ssl_channel_credentials(_read_pem(tls.ca, "CA file", "CERTIFICATE"),
                                        _read_pem(tls.client_key, "client key", "PRIVATE KEY"),
                                        _read_pem(tls.client_cert, "client certificate", "CERTIFICATE"))


def _with_environment(tls: Tls | bool | None) -> Tls | None:
    """None for plaintext."""
    given = tls if isinstance(tls, Tls) else Tls()
    fields: dict[str, Any] = {name: value or os.environ.get(f"ROBUSTNN_TLS_{name.upper()}")
                              for name, value in vars(given).items()}
    return Tls(**fields) if tls or (tls is None and any(fields.values())) else None


class Transport:
    """Connects at the first call, and again whenever the connection is lost."""

    def __init__(self, address: str | None, api_key: str | None, tls: Tls | bool | None) -> None:
        self.address = address or os.environ.get("ROBUSTNN_SERVER") or "127.0.0.1:50051"
        if self.address.startswith(("http://", "https://")):
            raise InvalidArgumentError(f"the address is {self.address!r}; give the HOST:PORT of the gRPC listener")
        key = os.environ.get("ROBUSTNN_API_KEY", "") if api_key is None else api_key
        if not re.fullmatch("[!-~]*", key):
            raise InvalidArgumentError("the API key must be one word of printable ASCII")
        self._metadata = (("authorization", f"Bearer {key}"),) if key else None
        self._options: list[tuple[str, int | str]] = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.lb_policy_name", "round_robin"),
            # By default gRPC waits up to two minutes before it notices that a server is back.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1000),
            # A server's transport answers pings however busy its handlers are. The timeout must outlast the 5 s for
            # which gRPC may leave the answer unread while no thread waits in a call.
            ("grpc.keepalive_time_ms", 5000),
            ("grpc.keepalive_timeout_ms", 10000),
            # Newer versions of gRPC go by this one.
            ("grpc.http2.ping_timeout_ms", 10000),
            # By default pings stop after the second of a long call.
            ("grpc.http2.max_pings_without_data", 0),
            # A new client must not inherit the failed connection of an earlier one.
            ("grpc.use_local_subchannel_pool", 1),
        ]
        # gRPC would send even loopback traffic to $http_proxy.
        if self.address.startswith(("127.", "ipv4:127.", "localhost:", "[::1]")):
            self._options.append(("grpc.enable_http_proxy", 0))
        tls = _with_environment(tls)
        self._credentials = tls and _credentials(tls)
        if tls and tls.server_name:
            self._options.append(("grpc.ssl_target_name_override", tls.server_name))
        self._channel: Any = None
        self._stub: Any = None
        self._closed = False

    def call(self, method: str, request: Any, timeout: float | None) -> Step:
        """The step that makes a whole call."""
        return partial(self._method(method), request, timeout=timeout, metadata=self._metadata)

    def await_connection(self, seconds: float) -> Step:
        """A harmless call that waits for a connection, rather than failing for want of one."""
        return partial(self.call("DescribeServer", pb.DescribeServerRequest(), seconds), wait_for_ready=True)

    def start(self, method: str, request: Any, timeout: float | None) -> Pending:
        raise NotImplementedError

    def sleep(self, seconds: float) -> Step:
        raise NotImplementedError

    def _open(self, library: Any) -> None:
        self._channel = (library.secure_channel(self.address, self._credentials, self._options) if self._credentials
                         else library.insecure_channel(self.address, self._options))
        self._stub = pb.RobustNNStub(self._channel)

    def _method(self, name: str) -> Any:
        if self._closed:
            raise FailedPreconditionError("the client is closed")
        return getattr(self._stub, name)


class BlockingTransport(Transport):
    def __init__(self, address: str | None, api_key: str | None, tls: Tls | bool | None) -> None:
        super().__init__(address, api_key, tls)
        self._open(grpc)

    def start(self, method: str, request: Any, timeout: float | None) -> Pending:
        future = self._method(method).future(request, timeout=timeout, metadata=self._metadata)
        return Pending(future.result, future.cancel)

    def sleep(self, seconds: float) -> Step:
        return partial(time.sleep, seconds)

    def run(self, operation: Operation[T]) -> T:
        with closing(operation):
            try:
                step = next(operation)
                while True:
                    try:
                        outcome = step()
                    except grpc.RpcError as failure:
                        step = operation.throw(failure)
                    else:
                        step = operation.send(outcome)
            except StopIteration as end:
                result: T = end.value
                return result

    def close(self) -> None:
        self._closed = True
        self._channel.close()


class AsyncTransport(Transport):
    _loop: asyncio.AbstractEventLoop | None = None

    def start(self, method: str, request: Any, timeout: float | None) -> Pending:
        call = self.call(method, request, timeout)()
        return Pending(lambda: call, call.cancel)

    def sleep(self, seconds: float) -> Step:
        return partial(asyncio.sleep, seconds)

    async def run(self, operation: Operation[T]) -> T:
        # A channel belongs to the event loop that opens it, which need not exist when the client is made.
        if self._loop is None and not self._closed:
            self._loop = asyncio.get_running_loop()
            self._open(grpc.aio)
        if self._loop not in (None, asyncio.get_running_loop()):
            raise FailedPreconditionError("this AsyncClient belongs to another event loop; make one for each")
        with closing(operation):
            try:
                step = next(operation)
                while True:
                    try:
                        outcome = await step()
                    except grpc.RpcError as failure:
                        step = operation.throw(failure)
                    else:
                        step = operation.send(outcome)
            except StopIteration as end:
                result: T = end.value
                return result

    async def close(self) -> None:
        self._closed = True
        if self._channel is not None:
            await self._channel.close()
