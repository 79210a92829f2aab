"""Whole queries give the same rows, under the same names, on both engines."""

from datetime import datetime
from decimal import Decimal as D

import pytest

from retally.errors import PipelineError
from retally.pipeline.sql import translate_query

T = datetime.fromisoformat
TABLES = {
    "calls": {"ts": "timestamp", "geo": "int", "n": "tinyint", "big": "bigint", "text": "string"},
    "places": {"npa": "string", "geo": "int", "rate": "decimal(4,2)"},
}
ROWS = {
    "calls": [
        (T("2017-04-27 18:05"), 1, 100, 2**63 - 1, "a,b"),
        (T("2017-04-27 18:55"), 1, 127, 1, "c"),
        (T("2017-04-27 19:00"), 2, None, 0, None),
    ],
    "places": [("907", 1, D("0.25")), ("403", 2, None)],
}
QUERIES = {
    """select timemachine(s.ts, 60, 0), g.npa, sum(n) as Total, sum(s.n)/(count(*)-2)
       from calls s inner join places g on s.geo = g.geo
       where s.ts < timemachine(current_timestamp, 60, -24) and g.npa = '907'
         and timemachine(s.ts, 60, 0) = '2017-04-27 18:00:00'
       group by timemachine(s.ts, 60, 0), g.npa order by total desc; -- a report""": [
        (T("2017-04-27 18:00"), "907", 227, None)
    ],
    "SELECT n FROM calls ORDER BY n": [(100,), (127,), (None,)],
    "SELECT n * n AS n FROM calls ORDER BY calls.n DESC LIMIT 2": [(None,), (16129,)],
    "SELECT text FROM calls ORDER BY -n NULLS FIRST": [(None,), ("c",), ("a,b",)],
    "SELECT DISTINCT geo + 1 FROM calls ORDER BY geo + 1 DESC": [(3,), (2,)],
    "SELECT geo * 2 AS k, avg(n) FROM calls GROUP BY 1 HAVING k > 0 ORDER BY 2": [
        *((2, 113.5), (4, None))
    ],
    "SELECT (big - 1) - 1 FROM calls WHERE n = 127 GROUP BY big - 1": [(-1,)],
    "SELECT geo FROM calls GROUP BY geo HAVING count(*) > 0 ORDER BY count(*), sum(n)": [
        (2,),
        (1,),
    ],
    "SELECT geo, count(*) FROM calls GROUP BY ROLLUP(geo) ORDER BY 1": [(1, 2), (2, 1), (None, 3)],
    "SELECT geo, count(*) FROM calls GROUP BY geo WITH ROLLUP ORDER BY 2": [
        (2, 1),
        (1, 2),
        (None, 3),
    ],
    "SELECT percentile(n, 0.5), count(DISTINCT geo) FROM calls": [(113.5, 2)],
    """WITH low AS (SELECT min(n) AS line FROM calls), top AS (SELECT line * line AS op FROM low)
       SELECT op AS file FROM top UNION ALL SELECT n FROM calls WHERE n > 100 ORDER BY file""": [
        *((127,), (10000,))
    ],
    "SELECT * FROM (SELECT geo, n FROM calls) JOIN places USING (geo) WHERE n = 100": [
        (1, 100, "907", D("0.25"))
    ],
    """SELECT row_number() OVER (ORDER BY n DESC) AS r, sum(n) OVER (PARTITION BY geo),
         lag(n) OVER w + 1, avg(n) OVER (ORDER BY ts ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
       FROM calls WINDOW w AS (ORDER BY ts) ORDER BY r""": [
        *((1, None, 128, 127.0), (2, 227, 101, 113.5), (3, 227, None, 100.0))
    ],
    "SELECT npa FROM places p WHERE EXISTS (SELECT 1 FROM calls WHERE geo = p.geo AND n > 0)": [
        ("907",)
    ],
    "SELECT npa FROM places WHERE geo NOT IN (SELECT geo FROM calls WHERE n * n > 9)": [("403",)],
    "SELECT n / (SELECT max(geo) FROM places) FROM calls WHERE n = 127": [(63.5,)],
    "SELECT geo FROM places p LEFT SEMI JOIN calls c ON p.geo = c.geo AND c.n > 0": [(1,)],
    "SELECT geo FROM places WHERE npa > 500": [(1,)],
    "SELECT greatest(n, geo), concat(text, 'x'), CAST(2.7 AS int) FROM calls WHERE geo = 2": [
        (None, None, 2)
    ],
    "SELECT timemachine('2017-04-17 16:26:13', 10, -1)": [(T("2017-04-17 16:10"),)],
    "SELECT NULL AS x, (SELECT count(*) FROM places) AS y FROM calls WHERE n = 100": [(None, 2)],
    "(SELECT geo FROM calls ORDER BY geo LIMIT 1) UNION SELECT geo FROM places ORDER BY 1": [
        *((1,), (2,))
    ],
    "SELECT a.n FROM calls a JOIN calls b ON a.geo = b.geo AND a.ts < b.ts": [(100,)],
    "SELECT geo, count(*) FROM calls GROUP BY geo GROUPING SETS ((geo), ()) ORDER BY 2": [
        *((2, 1), (1, 2), (None, 3))
    ],
    "SELECT sum(sum(n)) OVER () FROM calls GROUP BY geo": [(227,), (227,)],
    "SELECT geo FROM (SELECT 3 AS geo) x FULL JOIN places USING (geo) ORDER BY geo": [
        *((1,), (2,), (3,))
    ],
    "SELECT p.*, 1 FROM places p ORDER BY 2 LIMIT 1": [("907", 1, D("0.25"), 1)],
    # Outside the subset.
    "SELECT (SELECT max(geo * 3) FROM places) & n FROM calls WHERE n = 100": [(4,)],
    "SELECT size(collect_set(geo)), max(get_json_object('{\"a\": \"x\"}', '$.a')) FROM calls": [
        (2, "x")
    ],
    "SELECT CAST(n / 8 AS string), reverse(text) FROM calls WHERE n = 100": [("12.5", "b,a")],
    "SELECT regexp_extract(text, '(.),', 1), text RLIKE '^a', n & 4 FROM calls WHERE n = 100": [
        ("a", True, 4)
    ],
    "SELECT if(size(split(text, ',')) > 1, split(text, ',')[1], NULL) FROM calls ORDER BY 1": [
        *(("b",), (None,), (None,))
    ],
    "SELECT stddev_pop(n), sum(DISTINCT geo) / 0 FROM calls": [(13.5, None)],
    "SELECT x FROM calls LATERAL VIEW explode(split(text, ',')) l AS x ORDER BY x": [
        *(("a",), ("b",), ("c",))
    ],
}


