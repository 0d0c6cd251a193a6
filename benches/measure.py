"""Timing a command and watching its memory."""

import contextlib
import json
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


@dataclass
class Measured:
    seconds: float
    megabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"

    @property
    def report(self) -> dict[str, Any]:
        """The last line of a mirrorpond command's `--json`."""
        report: dict[str, Any] = json.loads(self.output.splitlines()[-1])
        return report


def family(pid: int) -> list[Any]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def measure(command: list[str], cwd: Path) -> Measured:
    """Memory is the highest sum of the resident sizes of the process and its children, sampled every 100 ms."""
    peak = 0
    ended = threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not ended.wait(0.1):
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in family(pid)))

    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, stdout=output)
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        process.wait()
        ended.set()
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read()
    if process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{printed}")
    return Measured(seconds, peak / 1e6, printed)


def middle(runs: Sequence[Measured]) -> Measured:
    """The median time, with the highest memory."""
    return Measured(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def median(repeats: int, once: Callable[[], Measured]) -> Measured:
    return middle([once() for _ in range(repeats)])


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise RuntimeError(f"{what}: found {found}, expected {expected}")


class Project:
    """A fresh mirrorpond project in the work folder."""

    def __init__(self, binary: Path, folder: Path, config: dict[str, Any]) -> None:
        self.binary, self.folder = binary, folder
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.configure(config)

    def configure(self, config: dict[str, Any]) -> None:
        (self.folder / "mirrorpond.yaml").write_text(json.dumps(config, indent=1))

    def run(self, *arguments: str) -> Measured:
        return measure([str(self.binary), "--json", *arguments], self.folder)

    def query(self, sql: str) -> list[str]:
        """The cells of a query's only row."""
        command = [str(self.binary), "query", "--format", "csv", sql]
        return subprocess.check_output(command, cwd=self.folder, text=True).splitlines()[1].split(",")
