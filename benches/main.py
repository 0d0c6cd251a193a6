"""Runs benchmarks by name. `benches/run` sets up all that they need."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import diffs
import drivers
import lakes
import loads
from changes import changes
from csv_file import csv_file
from first_page import console
from growth import growth
from history import history
from many_flows import many_flows
from reading import reading
from resuming import resuming
from serving import serving

BENCHMARKS: dict[str, Callable[[loads.Bench], None]] = {
    "first-load": loads.first_load,
    "resuming": resuming,
    "mariadb": loads.mariadb,
    **{kind: partial(drivers.first_load, kind) for kind in ["firebird", "virtuoso", "mysql"]},
    "csv": csv_file,
    "incremental": loads.incremental,
    "history": history,
    "many-flows": many_flows,
    "sweep": loads.sweep,
    "diff-bytes": diffs.over_the_link,
    "diff-time": diffs.on_loopback,
    "diff-slow": diffs.over_a_slow_link,
    "diff-scale": diffs.scale,
    "scale": loads.scale,
    "lake": lakes.publishing,
    "lake-sites": lakes.many_sites,
    "lake-age": lakes.aging,
    "serve": serving,
    "reading": reading,
    "console": console,
    "changes": changes,
    "growth": growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run")
    parser.add_argument("names", nargs="+", choices=[*BENCHMARKS, "all"])
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--older", type=Path, help="an earlier release's binary, for many-flows to compare with")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "mirrorpond-bench"), help="keeps the data")
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    bench = loads.Bench(arguments.binary.resolve(), arguments.work.resolve(), arguments.repeats, arguments.older and arguments.older.resolve())
    for name in BENCHMARKS if "all" in arguments.names else arguments.names:
        BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
