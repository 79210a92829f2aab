"""Hourly files of call records, some of them late, and their five-minute rollup."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, sql
from benchmarks.workloads.contenders import execute

START = datetime(2026, 1, 5)
ROWS_AN_HOUR = 500_000
GEOGRAPHIES = 300
LATEST_HOURS = 48
# Of 72 files, the 68th warms the caches and the last four are timed.
HISTORY, ROUNDS = 67, 4

COLUMNS = {
    "id": "bigint",
    "call_ts": "timestamp",
    "geo_id": "int",
    "cust_id": "smallint",
    "vend_id": "smallint",
    "cust_rel_id": "smallint",
    "vend_rel_id": "smallint",
    "rte": "tinyint",
    "cnct": "tinyint",
    "early_event": "tinyint",
    "duration": "double",
    "i_pdd": "bigint",
    "e_pdd": "bigint",
}
_BY = ["geo_id", "cust_id", "vend_id"]
_MEASURES = {
    "cnt": "count(*)",
    "sum_cnct": "sum(cnct)",
    "sum_ee": "sum(early_event)",
    "sum_rte": "sum(rte)",
    "max_rte": "max(rte)",
    "sum_dur": "sum(duration)",
    "sum_ipdd": "sum(i_pdd)",
    "sum_epdd": "sum(e_pdd)",
}
ROLLUP = {
    "by": _BY,
    "measures": _MEASURES,
    "types": {name: COLUMNS[name] for name in ("call_ts", *_BY)}
    | dict.fromkeys(_MEASURES, "bigint")
    | {"max_rte": "tinyint", "sum_dur": "double"},
}


@dataclass(frozen=True)
class Calls:
    bench: Bench
    lateness: str
    """`bursts` or `scatter`."""

    def file(self, hour: int) -> Path:
        def write(file: Path) -> None:
            shape = {
                "rows": self.bench.scaled(ROWS_AN_HOUR),
                "geographies": self.bench.scaled(GEOGRAPHIES),
                "bursts": self.lateness == "bursts",
            }
            execute(sql("rollup/generate_calls", start=START, hour=hour, file=file, **shape))

        return self.bench.data(f"calls-{self.lateness}", f"{hour:04}.csv", write)

    def before(self, hour: int) -> list[Path]:
        return [self.file(each) for each in range(hour)]

    def describe(self, history: int) -> str:
        rows = self.bench.scaled(ROWS_AN_HOUR)
        return f"an hour of {rows:,} calls onto {history} hours, lateness in {self.lateness}"


def start_of(hour: int) -> datetime:
    return START + timedelta(hours=hour)


def pipeline(landing: Path, pattern: str = "*.csv") -> dict[str, Any]:
    fact = {
        "kind": "events",
        "source": {"files": str(landing / pattern)},
        "columns": COLUMNS,
        "time": "call_ts",
        "key": ["id", "call_ts"],
    }
    summary = {
        "kind": "rollup",
        "from": "cdr_fact",
        "every": "5m",
        "by": _BY,
        "measures": _MEASURES,
    }
    return {"tables": {"cdr_fact": fact, "cdr_summary": summary}}


def statements(template: str, /, **parameters: object) -> str:
    """A template that is also given the calls' `columns` and their `rollup`."""
    return sql(template, columns=COLUMNS, rollup=ROLLUP, **parameters)


def select_summary(table: str = "cdr_summary") -> str:
    return statements("rollup/select_summary", table=table)
