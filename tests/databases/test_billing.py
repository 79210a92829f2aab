"""The billing example, from Cassandra through Hive into MySQL."""

from datetime import datetime, timedelta

import pytest
import yaml

from retally.errors import TransientError
from retally.paths import EXAMPLES
from retally.pipeline.buckets import utcnow
from retally.polled.sql_table import SqlTable
from retally.publish import sql_rows

pytestmark = pytest.mark.service

NOW = utcnow()
UPLOAD, DELETE = "ContentBandwidth-In", "ContentBandwidth-Out"


class Billing:
    def __init__(self, project, keyspace, mysql, monkeypatch):
        self.project, self._keyspace, self._mysql = project, keyspace, mysql
        self._monkeypatch = monkeypatch
        text = (EXAMPLES / "tenant_billing_cassandra.yaml").read_text()
        schema = " ".join(line[1:] for line in text.splitlines() if line.startswith("#  "))
        keyspace.run(schema.replace("billing.", "{s}."))
        tables = yaml.safe_load(text)["tables"]
        tables["usage_events"]["source"] |= keyspace.place("usage_events")
        for target in (each for table in tables.values() for each in table.get("publish", ())):
            target |= mysql.place(target["table"])
        project.define(**tables)

    def record(self, hours_ago, tenant, kind, size):
        time = NOW - timedelta(hours=hours_ago)
        millis = (time - datetime(1970, 1, 1)) // timedelta(milliseconds=1)
        self._keyspace.run(
            "INSERT INTO {s}.usage_events (day, tenant_id, event_ms, id, payload_type, "
            "payload_value) VALUES (?, ?, ?, ?, ?, ?)",
            [(time.date(), tenant, millis, f"{tenant}{size}", kind, size)],
        )

    def run(self, hours_ago, *, check=True):
        self._monkeypatch.setattr(
            "retally.tables.copied.utcnow", lambda: NOW - timedelta(hours=hours_ago)
        )
        return self.project.run(check=check)

    def usage(self):
        rows = self._mysql.run("SELECT * FROM {s}.tenant_usage")
        return {tenant: (current, history) for tenant, current, history in rows}

    def invoiced(self, table):
        query = f"SELECT tenant_id, sum(bytes_uploaded) FROM {{s}}.{table} GROUP BY tenant_id"
        return dict(self._mysql.run(query))


def test_tenants_are_billed_once_for_everything(on_hive, keyspace, mysql, monkeypatch):
    billing = Billing(on_hive, keyspace, mysql, monkeypatch)

    # A tenant with only uploads is billed.
    billing.record(24 * 70, "acme", UPLOAD, 1000)
    billing.record(31, "acme", DELETE, 300)
    billing.record(31, "hoarder", UPLOAD, 50)
    billing.run(hours_ago=30)
    first = {"acme": (700, 300), "hoarder": (50, 0)}
    assert billing.usage() == first

    # Runs are missed for nearly a day, so that no sweep is due. The next one fails just before it
    # commits to MySQL, and a reader, who looks before each statement, sees none of its rows.
    billing.record(29, "acme", UPLOAD, 20)
    billing.record(18, "hoarder", UPLOAD, 5)
    billing.record(7.5, "new", UPLOAD, 1)
    seen, run = [], SqlTable.run

    def watched(table, template, /, **parameters):
        seen.append((template, billing.usage()))
        if template == "record_progress" and parameters["copy"] == "tenant_usage":
            raise TransientError("the connection was lost")
        return run(table, template, **parameters)

    with monkeypatch.context() as patch:
        patch.setattr(sql_rows, "STATEMENT_CHARACTERS", 1)
        patch.setattr(SqlTable, "run", watched)
        assert len(billing.run(hours_ago=7, check=False).failures) == 1
    assert [template for template, _ in seen].count("upsert_rows") >= 6
    assert all(usage == first for _, usage in seen)

    # Its retry reads the last event again, and counts it once.
    assert billing.run(hours_ago=7).tables["usage_events"].duplicate == 1
    assert billing.usage() == {"acme": (720, 300), "hoarder": (55, 0), "new": (1, 0)}

    # The sweep finds an event that is three days late, and one for a month that has closed.
    billing.record(72, "hoarder", DELETE, 11)
    billing.record(24 * 70, "acme", UPLOAD, 4)
    for hours_ago in (0, -25):  # The second is another sweep, after a day without a run.
        billing.run(hours_ago)
        assert billing.usage() == {"acme": (724, 300), "hoarder": (44, 11), "new": (1, 0)}
        assert billing.invoiced("invoices") == {"acme": 1020, "hoarder": 55, "new": 1}
        assert billing.invoiced("invoice_adjustments") == {"acme": 4}
    assert on_hive.verify() == []
