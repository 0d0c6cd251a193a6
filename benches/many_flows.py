"""Hundreds and thousands of flows with nothing to do, written out and as a mirror, beside an older binary."""

import json
from pathlib import Path
from typing import Any

from loads import Bench
from measure import Measured, Project, expect, middle
from servers import Server, serve

FEW, MANY = 300, 3000
ROWS = 100
COMMANDS = ("run", "status", "check")
LOAD = {"key": "id", "load": "incremental", "cursor": "updated_at"}


def ensure(server: Server, count: int) -> None:
    """A database for each size, so that neither pays for the other's catalog."""
    if server.sql(f"SELECT 1 FROM pg_database WHERE datname = 'erp{count}'"):
        return
    server.sql("DROP DATABASE IF EXISTS unfinished")
    server.sql("CREATE DATABASE unfinished")
    Server(server.kind, server.port, "unfinished").sql(f"""DO $$ BEGIN FOR n IN 1..{count} LOOP
        EXECUTE format('CREATE TABLE t%1$s (id int PRIMARY KEY, name text, price numeric(12, 2), updated_at timestamp NOT NULL);
            CREATE INDEX ON t%1$s (updated_at);
            INSERT INTO t%1$s SELECT g, md5(g::text), g, date ''2026-01-01'' + g * interval ''1 hour'' FROM generate_series(1, {ROWS}) g', n);
        COMMIT; END LOOP; END $$""")
    server.sql(f"ALTER DATABASE unfinished RENAME TO erp{count}")


def config(server: Server, count: int, form: str) -> dict[str, Any]:
    sources = {"sources": {"erp": {"odbc": Server(server.kind, server.port, f"erp{count}").odbc()}}}
    if form == "mirror":
        return sources | {"mirrors": {"all": {"sources": ["erp"], "each": LOAD}}}
    return sources | {"flows": {f"t{n}": {"source": "erp", "table": f"t{n}", **LOAD} for n in range(1, count + 1)}}


def reports(measured: Measured) -> list[dict[str, Any]]:
    return [json.loads(line) for line in measured.output.splitlines()]


def loaded(binary: Path, folder: Path, settings: dict[str, Any], count: int) -> Project:
    project = Project(binary, folder, settings)
    expect("rows loaded", sum(run.get("inserted", 0) for run in reports(project.run("run"))), count * ROWS)
    return project


def timed(project: Project, command: str, count: int) -> Measured:
    measured = project.run(command)
    if command == "run":
        runs = [(run["mode"], run["status"], run["inserted"] + run["updated"]) for run in reports(measured)]
        expect("quiet runs", runs, [("incremental", "success", 0)] * count)
    return measured


def many_flows(bench: Bench) -> None:
    cases = [("new", bench.binary, form, count) for form in ("flows", "mirror") for count in (FEW, MANY)]
    cases += [("older", bench.older, "flows", FEW)] if bench.older else []
    with serve("postgres", bench.work) as server:
        projects = {}
        for age, binary, form, count in cases:
            ensure(server, count)
            projects[age, form, count] = loaded(binary, bench.work / f"{age}-{form}-{count}", config(server, count, form), count)
        for command in COMMANDS:
            # In turns, so that a change in the machine's speed meets all of them alike.
            rounds = [{case: timed(project, command, case[2]) for case, project in projects.items()} for _ in range(bench.repeats)]
            times = {case: middle([once[case] for once in rounds]) for case in projects}
            older = times.get(("older", "flows", FEW))
            if older:
                print(f"{command}, older binary: {FEW} flows: {older}")
            for form in ("flows", "mirror"):
                few, many = times["new", form, FEW], times["new", form, MANY]
                share = f", {few.seconds / older.seconds:.2f} of the older binary's time" if older else ""
                print(f"{command}, {form}: {FEW}: {few}{share}; {MANY}: {many}, {many.seconds / few.seconds:.1f} times as long")
