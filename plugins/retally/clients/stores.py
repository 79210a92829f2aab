"""Folders of files: on the local disk, HDFS or S3."""

import posixpath
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from retally.errors import PipelineError, RetallyError, ServiceError, TransientError, unknown

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

# Each remote scheme, and the package that fsspec needs for it.
_PACKAGES = {"hdfs": "pyarrow", "webhdfs": "requests", "s3": "s3fs", "s3a": "s3fs"}
_REFUSALS = (
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)
_REFUSALS_OF_BOTOCORE = ("NoCredentialsError", "PartialCredentialsError", "ParamValidationError")


def local_path(url: str) -> Path | None:
    """The path that `url` names on this machine, or None if it is in a remote store."""
    scheme, found, rest = url.partition("://")
    if not found:
        return Path(url).expanduser().absolute()
    return Path(rest).absolute() if scheme == "file" else None


def filesystem(url: str) -> tuple[AbstractFileSystem, str]:
    """The store that holds `url`, and its path there. Listings are never cached."""
    import fsspec

    if path := local_path(url):
        return fsspec.filesystem("file"), str(path)
    scheme = _remote_scheme(url)
    with store_errors(url):
        try:
            found: tuple[AbstractFileSystem, str] = fsspec.url_to_fs(
                url, use_listings_cache=False, skip_instance_cache=True
            )
        except ImportError:
            raise PipelineError(
                f"{scheme}:// needs the package {_PACKAGES[scheme]}: pip install "
                f"'airflow-provider-retally[{'s3' if scheme.startswith('s3') else scheme}]'"
            ) from None
    return found


@contextmanager
def store_errors(url: str) -> Iterator[None]:
    """Turns a store's failure into a ServiceError, or a TransientError if a retry may mend it."""
    try:
        yield
    except RetallyError:
        raise
    except Exception as error:
        package = type(error).__module__.partition(".")[0]
        # fsspec passes on most of WebHDFS's failures, such as safe mode, as RuntimeError.
        faults = (OSError, RuntimeError) if url.startswith("webhdfs://") else (OSError,)
        if not isinstance(error, faults) and package not in ("botocore", "aiohttp", "pyarrow"):
            raise
        refused = isinstance(error, _REFUSALS) or type(error).__name__ in _REFUSALS_OF_BOTOCORE
        kind = ServiceError if refused else TransientError
        raise kind(f"{_without_login(url)}: {type(error).__name__}: {error}") from error


class Folder:
    """A folder that the worker writes and Hive reads. Paths in it are relative, with slashes."""

    def __init__(self, url: str) -> None:
        if any(mark in url for mark in "*?[]{}"):  # Hadoop and fsspec would both expand them.
            raise PipelineError(
                f"{_without_login(url)}: a staging folder cannot hold * ? [ ] {{ }}"
            )
        self.url = url
        self._store: _Local | _Remote
        if path := local_path(url):
            self._store, self._hive_root = _Local(path), f"file://{path}"
        else:
            scheme, address = _remote_scheme(url), _without_login(url).partition("://")[2]
            self._store = _Remote(url)
            self._hive_root = f"{'s3a' if scheme == 's3' else scheme}://{address}"

    def put(self, local: Path, relative: str) -> None:
        """Copies a file to `relative`, making the folders above it."""
        with store_errors(self.url):
            self._store.put(local, _inside(relative))

    def remove(self, relative: str) -> None:
        """Removes a file, or a folder with all that it holds, if it is there."""
        if not _inside(relative):
            raise ValueError("the staging folder itself is never removed")
        with store_errors(self.url), suppress(FileNotFoundError):
            self._store.remove(_inside(relative))

    def children(self, relative: str = "") -> list[str]:
        """The names in a folder, if it exists, in order."""
        with store_errors(self.url), suppress(FileNotFoundError):
            return sorted(self._store.children(_inside(relative)))
        return []

    def hive_url(self, relative: str) -> str:
        return posixpath.join(self._hive_root, _inside(relative))


class _Local:
    """Makes what it writes readable whatever the umask, as Hive may run as another user."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, local: Path, relative: str) -> None:
        target = self._root / relative
        for folder in reversed(target.parents):
            if not folder.is_dir():
                folder.mkdir(exist_ok=True)
                folder.chmod(folder.stat().st_mode | 0o755)
        shutil.copyfile(local, target)
        target.chmod(0o644)

    def remove(self, relative: str) -> None:
        target = self._root / relative
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        else:
            target.unlink()

    def children(self, relative: str) -> Iterable[str]:
        return (child.name for child in (self._root / relative).iterdir())


class _Remote:
    def __init__(self, url: str) -> None:
        self._url = url

    @cached_property
    def _opened(self) -> tuple[AbstractFileSystem, str]:
        return filesystem(self._url)

    def _locate(self, relative: str) -> tuple[AbstractFileSystem, str]:
        store, root = self._opened
        return store, str(PurePosixPath(root, relative))

    def put(self, local: Path, relative: str) -> None:
        store, path = self._locate(relative)
        if "s3" not in store.protocol:  # S3 has no folders: this would create a bucket.
            store.makedirs(str(PurePosixPath(path).parent), exist_ok=True)
        store.put_file(str(local), path)

    def remove(self, relative: str) -> None:
        store, path = self._locate(relative)
        store.rm(path, recursive=True)

    def children(self, relative: str) -> Iterable[str]:
        return (name for name, _ in listed(*self._locate(relative)))


def listed(store: AbstractFileSystem, folder: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The name and the details of each thing in a remote folder."""
    for info in store.ls(folder, detail=True):
        # Object stores list a folder's own marker among its entries.
        if info["name"].strip("/") != folder.strip("/"):
            yield info["name"].rstrip("/").rpartition("/")[2], info


def _inside(relative: str) -> str:
    path = PurePosixPath(relative)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"'{relative}' is outside the staging folder")
    return "/".join(path.parts)


def _remote_scheme(url: str) -> str:
    scheme = url.partition("://")[0]
    if scheme not in _PACKAGES:
        raise unknown("kind of store", scheme, ("file", *_PACKAGES))
    return scheme


def _without_login(url: str) -> str:
    scheme, mark, rest = url.partition("://")
    address, slash, path = rest.partition("/")
    return scheme + mark + address.rpartition("@")[2] + slash + path
