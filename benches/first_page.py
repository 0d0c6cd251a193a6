"""The console's first page in Chromium with 1,000 flows: the first paint, and what an update costs."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from typing import Any

from loads import Bench
from measure import Project, expect

SOURCES = 10
TABLES = 100
UPDATES = 10
Driver = Callable[[str, dict[str, Any]], Any]

# Runs before the page's own scripts. The timer fires once the frame has been drawn.
WATCH = """window.painted = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector('.verdict')) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {childList: true, subtree: true}))"""
UPDATE = """import('/assets/live.js').then(({listen, refreshNow}) => new Promise((resolve) => {
    const stop = listen(() => (stop(), requestAnimationFrame(() => setTimeout(resolve))));
    refreshNow();
})).then(() => performance.getEntriesByType('resource').findLast((entry) => entry.name.includes('/status')).duration)"""


def post(url: str, body: dict[str, Any], method: str = "POST") -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["value"]


@contextlib.contextmanager
def started(command: list[str], project: Project, pattern: str) -> Iterator[str]:
    """Gives what `pattern` finds in the program's output, once it has printed that."""
    log = project.folder / f"{os.path.basename(command[0])}.log"
    with log.open("w") as output, subprocess.Popen(command, cwd=project.folder, stdout=output, stderr=output) as process:
        try:
            while not (found := re.search(pattern, log.read_text())):
                expect(f"{command[0]} ended", process.poll(), None)
                time.sleep(0.1)
            yield found[1]
        finally:
            process.terminate()


@contextlib.contextmanager
def chromium(project: Project) -> Iterator[Driver]:
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--window-size=1280,1000"]
    options = {"binary": shutil.which("chromium"), "args": flags + ["--no-sandbox"] * (os.geteuid() == 0)}
    with started(["chromedriver", "--port=0"], project, r"successfully on port (\d+)\.") as port:
        url = f"http://127.0.0.1:{port}/session"
        url += "/" + post(url, {"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}})["sessionId"]
        try:
            yield lambda path, body: post(url + path, body)
        finally:
            post(url, {}, "DELETE")


def loaded_project(bench: Bench) -> Project:
    branches = [f"branch{number}" for number in range(SOURCES)]
    config = {
        "sources": {branch: {"sqlite": f"{branch}.db"} for branch in branches},
        "mirrors": {"erp": {"sources": branches}},
        "serve": {"http": "127.0.0.1:0", "postgres": "127.0.0.1:0"},
    }
    project = Project(bench.binary, bench.work / "project", config)
    script = "".join(f"CREATE TABLE t{number}(id INTEGER PRIMARY KEY); INSERT INTO t{number} VALUES (1);" for number in range(TABLES))
    for branch in branches:
        with contextlib.closing(sqlite3.connect(project.folder / f"{branch}.db")) as source:
            source.executescript(f"BEGIN; {script} COMMIT")
    project.run("run")
    return project


def time_in_chromium(project: Project, repeats: int) -> None:
    with started([str(project.binary), "serve"], project, r"(http://\S+token=\w+)\s") as link, chromium(project) as driver:

        def evaluate(expression: str) -> Any:
            return driver("/execute/sync", {"script": f"return {expression}", "args": []})

        def devtools(command: str, **params: object) -> Any:
            return driver("/goog/cdp/execute", {"cmd": command, "params": params})

        def busy_ms() -> float:
            metrics = devtools("Performance.getMetrics")["metrics"]
            return next(1000 * float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")

        def reload() -> float:
            driver("/refresh", {})
            return float(evaluate("painted"))

        def updates(what: str) -> None:
            before = busy_ms()
            answer = statistics.median(evaluate(UPDATE) for _ in range(UPDATES))
            print(f"an update, {what}: answered in {answer:.0f} ms, then {(busy_ms() - before) / UPDATES:.0f} ms of the page's time")

        devtools("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
        driver("/url", {"url": link})
        print(f"first paint, just after serve has started: {evaluate('painted'):.0f} ms")
        print(f"first paint, later: {statistics.median(reload() for _ in range(repeats)):.0f} ms")
        expect("the verdict", evaluate("document.querySelector('.verdict h2').textContent"), f"All {SOURCES * TABLES:,} flows are healthy")
        devtools("Performance.enable")
        updates("groups closed")
        groups = "&".join(f"{key}=erp+/+branch{number}" for number in range(SOURCES) for key in ("open", "whole"))
        driver("/url", {"url": f"{evaluate('location.origin')}/#/flows?{groups}"})
        evaluate(UPDATE)
        expect("rows", evaluate("document.querySelectorAll('tr[data-key]').length"), SOURCES * TABLES)
        updates("every row shown")


def console(bench: Bench) -> None:
    time_in_chromium(loaded_project(bench), bench.repeats)
