import glob
import os
import time

import fsspec
import pytest

from retally.sources import listing
from retally.sources.listing import Fetcher, list_files


def write(folder, *names):
    for name in names:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
        os.utime(path, (1, 1))


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*", ["a.csv", "b.csv"]),
        ("a.csv", ["a.csv"]),
        ("_SUCC*", ["_SUCCESS"]),
        ("*/*.csv", ["day=1/c.csv"]),
        ("**/*.csv", ["a.csv", "b.csv", "day=1/c.csv", "day=1/hour=2/d.csv"]),
        ("day=1/**", ["c.csv", "hour=2/d.csv"]),
        ("absent/*.csv", []),
    ],
)
def test_lists_finished_visible_files_in_name_order(tmp_path, pattern, names):
    folder = tmp_path / ".feeds [new]"
    write(folder, "b.csv", "a.csv", "day=1/c.csv", "day=1/hour=2/d.csv", "_temporary/e.csv")
    write(folder, ".a.csv", "_SUCCESS", "~$a.csv", "f.csv.tmp", "g.part", "h.csv._COPYING_")
    (folder / "day=1" / "loop").symlink_to(folder)
    files = list_files(f"{glob.escape(str(folder))}/{pattern}").files
    assert [file.name for file in files] == names


def test_a_fresh_file_is_waited_for_and_a_growing_one_is_left(tmp_path, monkeypatch):
    (tmp_path / "done.csv").write_text("a")
    (tmp_path / "growing.csv").write_text("a")
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        (tmp_path / "growing.csv").write_text("ab")

    monkeypatch.setattr(time, "sleep", sleep)
    found = list_files(f"{tmp_path}/*")
    assert [file.name for file in found.files] == ["done.csv"]
    assert [file.name for file in found.unsettled] == ["growing.csv"]
    assert 0 < sum(waits) <= listing.SETTLE_SECONDS


def test_a_file_that_changes_or_goes_after_listing_gets_no_digest(tmp_path):
    write(tmp_path, "changes", "goes", "stays")
    files = list_files(f"{tmp_path}/*").files
    (tmp_path / "changes").write_text("other")
    (tmp_path / "goes").unlink()
    with Fetcher() as fetcher:
        assert [len(fetcher.fetch(file).digest) for file in files] == [0, 0, 32]


def test_a_remote_file_is_downloaded_once_and_shown_without_its_login(tmp_path, monkeypatch):
    write(tmp_path, "in/a.csv")
    store = fsspec.filesystem("file")
    monkeypatch.setattr(listing, "filesystem", lambda url: (store, f"{tmp_path}/in"))
    (file,) = list_files("webhdfs://me:secret@host/in/*.csv").files
    assert file.path == "webhdfs://host/in/a.csv"
    assert "secret" not in repr(file)
    with Fetcher() as fetcher:
        copy = fetcher.fetch(file)
        assert fetcher.fetch(file) is copy
        assert copy.local.read_text() == "in/a.csv"
        assert copy.digest == fetcher.fetch(list_files(f"{tmp_path}/in/*").files[0]).digest
    assert not copy.local.exists()
