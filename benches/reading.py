"""connectorx reads a million rows of lineitem, from PostgreSQL and from the endpoint by turns."""

import json
import statistics
import subprocess
import time
from typing import Any

import connectorx
import lineitem
from loads import Bench, config
from measure import expect
from servers import serve

ROWS = 1_000_000
TABLE = "lineitem_million"


def reading(bench: Bench) -> None:
    with serve("postgres", bench.work) as server:
        if not server.sql(f"SELECT to_regclass('{TABLE}')"):
            server.sql(f"CREATE TABLE {TABLE} AS SELECT {lineitem.NAMES} FROM {lineitem.ensure(server, 1)} LIMIT {ROWS}")
            server.sql(f"VACUUM ANALYZE {TABLE}")
        project = bench.project(server.odbc(), TABLE)
        project.configure({**config(server.odbc(), TABLE), "serve": {"http": "127.0.0.1:0", "postgres": "127.0.0.1:0"}})
        project.run("run")
        data = project.folder / "data"
        with subprocess.Popen([bench.binary, "serve"], cwd=project.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                while not (data / "serve.json").exists():
                    expect("the exit code of serve", process.poll(), None)
                    time.sleep(0.1)
                address, token = json.loads((data / "serve.json").read_text())["postgres"], (data / "token").read_text().strip()
                compare(f"postgresql://postgres@127.0.0.1:{server.port}/postgres", f"postgresql://bench:{token}@{address}/warehouse", bench.repeats)
            finally:
                process.terminate()


def compare(postgres: str, endpoint: str, repeats: int) -> None:
    # PostgreSQL pads a CHAR, and a load does not.
    padded = [name for name, kind in lineitem.COLUMNS.items() if kind.startswith("CHAR")]
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(repeats):
        theirs, ours = read(postgres, TABLE, times[0]), read(endpoint, "t", times[1])
        expect("rows", ours.num_rows, ROWS)
        theirs, ours = (table.drop_columns(padded).sort_by([(key, "ascending") for key in lineitem.KEY]) for table in (theirs, ours))
        expect("equal values", ours.equals(theirs), True)
    their_time, our_time = map(statistics.median, times)
    print(f"connectorx reads {ROWS:,} rows: {their_time:.2f} s from PostgreSQL, {our_time:.2f} s from mirrorpond, {our_time / their_time:.2f} times")


def read(url: str, table: str, times: list[float]) -> Any:
    started = time.perf_counter()
    rows = connectorx.read_sql(url, f"SELECT {lineitem.NAMES} FROM {table}", return_type="arrow")
    times.append(time.perf_counter() - started)
    return rows
