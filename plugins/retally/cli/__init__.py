"""The `retally` command. Each verb imports what it needs, as start-up is much of a short run."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from retally.errors import RetallyError


def program() -> int:
    """`main`, as a whole process."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # The locale's may not hold users' text.
    gc.set_threshold(100_000)  # Collecting among the objects that imports make only takes time.
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    module, _, function = options.pop("command").partition(":")
    if options.pop("verbose", False):
        import logging

        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("retally").setLevel(logging.INFO)
    # Unwinding lets a query be cancelled and temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        getattr(import_module(f"retally.cli.{module}"), function)(**options)
        sys.stdout.flush()
    except RetallyError as error:
        print(f"retally: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"retally: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="retally", description="Rollups and change-log replay that late data cannot spoil."
    )
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")

    def verb(
        name: str, module: str, text: str, *, pipeline: bool = True
    ) -> argparse.ArgumentParser:
        added = verbs.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        added.set_defaults(command=f"{module}:{name}")
        if pipeline:
            added.add_argument("path", metavar="PIPELINE", help="the pipeline's YAML file")
            added.add_argument("-v", "--verbose", action="store_true", help="log each statement")
        return added

    def with_json(added: argparse.ArgumentParser) -> None:
        added.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    demo = verb("demo", "demo", "run the examples on late data, as Airflow DAGs", pipeline=False)
    demo.add_argument("--keep", metavar="FOLDER", help="work in this new folder, and leave it")

    up = verb("up", "up", "start Airflow on this machine, with its UI", pipeline=False)
    up.add_argument("dags", metavar="DAGS_FOLDER", nargs="?", help="by default, the examples")
    up.add_argument("--port", type=int, default=8080, help="by default 8080; 0 takes a free one")

    init = verb("init", "init", "write a pipeline and its DAG for a sample file", pipeline=False)
    init.add_argument("file", metavar="FILE", help="delimited text, JSON or Parquet")
    init.add_argument("--name", help="the pipeline's name; by default, from the file's")
    init.add_argument("--into", metavar="FOLDER", default=".", help="where to write them")
    init.add_argument("--encoding", help="by default UTF-8 or, failing that, cp1252")
    init.add_argument("--dates", choices=("dmy", "mdy"), help="how to read 03/04/2026")

    check = verb("check", "check", "validate pipeline files, without connecting", pipeline=False)
    check.add_argument("paths", metavar="PIPELINE", nargs="+")
    check.add_argument("--sql", action="store_true", help="print the statements")

    with_json(verb("run", "run", "take in what is new, and refresh every table"))

    sql = verb("sql", "ask", "run a read-only Hive SQL query")
    sql.add_argument("query", metavar="QUERY")
    sql.add_argument("--format", dest="form", choices=("table", "csv", "json"), default="table")

    aggregate = verb("aggregate", "aggregate", "answer an aggregate query, as JSON")
    aggregate.add_argument(
        "query", metavar="PATH", help="such as 'trips/avg/mpg/by/truck?from=...'"
    )

    with_json(verb("status", "ask", "show freshness, lateness, held files and what is pending"))

    verb("verify", "ask", "compare every table with a recompute")

    rebuild = verb("rebuild", "run", "recompute a table, and all downstream of it")
    rebuild.add_argument("table", metavar="TABLE", nargs="?", help="by default, every table")
    rebuild.add_argument("--from", dest="start", metavar="TIME", help="the start of the range")
    rebuild.add_argument("--to", dest="end", metavar="TIME", help="its end, which is left out")
    with_json(rebuild)
    return parser
