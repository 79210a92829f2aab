"""A fair readers-and-writer lock between processes, which the kernel frees if its holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(database: Path, *, write: bool) -> Iterator[None]:
    """DuckDB fails at once on a file in use, so its users queue here.

    Everyone passes a gate on the way. A writer holds it while it waits, so that a stream of
    readers cannot keep the writer out. NFS gives a shared lock only on a file open for reading.
    """
    with database.with_suffix(".lock").open("a+") as lock:
        with database.with_suffix(".gate").open("a") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            fcntl.flock(lock, fcntl.LOCK_EX if write else fcntl.LOCK_SH)
        yield
