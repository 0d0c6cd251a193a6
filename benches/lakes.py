"""Publishing to Delta Lake: time, bytes, many sites and many versions. `deltalake` reads every result back."""

import json
import shutil
import sqlite3
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import lineitem
from deltalake import DeltaTable
from loads import Bench, change, config, source_totals
from measure import Measured, Project, expect, middle
from s3_server import serve_s3
from servers import Server, serve

SITES = [8, 50]
PUBLISHES = 500
# The key has gaps, so that there are about as many rows as keys up to this one.
LAST_KEYS = {"6 million": 6_000_000, "1 million": 1_000_000}


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def change_newest(server: Server, table: str, last_key: int) -> None:
    """A twentieth of the newest 2%."""
    later = f"(SELECT max(updated_at) FROM {table}) + INTERVAL '1 hour'"
    update = f"UPDATE {table} SET l_quantity = l_quantity + 1, updated_at = {later}"
    newest = f"l_orderkey BETWEEN {last_key * 98 // 100} AND {last_key} AND random() < 0.05"
    server.sql(f"{update} WHERE {newest}")


def publishing(bench: Bench) -> None:
    with serve("postgres", bench.work) as server:
        table = lineitem.ensure(server, 1)
        for size, last_key in LAST_KEYS.items():
            print(f"{size} rows")
            publish_lineitem(bench, server, table, last_key)


def publish_lineitem(bench: Bench, server: Server, table: str, last_key: int) -> None:
    lake, rows = bench.work / "lake", f"l_orderkey <= {last_key}"
    settings = config(server.odbc(), table, load="incremental", cursor="updated_at", where=rows)
    project = Project(bench.binary, bench.work / "project", settings | {"lakes": {"hq": {"delta": str(lake), "site": "north"}}})
    project.run("run")

    def first() -> Measured:
        shutil.rmtree(lake, ignore_errors=True)
        return project.run("publish", "--force")

    def export() -> Measured:
        shutil.rmtree(project.folder / "exported", ignore_errors=True)
        return project.run("export", "exported")

    def check() -> None:
        files = f"read_parquet({DeltaTable(lake / 'main/t').file_uris()})"
        found = [Decimal(cell) for cell in duckdb.sql(lineitem.totals(files)).fetchall()[0]]
        expect("totals", found, source_totals(server, f"{table} WHERE {rows}"))

    rounds = [(export(), first()) for _ in range(bench.repeats)]
    exported, published = (middle(runs) for runs in zip(*rounds, strict=True))
    whole, files = folder_bytes(lake), len(DeltaTable(lake / "main/t").file_uris())
    print(f"  export: {exported}, {folder_bytes(project.folder / 'exported') / 1e6:.0f} MB on disk")
    print(f"  first publish: {published}, {published.seconds / exported.seconds:.2f} times the export; {whole / 1e6:.0f} MB in {files} files")
    print(f"  nothing changed: {project.run('publish')}, {folder_bytes(lake) - whole} bytes")
    check()
    for where in ["among the newest 2%", "scattered"]:
        if where == "scattered":
            change(server, table, 0.001)
        else:
            change_newest(server, table, last_key)
        updated, before = project.run("run").report["updated"], folder_bytes(lake)
        measured = project.run("publish")
        print(f"  {updated:,} rows changed, {where}: {measured}, {(folder_bytes(lake) - before) / whole:.1%} of the first publish's bytes")
        check()


def shop(bench: Bench, site: str, lake: dict[str, Any]) -> Project:
    flow = {"source": "shop", "table": "t", "key": "id", "load": "incremental", "cursor": "id"}
    settings = {"sources": {"shop": {"sqlite": "shop.db"}}, "flows": {"t": flow}, "lakes": {"hq": {"site": site, **lake}}}
    return Project(bench.binary, bench.work / f"site-{site}", settings)


def sell(project: Project, rows: int) -> None:
    with closing(sqlite3.connect(project.folder / "shop.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS t(id INTEGER PRIMARY KEY, amount INTEGER, note TEXT)")
        database.executemany("INSERT INTO t VALUES (NULL, ?, hex(randomblob(8)))", [[number] for number in range(rows)])
    subprocess.run([project.binary, "run"], cwd=project.folder, stdout=subprocess.DEVNULL, check=True)


def many_sites(bench: Bench) -> None:
    with serve_s3(bench.work) as options:
        # The server takes some seconds over its first write.
        first = shop(bench, "first", {"delta": "s3://lake/first", "options": options})
        sell(first, 1)
        first.run("publish")
        for count in SITES:
            lake = {"delta": f"s3://lake/{count}", "options": options}
            sites = [shop(bench, f"s{number}", lake) for number in range(count)]
            for number, step in enumerate(["first publish", "second publish"], 1):
                for site in sites:
                    sell(site, 1_000)
                started = time.perf_counter()
                with ThreadPoolExecutor(count) as pool:
                    printed = list(pool.map(lambda site: subprocess.check_output([site.binary, "publish", "--json"], cwd=site.folder), sites))
                seconds, retries = time.perf_counter() - started, [json.loads(line)["retries"] for line in printed]
                table = DeltaTable(f"{lake['delta']}/main/t", storage_options=options)
                by_site = table.to_pyarrow_table().group_by("_site").aggregate([("id", "count")])
                expect("rows of each site", by_site["id_count"].to_pylist(), [1_000 * number] * count)
                expect("version", table.version(), count * number - 1)
                print(f"{count} sites at once, {step}: {seconds:.1f} s; {sum(retries)} retries, at most {max(retries)} for one site")


def aging(bench: Bench) -> None:
    """A publish stands for an hour, so `retain` is what 168 of them take."""
    lake = bench.work / "lake"
    shutil.rmtree(lake, ignore_errors=True)
    site = shop(bench, "north", {"delta": str(lake)})
    sell(site, 200_000)
    settings, times = json.loads((site.folder / "mirrorpond.yaml").read_text()), []
    for number in range(1, PUBLISHES + 1):
        times.append(time.perf_counter())
        if number > 168:
            settings["lakes"]["hq"]["retain"] = f"{times[-1] - times[-169]:.0f}s"
            site.configure(settings)
        sell(site, 1_000)
        publish = site.run("publish")
        if number in [1, 200, PUBLISHES]:
            opening = []
            for _ in range(5):
                started = time.perf_counter()
                files = DeltaTable(lake / "main/t").file_uris()
                opening.append(time.perf_counter() - started)
            expect("rows", duckdb.sql(f"SELECT count(DISTINCT id) FROM read_parquet({files})").fetchall(), [(200_000 + 1_000 * number,)])
            stored, log = (len(list(lake.glob(f"main/t/{folder}/*"))) for folder in ["_site=north", "_delta_log"])
            opens = f"opens in {statistics.median(opening) * 1000:.0f} ms"
            print(f"publish {number}: {publish}; {len(files)} live files of {stored}, {log} files in the log; {opens}")
