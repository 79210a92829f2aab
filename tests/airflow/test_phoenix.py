"""The Phoenix hook, and the cdr_phoenix example under Airflow, on real Phoenix and Hive."""

from datetime import timedelta

import pytest

from retally.airflow import PhoenixHook
from retally.demo import install_examples
from retally.paths import EXAMPLES
from retally.pipeline.buckets import timemachine, utcnow
from tests.phoenix.server import Phoenix


def test_airflow_knows_the_connection_type():
    from airflow.providers_manager import ProvidersManager

    assert ProvidersManager().hooks["phoenix"].hook_class_name.endswith(".PhoenixHook")


@pytest.fixture
def phoenix():
    with Phoenix() as server:
        yield server


@pytest.mark.service
@pytest.mark.usefixtures("metastore")
def test_a_row_five_hours_late_reaches_its_hive_bucket(site, on_hive, phoenix, monkeypatch):
    calls, places = phoenix.name(), phoenix.name()

    def own(text):
        return text.replace("CDR_FACT", calls).replace("GEOGRAPHY_DIM", places)

    install_examples(site.folder, ["cdr_phoenix"])
    file = site.folder / "cdr_phoenix.yaml"
    text = f"database: {on_hive.path.stem}\n{own(file.read_text())}"
    file.write_text(text.replace("[example]", "[]\n  retries: 0"))
    on_hive.path.write_text(file.read_text())

    hook, now = PhoenixHook(), timemachine(utcnow(), 5, 0)
    assert hook.test_connection()[0]
    for statement in own((EXAMPLES / "cdr_phoenix.sql").read_text()).split(";"):
        hook.run(statement)
    hook.upsert_rows(places, [(1, "AK", "907")])
    fields, old = ["id", "call_ts", "geo_id", "cnct", "early_event"], now - timedelta(hours=5)
    hook.upsert_rows(calls, [(1, old, 1, 0, 0), (2, now, 1, 1, 0)], fields)
    assert site.run("cdr_phoenix")[0].state == "success"

    hook.upsert_rows(calls, [(3, old + timedelta(minutes=4), 1, 1, 0)], fields)
    assert hook.get_records(f"SELECT id FROM {calls} WHERE call_ts >= ?", [now]) == [(2,)]
    at_the_next_sweep = utcnow() + timedelta(hours=1)
    monkeypatch.setattr("retally.tables.polled_rollup.utcnow", lambda: at_the_next_sweep)
    assert site.run("cdr_phoenix")[0].state == "success"
    assert on_hive.rows("SELECT call_ts, cnt FROM cdr_summary ORDER BY 1") == [(old, 2), (now, 1)]
    ratios = on_hive.rows("SELECT npa, asr FROM asr_hourly ORDER BY call_ts")
    assert ratios == [("907", 0.5), ("907", 1.0)]
