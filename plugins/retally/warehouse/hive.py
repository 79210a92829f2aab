"""The Hive warehouse: transactional ORC tables, fed through Parquet files in `staging`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from retally.clients.connections import Connection
from retally.clients.hive import HiveClient, Result, TableMissing
from retally.clients.stores import Folder
from retally.errors import PipelineError, ServiceError
from retally.pipeline.plan import Columns, Pipeline, Store
from retally.pipeline.types import quote
from retally.warehouse.base import FOREIGN, STORE_STAMP, Commit, Row, Warehouse
from retally.warehouse.ledger import Head
from retally.warehouse.local import local_engine, spool, write_frugally
from retally.warehouse.templates import render

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SETTINGS = {
    # Without the optimiser, no MERGE into a partitioned table compiles.
    "hive.cbo.enable": "true",
    "hive.exec.dynamic.partition.mode": "nonstrict",
    "hive.exec.max.dynamic.partitions": "100000",
    "hive.exec.max.dynamic.partitions.pernode": "100000",
    # A delta has each key once, and the check would add a stage to every MERGE.
    "hive.merge.cardinality.check": "false",
    # Nor would anything use the statistics of a temporary table's columns, which take a stage too.
    "hive.stats.column.autogather": "false",
    # Vectorised, a window fails on a column that is a constant NULL.
    "hive.vectorized.execution.ptf.enabled": "false",
    # The default backs off to a minute between tries, and gives up after more than an hour.
    "hive.lock.sleep.between.retries": "1s",
    "hive.lock.numretries": "1800",
}
NOTE_COLUMNS = {"_batch": "bigint", "_gone": "bigint", "_slot": "string", "_note": "string"}
"""What a store has besides its own columns, as its ledger and its deltas live in it too."""
_COMPACTED_PARTITIONS = 8
_MAX_HASHES = 30_000


class Hive(Warehouse):
    dialect = "hive"
    shuffles_outer_joins = True

    def __init__(self, pipeline: Pipeline, connection: Connection) -> None:
        super().__init__(prefix=f"{quote(pipeline.database, 'hive')}.")
        self._pipeline = pipeline
        self._client = HiveClient(connection, SETTINGS | pipeline.settings.hive_conf)
        self._stack = ExitStack()
        self._attempt = ""
        self._uploaded = self._merging = False

    def __enter__(self) -> Hive:
        self._stack.enter_context(self._client)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def local(self) -> DuckDBPyConnection:
        return self._local[0]

    def execute(self, sql: str) -> None:
        self._client.execute(sql)

    def query(self, sql: str) -> Result:
        return self._client.query(sql)

    def stamp(self, name: str) -> str | None:
        try:
            properties = {row[0]: row[1] for row in self.fetch("show_properties", table=name)}
        except TableMissing:
            return None
        return str(properties.get("retally", FOREIGN))

    def describe(self, table: str) -> Columns:
        described = list(self.query(f"DESCRIBE {table}").rows)
        types = {
            name.strip(): type_.strip() for name, type_, _ in described if type_ and name[0] != "#"
        }
        return {name: "string" if "char(" in type_ else type_ for name, type_ in types.items()}

    def create_store(self, store: Store, seed: Head) -> None:
        self._create("create_database", database=self._pipeline.database)
        self._create("create_store", store=store, stamp=STORE_STAMP)
        if self.ledger(store, fresh=True) is None:
            self.run("seed_ledger", store=store, seed=seed.encode())

    def create_view(self, name: str, sql: str, stamp: str) -> None:
        self._create("create_database", database=self._pipeline.database)
        self._create("create_view", view=name, select=sql, stamp=stamp)

    @contextmanager
    def attempt(self, store: Store, batch: int, attempt: str) -> Iterator[None]:
        self._attempt = f"{self._folder(store)}/{batch}-{attempt}"
        self._uploaded = self._merging = False
        try:
            with self.scratch():
                yield
        finally:
            # A MERGE of unknown outcome may still be reading its files, and may still win.
            if self._uploaded and not self._merging:
                self._staging.remove(self._attempt)

    def upload(self, local_sql: str, columns: Columns) -> str:
        table = self._work_table()
        file = self._local[1] / "upload.parquet"
        self.local.execute(render("export_parquet", "duckdb", rows=local_sql, file=str(file)))
        self._uploaded = True
        self._staging.put(file, f"{self._attempt}/{table}/rows.parquet")
        location = self._staging.hive_url(f"{self._attempt}/{table}")
        self.run("create_staging", table=table, columns=columns, location=location)
        return f"SELECT * FROM {self.name(table)}"

    def download(self, sql: str, columns: Columns) -> str:
        rows = self._spool(sql, columns)
        self.local.execute("DROP TABLE IF EXISTS downloaded")
        self.local.execute(render("create_work", "duckdb", table="downloaded", select=rows))
        return "SELECT * FROM downloaded"

    def export(self, sql: str, columns: Columns, file: Path) -> None:
        write_frugally(self.local, self._spool(sql, columns), file)

    def tidy(self, store: Store, head: Head, *, oldest_batch: int) -> None:
        """Also asks for compaction, which a cluster's own initiator may not do."""
        super().tidy(store, head, oldest_batch=oldest_batch)
        listed = self.fetch("show_partitions", store=store)
        partitions = [name.partition("=")[2] for (name,) in listed]
        # The newest days, which take most writes, sort just before the ledger's partitions.
        for partition in sorted(partitions)[-_COMPACTED_PARTITIONS:]:
            with suppress(ServiceError):  # One may be queued already.
                self.run("compact_partition", store=store, partition=partition)

    def _apply(self, commit: Commit) -> None:
        rejects = commit.rejects and self.upload(commit.rejects, {"_note": "string"})
        physical = self.describe(self.name(commit.store.table))
        hashes = self._leaving_hashes(commit)
        self._merging = True
        self.run("apply_commit", commit=commit, rejects=rejects, physical=physical, hashes=hashes)
        if self._uploaded:
            self._clear_staging(commit.store, commit.head.batch)

    def _leaving_hashes(self, commit: Commit) -> list[int]:
        """A MERGE joins every stored row that its literals let by, at many times a scan's cost."""
        store, delta = commit.store, commit.delta
        if not (store.key and delta and 0 < delta.left <= _MAX_HASHES):
            return []
        hashed = self.fetch("hash_leaving", store=store, delta=delta.sql)
        return sorted({hash_ for (hash_,) in hashed})

    def _clear_staging(self, store: Store, batch: int) -> None:
        """Removes the files of every attempt whose batch number is taken, and so cannot win."""
        for name in self._staging.children(self._folder(store)):
            number = name.partition("-")[0]
            if number.isdecimal() and int(number) <= batch:
                self._staging.remove(f"{self._folder(store)}/{name}")

    def _read_notes(self, store: Store) -> list[Row]:
        try:
            return self.fetch("select_notes", store=store)
        except TableMissing:
            return []
        except ServiceError:
            if self.stamp(store.table) == FOREIGN:
                return []
            raise

    def _spool(self, sql: str, columns: Columns) -> str:
        result = self.query(sql)
        in_order = {name: columns[name] for name in result.columns}
        return spool(self._local[1] / "download.jsonl", in_order, result.rows)

    def _create(self, template: str, /, **parameters: object) -> None:
        """Of two runs that make the same thing at once, one fails; it then finds it made."""
        try:
            self.run(template, **parameters)
        except ServiceError:
            self.run(template, **parameters)

    def _folder(self, store: Store) -> str:
        return f"{self._pipeline.database}/{store.name}"

    @cached_property
    def _staging(self) -> Folder:
        if not (staging := self._pipeline.settings.staging):
            raise PipelineError("Hive needs `staging`: a folder that the worker and Hive can reach")
        return Folder(self._pipeline.locate(staging))

    @cached_property
    def _local(self) -> tuple[DuckDBPyConnection, Path]:
        return self._stack.enter_context(local_engine())
