"""Runs the real server binary on loopback and observes it from outside."""

import http.client
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import grpc

from stubs import REPOSITORY, pb


def binary(name: str) -> Path:
    """The path of a built program: under $ROBUSTNN_BIN, or else in the release build."""
    return Path(os.environ.get("ROBUSTNN_BIN", REPOSITORY / "build/release/bin")).resolve() / name


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.01)


def reserve_port() -> socket.socket:
    """A free port on loopback, where a server may listen and restart. Nothing else is given it while this is open."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def is_sanitized() -> bool:
    """Whether the server was built with AddressSanitizer, which multiplies its memory."""
    return b"__asan_init" in binary("robustnn-server").read_bytes()


def run_server(folder: Path, *flags: str,
               environment: Mapping[str, str] | None = None) -> "subprocess.CompletedProcess[str]":
    """For runs that should end by themselves. The default data folder is then inside `folder`."""
    return subprocess.run([binary("robustnn-server"), *flags], cwd=folder, env=server_environment(environment),
                          capture_output=True, text=True, timeout=30)


def server_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment without any API keys or store that its user has set, and then `extra`."""
    own = ("ROBUSTNN_API_KEY", "ROBUSTNN_READ_KEY", "ROBUSTNN_STORE")
    return {name: value for name, value in os.environ.items() if name not in own} | dict(extra or {})


class ServerProcess:
    """A robustnn-server that is ready for calls.

    Unless `flags` name others, it takes free ports and a new data folder beside its log. `channel` and `stub` use
    plaintext and no key. A restart replaces them, and the addresses.
    """

    def __init__(self, log_path: Path, *flags: str, environment: Mapping[str, str] | None = None) -> None:
        self._command = [str(binary("robustnn-server")), *flags]
        for flag in ("--listen", "--metrics-listen"):
            if flag not in flags:
                self._command += [flag, "127.0.0.1:0"]
        if "--data-dir" not in flags:
            self._command += ["--data-dir", tempfile.mkdtemp(prefix="data-", dir=log_path.parent)]
        self.data_dir = Path(self._command[self._command.index("--data-dir") + 1])
        self._environment = server_environment(environment)
        self._log_path = log_path
        self.start()

    def start(self, until_ready: bool = True) -> None:
        """Runs the stopped server again on the same data, with a new log."""
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(self._command, stderr=log, env=self._environment)
        self._wait_for_line(r"listening on \S+\n")
        self.address = self._logged_address("listening on")
        # Empty when metrics are off. The server logs this line before the other.
        self.metrics_address = self._logged_address("metrics on")
        self.http_address = self._logged_address("console and JSON on")
        self.channel = self.connect()
        self.stub = pb.RobustNNStub(self.channel)
        if until_ready:
            self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self._wait_for_line("ready after")

    def restart(self, stop_signal: int = signal.SIGTERM) -> None:
        status = self.stop(stop_signal)
        if status != (-signal.SIGKILL if stop_signal == signal.SIGKILL else 0):
            raise RuntimeError(f"the server exited with {status}:\n{self.log()}")
        self.start()

    def connect(self, credentials: Any = None) -> Any:
        """A stock channel on a connection of its own, with TLS if there are `credentials`."""
        address = self.address.replace("0.0.0.0", "127.0.0.1")
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        if credentials is None:
            return grpc.insecure_channel(address, options)
        return grpc.secure_channel(address, credentials, options)

    def log(self) -> str:
        return self._log_path.read_text()

    def peak_memory(self) -> int:
        """The most bytes that have been resident."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def describe(self, collection: str) -> Any:
        return self.stub.DescribeCollection(pb.DescribeCollectionRequest(collection=collection)).collection

    def wait_until_indexed(self, collection: str) -> None:
        wait_until(lambda: not self.describe(collection).indexing, f"the index of {collection}", seconds=300)

    def metrics(self) -> dict[str, float]:
        """Scrapes every series, keyed as it is written: `name{label="value"}`."""
        connection = http.client.HTTPConnection(self.metrics_address, timeout=30)
        try:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        finally:
            connection.close()
        samples = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
        return {series: float(value) for series, value in samples}

    def stop(self, stop_signal: int = signal.SIGTERM) -> int:
        """Returns the exit status. Harmless on a server that has already exited."""
        self.channel.close()
        self.process.send_signal(stop_signal)
        try:
            return self.process.wait(timeout=30)
        finally:
            self.process.kill()

    def _wait_for_line(self, pattern: str) -> None:
        try:
            wait_until(lambda: re.search(pattern, self.log()) or self.process.poll() is not None, pattern, seconds=300)
            if self.process.poll() is not None:
                raise RuntimeError(f"the server exited with {self.process.returncode}:\n{self.log()}")
        except BaseException:
            self.process.kill()
            raise

    def _logged_address(self, prefix: str) -> str:
        match = re.search(rf"{prefix} (?:https?://)?(\S+:\d+)/?\n", self.log())
        return match[1] if match else ""
