"""Finds the files that match a pattern, and gets each one onto the local disk with its digest."""

import fnmatch
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any, Self

import xxhash
from msgspec import Struct

from retally.clients.stores import filesystem, listed, local_path, store_errors
from retally.errors import DataError

SETTLE_SECONDS = 2.0
_TEMPORARY = (".tmp", ".part", "._copying_", ".crdownload", ".filepart", "~")
_HIDDEN = (".", "_", "~$")
_ESCAPED = re.compile(r"\[([*?[])]")
_WILDCARD = re.compile(r"[*?[]")
_LOGIN = re.compile(r"://[^/]*@")


class File(Struct, frozen=True):
    path: str
    """An absolute path or a URL, as users are shown it."""
    name: str
    """The path below the pattern's fixed folder."""
    size: int
    fingerprint: str
    """Changes whenever the content may have."""
    remote: tuple[Any, str] | None = None
    """The fsspec store that holds it and its path there, unless it is local."""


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
        if not self.digest or self.file.remote:
            return not self.digest
        try:
            return _local_state(self.local.stat())[1] != self.file.fingerprint
        except FileNotFoundError:
            return True


_State = tuple[int, str, float]
"""A file's size, its fingerprint, and when it was last written."""
_Entries = Iterator[tuple[str, Callable[[], _State] | None]]
"""What a folder holds: each name and, unless it is a folder, a way to get its state."""


def list_files(pattern: str) -> Listing:
    """The files that match an absolute pattern or a URL, in name order."""
    found, newest = _search(pattern)
    age = time.time() - newest
    if age >= SETTLE_SECONDS:
        return Listing(found, [])
    time.sleep(SETTLE_SECONDS - max(age, 0))
    # A file that has come since was not waited for, and belongs to the next run.
    before = {file.path: file.fingerprint for file in found}
    again = [file for file in _search(pattern)[0] if file.path in before]
    settled = [file for file in again if file.fingerprint == before[file.path]]
    return Listing(settled, [file for file in again if file.fingerprint != before[file.path]])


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
            return self._download(file, *file.remote) if file.remote else _hash_in_place(file)
        except FileNotFoundError:
            return LocalFile(file, Path(file.path), "")
        except PermissionError as error:
            raise DataError(f"{file.path}: permission denied") from error

    def _download(self, file: File, store: Any, path: str) -> LocalFile:
        if file not in self._copies:
            local, same = Path(self._folder.name, str(next(self._numbers))), False
            local.touch()
            with store_errors(file.path), suppress(FileNotFoundError):
                store.get_file(path, str(local))
                same = _remote_state(store.info(path))[1] == file.fingerprint
            with local.open("rb") as stream:
                self._copies[file] = LocalFile(file, local, _digest(stream) if same else "")
        return self._copies[file]


def _hash_in_place(file: File) -> LocalFile:
    local = Path(file.path)
    with local.open("rb", buffering=0) as stream:
        digest = _digest(stream)
        same = _local_state(os.fstat(stream.fileno()))[1] == file.fingerprint
    return LocalFile(file, local, digest if same else "")


def _digest(stream: IO[bytes]) -> str:
    hasher = xxhash.xxh3_128()
    while chunk := stream.read(1 << 18):
        hasher.update(chunk)
    return hasher.hexdigest()


def _search(pattern: str) -> tuple[list[File], float]:
    """The matching files in name order, and the latest time at which one was written."""
    parts = pattern.split("/")
    fixed = next(
        (i for i, part in enumerate(parts) if _WILDCARD.search(_ESCAPED.sub("", part))),
        len(parts) - 1,
    )
    folder = _ESCAPED.sub(r"\1", "/".join(parts[:fixed])) + "/"
    store = None
    if local := local_path(folder):
        folder = root = f"{local}/".replace("//", "/")
        try:
            states = dict(_walk(partial(_local_children, root), "", parts[fixed:]))
        except PermissionError as error:
            raise DataError(f"{error.filename}: permission denied") from error
    else:
        store, root = filesystem(folder)
        folder, root = _LOGIN.sub("://", folder, count=1), f"{root.rstrip('/')}/"
        with store_errors(folder):
            states = dict(_walk(partial(_remote_children, store, root), "", parts[fixed:]))
    files = [
        File(folder + name, name, *states[name][:2], store and (store, root + name))
        for name in sorted(states)
    ]
    return files, max((modified for _, _, modified in states.values()), default=0)


def _walk(
    children: Callable[[str], _Entries], below: str, parts: list[str]
) -> Iterator[tuple[str, _State]]:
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


def _local_children(root: str, below: str) -> _Entries:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(root + below) as entries:
        for entry in entries:
            if entry.is_file():
                yield entry.name, partial(_entry_state, entry)
            elif entry.is_dir() and not (entry.is_symlink() and _loops(entry.path)):
                yield entry.name, None


def _loops(link: str) -> bool:
    path = Path(link)
    return any(path.samefile(parent) for parent in path.parents)


def _remote_children(store: Any, root: str, below: str) -> _Entries:
    with suppress(FileNotFoundError):
        for name, info in listed(store, root + below):
            yield name, None if info["type"] == "directory" else partial(_remote_state, info)


def _entry_state(entry: os.DirEntry[str]) -> _State:
    return _local_state(entry.stat())


def _local_state(stat: os.stat_result) -> _State:
    fingerprint = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
    return stat.st_size, fingerprint, stat.st_mtime


def _remote_state(info: Mapping[str, Any]) -> _State:
    """From a listing of S3, HDFS or WebHDFS."""
    when = info.get("LastModified") or info.get("mtime") or info.get("modificationTime", 0) / 1000
    modified = when.timestamp() if isinstance(when, datetime) else float(when)
    return info["size"], f"{info['size']}:{info.get('ETag', modified)}", modified
