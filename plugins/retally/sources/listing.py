"""Finds the files that match a pattern, and gets each one onto the local disk with its digest."""

import fnmatch
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO, Any, Self

import xxhash
from msgspec import Struct

from retally.errors import DataError

SETTLE_SECONDS = 2.0
_TEMPORARY = (".tmp", ".part", "._copying_", ".crdownload", ".filepart", "~")
_HIDDEN = (".", "_", "~$")
_ESCAPED = re.compile(r"\[([*?[])]")
_WILDCARD = re.compile(r"[*?[]")
_VERSION_KEYS = ("ETag", "etag", "generation", "md5Hash")
_MODIFIED_KEYS = ("mtime", "LastModified", "last_modified", "modificationTime", "updated")


class File(Struct, frozen=True):
    path: str
    """An absolute path or a URL, as users are shown it."""
    name: str
    """The path below the pattern's fixed folder."""
    size: int
    fingerprint: str
    """Changes whenever the content may have."""


class Listing(Struct, frozen=True):
    files: list[File]
    unsettled: list[File]
    """Files that are still being written, and are left for the next run."""


class LocalFile(Struct, frozen=True):
    file: File
    local: Path
    digest: str
    """Empty if the file changed or vanished after it was listed."""

    def changed(self) -> bool:
        """Whether `local` may no longer hold the bytes that `digest` names."""
        if not self.digest or _is_url(self.file.path):
            return not self.digest
        try:
            return _local_state(self.local.stat()).fingerprint != self.file.fingerprint
        except FileNotFoundError:
            return True


class _State(Struct, frozen=True):
    size: int
    fingerprint: str
    modified: float


_Children = Callable[[str], Iterator[tuple[str, Callable[[], _State] | None]]]
"""Lists a folder: each entry's name and, unless it is a folder, a way to get its state."""


def list_files(pattern: str) -> Listing:
    """The files that match an absolute pattern or a URL, in name order."""
    found = _search(pattern)
    now = time.time()
    recent = {file: at for file, at in found.items() if at > now - SETTLE_SECONDS}
    if not recent:
        return Listing(list(found), [])
    time.sleep(min(max(recent.values()) - now, 0) + SETTLE_SECONDS)
    # A second look is needed only for the files that were waited for.
    paths = {file.path for file in found}
    again = [file for file in _search(pattern) if file.path in paths]
    return Listing([f for f in again if f in found], [f for f in again if f not in found])


