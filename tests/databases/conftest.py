import socket
from contextlib import closing
from uuid import uuid4

import pytest

from retally.clients.cassandra import CassandraClient
from retally.clients.connections import from_environment
from retally.clients.sql import connect


class Server:
    """A schema of a test's own. `{s}` names it in statements."""

    def __init__(self, conn_id):
        self.id = conn_id
        self.schema = f"t_{uuid4().hex[:10]}"
        self.is_postgres = conn_id.startswith("postgres")

    def session(self):
        return connect(from_environment(self.id))

    def run(self, *statements):
        """The rows of the last statement."""
        with self.session() as database:
            results = [database.execute(each.replace("{s}", self.schema)) for each in statements]
            database.commit()
        return results[-1]

    def place(self, table, **more):
        """A source or a target."""
        return {"sql": self.id, "table": f"{self.schema}.{table}", **more}


def _server(conn_id):
    server = Server(conn_id)
    server.run("CREATE SCHEMA {s}")
    yield server
    server.run("DROP SCHEMA {s}" + " CASCADE" * server.is_postgres)


@pytest.fixture(params=["mysql_default", "postgres_default"])
def server(request):
    yield from _server(request.param)


@pytest.fixture
def mysql():
    yield from _server("mysql_default")


@pytest.fixture
def postgres():
    yield from _server("postgres_default")


@pytest.fixture
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


class Keyspace:
    """`{s}` names it in statements."""

    def __init__(self, client):
        self.name = f"t_{uuid4().hex[:10]}"
        self.client = client

    def run(self, cql, rows=((),)):
        """Runs a statement once, or for each of `rows`."""
        return list(self.client.pages(cql.replace("{s}", self.name), rows))

    def place(self, table, **more):
        return {"cassandra": "cassandra_default", "table": f"{self.name}.{table}", **more}


@pytest.fixture(scope="session")
def keyspace():
    """Shared, as schema changes are slow: each test names its own tables."""
    with closing(CassandraClient(from_environment("cassandra_default"))) as client:
        keyspace = Keyspace(client)
        keyspace.run(
            "CREATE KEYSPACE {s} "
            "WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
        )
        yield keyspace
        keyspace.run("DROP KEYSPACE {s}")
