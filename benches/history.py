"""What `history: true` costs on lineitem, in time and in space. The versions are checked against the source."""

from decimal import Decimal

import lineitem
from loads import Bench, change, config, source_totals
from measure import Measured, Project, expect, measure, middle
from servers import serve

QUIET_RUNS = 20


def megabytes(project: Project) -> float:
    return sum(file.stat().st_size for file in (project.folder / "data").glob("warehouse.*")) / 1e6


def history(bench: Bench) -> None:
    with serve("postgres", bench.work) as server:
        table = lineitem.ensure(server, 1)
        change(server, table, 0)
        projects = [
            Project(bench.binary, bench.work / name, config(server.odbc(), table, load="incremental", cursor="updated_at", history=is_on))
            for name, is_on in [("plain", False), ("history", True)]
        ]

        def show(step: str, rounds: list[list[Measured]]) -> None:
            plain, kept = (middle(runs) for runs in zip(*rounds, strict=True))
            sizes = " and ".join(f"{megabytes(project):.1f} MB" for project in projects)
            print(f"{step}: {plain} without history; {kept} with it, {kept.seconds / plain.seconds - 1:+.0%}; files of {sizes}")

        def both(updated: int) -> list[Measured]:
            runs = [project.run("run") for project in projects]
            expect("updated", [run.report["updated"] for run in runs], [updated, updated])
            return runs

        show("first load", [both(0)])
        first, kept = source_totals(server, table), projects[1]
        [loaded] = kept.query("SELECT now()")
        changes, rounds = 0, []
        for _ in range(bench.repeats):
            rows = change(server, table, 0.001)
            changes += rows
            rounds.append(both(rows))
        show(f"{bench.repeats} runs with 0.1% of the rows changed, {changes:,} in all", rounds)
        show(f"{QUIET_RUNS} runs with nothing changed", [both(0) for _ in range(QUIET_RUNS)])

        expect("ended versions", kept.query("SELECT count(_valid_to) FROM t__history"), [str(changes)])
        for moment, totals in [(f"'{loaded}'", first), ("now()", source_totals(server, table))]:
            expect("totals", [Decimal(cell) for cell in kept.query(lineitem.totals(f"t__as_of({moment})"))], totals)
        for relation in ["t", f"t__as_of('{loaded}')"]:
            print(f"totals of {relation}: {measure([str(bench.binary), 'query', lineitem.totals(relation)], kept.folder)}")
