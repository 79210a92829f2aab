import os

import duckdb
import pytest

from retally.pipeline import spec
from retally.pipeline.shape import Field, Shape
from retally.sources.listing import Fetcher, list_files
from retally.sources.reader import read


class Bench:
    """Writes files, reads them, and shows what came of it."""

    def __init__(self, folder, db):
        self.folder, self.db, self.reads = folder, db, 0

    @staticmethod
    def shape(columns, **options):
        fields = (
            Field(**{"name": name, "source": name} | ({"type": c} if isinstance(c, str) else c))
            for name, c in columns.items()
        )
        return Shape(fields=tuple(fields), **options)

    def write(self, files):
        self.reads += 1
        folder = self.folder / str(self.reads)
        folder.mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(folder / name, (1, 1))
        with Fetcher() as fetcher:
            return [fetcher.fetch(file) for file in list_files(f"{folder}/*").files]

    def read(self, files, columns, source=None, snapshot=False, **options):
        source = spec.FileSource(files="", **(source or {}))
        shape = self.shape(columns, **options)
        self.incoming = read(self.db, self.write(files), source, shape, snapshot=snapshot)
        return self.incoming.files

    def rows(self, columns="* EXCLUDE (_file, _row)", order="_file, _row"):
        return self.db.execute(f"SELECT {columns} FROM incoming ORDER BY {order}").fetchall()

    def bad(self, columns="line, reason"):
        return self.db.execute(f"SELECT {columns} FROM bad ORDER BY _file, line").fetchall()


@pytest.fixture(scope="session")
def reader_db():
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'")
        yield db


@pytest.fixture
def bench(tmp_path, reader_db):
    return Bench(tmp_path, reader_db)
