"""The client and the hook, on the real server."""

import socket
import ssl

import pytest
from msgspec.structs import replace

from retally.clients.connections import Connection, from_environment
from retally.clients.hbase import HBaseClient, TableMissing
from retally.clients.hbase_transport import Channel
from retally.errors import DataError, PipelineError, ServiceError, TransientError

service = pytest.mark.service


@pytest.fixture(scope="module")
def table(hbase):
    return hbase.table("cf1", "cf2")


def client_of(name, host=None, **extra):
    connection = from_environment(f"hbase_{name}")
    extra = connection.extra | extra
    return HBaseClient(replace(connection, host=host or connection.host, extra=extra))


@service
@pytest.mark.parametrize("name", ["default", "framed", "compact", "http", "https", "tls"])
def test_the_hook_works_over_each_transport(table, name):
    from retally.airflow import HBaseHook

    # Together they pass the 2 MB that a frame may hold.
    rows = {f"{name}/{n:03}".encode(): {b"cf1:v": bytes([n]) * 30_000} for n in range(100)}
    first, *others = rows
    with HBaseHook(f"hbase_{name}") as hook:
        assert hook.test_connection()[0]
        hook.put_rows(table, rows.items())
        assert hook.get_row(table, first).cells == rows[first]
        hook.delete_rows(table, [first])
        assert hook.get_row(table, first) is None
        found = [(row.key, row.cells) for row in hook.scan(table, f"{name}/", f"{name}0")]
    assert found == [(key, rows[key]) for key in others]


@service
@pytest.mark.parametrize("name", ["https", "tls"])
def test_a_wrong_certificate_is_refused(name):
    for client in (client_of(name, ca_cert=None, use_ssl=True), client_of(name, host="localhost")):
        with pytest.raises(ServiceError, match="certificate was refused") as caught:
            client.exists("t")
        assert not isinstance(caught.value, TransientError)


@service
def test_a_wrong_server_or_transport_is_named():
    with pytest.raises(ServiceError, match="not a Thrift2 server"):
        client_of("thrift1").exists("t")
    with pytest.raises(TransientError, match="check the connection's transport"):
        client_of("http", transport="buffered", retries=0, timeout=1).exists("t")


@service
def test_a_delete_and_a_put_in_one_millisecond_keep_their_order(hbase, table, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 1_700_000_000_000_000_000)
    with client_of("default") as client, client.writer(table) as writer:
        for key in ("back", "gone"):
            writer.put(key, {"cf1:old": "1"})
            writer.delete(key)
        writer.put("back", {"cf1:new": "2"})
    assert [row.cells for row in hbase.get(table, ["back", "gone"])] == [{b"cf1:new": b"2"}]


@service
@pytest.mark.parametrize("columns", [[], ["cf1"], ["cf1:v"]])
def test_a_stale_delete_spares_a_newer_cell(hbase, table, columns):
    hbase.put(table, key := f"stale{columns}", timestamp=20, v="new")
    with hbase.writer(table, timestamp=10) as writer:
        writer.delete(key, columns)
    assert [row.times for row in hbase.get(table, [key])] == [{b"cf1:v": 20}]


@service
def test_a_put_and_its_cleared_columns_are_one_call(hbase, table, calls):
    hbase.put(table, "whole", a="1", b="1")
    calls.clear()
    with hbase.writer(table) as writer:
        writer.put("whole", {"cf1:a": "2"}, clear=["cf1:b"])
    assert calls == ["mutateRow"]
    assert [row.cells for row in hbase.get(table, ["whole"])] == [{b"cf1:a": b"2"}]


@service
def test_the_largest_key_and_cell_are_taken(hbase, table):
    key, value = b"~" * 32_000, b"v" * ((10 << 20) - 32_100)
    hbase.put(table, key, v=value)
    assert [row.cells for row in hbase.scan(table, key)] == [{b"cf1:v": value}]
    hbase.delete(table, key)


@service
@pytest.mark.parametrize("name", ["default", "http"])
def test_a_scan_goes_on_after_its_connection_is_lost(hbase, table, name):
    keys = [f"resume/{n:03}".encode() for n in range(200)]
    with client_of(name, retries=0, batch_bytes=1024) as client:
        with client.writer(table) as writer:
            for key in keys:
                writer.put(key, {"cf1:v": "1"})
        found = []
        for row in client.scan(table, "resume/", "resume0"):
            found.append(row.key)
            if len(found) % 50 == 0:
                link = client._idle[-1]._link
                (link._http.sock if name == "http" else link._socket).shutdown(socket.SHUT_RDWR)
    assert found == keys


@service
def test_what_a_retry_cannot_mend_is_not_retried(hbase, table):
    with pytest.raises(TableMissing, match="no table nowhere"):
        hbase.put("nowhere", "k", v="1")
    with pytest.raises(ServiceError, match="NoSuchColumnFamily") as caught:
        list(hbase.scan(table, columns=["cf9"]))
    assert not isinstance(caught.value, TransientError)


@pytest.fixture
def calls(monkeypatch):
    made, call = [], Channel.call

    def recording(self, method, *arguments):
        made.append(method)
        return call(self, method, *arguments)

    monkeypatch.setattr(Channel, "call", recording)
    return made


@pytest.fixture
def silent():
    """A connection to a server that never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        yield lambda **extra: HBaseClient(Connection("c", "hbase", "127.0.0.1", port, extra=extra))


@pytest.mark.parametrize(
    ("key", "cells", "message"),
    [
        ("", {"cf1:v": "1"}, "has 0 bytes"),
        ("k" * 32_768, {"cf1:v": "1"}, "has 32,768 bytes"),
        ("k", {}, "has no cells"),
        ("k", {"cf1:v": b"v" * (10 << 20)}, "the cell 'v' of the row 'k'"),
        ("k", {"cf1:v": b"v" * (2 << 20)}, "more than a message may hold"),
    ],
    ids=range(5),
)
def test_what_hbase_would_not_explain_is_refused_first(silent, key, cells, message):
    with pytest.raises(DataError, match=message), silent(transport="framed").writer("t") as writer:
        writer.put(key, cells)


def test_writes_ask_for_the_write_ahead_log(silent, monkeypatch):
    sent = []
    monkeypatch.setattr(Channel, "call", lambda self, method, table, batch: sent.extend(batch))
    with silent() as client, client.writer("t") as writer:
        writer.put("a", {"cf1:v": "1"})
        writer.delete("b")
    assert [change.durability for change in sent] == [3, 3]  # SYNC_WAL


@pytest.mark.parametrize("transport", ["buffered", "framed", "http"])
def test_a_silent_server_times_out(silent, transport):
    with pytest.raises(TransientError, match="timed out"):
        silent(transport=transport, timeout=0.05, retries=0).exists("t")


def test_a_forms_blank_fields_take_their_defaults(silent):
    assert silent(transport=None, ca_cert="", timeout=None)._endpoint.tls is None
    assert silent(use_ssl=True)._endpoint.tls.verify_mode == ssl.CERT_REQUIRED
    with pytest.raises(PipelineError, match="bad extra"):
        silent(transport="pigeon")


@service
def test_a_value_filter_passes_rows_without_its_column_unless_told(hbase, table):
    hbase.put(table, "filter/has", v="1")
    hbase.put(table, "filter/lacks", other="1")

    def passing(more):
        where = f"SingleColumnValueFilter('cf1', 'v', =, 'binary:1'{more})"
        return [row.key for row in hbase.scan(table, "filter/", "filter0", where=where)]

    assert passing("") == [b"filter/has", b"filter/lacks"]
    assert passing(", true, true") == [b"filter/has"]
