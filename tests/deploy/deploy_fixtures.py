"""Fixtures for the checks of deploy/. A second conftest.py would share its module name with that of tests/e2e."""

from collections.abc import Iterator

import pytest

from conftest import start_server
from postgres_process import PostgresProcess

__all__ = ["start_server"]


@pytest.fixture
def database_url() -> Iterator[str]:
    with PostgresProcess() as postgres:
        yield postgres.new_database()
