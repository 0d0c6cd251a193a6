"""Database servers on loopback. Their data stays in the work folder, so a second run skips the loading."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

# Neither server runs as root.
OWNER = 65534 if os.geteuid() == 0 else None


@dataclass
class Server:
    kind: str
    port: int
    # Another of PostgreSQL's databases than the usual one.
    other: str | None = None

    def odbc(self, port: int | None = None) -> str:
        driver, user = ("PostgreSQL", "postgres") if self.kind == "postgres" else ("MariaDB", "root")
        return f"Driver={{{driver} Unicode}};Server=127.0.0.1;Port={port or self.port};Database={self.database};UID={user}"

    @property
    def database(self) -> str:
        return self.other or ("postgres" if self.kind == "postgres" else "test")

    def sql(self, statement: str, stdin: IO[bytes] | None = None) -> str:
        """Runs a statement, and gives its rows with tabs between the cells."""
        if self.kind == "postgres":
            client = ["psql", "-XqAt", "-F", "\t", "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", "-d", self.database, "-c"]
        else:
            client = ["mariadb", "--no-defaults", "-NB", "--local-infile", "-h", "127.0.0.1", f"-P{self.port}"]
            client += ["-uroot", self.database, "-e"]
        done = subprocess.run([*client, statement], stdin=stdin, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()


def program(name: str) -> str:
    """Debian keeps the servers' programs off the path."""
    folders = [*sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True), os.environ["PATH"], "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders)) or name


@contextlib.contextmanager
def serve(kind: str, work: Path) -> Iterator[Server]:
    """PostgreSQL keeps its default memory settings; MariaDB's buffer pool is raised to hold the table."""
    home = work / kind
    home.mkdir(exist_ok=True)
    if OWNER:
        os.chown(home, OWNER, OWNER)
    with socket.create_server(("127.0.0.1", 0)) as free:
        server = Server(kind, free.getsockname()[1])
    data = home / "data"
    if kind == "postgres":
        create = [program("initdb"), "-D", str(data), "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C"]
        start = [program("postgres"), "-D", str(data), "-p", str(server.port), "-h", "127.0.0.1", "-k", ""]
        start += ["-c", "fsync=off", "-c", "wal_level=minimal", "-c", "max_wal_senders=0", "-c", "autovacuum=off"]
    else:
        options = ["--no-defaults", f"--datadir={data}"]
        create = [program("mariadb-install-db"), *options, "--auth-root-authentication-method=normal"]
        start = [program("mariadbd"), *options, f"--port={server.port}", "--bind-address=127.0.0.1"]
        start += [f"--socket={home}/socket", "--innodb-buffer-pool-size=2G", "--innodb-flush-log-at-trx-commit=0"]
    with open(home / "log", "w") as log:
        if not data.exists():
            subprocess.run(create, cwd=home, user=OWNER, stdout=log, stderr=log, check=True)
        with subprocess.Popen(start, cwd=home, user=OWNER, stdout=log, stderr=log) as process:
            try:
                while not answers(server):
                    if process.poll() is not None:
                        raise RuntimeError(f"{kind} did not start; see {log.name}")
                    time.sleep(0.2)
                yield server
            finally:
                process.send_signal(signal.SIGINT if kind == "postgres" else signal.SIGTERM)


def answers(server: Server) -> bool:
    try:
        return server.sql("SELECT 1") == "1"
    except RuntimeError:
        return False
