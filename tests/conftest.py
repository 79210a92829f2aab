import pytest

from tests.support import Project

ENGINES = ["duckdb", pytest.param("hive", marks=pytest.mark.service)]


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RETALLY_HOME", str(tmp_path / "home"))


def _project(folder, engine):
    project = Project(folder, engine)
    yield project
    project.close()


@pytest.fixture(params=ENGINES)
def project(request, tmp_path):
    """A project on each engine in turn."""
    yield from _project(tmp_path, request.param)


@pytest.fixture
def embedded(tmp_path):
    """A project on DuckDB, for what no engine has a part in."""
    yield from _project(tmp_path, "duckdb")


@pytest.fixture
def on_hive(tmp_path):
    """A project on Hive. Tests that take it must be marked `service`."""
    yield from _project(tmp_path, "hive")
