"""SeaweedFS as an S3 server on loopback."""

import contextlib
import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

KEYS = {"access_key_id": "bench-key", "secret_access_key": "bench-secret"}
LISTENERS = ["master", "volume", "filer", "s3"]


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def weed(work: Path) -> str:
    if not (found := shutil.which("weed") or shutil.which(work / "seaweedfs/bin/weed")):
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(work / "seaweedfs")]
        subprocess.run([*create, "--override-channels", "--channel", "conda-forge", "seaweedfs=4.18"], check=True)
    return str(found or work / "seaweedfs/bin/weed")


@contextlib.contextmanager
def serve_s3(work: Path) -> Iterator[dict[str, str]]:
    """Gives the options of a lake in its bucket, `lake`."""
    home, program = work / "s3", weed(work)
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    credentials = {"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}
    user = {"name": "sites", "credentials": [credentials], "actions": ["Admin", "Read", "List", "Write"]}
    (home / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = dict(zip([f"{name}.port{kind}" for name in LISTENERS for kind in ["", ".grpc"]], free_ports(8), strict=True))
    start = [program, "server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
    start += ["-s3", "-s3.config=users.json", "-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items())]
    shell = [program, "shell", f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"]
    with open(home / "log", "w") as log, subprocess.Popen(start, cwd=home, stdout=log, stderr=log) as process:
        try:
            while not answers(ports["s3.port"]):
                if process.poll() is not None:
                    raise RuntimeError(f"SeaweedFS did not start; see {log.name}")
                time.sleep(0.2)
            subprocess.run(shell, input="s3.bucket.create -name lake\n", text=True, stdout=log, stderr=log, check=True)
            yield {"endpoint": f"http://127.0.0.1:{ports['s3.port']}", "region": "us-east-1", "allow_http": "true", **KEYS}
        finally:
            process.kill()


def answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
