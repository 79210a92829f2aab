"""File formats, log formats, measures and commands, each against hand-written SQL."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks import changes
from benchmarks.harness import Bench, Command, Race, sql
from benchmarks.workloads import calls
from benchmarks.workloads.calls import Calls, select_summary, statements
from benchmarks.workloads.contenders import deliver, execute, in_duckdb
from benchmarks.workloads.features import Feature, races_of

FIRST_HOUR = 60
LOAD_HOURS = 4
OPERATIONS = 500_000
LOGS = ("oplog", "debezium", "dms", "sqlserver", "declared")


def races(bench: Bench) -> Iterator[Race]:
    return races_of(bench, _features)


def _features(bench: Bench) -> Iterator[Feature]:
    workload = Calls(bench, "bursts")
    for extension in ("csv", "csv.gz", "jsonl", "parquet"):
        yield _format(workload, extension)
    for log in LOGS:
        yield _log(bench, log)
    yield _distinct(workload)
    yield _join(workload)
    for verb in ("verify", "rebuild"):
        yield _command(workload, verb)


def _calls(folder: Path, files: list[Path]) -> dict[str, object]:
    deliver(files, folder / "landing")
    return calls.pipeline(Path("landing"), "*")["tables"]


def _about(workload: Calls) -> str:
    return f"{workload.bench.scaled(calls.ROWS_AN_HOUR):,} calls"


def _format(workload: Calls, extension: str) -> Feature:
    def files(number: int) -> list[Path]:
        def write(file: Path) -> None:
            hour = [workload.file(FIRST_HOUR + number)]
            execute(statements("features/convert_file", files=hour, file=file))

        return [workload.bench.data("formats", f"{number}.{extension}", write)]

    def by_hand(_: Path, number: int) -> Command:
        template = "rollup/fold_file" if number else "rollup/load_history"
        return in_duckdb(statements(template, files=files(number)))

    def tables(folder: Path, number: int) -> dict[str, object]:
        return _calls(folder, files(number))

    return Feature(extension, _about(workload), tables, by_hand, select_summary())


def _log(bench: Bench, log: str) -> Feature:
    count = bench.scaled(OPERATIONS)

    def files(number: int) -> list[Path]:
        def write(file: Path) -> None:
            plain = [changes.operations(bench, count, number * count, count)]
            execute(sql("features/write_log", files=plain, file=file, **shape))

        extension = "jsonl" if log == "debezium" else "csv"
        return [bench.data(log, f"{number}.{extension}", write)]

    def tables(folder: Path, number: int) -> dict[str, object]:
        deliver(files(number), folder / "landing")
        table = changes.TABLE | {"source": {"files": "landing/*"}, "log": log}
        if log == "declared":
            table["log"] = {"sequence": ["row_id"], "op": "op"}
            table["columns"] = {"row_id": "bigint", **changes.COLUMNS}
        return {"users": table}

    def by_hand(_: Path, number: int) -> Command:
        reading = {"reader": "features/parse_log.sql", "files": files(number)}
        return in_duckdb(sql("changes/apply_operations", **reading, **shape))

    shape = {"log": log, "columns": changes.FIELDS, "own": changes.COLUMNS}
    return Feature(log, f"{count:,} operations", tables, by_hand, changes.select("users"))


def _distinct(workload: Calls) -> Feature:
    measures = {"places": "count(distinct geo_id)", "median": "percentile(e_pdd, 0.5)"}
    return _hourly("distinct", workload, {"by": ["vend_id"], "measures": measures})


def _join(workload: Calls) -> Feature:
    rows = "".join(f"{place},S{place % 50}\n" for place in range(calls.GEOGRAPHIES + 1))
    file = workload.bench.data("places", "all.csv", lambda f: f.write_text(f"geo_id,state\n{rows}"))
    measures = {"cnt": "count(*)", "connects": "sum(cnct)"}
    rollup = {"join": ["places"], "by": ["state"], "measures": measures}
    return _hourly("join", workload, rollup, file)


def _hourly(
    name: str, workload: Calls, rollup: Mapping[str, object], places: Path | None = None
) -> Feature:
    def tables(folder: Path, number: int) -> dict[str, object]:
        chosen = {"cdr_fact": _calls(folder, [workload.file(FIRST_HOUR + number)])["cdr_fact"]}
        if places:
            lookup = {"kind": "lookup", "source": {"files": str(places)}, "key": ["geo_id"]}
            chosen["places"] = lookup | {"columns": {"geo_id": "int", "state": "string"}}
        return chosen | {"hourly": {"kind": "rollup", "from": "cdr_fact", "every": "1h", **rollup}}

    def by_hand(_: Path, number: int) -> Command:
        files = [workload.file(FIRST_HOUR + number)]
        return in_duckdb(statements("features/keep_hourly", files=files, places=places))

    return Feature(name, _about(workload), tables, by_hand, "FROM hourly")


def _command(workload: Calls, verb: str) -> Feature:
    def files() -> list[Path]:
        return [workload.file(FIRST_HOUR + hour) for hour in range(LOAD_HOURS)]

    def by_hand(_: Path, number: int) -> Command:
        template = f"features/{verb}_summary" if number else "rollup/load_history"
        return in_duckdb(statements(template, files=files()))

    about = f"{LOAD_HOURS} times {_about(workload)}"
    return Feature(verb, about, lambda f, _: _calls(f, files()), by_hand, select_summary(), verb)
