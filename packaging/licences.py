"""Writes to a folder the licences of the crates, DuckDB and Rust's standard library in a build: licences.py TARGET FOLDER.

Fails if something that is linked has no licence text, or holds code that nobody has looked at.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LICENCE = re.compile(r"(?i)(^|/)(licenses/[^/]+|((un)?licen[sc]e|copying|copyright|notice)[^/]*)(?<!\.rs)$")

# These crates ship no text, so each takes the same licence's from another. Where a text names a holder, it is the same.
BORROWED = {
    "alloc-stdlib": ("alloc-no-stdlib", "LICENSE"),
    "clipboard-win": ("error-code", "LICENSE"),
    "duckdb": ("libduckdb-sys", "LICENSE"),
    "flatbuffers": ("serde", "LICENSE-APACHE"),
    "winapi-x86_64-pc-windows-gnu": ("winapi", "LICENSE-MIT"),
}
# A crate that compiles C may hold someone else's code, under another licence than its own.
COMPILES_C = {
    "aws-lc-sys": "holds AWS-LC, whose licences are below",
    "libduckdb-sys": "links DuckDB's library: see duckdb.txt",
    "libsqlite3-sys": "holds SQLite, which is in the public domain",
    "psm": "compiles only code of its own",
    "stacker": "compiles only code of its own",
    "zstd-sys": "holds Zstandard, under the BSD licence below",
}


def output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(target: str) -> list[Any]:
    flags = ("--locked", "--no-default-features")
    # The metadata alone would add what only tests, macros and unused features need.
    tree = output("cargo", "tree", *flags, "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    metadata = json.loads(output("cargo", "metadata", *flags, "--filter-platform", target, "--format-version", "1"))
    needs = {node["id"]: {needed["name"] for needed in node["deps"]} for node in metadata["resolve"]["nodes"]}
    crates = [crate | {"compiles_c": needs[crate["id"]] & {"cc", "cmake"}} for crate in metadata["packages"]]
    known = {(crate["name"], "v" + crate["version"]): crate for crate in crates}
    return [known[name, version] for name, version in sorted(linked)]


def crate_licences(crates: list[Any], folders: dict[str, Path]) -> str:
    listing = ["The Rust crates in mirrorpond. The texts of their licences follow the list.", ""]
    users: dict[str, list[str]] = {}
    for crate in crates:
        name, folder = crate["name"], Path(crate["manifest_path"]).parent
        files = [file for file in folder.rglob("*") if LICENCE.search(str(file.relative_to(folder))) and file.is_file()]
        if not files and name in BORROWED:
            lender, file_name = BORROWED[name]
            folder = folders[lender]
            files = [folder / file_name]
        if not files:
            sys.exit(f"error: the crate {name} ships no licence text\n  add it to BORROWED in {__file__}")
        if crate["compiles_c"] and name not in COMPILES_C:
            sys.exit(f"error: the crate {name} compiles C\n  see whose it is, and add it to COMPILES_C in {__file__}")
        note = f"; {COMPILES_C[name]}" if name in COMPILES_C else ""
        listing.append(f"{name} {crate['version']}: {crate['license'] or 'see its text'}{note}")
        for file in sorted(files):
            text = file.read_text(encoding="utf-8").strip("\n")
            users.setdefault(text, []).append(f"==== {name} {crate['version']}, {file.relative_to(folder)}")
    return "\n".join(listing + ["\n" + "\n".join(names) + "\n\n" + text for text, names in users.items()]) + "\n"


def duckdb_licences(sources: Path) -> str:
    """DuckDB's source in the crate has no licence files, so they are kept here, and checked against its folders."""
    file = ROOT / "packaging/duckdb-licences.txt"
    text = file.read_text(encoding="utf-8")
    with tarfile.open(sources) as archive:
        parts = {found[1] for name in archive.getnames() if (found := re.match(r"duckdb/(.*?third_party/[^/]+)/", name))}
    missing = sorted(part for part in parts if f"==== {part}\n" not in text)
    if missing or not parts:
        sys.exit(f"error: DuckDB's third-party code has changed: {missing}\n  copy the licences from its source to {file}")
    return text


def require_own_console() -> None:
    for file in (ROOT / "src/console/assets").rglob("*"):
        if file.is_file() and re.search(rb"(?i)copyright|@license|SPDX-", file.read_bytes()):
            sys.exit(f"error: {file} seems to be someone else's\n  have {__file__} write its licence too")


def main(target: str, destination: Path) -> None:
    require_own_console()
    crates = linked_crates(target)
    folders = {crate["name"]: Path(crate["manifest_path"]).parent for crate in crates}
    (destination / "rust").mkdir(parents=True)
    (destination / "crates.txt").write_text(crate_licences(crates, folders), encoding="utf-8")
    (destination / "duckdb.txt").write_text(duckdb_licences(folders["libduckdb-sys"] / "duckdb.tar.gz"), encoding="utf-8")

    rust = Path(output("rustc", "--print", "sysroot").strip()) / "share/doc/rust"
    notice = rust / "COPYRIGHT-library.html"
    if not notice.exists():
        sys.exit(f"error: the standard library's licences are not at {notice}\n  use a Rust that rustup installed")
    named = notice.read_text(encoding="utf-8")
    for file in [notice, *(text for text in (rust / "licenses").iterdir() if text.stem in named)]:
        shutil.copy(file, destination / "rust")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
