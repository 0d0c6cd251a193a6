"""A CSV file of 1 GB, against DuckDB's own reader."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import lineitem
from loads import Bench, check
from measure import Measured, Project, measure, middle

SCALE = "1.35"


def csv_file(bench: Bench) -> None:
    file, peer = bench.work / "lineitem.csv", bench.work / "peer"
    if not file.exists():
        with file.with_suffix(".part").open("wb") as part:
            generator = Path(sys.executable).with_name("tpchgen-cli")
            subprocess.run([generator, "csv", f"-s{SCALE}", "-Tlineitem", "--stdout"], stdout=part, check=True)
        file.with_suffix(".part").rename(file)

    def one_round() -> tuple[Measured, Measured]:
        shutil.rmtree(peer, ignore_errors=True)
        peer.mkdir()
        load = "import duckdb, sys; duckdb.connect('peer.duckdb').execute('CREATE TABLE t AS FROM read_csv(?)', sys.argv[1:]).close()"
        theirs = measure([sys.executable, "-c", load, str(file)], peer)
        config = {"sources": {"drop": {"files": str(bench.work)}}, "flows": {"t": {"source": "drop", "file": file.name}}}
        project = Project(bench.binary, bench.work / "project", config)
        ours = project.run("run")
        with duckdb.connect(peer / "peer.duckdb") as warehouse:
            # DuckDB reads prices as DOUBLE, whose sums are not exact.
            exact = "(SELECT * REPLACE (l_extendedprice::DECIMAL(15,2) AS l_extendedprice, l_tax::DECIMAL(15,2) AS l_tax) FROM t)"
            check(project, list(warehouse.execute(lineitem.totals(exact)).fetchall()[0]))
        return ours, theirs

    ours, theirs = (middle(runs) for runs in zip(*(one_round() for _ in range(bench.repeats)), strict=True))
    print(f"{file.stat().st_size / 1e6:,.0f} MB of CSV, mirrorpond: {ours}")
    print(f"DuckDB's read_csv: {theirs}; mirrorpond takes {ours.seconds / theirs.seconds:.2f} times as long")
