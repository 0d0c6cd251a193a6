"""Run by drivers.rs. Each client must read from the endpoint what it reads from PostgreSQL itself."""

import os
import unittest
from decimal import Decimal
from pathlib import Path

import adbc_driver_postgresql.dbapi as adbc
import connectorx
import duckdb
import duckdb_extension_postgres_scanner

OURS, THEIRS = os.environ["OURS"], os.environ["THEIRS"]
FAILING = "SELECT if(i < 2000000, i, error('too far')) AS i FROM range(3000000) t(i) WHERE i % 10 = 0"
MANY = (300_000, 300_000, sum(range(300_000)))


def cells(table):
    """Each column's type and values, as text in which NaN equals itself and no date is out of range."""
    columns = zip(table.column_names, table.combine_chunks().columns)
    return {name: (str(column.type), column.to_string(window=99, element_size_limit=999)) for name, column in columns}


def figures(table):
    ids = table["id"].to_pylist()
    return len(ids), len(set(ids)), sum(ids)


class Adbc(unittest.TestCase):
    def connect(self, url):
        return self.enterContext(adbc.connect(url))

    def read(self, url, sql, parameters=None):
        with adbc.connect(url) as connection, connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return cursor.fetch_arrow_table()

    def test_every_type(self):
        sql = "SELECT * FROM main.kinds WHERE id NOT IN (4, 5) ORDER BY id"
        self.assertEqual(cells(self.read(OURS, sql)), cells(self.read(THEIRS, sql)))
        sql = "SELECT f32, f64, price, tiny, wide, words, bytes, nanos, doc FROM main.kinds ORDER BY id"
        self.assertEqual(cells(self.read(OURS, sql)), cells(self.read(THEIRS, sql)))

    def test_many_rows_and_parameters(self):
        self.assertEqual(figures(self.read(OURS, "FROM many")), MANY)
        self.assertEqual(self.read(OURS, "SELECT i64 FROM kinds WHERE id = $1", (3,)).to_pylist(), [{"i64": 2**63 - 1}])

    def test_catalog(self):
        ours, theirs = self.connect(OURS), self.connect(THEIRS)
        self.assertEqual(*(each.adbc_get_table_schema("kinds", db_schema_filter="main") for each in (ours, theirs)))
        (catalog,) = ours.adbc_get_objects(db_schema_filter="main").read_all().to_pylist()
        tables = {table["table_name"]: table for table in catalog["catalog_db_schemas"][0]["db_schema_tables"]}
        self.assertEqual(sorted(tables), ["kinds", "many"])
        self.assertEqual([column["column_name"] for column in tables["many"]["table_columns"]], ["id"])
        self.assertRaisesRegex(adbc.Error, "does not exist", ours.adbc_get_table_schema, "nope")

    def test_late_error(self):
        self.assertRaisesRegex(Exception, "too far", self.read, OURS, FAILING)


class Connectorx(unittest.TestCase):
    def read(self, url, sql, **options):
        return connectorx.read_sql(url, sql, return_type="arrow", **options)

    def test_every_type(self):
        with attached() as connection:
            names = connection.table("theirs.main.kinds").columns
        # It has no interval, and its decimals hold 18 digits before the point.
        names.remove("span")
        names[names.index("u64")] = "CASE WHEN id <> 3 THEN u64 END AS u64"
        for protocol in ("binary", "csv", "cursor"):
            with self.subTest(protocol):
                sql = f"SELECT {', '.join(names)} FROM main.kinds WHERE id NOT IN (4, 5) ORDER BY id"
                self.assertEqual(*(cells(self.read(url, sql, protocol=protocol)) for url in (OURS, THEIRS)))

    def test_partitions_have_every_row_once(self):
        self.assertEqual(figures(self.read(OURS, "SELECT id FROM many", partition_on="id", partition_num=3)), MANY)

    def test_late_error(self):
        for protocol in ("binary", "csv"):
            with self.subTest(protocol), self.assertRaises(RuntimeError):
                self.read(OURS, FAILING, protocol=protocol)


def attached():
    (extension,) = Path(duckdb_extension_postgres_scanner.__file__).parent.rglob("*.duckdb_extension")
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 4})
    connection.execute(f"LOAD '{extension}'")
    for name, url in (("ours", OURS), ("theirs", THEIRS)):
        connection.execute(f"ATTACH '{url}' AS {name} (TYPE postgres, READ_ONLY)")
    return connection


class Duckdb(unittest.TestCase):
    def setUp(self):
        self.connection = self.enterContext(attached())

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()

    def test_every_type(self):
        for sql in ("DESCRIBE {}.main.kinds", "SELECT COLUMNS(*)::VARCHAR FROM {}.main.kinds ORDER BY id"):
            self.assertEqual(self.rows(sql.format("ours")), self.rows(sql.format("theirs")))
        widest = Decimal("-9999999999999999999999999999.9999999999")
        self.assertEqual(self.rows("SELECT min(wide), count(*) FROM ours.main.kinds"), [(widest, 6)])

    def test_every_row_arrives_once_however_the_scan_may_be_split(self):
        self.connection.execute("SET pg_use_ctid_scan = true; SET pg_pages_per_task = 1")
        for table in ("ours.main.many", f"postgres_scan('{OURS}', 'main', 'many')", "postgres_query('ours', 'FROM many')"):
            self.assertEqual(self.rows(f"SELECT count(*), count(DISTINCT id), sum(id) FROM {table}"), [MANY])

    def test_a_pushed_filter_keeps_the_rows_that_a_local_one_keeps(self):
        self.connection.execute("CREATE TABLE here AS FROM ours.main.kinds")
        for name, kind, *_ in self.rows("DESCRIBE here"):
            values = self.rows(f"SELECT {name}::VARCHAR FROM here WHERE id IN (2, 4) ORDER BY id")
            for operator, (value,) in zip("=>", values, strict=True):
                constant = "'{}'::{}".format(value.replace("'", "''"), kind)
                test = f"WHERE {name} {operator} {constant} ORDER BY id"
                with self.subTest(test):
                    self.assertEqual(*(self.rows(f"SELECT id FROM {table} {test}") for table in ("ours.main.kinds", "here")))
        joined = "SELECT k.id FROM ours.main.kinds k JOIN (FROM here WHERE id < 3) USING (nanos, bytes, doc) ORDER BY 1"
        self.assertEqual(self.rows(joined), [(1,), (2,)])

    def test_late_error_and_writes(self):
        sql = f"SELECT sum(i) FROM postgres_query('ours', $${FAILING}$$)"
        self.assertRaisesRegex(duckdb.Error, "too far", self.rows, sql)
        self.connection.execute(f"ATTACH '{OURS}' AS writable (TYPE postgres)")
        self.assertRaisesRegex(duckdb.Error, "read-only", self.rows, "INSERT INTO writable.main.many VALUES (1)")


if __name__ == "__main__":
    unittest.main()
