"""Fixtures that start real servers. Each server must exit with status 0, so a crash fails its test."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pytest

from server_process import ServerProcess

StartServer = Callable[..., ServerProcess]


@contextmanager
def _servers(folder: Path) -> Iterator[StartServer]:
    started: list[ServerProcess] = []

    def start(*flags: str, environment: Mapping[str, str] | None = None) -> ServerProcess:
        started.append(ServerProcess(folder / f"server-{len(started)}.log", *flags, environment=environment))
        return started[-1]

    yield start
    failures = [f"status {status}:\n{server.log()}" for server in started if (status := server.stop()) != 0]
    assert not failures, "\n".join(failures)
    shutil.rmtree(folder)


@pytest.fixture
def start_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[StartServer]:
    """Starts a server with the given flags, for the length of one test."""
    with _servers(tmp_path_factory.mktemp("servers")) as start:
        yield start


@pytest.fixture
def server(start_server: StartServer) -> ServerProcess:
    """An empty server of the test's own."""
    return start_server()


@pytest.fixture(scope="module")
def module_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ServerProcess]:
    """A server shared by the tests of one file, for data that is slow to load."""
    with _servers(tmp_path_factory.mktemp("servers")) as start:
        yield start()
