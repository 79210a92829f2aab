"""Airflow's real API server, in a thread, with three DAGs and a user who may not read `payroll`."""

import shutil
import socket
import threading
from dataclasses import dataclass

import httpx
import pytest

from tests.airflow.conftest import HOME, metastore  # noqa: F401 (a fixture)
from tests.api.asking import events, rollup
from tests.support import Project

MARKUP = "<img src=x onerror=window.attacked=1>"
USERS = ("admin", "driver")
TABLES = {
    "trips": events({"ts": "timestamp", "truck": "string", "mpg": "double"}, on_bad_row="reject"),
    "hourly": rollup(
        "trips", every="1h", by=["truck"], measures={"mean": "avg(mpg)", "n": "count(*)"}
    ),
}
HAND_WRITTEN = """
from airflow.sdk import DAG
from retally.airflow import StageOperator
with DAG("mend", tags=["retally"]):
    StageOperator(task_id="stage", pipeline="payroll.yaml", table="trips")
"""


@dataclass
class Server:
    url: str
    tokens: dict
    fleet: Project

    def get(self, path, user="admin"):
        headers = {"Authorization": f"Bearer {self.tokens[user]}"} if user else {}
        return httpx.get(self.url + path, headers=headers, timeout=120, trust_env=False)


def _write_dags(folder):
    projects = {}
    for name in ("fleet", "payroll"):
        project = projects[name] = Project(folder)
        project.path = folder / f"{name}.yaml"
        project.define(**TABLES)
        (folder / f"{name}.py").write_text(
            f"from retally.airflow import pipeline_dag\ndag = pipeline_dag('{name}.yaml')\n"
        )
    (folder / "mend.py").write_text(HAND_WRITTEN)
    return projects["fleet"]


@pytest.fixture(scope="module")
def site(metastore):  # noqa: F811
    import uvicorn
    from airflow.api_fastapi.app import create_app, get_auth_manager
    from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
    from airflow.dag_processing.bundles.manager import DagBundlesManager
    from airflow.dag_processing.dagbag import BundleDagBag, sync_bag_to_db
    from airflow.models.dag import DagModel
    from airflow.utils.session import create_session
    from sqlalchemy import update

    folder = HOME / "dags"
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch, socket.create_server(("127.0.0.1", 0)) as listener:
        patch.setenv("RETALLY_HOME", str(folder / "home"))
        fleet = _write_dags(folder)
        with create_session() as session:  # Earlier tests' DAGs are in the same metastore.
            session.execute(update(DagModel).values(is_stale=True))
        DagBundlesManager().sync_bundles_to_db()
        bag = BundleDagBag(folder, bundle_path=folder, bundle_name="dags-folder")
        sync_bag_to_db(bag, "dags-folder", None)
        for file in folder.glob("*.py"):
            file.write_text("raise SystemExit('the API server ran DAG code')")

        app, manager = create_app("core"), get_auth_manager()
        patch.setattr(
            manager,
            "is_authorized_dag",
            lambda user, details=None, **_: (
                user.username == "admin" or details.id in ("fleet", "mend")
            ),
        )
        users = {name: SimpleAuthManagerUser(username=name, role="admin") for name in USERS}
        tokens = {name: manager.generate_jwt(user) for name, user in users.items()}
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield Server(f"http://127.0.0.1:{listener.getsockname()[1]}", tokens, fleet)
        server.should_exit = True
        thread.join()
    shutil.rmtree(folder)


@pytest.fixture
def server(site):
    """`fleet` has had two runs, with a late row, a rejected one and a held file."""
    fleet, header = site.fleet, "ts,truck,mpg"
    shutil.rmtree(fleet.folder / "in", ignore_errors=True)
    fleet.write("in/1.csv", header, "2025-01-06 08:00:00,T1,2", f"2025-01-06 11:30:00,{MARKUP},6")
    fleet.run()
    fleet.write("in/2.csv", header, "2025-01-06 08:30:00,T1,5", f"2025-01-06 11:40:00,T1,{MARKUP}")
    fleet.write(f"in/3{MARKUP}.csv", "ts", "2025-01-06 08:30:00")
    fleet.run(check=False)
    return site
