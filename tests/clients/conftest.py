from uuid import uuid4

import pytest

from retally.clients.connections import from_environment
from retally.clients.hive import HiveClient


@pytest.fixture
def hive():
    with HiveClient(from_environment("hiveserver2_default")) as client:
        yield client


@pytest.fixture
def hive_database(hive):
    name = f"clients_{uuid4().hex[:8]}"
    hive.execute(f"CREATE DATABASE {name}")
    yield name
    hive.execute(f"DROP DATABASE {name} CASCADE")
