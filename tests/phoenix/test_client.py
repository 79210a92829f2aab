import base64
import socket
import ssl
import subprocess
import threading
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from msgspec.structs import replace

from retally.clients.connections import Connection, from_environment
from retally.clients.phoenix import PhoenixClient
from retally.clients.phoenix_transport import TableMissing
from retally.errors import DataError, PipelineError, ServiceError, TransientError


@pytest.fixture(scope="module")
def table(phoenix):
    return phoenix.create(
        "(id BIGINT PRIMARY KEY, b BOOLEAN, f FLOAT, x DOUBLE, n DECIMAL(38,2), s VARCHAR,"
        " raw VARBINARY, d DATE, ts TIMESTAMP, items INTEGER ARRAY)"
    )


@pytest.mark.service
def test_values_come_back_as_they_went(phoenix, table):
    row = (-(2**63), True, -1.5, 5e-324, Decimal("9" * 36 + ".99"), "é'\\?\0😀", b"\0\xff")
    row += (date(1969, 7, 20), datetime(1969, 12, 31, 23, 59, 59, 999000))
    phoenix.upsert(table, row, (1, *[None] * 8))
    assert phoenix.execute(f"UPSERT INTO {table} (id, items) VALUES (1, ARRAY[1, 2])") == 1
    found = phoenix.fetch(f"SELECT * FROM {table} WHERE id <= ? ORDER BY id", [1])
    assert found == [(*row, None), (1, *[None] * 8, [1, 2])]


@pytest.mark.service
def test_a_time_may_have_a_zone_but_is_never_cut(phoenix, table):
    upsert = f"UPSERT INTO {table} (id, ts) VALUES (2, ?)"
    phoenix.execute(upsert, [datetime(2026, 1, 5, 9, tzinfo=timezone(timedelta(hours=2)))])
    with pytest.raises(DataError, match="whole milliseconds"):
        phoenix.execute(upsert, [datetime(2026, 1, 5, 0, 0, 0, 1, tzinfo=UTC)])
    assert phoenix.fetch(f"SELECT ts FROM {table} WHERE id = 2") == [(datetime(2026, 1, 5, 7),)]


@pytest.mark.service
def test_long_rows_go_in_batches_that_phoenix_accepts(phoenix, table):
    limit = {"properties": {"phoenix.mutate.maxSizeBytes": str(6 * 2**20)}}
    rows = [(-id_, "x" * 2**16) for id_ in range(1, 129)]
    with PhoenixClient(replace(from_environment("phoenix_default"), extra=limit)) as client:
        client.execute_many(f"UPSERT INTO {table} (id, s) VALUES (?, ?)", rows)
    assert phoenix.execute(f"DELETE FROM {table} WHERE id BETWEEN -128 AND -1") == len(rows)


@pytest.mark.service
def test_rows_are_paged_and_a_forgotten_cursor_is_never_silent(phoenix, table, monkeypatch):
    monkeypatch.setattr("retally.clients.phoenix.PAGE_ROWS", 7)
    monkeypatch.setattr("retally.clients.phoenix.BATCH_ROWS", 20)
    phoenix.upsert(table, *[(id_,) for id_ in range(100, 150)])
    query = f"SELECT id FROM {table} WHERE id >= 100"
    assert phoenix.fetch(query) == [(id_,) for id_ in range(100, 150)]

    channel, ask = phoenix._channel, phoenix._channel.ask

    def after_ten_idle_minutes(request, **fields):
        if request in ("Fetch", "ExecuteBatch"):
            channel.tell("CloseStatement", connection=fields["connection"], id=fields["id"])
        return ask(request, **fields)

    monkeypatch.setattr(channel, "ask", after_ten_idle_minutes)
    with pytest.raises(TransientError, match="forgotten"):
        phoenix.fetch(query)
    with pytest.raises(TransientError, match="forgotten"):
        phoenix.upsert(table, (200,))

    def before_it_runs(request, **fields):
        if handle := fields.get("handle"):
            channel.tell("CloseStatement", connection=handle.connection, id=handle.id)
        return ask(request, **fields)

    monkeypatch.setattr(channel, "ask", before_it_runs)
    with pytest.raises(TransientError, match="forgotten"):
        phoenix.execute(f"UPSERT INTO {table} (id) VALUES (200)")


@pytest.mark.service
def test_a_mistake_is_not_worth_a_retry(phoenix, table):
    with pytest.raises(TableMissing, match="NO_SUCH_TABLE"):
        phoenix.fetch("SELECT * FROM no_such_table")
    with pytest.raises(ServiceError, match="Undefined column") as caught:
        phoenix.fetch(f"SELECT nothing FROM {table}")
    assert not isinstance(caught.value, TransientError)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    """The real server behind TLS and a password, as Knox would put it."""
    real = from_environment("phoenix_default")
    folder = tmp_path_factory.mktemp("tls")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True)

    class Forward(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["Content-Length"])), 401
            if self.headers["Authorization"] == "Basic " + base64.b64encode(b"etl:sesame").decode():
                answer = requests.post(f"http://{real.host}:{real.port}", body, timeout=60)
                body, status = answer.content, answer.status_code
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body if status != 401 else b"<html>")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        extra = {"ca_cert": str(certificate)}
        yield Connection(
            "g", "phoenix", "127.0.0.1", server.server_port, "etl", "sesame", None, extra
        )
        server.shutdown()


def ask(connection):
    with PhoenixClient(connection) as client:
        return client.fetch("SELECT 1")


@pytest.mark.service
def test_tls_checks_the_certificate_unless_told_not_to(gateway):
    assert ask(gateway) == [(1,)]
    assert ask(replace(gateway, extra={"use_ssl": True, "verify_cert": False})) == [(1,)]
    for wrong in ({"extra": {"use_ssl": True}}, {"host": "localhost"}):
        with pytest.raises(ServiceError, match=r"TLS failed.*certificate"):
            ask(replace(gateway, **wrong))


@pytest.mark.service
def test_a_wrong_password_is_refused_and_not_shown(gateway):
    with pytest.raises(ServiceError, match="refused the login") as caught:
        ask(replace(gateway, password="hunter2"))
    assert "hunter2" not in str(caught.value)


def test_a_silent_or_absent_server_is_worth_a_retry():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port, extra = silent.getsockname()[1], {"socket_timeout": 0.1}
        connection = Connection("p", "phoenix", "127.0.0.1", port, extra=extra)
        with pytest.raises(TransientError, match="timed out"):
            ask(connection)
    with pytest.raises(TransientError, match="refused"):
        ask(connection)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"type": "hbase", "host": "h"}, "Phoenix needs phoenix"),
        ({"type": "phoenix"}, "no host"),
        ({"type": "phoenix", "host": "h", "extra": {"authentication": "LDAP"}}, "bad extra"),
    ],
)
def test_a_wrong_connection_is_named(fields, message):
    with pytest.raises(PipelineError, match=message):
        PhoenixClient(Connection("p", **fields))
