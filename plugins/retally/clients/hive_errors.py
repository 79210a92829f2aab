"""What a failure in Hive means: which kind of error it is, and its cause in one line.

Hive's `assert_true` takes no message. A statement fails with its own words by handing them to
RLIKE as a broken pattern: `'' RLIKE IF(all_is_well, '.*', '(retally: words')`. The error's
`cause_text` is then `retally: words`.
"""

import itertools
import re

from retally.errors import DataError, RetallyError, ServiceError, TransientError

LOST_THE_RACE = "retally: lost the race"


class TableMissing(ServiceError):
    """A statement named a table or a database that does not exist."""


class Conflict(TransientError):
    """Another writer got there first."""


class SessionLost(TransientError):
    """The connection or the session is gone. A statement under way may have committed."""


class Cancelled(ServiceError):
    """The statement was cancelled."""


# The first match decides. Hive reports most failures under one code, so only its words tell.
_KINDS: tuple[tuple[str, type[RetallyError]], ...] = (
    (f"^{LOST_THE_RACE}", Conflict),
    (r"^retally: .*overflow", DataError),
    (r"^retally: |^ParseException", ServiceError),
    (r"^Invalid (Session|Operation)Handle|^Session does not exist", SessionLost),
    (r"write conflict|already exists|^Duplicate entry|duplicate key value", Conflict),
    (r"Table not found|(Database|Table) (\S+ )?does not exist", TableMissing),
    (
        r"lock acquisition|acquiring locks|locks? on the underlying|Lock wait timeout|deadlock"
        r"|TxnAborted|NoSuch(Txn|Lock)|transaction .*aborted|communicating with the metastore"
        r"|timed out|Connection (refused|reset)|Broken pipe|safe mode|Could not obtain block"
        r"|background threadpool cannot accept|session .*shut ?down|Connection limit",
        TransientError,
    ),
)
_OWN_WORDS = re.compile(r"^\((retally: .*)", re.MULTILINE)
_PREAMBLE = re.compile(
    r"Error while (compiling|processing) statement: |FAILED: "
    r"|Execution Error, return code -?\d+ from [\w.$]+?\.(\s+|$)|(?:[a-z]\w*\.){2,}(?=[A-Z]\w*[:(])"
)
_SECRET = re.compile(
    r"""((?:password|secret|token|credential|access\.key)[\w.]{0,40}['"]?)"""
    r"""(?:\s*=\s*(['"])(?:\\.|(?!\2).)*+\2|=\S+)""",
    re.IGNORECASE,
)


def without_secrets(text: str) -> str:
    """Hides the value in `key=value` where the key suggests a secret, as in table properties."""
    return _SECRET.sub(r"\1=***", text)


def failure(kind: type[RetallyError], cause: str, doing: str) -> RetallyError:
    """An error that names the cause and the statement, and keeps the first as `cause_text`."""
    cause = without_secrets(cause)
    error = kind(f"Hive: {cause}\n  while {doing}")
    error.cause_text = cause  # type: ignore[attr-defined]
    return error


def running(sql: str) -> str:
    """A statement's start, for an error."""
    start = itertools.dropwhile(lambda line: line.lstrip()[:2] in ("", "--"), sql.splitlines())
    words = without_secrets(" ".join("\n".join(start)[:2000].split()))
    return f"running: {_shorten(words, 300)}"


def server_failure(message: str, doing: str) -> RetallyError:
    """The error for a message from HiveServer2, which often holds whole Java stack traces."""
    cause = _root_cause(message)
    kind = next((k for words, k in _KINDS if re.search(words, cause, re.I)), ServiceError)
    return failure(kind, cause, doing)


def _root_cause(message: str) -> str:
    if own_words := _OWN_WORDS.search(message):
        return own_words[1]
    # Tez lists a trace for each task, closed by a bracket. The first is of the one that failed.
    lines = message.partition("\n]")[0].splitlines() or ["the server gave no reason"]
    causes = [line.removeprefix("Caused by: ") for line in lines if line.startswith("Caused by: ")]
    deepest = causes[-1] if causes else lines[0]
    return _shorten(_PREAMBLE.sub("", deepest).strip() or deepest, 600)


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."
