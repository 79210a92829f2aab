import pytest

from tests.support import Project

ENGINES = ["duckdb", pytest.param("hive", marks=pytest.mark.service)]


def pytest_addoption(parser):
    text = "multiplies seeds and kills; above 1, it also runs the tests marked `long`"
    parser.addoption("--effort", type=int, default=1, help=text)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames and metafunc.module.__name__.endswith("test_model"):
        metafunc.parametrize("seed", range(metafunc.config.option.effort))


def pytest_collection_modifyitems(config, items):
    if config.option.effort == 1:
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture
def effort(request):
    return request.config.option.effort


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
