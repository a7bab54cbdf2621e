"""Fixtures for the Python package's tests. A second conftest.py would share its module name with that of tests/e2e."""

import os
from collections.abc import Iterator

import pytest

import robustnn
from conftest import module_server, start_server
from server_process import ServerProcess

__all__ = ["module_server", "start_server"]


@pytest.fixture
def no_client_variables(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in list(os.environ):
        if name.startswith(("ROBUSTNN_SERVER", "ROBUSTNN_API_KEY", "ROBUSTNN_TLS_")):
            monkeypatch.delenv(name)


@pytest.fixture
def python_client(module_server: ServerProcess, no_client_variables: None) -> Iterator[robustnn.Client]:
    """A client of a server that has no collections."""
    with robustnn.Client(module_server.address) as client:
        yield client
        for collection in client.list_collections():
            client.drop_collection(collection.name)
