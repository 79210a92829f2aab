"""The HBase examples as DAGs, and the connection type."""

import os
import time
from datetime import datetime, timedelta

import pytest
import yaml

from retally import paths
from retally.clients.connections import from_environment
from retally.clients.hbase import HBaseClient
from retally.clients.hive import HiveClient
from retally.pipeline.buckets import Interval
from retally.pipeline.load import load_pipeline
from retally.publish.hbase_read import Selection, read_copy
from tests.hbase.conftest import hbase  # noqa: F401


def install(site, example, server):
    """The example under names of its own. Gives its HBase tables."""
    settings, tables = yaml.safe_load((paths.EXAMPLES / f"{example}.yaml").read_text()), []
    for table in settings["tables"].values():
        [copy] = table["publish"]
        copy["table"] = server.name(*copy.get("indexes", ()))
        tables.append(copy["table"])
    site.write()
    site.path.write_text(yaml.safe_dump(settings, sort_keys=False))
    return tables


def land(site, name, *lines):
    file = site.folder / "landing" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([*lines, ""]))
    os.utime(file, (time.time() - 60,) * 2)


def test_airflow_knows_the_connection_type():
    from airflow.providers_manager import ProvidersManager

    manager = ProvidersManager()
    assert manager.hooks["hbase"].hook_class_name == "retally.airflow.hooks.hbase.HBaseHook"
    assert "extra__hbase__transport" in manager.connection_form_widgets


@pytest.mark.service
@pytest.mark.usefixtures("metastore")
def test_op_logs_reach_hbase_and_hive_reads_them_there(site, hbase):  # noqa: F811
    users, _ = install(site, "user_activity_hbase", hbase)
    land(
        site,
        "active_user/1.csv",
        "row_id,op,op_timestamp,user_id,first_name,last_name",
        "3,Delete,2014-01-02 00:00:00,101,,",
        "1,Insert,2013-01-01 01:30:00,100,Zoë,",
        "2,Insert,2013-01-01 01:30:00,101,John,Smith",
    )
    land(
        site,
        "user_activity/1.csv",
        "row_id,op,op_timestamp,user_id,last_login_time,ancestor_ids",
        '1,Insert,2013-01-01 01:30:00,100,2013-01-01 01:00:00,"1000, 1010"',
        '2,Update,2013-01-02 13:10:00,100,2013-01-02 13:00:00.25,"1000, 1010, 1050"',
        "3,Insert,2013-01-02 13:10:00,101,2013-01-02 13:00:00,7",
    )
    with HiveClient(from_environment("hiveserver2_default")) as hive:
        try:
            run, tasks = site.run()
            assert (run.state, len(tasks)) == ("success", 5)
            joined = hive.query(
                "SELECT u.user_id, first_name, last_name, last_login_time, ancestor_ids "
                f"FROM {site.name}.active_user_in_hbase u "
                f"JOIN {site.name}.user_activity_in_hbase a ON a.user_id = u.user_id"
            )
            login = datetime(2013, 1, 2, 13, 0, 0, 250_000)
            assert list(joined.rows) == [(100, "Zoë", None, login, "1000, 1010, 1050")]
        finally:
            hive.execute(f"DROP DATABASE IF EXISTS {site.name} CASCADE")
    assert hbase.dump(users) == {"100": {"user_id": "100", "first_name": "Zoë"}}


@pytest.mark.service
@pytest.mark.usefixtures("metastore")
def test_a_date_range_and_an_index_read_only_their_rows(site, hbase, monkeypatch):  # noqa: F811
    install(site, "drive_stats_hbase", hbase)
    days = [datetime(2013, 4, 1) + timedelta(n) for n in range(120)]
    readings = [
        (day, f"S{drive}", int((n + drive) % 37 == 0))
        for n, day in enumerate(days)
        for drive in range(12)
    ]
    lines = (f"{day:%F},{serial},M,1000,{failed},30" for day, serial, failed in readings)
    header = "date,serial_number,model,capacity_bytes,failure,smart_194_raw"
    land(site, "drive_stats/2013.csv", header, *lines)
    assert site.run()[0].state == "success"

    pipeline, scans, scan = load_pipeline(site.path), [], HBaseClient.scan
    monkeypatch.setattr(HBaseClient, "scan", lambda *given: scans.append(given) or scan(*given))

    def read(interval, **equal):
        """The rows, how many HBase read for them, and in how many scans."""
        scans.clear()
        before = hbase.rows_read
        selection = Selection(["day", "serial_number", "failure"], equal, "day", interval)
        rows = sorted(read_copy(hbase, pipeline, pipeline.table("drive_days").copies[0], selection))
        return rows, hbase.rows_read - before, len(scans)

    spring = Interval(datetime(2013, 4, 28), datetime(2013, 6, 10))
    in_spring = sorted(row for row in readings if spring.start <= row[0] < spring.end)
    failures = [row for row in in_spring if row[2]]
    assert len(failures) == 18
    assert read(spring, failure=1) == (failures, 18, 3)
    # An entry of the index, then the row: S1 is not confused with S10 or S11.
    assert read(Interval(), serial_number="S1") == ([r for r in readings if r[1] == "S1"], 240, 1)
    one = {"day": days[0], "serial_number": "S0", "failure": 1}
    assert read(Interval(), **one) == ([readings[0]], 1, 0)
