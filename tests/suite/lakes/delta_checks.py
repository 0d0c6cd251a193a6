"""Prints each site's totals as `deltalake` reads them, and checks the edge values."""

import sys
from datetime import UTC, date, datetime
from decimal import Decimal

from deltalake import DeltaTable

endpoint, key, secret = sys.argv[1:]
OPTIONS = {"endpoint": endpoint, "access_key_id": key, "secret_access_key": secret, "region": "us-east-1", "allow_http": "true"}
EDGES = {
    "id": -(2**63),
    "big": Decimal(2**64 - 1),
    "unit_price": Decimal("0.05"),
    "wide": Decimal("99999999999999999999999999.999999999999"),
    "d": 5e-324,
    "b": True,
    "s": "é" * 40 + "\U0001f986",
    "raw": b"\x00\xff",
    "born": date(1, 1, 1),
    "clock": "23:59:59.999999",
    "seen": datetime.fromisoformat("1582-10-10 10:00:00.123456"),
    "fine": "2026-03-01 10:00:00.123456789",
    "paid": datetime(2026, 3, 1, 8, 0, 0, 1001, UTC),
    "nothing": None,
}


def table(name):
    return DeltaTable(f"s3://lake/erp/main/{name}", storage_options=OPTIONS)


edges = table("edges")
rows = edges.to_pyarrow_table().to_pylist()
assert len({row.pop("_site") for row in rows}) == 8 and rows == [EDGES] * 8, rows
for column, value in EDGES.items():
    if value is not None:
        assert edges.to_pyarrow_table(filters=[(column, "=", value)]).num_rows == 8, f"the statistics of {column} hide a row"

totals = table("t").to_pyarrow_table().group_by("_site").aggregate([("id", "count"), ("id", "sum"), ("n", "sum")])
for row in totals.sort_by("_site").to_pylist():
    print(row["_site"], row["id_count"], row["id_sum"], row["n_sum"], sep=",")
