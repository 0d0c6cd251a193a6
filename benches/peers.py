"""Other ways to load lineitem into `peer.duckdb`. Each runs as a process of its own: peers.py NAME KIND PORT TABLE"""

import importlib
import os
import sys
import time
from pathlib import Path
from typing import Any

from lineitem import COLUMNS, KEY, NAMES
from servers import Server

FILE = "peer.duckdb"


def batches(server: Server, query: str) -> Any:
    from arrow_odbc import read_arrow_batches_from_odbc

    # Without these options psqlodbc holds the whole result in memory.
    streaming = ";UseDeclareFetch=1;Fetch=10000" if server.kind == "postgres" else ""
    return read_arrow_batches_from_odbc(query, server.odbc() + streaming)


def read_keys(server: Server, table: str) -> float:
    """The seconds that arrow-odbc takes to fetch the keys and drop them, once it is imported."""
    importlib.import_module("arrow_odbc")
    started = time.perf_counter()
    for _ in batches(server, f"SELECT {', '.join(KEY)} FROM {table}"):
        pass
    return time.perf_counter() - started


def arrow_odbc(server: Server, table: str) -> None:
    import duckdb
    import pyarrow

    reader = batches(server, f"SELECT {NAMES} FROM {table}")
    with duckdb.connect(FILE) as warehouse:
        warehouse.register("batches", pyarrow.RecordBatchReader.from_batches(reader.schema, reader))
        warehouse.execute(f"CREATE TABLE {table} AS FROM batches")


def dlt_connectorx(server: Server, table: str) -> None:
    os.environ |= {"RUNTIME__DLTHUB_TELEMETRY": "false", "RUNTIME__LOG_LEVEL": "ERROR"}
    import dlt
    from dlt.sources.sql_database import sql_table

    url = f"postgresql://postgres@127.0.0.1:{server.port}/postgres"
    rows = sql_table(
        url.replace("postgresql", "postgresql+psycopg2", 1),
        table=table,
        included_columns=list(COLUMNS),
        backend="connectorx",
        backend_kwargs={"conn": url, "return_type": "arrow_stream"},
        chunk_size=100_000,
    )
    pipeline = dlt.pipeline("bench", pipelines_dir="dlt", destination=dlt.destinations.duckdb(FILE), dataset_name="main")
    pipeline.run(rows, loader_file_format="parquet")


def postgres_extension(server: Server, table: str) -> None:
    import duckdb
    import duckdb_extension_postgres_scanner as package

    extension = next(Path(package.__path__[0]).rglob("*.duckdb_extension"))
    with duckdb.connect(FILE) as warehouse:
        warehouse.load_extension(str(extension))
        warehouse.execute(f"ATTACH 'host=127.0.0.1 port={server.port} user=postgres' AS source (TYPE postgres, READ_ONLY)")
        warehouse.execute(f"CREATE TABLE {table} AS SELECT {NAMES} FROM source.{table}")


PEERS = {
    "Python arrow-odbc": arrow_odbc,
    "dlt with connectorx": dlt_connectorx,
    "DuckDB's postgres extension": postgres_extension,
}

if __name__ == "__main__":
    name, kind, port, source_table = sys.argv[1:]
    PEERS[name](Server(kind, int(port)), source_table)
