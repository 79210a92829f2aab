"""Times Retally against its peers, and prints a Markdown table for each comparison."""

import argparse
import pkgutil
import sys
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

import platformdirs

from benchmarks.harness import Bench
from benchmarks.harness.race import run
from benchmarks.harness.report import markdown


def main() -> int:
    """Each module of this package is a benchmark, whose `races(bench)` yields its races."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [each.name for each in modules if not each.ispkg and not each.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(known)} (default: all)")
    add("--scale", type=float, default=1.0, help="share of the full workload (default: 1)")
    add(
        "--work",
        type=Path,
        default=platformdirs.user_cache_path("retally-benchmarks"),
        help="keeps data, histories and peers between runs (default: %(default)s)",
    )
    add("--race", default="*", metavar="GLOB", help="run only the races with such a name")
    add("--only", nargs="+", default=[], metavar="CONTENDER", help="leave out the others")
    add("--fresh", action="store_true", help="prepare the contenders' histories again")
    add("--prepare", action="store_true", help="prepare data and histories, and time nothing")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    if not options.scale > 0:
        parser.error("--scale must be above 0")

    bench = Bench(
        options.work.absolute(), options.scale, options.only, options.fresh, options.prepare
    )
    right = True
    for name in options.names or known:
        for race in import_module(f"benchmarks.{name}").races(bench):
            if fnmatch(race.name, options.race) and (results := run(race, bench)):
                print(markdown(race, results), end="\n\n", flush=True)
                right &= not any(result.is_wrong for result in results)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