@pytest.fixture(scope="module")
def warehouse(engine):
    for table, columns in TABLES.items():
        engine.create(table, columns, ROWS[table])
    return engine


@pytest.mark.parametrize("text", QUERIES, ids=lambda text: " ".join(text.split())[:50])
def test_rows_names_and_types(warehouse, text):
    query = translate_query(text, TABLES, warehouse.dialect, warehouse.database, strict=True)
    assert warehouse.rows(query.sql) == QUERIES[text]
    stored = warehouse.types(query.sql)
    assert list(stored) == list(query.columns)
    assert {
        name: t for name, t in query.columns.items() if t not in ("unknown", stored[name])
    } == {}


def test_a_sum_does_not_wrap(warehouse):
    query = translate_query("SELECT sum(big) FROM calls", TABLES, warehouse.dialect)
    with pytest.raises(warehouse.error, match=r"(?i)overflow"):
        warehouse.rows(query.sql)


def test_the_tables_that_are_read():
    text = "WITH calls AS (SELECT * FROM places) SELECT geo FROM calls, a__store, other.t"
    query = translate_query(text, TABLES, "hive", "db")
    assert query.tables == {"places"}
    assert "`db`.`places`" in query.sql
    assert "`db`.`calls`" not in query.sql


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DROP TABLE calls", "read-only"),
        ("SET a=b", "read-only"),
        ("SHOW TABLES", "read-only"),
        ("WITH c AS (SELECT 1) INSERT INTO calls SELECT * FROM c", "read-only"),
        ("SELECT * INTO copy FROM calls", "read-only"),
        ("SELECT 1; SELECT 2", "one expression or query"),
        ("SELECT * FROM read_csv('a.csv')", "only tables"),
        ("SELECT * FROM calls, LATERAL read_text('a')", "only tables"),
        ("SELECT * FROM 'a.csv'", "only tables|syntax"),
        ("SELECT * FROM `data/a.csv`", "only tables"),
        ("SELECT * FROM a.csv", "only tables"),
        ("SELECT TRANSFORM(n) USING 'cat' FROM calls", "TRANSFORM"),
        ("SELECT Reflect('java.lang.Math', 'abs', 1)", r"reflect\(\)"),
        ("SELECT * EXCEPT (n) FROM calls", "not Hive SQL"),
        ("SELECT sum(n) FILTER (WHERE n > 0) FROM calls", "not Hive SQL"),
        ("SELECT * FROM cals", "nearest is 'calls'"),
        ("SELECT 1 FROM places WHERE geo IN (SELECT gio FROM calls)", "nearest is 'geo'"),
        ("SELECT c.n FROM calls", "unknown table 'c'"),
        ("SELECT * FROM calls, places", "two columns are named 'geo'"),
        ("SELECT n FROM calls ORDER BY 2", "no column number 2"),
        ("SELECT timemachine(ts, 5) FROM calls", "cannot take 2"),
    ],
)
@pytest.mark.parametrize("dialect", ["duckdb", "hive"])
def test_refusals(text, message, dialect):
    with pytest.raises(PipelineError, match=message):
        translate_query(text, TABLES, dialect, strict=True)
