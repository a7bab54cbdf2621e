"""Runs the real server binary on loopback and observes it from outside."""

import http.client
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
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


class ServerProcess:
    """A robustnn-server that is ready for calls. It takes free ports unless `flags` name others."""

    def __init__(self, log_path: Path, *flags: str) -> None:
        command = [str(binary("robustnn-server")), *flags]
        for flag in ("--listen", "--metrics-listen"):
            if flag not in flags:
                command += [flag, "127.0.0.1:0"]
        self._log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log)
        try:
            wait_until(lambda: self._logged_address("listening on") or self.process.poll() is not None, "the server")
            if self.process.poll() is not None:
                raise RuntimeError(f"the server exited with {self.process.returncode}:\n{self.log()}")
        except BaseException:
            self.process.kill()
            raise
        self.address = self._logged_address("listening on")
        # Empty when metrics are off. The server logs this line before the other.
        self.metrics_address = self._logged_address("metrics on")
        self.channel = grpc.insecure_channel(self.address, options=[("grpc.enable_http_proxy", 0)])
        self.stub = pb.RobustNNStub(self.channel)

    def log(self) -> str:
        return self._log_path.read_text()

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

    def _logged_address(self, prefix: str) -> str:
        match = re.search(rf"{prefix} (\S+:\d+)\n", self.log())
        return match[1] if match else ""
