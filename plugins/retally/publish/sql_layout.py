"""Whose a SQL table is, how far it has come, and how it gets the columns that it should have.

The comment on a copy's `_key` column holds a random token, under which `retally_copies` keeps its
progress. So a table that is dropped, replaced or swapped never passes for the one before it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from retally.errors import ServiceError
from retally.pipeline.plan import Columns
from retally.polled.sql_table import SqlTable
from retally.warehouse.ledger import Cursor, Note

KEY = "_key"
PROGRESS_TABLE = "retally_copies"
_MARK = "Retally's key for the row, in copy "


class Progress(Note, frozen=True, kw_only=True):
    token: str
    owner: str
    columns: Columns
    refreshes: int = 0
    cursor: Cursor | None = None
    has_rows: bool = False


@dataclass
class Refresh:
    table: SqlTable
    """Where the rows are to go."""
    progress: Progress
    """What is committed with them."""


class Layout:
    """A copy's table as it stood when this was made."""

    def __init__(self, table: SqlTable, columns: Columns, owner: str) -> None:
        self._table = table
        self._columns = columns
        self._owner = owner
        self._commits_ddl = table.database.flavour != "postgres"
        fold = str.lower if self._commits_ddl else str
        self._present = {fold(column.name): column for column in table.columns()}
        key = self._present.get(KEY)
        comment = (key and key.comment) or ""
        self._token = comment.removeprefix(_MARK) if comment.startswith(_MARK) else None
        self._missing = [name for name in columns if name not in self._present]
        self._short_name = table.name.rpartition(".")[2]
        self._progress_table = table.beside(PROGRESS_TABLE)
        self.is_adopted = bool(self._present) and (key is None or key.is_nullable)
        self.progress = self._read_progress()

    @property
    def is_current(self) -> bool:
        return bool(self.progress and self.progress.columns == self._columns and not self._missing)

    @staticmethod
    def make_progress_table(beside: SqlTable) -> None:
        table = beside.beside(PROGRESS_TABLE)
        if not table.columns():
            table.run("lock_table")  # In PostgreSQL, one of two that create it at once would fail.
            table.run("create_progress")
            table.run("unlock_table")
        table.database.commit()

    def check(self, *, adopt: bool) -> None:
        if problem := self._problem(adopt):
            raise ServiceError(f"{self._table.name} {problem}")

    @contextmanager
    def refreshing(self) -> Iterator[Refresh]:
        """Shapes the table, and then commits what was written to it. The lock must be held.

        MySQL commits at any DDL. There a new shape is filled under another name, and swapped in.
        """
        table, before = self._table, self.progress
        token, draft = self._token, table
        if not (token and (self.is_current or self.is_adopted)):
            token = os.urandom(8).hex()
            if self._commits_ddl and not self.is_adopted:
                draft = self._spare("draft")
                draft.run("drop_table")
            self._shape(draft, _MARK + token)
        progress = Progress(token=token, owner=self._owner, columns=self._columns)
        refresh = Refresh(draft, replace(progress, refreshes=before.refreshes + 1 if before else 1))
        yield refresh
        place = {"copy": self._short_name, "token": token}
        self._progress_table.run("record_progress", note=refresh.progress.encode(), **place)
        table.database.commit()
        if draft is not table:
            old = self._spare("old")
            old.run("drop_table")
            table.run("swap_tables", draft=draft.name, old=old.name if self._present else None)
            old.run("drop_table")
        # PostgreSQL's lock went with the commit, so only the token that was replaced is safe to go.
        if self._token not in (None, token):
            self._progress_table.run("forget_progress", **place | {"token": self._token})
            table.database.commit()

    def _shape(self, draft: SqlTable, mark: str) -> None:
        if not self._present:
            draft.run("create_table", columns=self._columns, mark=mark)
        elif self.is_adopted:
            draft.run("adopt_table", mark=mark)
        else:
            self._reshape(draft, mark)

    def _reshape(self, draft: SqlTable, mark: str) -> None:
        """Indexes and columns that others have added stay."""
        columns, present = self._columns, self._present
        before = self.progress.columns if self.progress else {}
        added = {name: columns[name] for name in self._missing}
        retyped = {c: t for c, t in columns.items() if c in present and before.get(c) != t}
        dropped = [name for name in before if name in present and name not in columns]
        if draft is not self._table:
            draft.run("clone_table", like=self._table.name)
        draft.run("alter_table", added=added, retyped=retyped, dropped=dropped, mark=mark)
        if draft is not self._table:
            kept = [
                column.name
                for name, column in present.items()
                if name not in (*retyped, *dropped) and not column.is_generated
            ]
            draft.run("copy_rows", source=self._table.name, columns=kept)

    def _problem(self, adopt: bool) -> str | None:
        if self.progress and self.progress.owner != self._owner:
            return (
                f"is the copy of {self.progress.owner}. To hand it over, delete its rows in "
                f"{self._progress_table.name} and set `adopt: true`"
            )
        if self._present and not self.progress and not adopt:
            return "was not made by Retally: name another table, or set `adopt: true`"
        if KEY in self._present and not self._token:
            return f"has a column {KEY} of its own, and Retally needs that name"
        if self.is_adopted and self._missing:
            return (
                f"is adopted, so Retally leaves its columns alone: add {', '.join(self._missing)}"
            )
        if self._present and self._commits_ddl and not self._table.run("find_transactional"):
            return "has no transactions, so readers would see half a refresh: use InnoDB"
        return None

    def _read_progress(self) -> Progress | None:
        if not (self._token and self._progress_table.columns()):
            return None
        found = self._progress_table.run(
            "select_progress", copy=self._short_name, token=self._token
        )
        return msgspec.json.decode(found[0][0], type=Progress) if found else None

    def _spare(self, purpose: str) -> SqlTable:
        digest = xxh3_64_hexdigest(self._short_name.encode())
        return self._table.beside(f"retally_{purpose}_{digest}")
