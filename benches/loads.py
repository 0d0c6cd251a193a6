"""Loads, sweeps and verify on lineitem. Every result is checked against the source."""

import shutil
import sys
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import lineitem
import peers
from measure import Measured, Project, expect, measure, median, middle
from relay import Relay
from servers import Server, serve


@dataclass
class Bench:
    binary: Path
    work: Path
    repeats: int
    older: Path | None = None

    def project(self, odbc: str, table: str, **flow: Any) -> Project:
        return Project(self.binary, self.work / "project", config(odbc, table, **flow))


def config(odbc: str, table: str, **flow: Any) -> dict[str, Any]:
    return {"sources": {"erp": {"odbc": odbc}}, "flows": {"t": {"source": "erp", "table": table, "key": lineitem.KEY, **flow}}}


def source_totals(server: Server, table: str) -> list[Decimal]:
    return [Decimal(cell) for cell in server.sql(lineitem.totals(table)).split("\t")]


def check(project: Project, expected: list[Decimal]) -> None:
    expect("totals", [Decimal(cell) for cell in project.query(lineitem.totals("t"))], expected)


def compare_first_loads(bench: Bench, kind: str, rivals: list[str]) -> None:
    with serve(kind, bench.work) as server:
        table = lineitem.ensure(server, 1)
        expected = source_totals(server, table)

        def ours(**settings: str) -> Measured:
            project = Project(bench.binary, bench.work / "project", config(server.odbc(), table, columns=list(lineitem.COLUMNS)) | settings)
            measured = project.run("run")
            check(project, expected)
            return measured

        def theirs(name: str) -> Measured:
            folder = bench.work / "peer"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            measured = measure([sys.executable, "-B", peers.__file__, name, kind, str(server.port), table], folder)
            with duckdb.connect(folder / peers.FILE) as warehouse:
                expect(name, list(warehouse.execute(lineitem.totals(table)).fetchall()[0]), expected)
            return measured

        # In turns, so that a change in the machine's speed meets all of them alike.
        rounds = [[ours(), *map(theirs, rivals)] for _ in range(bench.repeats)]
        own, *others = (middle(runs) for runs in zip(*rounds, strict=True))
        print(f"first load from {kind}, mirrorpond: {own}")
        print(f"the same with a memory_limit of 128MB, a single run: {ours(memory_limit='128MB')}")
        for name, rival in zip(rivals, others, strict=True):
            print(f"first load from {kind}, {name}: {rival}; mirrorpond is {rival.seconds / own.seconds:.2f} times as fast")


def first_load(bench: Bench) -> None:
    compare_first_loads(bench, "postgres", list(peers.PEERS))


def mariadb(bench: Bench) -> None:
    compare_first_loads(bench, "mariadb", ["Python arrow-odbc"])


def change(server: Server, table: str, share: float) -> int:
    """Changes that share of the rows, scattered, and one more. Gives their number."""
    later = f"(SELECT max(updated_at) FROM {table}) + INTERVAL '1 hour'"
    rows = server.sql(
        f"WITH changed AS (UPDATE {table} SET l_quantity = l_quantity + 1, updated_at = {later}"
        f" WHERE random() < {share} AND l_orderkey > 1 RETURNING 1) SELECT count(*) FROM changed"
    )
    # One row well after the rest, so that the lookback does not reread an earlier round's changes.
    server.sql(f"UPDATE {table} SET updated_at = {later} WHERE l_orderkey = 1 AND l_linenumber = 1")
    return int(rows) + 1


def incremental(bench: Bench) -> None:
    with serve("postgres", bench.work) as server:
        table = lineitem.ensure(server, 1)
        change(server, table, 0)
        project = bench.project(server.odbc(), table, load="incremental", cursor="updated_at")
        first = project.run("run")

        def changed() -> Measured:
            rows = change(server, table, 0.001)
            measured = project.run("run")
            expect("updated", measured.report["updated"], rows)
            return measured

        def unchanged() -> Measured:
            measured = project.run("run")
            expect("updated", measured.report["updated"], 0)
            return measured

        print(f"first incremental load: {first}")
        for name, once in [("0.1% of rows changed", changed), ("nothing changed", unchanged)]:
            measured = median(bench.repeats, once)
            print(f"incremental run, {name}: {measured}; {measured.seconds / first.seconds:.1%} of the first load")
        check(project, source_totals(server, table))


def sweep(bench: Bench) -> None:
    with serve("postgres", bench.work) as server:
        key = ", ".join(lineitem.KEY)
        server.sql(f"DROP TABLE IF EXISTS swept; CREATE TABLE swept AS SELECT * FROM {lineitem.ensure(server, 1)} ORDER BY {key} LIMIT 3000000")
        server.sql(f"ALTER TABLE swept ADD PRIMARY KEY ({key})")
        server.sql("VACUUM ANALYZE swept")
        project = bench.project(server.odbc(), "swept")
        project.run("run")
        relay = Relay(server.port)

        def swept(port: int, **flow: Any) -> Measured:
            server.sql(f"DELETE FROM swept WHERE ({key}) IN (SELECT {key} FROM swept TABLESAMPLE BERNOULLI (0.01) ORDER BY random() LIMIT 30)")
            project.configure(config(server.odbc(port), "swept", **flow))
            measured = project.run("sweep")
            expect("deleted", measured.report["deleted"], 30)
            return measured

        # A hand-written key query is always read whole.
        listing: dict[str, Any] = {"sweep": {"query": f"SELECT {key} FROM swept"}}
        by_summaries = median(bench.repeats, lambda: swept(server.port))
        bare = median(bench.repeats, lambda: Measured(peers.read_keys(server, "swept"), 0))
        by_list = median(bench.repeats, lambda: swept(server.port, **listing))
        swept(relay.port)
        few = relay.take()
        swept(relay.port, **listing)
        many = relay.take()
        check(project, source_totals(server, "swept"))
        print(f"sweep by the key list: {by_list}, {many / 1e6:.1f} MB sent")
        print(f"sweep by summaries: {by_summaries}, {few / 1e6:.2f} MB sent")
        print(f"only reading the key list: {bare.seconds:.2f} s")
        print(f"summaries send {few / many:.2%} of the bytes, and are {bare.seconds / by_summaries.seconds:.1f} times as fast as that")


def scale(bench: Bench) -> None:
    """The large table takes minutes, so it runs once, amid the runs of the small one."""
    steps = {"first load": "run", "second full load": "run", "sweep": "sweep", "verify": "verify"}
    with serve("postgres", bench.work) as server:
        small, large = lineitem.ensure(server, 1), lineitem.ensure(server, 10)
        expected = {table: source_totals(server, table) for table in (small, large)}

        def once(table: str) -> list[Measured]:
            project = bench.project(server.odbc(), table, columns=list(lineitem.COLUMNS))
            results = [project.run(command) for command in steps.values()]
            check(project, expected[table])
            return results

        before = [once(small) for _ in range(bench.repeats // 2)]
        tenfold = once(large)
        after = [once(small) for _ in range(bench.repeats - len(before))]
        for name, long, *runs in zip(steps, tenfold, *before, *after, strict=True):
            short, times = middle(runs), ", ".join(f"{run.seconds:.2f}" for run in runs)
            print(f"{name}: {short} (of {times}); ten times the rows: {long}, {long.seconds / short.seconds:.1f} times as long")
