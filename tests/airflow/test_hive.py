"""The cdr example under Airflow, on real Hive."""

import json
from datetime import datetime
from uuid import uuid4

import pytest

from retally.cli import main
from retally.clients.connections import from_environment
from retally.clients.hive import HiveClient
from retally.demo import install_examples, write_hour
from retally.pipeline.buckets import timemachine, utcnow

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("metastore")]

# The two reports of the article "Time series oriented architecture using Apache Phoenix and Hive".
BY_AREA_CODE = """select
timemachine(s.call_ts, 60, 0),
g.state,
g.npa,
sum(cnt) as totalRouteAttempts,
sum(s.sum_cnct)/sum(cnt) as ASR,
sum(s.sum_cnct)/(sum(cnt)-sum(s.sum_ee)) as AdjustedASR
from cdr_summary s inner join geography_dim g on s.geo_id = g.geo_id
where s.call_ts >= timemachine(current_timestamp, 60, -24)
group by timemachine(s.call_ts, 60, 0), g.state, g.npa;"""
BY_VENDOR = """select
s.vend_id,
sum(s.cnt) as totalRouteAttempts,
sum(s.sum_cnct) as totalConnects,
sum(s.sum_cnct)/sum(cnt) as ASR
from cdr_summary s inner join geography_dim g on s.geo_id = g.geo_id
where timemachine(s.call_ts, 60, 0) = '2017-04-27 18:00:00' and
g.npa = '907'
group by vend_id
order by totalRouteAttempts desc;"""


@pytest.fixture
def database():
    name = f"cdr_{uuid4().hex[:8]}"
    yield name
    with HiveClient(from_environment("hiveserver2_default")) as hive:
        hive.execute(f"DROP DATABASE IF EXISTS {name} CASCADE")


def test_the_articles_reports_give_the_same_rows_as_on_duckdb(site, database, tmp_path, capsys):
    install_examples(site.folder, ["cdr"])
    on_hive, embedded = site.folder / "cdr.yaml", site.folder / "embedded.yaml"
    embedded.write_text(on_hive.read_text())
    settings = (
        f"warehouse: hiveserver2_default\nstaging: {tmp_path}/staging\ndatabase: {database}\n"
    )
    on_hive.write_text(settings + embedded.read_text().replace("[example]", "[]\n  retries: 0"))
    for hour in (datetime(2017, 4, 27, 18), timemachine(utcnow(), 60, -1)):
        write_hour(site.folder, hour, calls=2_000)

    run, _ = site.run("cdr")
    assert run.state == "success"
    assert main(["run", str(embedded)]) == 0

    def rows(path, query):
        capsys.readouterr()
        assert main(["sql", str(path), query, "--format", "json"]) == 0
        found = json.loads(capsys.readouterr().out)
        return sorted(([*row.values()] for row in found), key=str)

    for query in (BY_AREA_CODE, BY_VENDOR):
        before, found = rows(embedded, query), rows(on_hive, query)
        assert len(found) >= 6
        assert found in (before, rows(embedded, query))  # The hour may turn between them.
