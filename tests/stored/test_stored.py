"""Each folder here has a warehouse that a release stored. It is never changed, and must open."""

import lzma
import os
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from retally.warehouse.embedded import database_file
from retally.warehouse.ledger import FORMAT
from tests.contract.tables import OPLOG_HEADER


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_warehouse_opens_whole_and_goes_on(embedded, version):
    stored = Path(__file__).with_name(f"format-{version}")
    shutil.copytree(stored, embedded.folder, dirs_exist_ok=True)
    for file in embedded.folder.glob("in/*"):
        os.utime(file, (0, 0))
    embedded.path = embedded.folder / "shop.yaml"
    database_file("shop").parent.mkdir()
    database_file("shop").write_bytes(lzma.decompress((stored / "shop.duckdb.xz").read_bytes()))

    assert [report.read for report in embedded.run().tables.values()] == [0] * 7
    assert embedded.rows("SELECT id FROM sales ORDER BY id") == [(2,), (3,), (5,)]
    assert embedded.rows("SELECT line FROM sales_rejects") == [(5,)]
    assert embedded.rows("SELECT * FROM totals") == [(4, 3.75, Decimal("9.99"))]
    assert embedded.rows("SELECT count(*) FROM orders_log") == [(4,)]

    repeat, late = "2,2025-01-05 09:00:00,a,2,1.50", "6,2025-01-05 11:00:00,a,16,1"
    embedded.write("in/sales3.csv", "id,ts,shop,qty,price", repeat, late)
    embedded.write("in/orders2.csv", OPLOG_HEADER, "3,U,2025-01-02,2,a,9", "7,I,2025-01-05,3,a,5")
    embedded.run()

    assert embedded.rows("SELECT * FROM totals") == [(5, 6.2, Decimal("9.99"))]
    assert embedded.rows("SELECT total FROM bills ORDER BY ts") == [(1,), (2,), (4,)]
    assert embedded.rows("SELECT total FROM bills_adjustments ORDER BY booked_at") == [(8,), (16,)]
    assert embedded.rows("SELECT * FROM areas ORDER BY area") == [("north", 5), ("south", 3)]
    assert embedded.rows("SELECT * FROM busiest") == [(5,)]
    assert embedded.verify() == []
