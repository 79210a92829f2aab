"""The errors that users see. Each kind decides an exit status, and whether Airflow retries."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self


class RetallyError(Exception):
    """A failure whose message is written for the user. No retry can mend it."""

    exit_status = 1

    def within(self, place: str) -> Self:
        """This error, with a file, table or key named at the front of its message."""
        self.args = (f"{place}: {self}",)
        return self


class PipelineError(RetallyError):
    """The pipeline file, or the call, is wrong."""

    exit_status = 2


class UnknownName(PipelineError):
    """A name that does not exist."""

    valid: tuple[str, ...] = ()


class DataError(RetallyError):
    """The data is at fault: a held file, an overflow, a failed check."""


class ServiceError(RetallyError):
    """A service refused a request, and would refuse it again."""


class TransientError(ServiceError):
    """A service was unreachable or busy, so a retry may succeed."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Names `place` in any error raised inside."""
    try:
        yield
    except RetallyError as error:
        error.within(place)
        raise


def unknown(what: str, name: str, valid: Iterable[str]) -> UnknownName:
    """The error for a name that does not exist, with the nearest one that does."""
    import difflib

    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0)
    hint = f"; the nearest is '{nearest[0]}' (valid: {', '.join(names)})" if nearest else ""
    error = UnknownName(f"unknown {what} '{name}'{hint}")
    error.valid = tuple(names)
    return error
