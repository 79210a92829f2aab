import os
import socket
import subprocess
import sys
from uuid import uuid4

import duckdb
import pytest

from retally.clients.stores import Folder, filesystem, store_errors
from retally.errors import PipelineError, ServiceError, TransientError


def s3_url():
    assert os.environ["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:"), "see services/README.md"
    return f"s3://retally/{uuid4().hex}"


REMOTE = [pytest.param(kind, marks=pytest.mark.service) for kind in ("s3", "webhdfs")]


@pytest.fixture(params=["path", "file", *REMOTE])
def folder(request, tmp_path):
    if request.param == "s3":
        return Folder(s3_url())
    if request.param == "webhdfs":
        return Folder(f"{os.environ['RETALLY_TEST_WEBHDFS']}/{uuid4().hex}")
    return Folder(f"{'file://' if request.param == 'file' else ''}{tmp_path}/my staging")


@pytest.fixture
def parquet(tmp_path):
    path = tmp_path / "rows.parquet"
    duckdb.sql("SELECT 7 AS n, 'żółw' AS word").write_parquet(str(path))
    return path


def test_files_are_put_listed_and_removed(folder, parquet):
    assert folder.children("t") == []
    for relative in ("t/1/a/x", "t/10/x", "t/file", "t2/x"):
        folder.put(parquet, relative)
    assert folder.children("") == ["t", "t2"]
    assert folder.children("t") == ["1", "10", "file"]
    store, root = filesystem(folder.url)
    assert store.cat_file(f"{root}/t/1/a/x") == parquet.read_bytes()

    for relative in ("t/1", "t/file", "t/never"):
        folder.remove(relative)
    assert folder.children("t") == ["10"]


@pytest.mark.service
def test_hive_reads_a_staged_file(folder, parquet, hive, hive_database):
    folder.put(parquet, "t/1/rows.parquet")
    hive.execute(
        f"CREATE EXTERNAL TABLE {hive_database}.t (n int, word string)"
        f" STORED AS PARQUET LOCATION '{folder.hive_url('t/1')}'"
    )
    hive.execute(f"CREATE TABLE {hive_database}.copy AS SELECT * FROM {hive_database}.t")
    assert list(hive.query(f"SELECT * FROM {hive_database}.copy").rows) == [(7, "żółw")]
    hive.execute(f"DROP TABLE {hive_database}.t")
    folder.remove("t/1")
    assert folder.children("t") == []


@pytest.mark.service
def test_a_missing_bucket_is_an_error_and_is_not_created(parquet):
    url = s3_url().replace("retally/", "no-")
    with pytest.raises(ServiceError, match="bucket") as raised:
        Folder(url).put(parquet, "x")
    assert not isinstance(raised.value, TransientError)


def test_a_store_that_is_down_does_not_look_empty():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(TransientError, match="refused"):
            Folder(f"webhdfs://127.0.0.1:{closed.getsockname()[1]}/x").children("t")


def test_local_files_are_readable_by_others_whatever_the_umask(tmp_path, parquet):
    before = os.umask(0o077)
    try:
        Folder(f"{tmp_path}/a").put(parquet, "b/x")
    finally:
        os.umask(before)
    modes = [(tmp_path / path).stat().st_mode & 0o777 for path in ("a", "a/b", "a/b/x")]
    assert modes == [0o755, 0o755, 0o644]


def test_a_local_folder_does_not_import_fsspec(tmp_path):
    script = (
        "import sys; from retally.clients.stores import Folder;"
        "Folder('.').children(''); sys.exit('fsspec' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("relative", ["", ".", "..", "a/../..", "/a"])
def test_only_what_is_inside_the_folder_can_be_removed(tmp_path, relative):
    with pytest.raises(ValueError, match="staging folder"):
        Folder(f"{tmp_path}/a/b").remove(relative)


@pytest.mark.parametrize(
    ("url", "spelled"),
    [
        ("/data/a b/", "file:///data/a b/t"),
        ("file:///data", "file:///data/t"),
        ("s3://bucket/", "s3a://bucket/t"),
        ("s3a://bucket/x", "s3a://bucket/x/t"),
        ("hdfs://me@nn:8020/x", "hdfs://nn:8020/x/t"),
        ("hdfs:///", "hdfs:///t"),
        ("webhdfs://nn:9870/x", "webhdfs://nn:9870/x/t"),
    ],
)
def test_urls_are_spelled_for_hive(url, spelled):
    assert Folder(url).hive_url("t") == spelled


@pytest.mark.parametrize(("url", "words"), [("ftp://a/b", "kind of store"), ("/a/*", "cannot")])
def test_a_bad_url_is_refused(url, words):
    with pytest.raises(PipelineError, match=words):
        Folder(url)


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.fs", None)
    with pytest.raises(PipelineError, match="needs the package pyarrow"):
        filesystem("hdfs://127.0.0.1/x")


@pytest.mark.parametrize(
    ("fault", "kind"),
    [(PermissionError, ServiceError), (TimeoutError, TransientError), (KeyError, KeyError)],
)
def test_store_failures_are_sorted_by_whether_a_retry_may_help(fault, kind):
    with pytest.raises(kind) as raised, store_errors("hdfs://me:hunter2@nn/x"):
        raise fault("no")
    assert raised.type is kind
    assert "hunter2" not in str(raised.value)
