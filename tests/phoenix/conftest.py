import pytest

from tests.phoenix.server import Phoenix


@pytest.fixture(scope="module")
def phoenix():
    server = Phoenix()
    yield server
    server.close()
