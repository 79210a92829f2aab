"""House rules for every DAG that the package ships."""

import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from airflow.dag_processing.dagbag import BundleDagBag
from airflow.serialization.serialized_objects import DagSerialization

from retally.airflow import table_asset
from retally.airflow.dag import OUTCOME
from retally.airflow.operators import TableOperator
from retally.demo import FED_EXAMPLES
from retally.paths import EXAMPLES
from retally.pipeline.load import load_pipeline

every_dag = pytest.mark.parametrize("name", sorted(file.stem for file in EXAMPLES.glob("*.py")))
every_pipeline = pytest.mark.parametrize("name", sorted(f.stem for f in EXAMPLES.glob("*.yaml")))


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RETALLY_HOME", str(tmp_path_factory.mktemp("home")))
        return BundleDagBag(dag_folder=EXAMPLES, bundle_path=EXAMPLES, bundle_name="examples")


def rendered(dag):
    """Each task as a run with no logical date would see it."""
    run = SimpleNamespace(run_after=datetime(2026, 1, 5, 9, 26, tzinfo=UTC))
    tasks = {task.task_id: task.prepare_for_execution() for task in dag.tasks}
    for task in tasks.values():
        task.render_template_fields({"dag_run": run, "params": dag.params.dump()})
    return tasks


def test_each_file_gives_the_dag_of_its_name(bag):
    assert bag.import_errors == {}
    assert set(bag.dags) == {file.stem for file in EXAMPLES.glob("*.py")}


@every_dag
def test_it_serialises(bag, name):
    dag = bag.dags[name]
    restored = DagSerialization.from_dict(DagSerialization.to_dict(dag))
    assert set(restored.task_ids) == set(dag.task_ids)


@every_dag
def test_house_rules(bag, name):
    dag = bag.dags[name]
    assert dag.description
    assert dag.doc_md
    assert {"retally", "example"} <= dag.tags
    assert (dag.catchup, dag.max_active_runs) == (False, 1)
    for task in dag.tasks:
        assert task.owner != "airflow"
        assert task.retries > 0
        assert task.pool == "default_pool"  # A package cannot declare one.
        assert task.max_active_tis_per_dag == 1 or task.task_id == OUTCOME


@every_dag
def test_templates_render_and_name_real_tables(bag, name):
    for task in rendered(bag.dags[name]).values():
        assert "{{" not in repr([getattr(task, field) for field in task.template_fields])
        if isinstance(task, TableOperator):
            assert task.table in load_pipeline(EXAMPLES / task.pipeline).tables


def test_timemachine_is_a_macro_by_its_bare_name(bag):
    task = rendered(bag.dags["cdr_reprocess"])["earlier_hours"]
    assert (task.start, task.end) == ("2026-01-04 09:00:00", "2026-01-05 09:00:00")
    template = bag.dags["cdr"].get_template_env().from_string("{{ timemachine(t, 5, -12) }}")
    assert template.render(t="2017-04-17 16:26:13") == "2017-04-17 15:25:00"


@every_pipeline
def test_a_task_and_an_asset_for_each_table(bag, name):
    dag, tables = bag.dags[name], load_pipeline(EXAMPLES / f"{name}.yaml").tables.values()
    copies = {copy.name for table in tables for copy in table.copies}
    assert set(dag.task_ids) == {table.name for table in tables} | copies | {OUTCOME}
    for table in tables:
        task = dag.get_task(table.name)
        assert task.upstream_task_ids == set(table.inputs)
        assert task.outlets == [table_asset(name, table.name)]


@every_pipeline
def test_one_with_connections_starts_paused_and_is_not_in_the_demo(bag, name):
    is_connected = bool(load_pipeline(EXAMPLES / f"{name}.yaml").connections)
    assert is_connected == bool(bag.dags[name].is_paused_upon_creation)
    assert is_connected == (name not in FED_EXAMPLES)


def test_parsing_cached_plans_imports_no_engine_parser_or_driver():
    for file in EXAMPLES.glob("*.yaml"):
        load_pipeline(file)
    script = (
        "import runpy, sys\n"
        "for file in sys.argv[1:]: runpy.run_path(file)\n"
        "print(*sys.modules, sep='\\n')"
    )
    command = [sys.executable, "-c", script, *EXAMPLES.glob("*.py")]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "retally.airflow.dag" in loaded
    assert not loaded & {"duckdb", "sqlglot", "impala", "thriftpy2", "phoenixdb", "cassandra"}


def test_airflow_finds_the_provider_and_the_plugin():
    from airflow import plugins_manager
    from airflow.providers_manager import ProvidersManager
    from airflow.sdk.execution_time import macros

    assert "airflow-provider-retally" in ProvidersManager().providers
    plugins_manager.integrate_macros_plugins()
    assert macros.retally.timemachine("2026-01-05 09:26", 60, 1) == datetime(2026, 1, 5, 10)
