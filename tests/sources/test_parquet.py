from datetime import datetime
from decimal import Decimal

import pytest


@pytest.fixture
def parquet(bench, tmp_path):
    def make(query):
        bench.db.execute(f"COPY ({query}) TO '{tmp_path}/made.parquet'")
        return (tmp_path / "made.parquet").read_bytes()

    return make


def test_each_file_is_checked_by_its_own_types(bench, parquet):
    files = {
        "a.parquet": parquet("SELECT 1 AS n, 1.25 AS price, 'x' AS spare"),
        "b.parquet": parquet("FROM (VALUES (2.0::double, 0.1::float), (2.5, 1)) AS t (N, price)"),
        "c.parquet": parquet("FROM (VALUES (1.255, 3), (1, 300)) AS t (price, n)"),
        "d.parquet": parquet("SELECT '4' AS n, '0.50' AS price"),
    }
    outcomes = bench.read(files, {"n": "tinyint", "price": "decimal(4,2)"})
    assert bench.rows() == [(1, Decimal("1.25")), (2, Decimal("0.1")), (4, Decimal("0.5"))]
    assert bench.bad("_file, line") == [(1, 2), (2, 1), (2, 2)]
    assert bench.bad("text")[0] == ('{"N":2.5,"price":1.0}',)
    assert outcomes[0].ignored == ["spare"]


def test_times_and_nested_values(bench, parquet):
    content = parquet(
        "SELECT TIMESTAMP '2026-01-01' AS wall, TIMESTAMPTZ '2026-01-01' AS instant,"
        " {'Point': [5, 6]} AS place UNION ALL SELECT 'infinity', NULL, NULL"
    )
    columns = {
        "wall": "timestamp",
        "instant": "timestamp",
        "depth": {"type": "int", "source": "place.point.1"},
    }
    bench.read({"a.parquet": content}, columns, {"timezone": "Asia/Tokyo"})
    assert bench.rows() == [(datetime(2025, 12, 31, 15), datetime(2026, 1, 1), 6)]
    assert "'infinity' does not fit" in bench.bad()[0][1]


def test_a_damaged_file_spares_the_others(bench, parquet):
    whole = parquet("SELECT hash(range) // 2 AS n FROM range(99)")
    files = {
        "a.parquet": whole[:-9],
        "b.parquet": whole[:4] + bytes(40) + whole[44:],
        "c.pq": whole,
    }
    cut, damaged, good = bench.read(files, {"n": "bigint"})
    assert "cut short" in cut.problem
    assert "damaged" in damaged.problem
    assert good.rows == len(bench.rows()) == 99