class Fetcher:
    """Hashes files, and downloads the remote ones into a temporary folder."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="retally-")
        self._numbers = count()
        self._copies: dict[File, LocalFile] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def fetch(self, file: File) -> LocalFile:
        try:
            return self._download(file) if _is_url(file.path) else _hash_in_place(file)
        except FileNotFoundError:
            return LocalFile(file, Path(file.path), "")
        except PermissionError as error:
            raise DataError(f"{file.path}: permission denied") from error

    def release(self, local_file: LocalFile) -> None:
        if copy := self._copies.pop(local_file.file, None):
            copy.local.unlink()

    def _download(self, file: File) -> LocalFile:
        if file not in self._copies:
            store, path = _store(file.path)
            local = Path(self._folder.name, str(next(self._numbers)))
            store.get_file(path, str(local))
            store.invalidate_cache()
            same = _remote_state(store.info(path)).fingerprint == file.fingerprint
            with local.open("rb") as stream:
                self._copies[file] = LocalFile(file, local, _digest(stream) if same else "")
        return self._copies[file]


def _hash_in_place(file: File) -> LocalFile:
    local = Path(file.path)
    with local.open("rb", buffering=0) as stream:
        digest = _digest(stream)
        same = _local_state(os.fstat(stream.fileno())).fingerprint == file.fingerprint
    return LocalFile(file, local, digest if same else "")


def _digest(stream: IO[bytes]) -> str:
    hasher = xxhash.xxh3_128()
    while chunk := stream.read(1 << 18):
        hasher.update(chunk)
    return hasher.hexdigest()


def _search(pattern: str) -> dict[File, float]:
    """Each matching file, in name order, with the time at which it was last written."""
    parts = pattern.split("/")
    fixed = next(
        (i for i, part in enumerate(parts) if _WILDCARD.search(_ESCAPED.sub("", part))),
        len(parts) - 1,
    )
    folder = _ESCAPED.sub(r"\1", "/".join(parts[:fixed])) + "/"
    children = _remote_children(folder) if _is_url(pattern) else _local_children(folder)
    try:
        states = dict(_walk(children, "", parts[fixed:]))
    except PermissionError as error:
        raise DataError(f"{error.filename or folder}: permission denied") from error
    return {
        File(folder + name, name, state.size, state.fingerprint): state.modified
        for name, state in sorted(states.items())
    }


def _walk(children: _Children, below: str, parts: list[str]) -> Iterator[tuple[str, _State]]:
    part, *rest = parts
    if part == "**":
        yield from _walk(children, below, rest or ["*"])
        rest = parts
    matches = re.compile(fnmatch.translate(part)).match
    # A pattern such as `_*.csv` asks for names that would otherwise be hidden.
    hidden = () if part.startswith(_HIDDEN) else _HIDDEN
    for name, state in children(below):
        if not matches(name) or name.startswith(hidden) or name.lower().endswith(_TEMPORARY):
            continue
        if state is None and rest:
            yield from _walk(children, f"{below}{name}/", rest)
        elif state is not None and not rest:
            try:
                yield below + name, state()
            except FileNotFoundError:
                continue


def _local_children(folder: str) -> _Children:
    def children(below: str) -> Iterator[tuple[str, Callable[[], _State] | None]]:
        try:
            entries = list(os.scandir(folder + below))
        except (FileNotFoundError, NotADirectoryError):
            return
        for entry in entries:
            if entry.is_file():
                yield entry.name, lambda: _local_state(entry.stat())  # noqa: B023
            elif entry.is_dir() and not (entry.is_symlink() and _loops(entry.path)):
                yield entry.name, None

    return children


def _loops(link: str) -> bool:
    path = Path(link)
    return any(path.samefile(parent) for parent in path.parents)


def _remote_children(folder: str) -> _Children:
    store, root = _store(folder)
    store.invalidate_cache()

    def children(below: str) -> Iterator[tuple[str, Callable[[], _State] | None]]:
        path = f"{root.rstrip('/')}/{below}"
        try:
            entries = store.ls(path, detail=True)
        except FileNotFoundError:
            return
        for info in entries:
            # Object stores list a folder's own marker among its entries.
            if info["name"].strip("/") != path.strip("/"):
                name = info["name"].rstrip("/").rpartition("/")[2]
                is_folder = info["type"].lower() == "directory"
                yield name, None if is_folder else lambda: _remote_state(info)  # noqa: B023

    return children


def _local_state(stat: os.stat_result) -> _State:
    fingerprint = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
    return _State(stat.st_size, fingerprint, stat.st_mtime)


def _remote_state(info: Mapping[str, Any]) -> _State:
    stamp = next((info[key] for key in (*_MODIFIED_KEYS, "created") if info.get(key)), 0)
    if isinstance(stamp, str):
        stamp = datetime.fromisoformat(stamp)
    modified = stamp.timestamp() if isinstance(stamp, datetime) else float(stamp)
    if "modificationTime" in info and not info.get("mtime"):  # WebHDFS counts milliseconds.
        modified /= 1000
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), modified)
    return _State(info["size"], f"{info['size']}:{version}", modified)


def _is_url(path: str) -> bool:
    return not path.startswith("/") and "://" in path


def _store(url: str) -> tuple[Any, str]:
    from retally.clients.stores import filesystem

    return filesystem(url)
