"""Run by drivers.rs, which names the endpoint in libpq's environment variables."""

import math
import os
import subprocess
import threading
import unittest
import uuid
import warnings
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pandas
import psycopg
from psycopg import errors
from psycopg.types.json import Json

ENDLESS = "SELECT count(*) FROM range(100000000000000) t(i) WHERE i + 1 < i"


def mirrorpond(*args):
    subprocess.run([os.environ["MIRRORPOND"], *args], check=True, capture_output=True)


class Connected(unittest.TestCase):
    def setUp(self):
        self.connection = psycopg.connect()
        self.addCleanup(self.connection.close)

    def row(self, sql, parameters=None, **options):
        return self.connection.execute(sql, parameters, **options).fetchone()


class Values(Connected):
    def test_parameters_come_back_unchanged_in_every_format(self):
        numbers = ["0", "0.00", "-0.07", "10000", "0.00001", "1E+3", "12345678901234567890.123456789012345678"]
        values = [
            *(None, True, -32768, 2**31, -(2**63), 2**70, 0.1, 1e300, math.inf),
            *map(Decimal, numbers),
            *("", "it's \\ $1 -- 🦆'); DROP VIEW orders", b"\x00\xff", uuid.UUID(int=2**127 + 5)),
            *(date(1, 1, 1), date(2026, 3, 1), time(23, 59, 59, 999999), timedelta(days=3, microseconds=7)),
            *(datetime.fromisoformat("1969-12-31 23:59:59.000001"), datetime(2026, 3, 1, tzinfo=UTC)),
            *([1, None, 3], [date(2026, 3, 1)], [Decimal("1.5")]),
        ]
        for placeholder in ("%t", "%b"):
            for binary in (False, True):
                with self.subTest(placeholder=placeholder, binary=binary):
                    sql = "SELECT " + ", ".join([placeholder] * len(values))
                    self.assertEqual(list(self.row(sql, values, binary=binary)), values)

    def test_types_that_postgresql_lacks(self):
        sql = """SELECT 18446744073709551615::UBIGINT, 4294967295::UINTEGER, 255::UTINYINT, sum(1), 1.5::FLOAT,
            {'a': [1]}, NULL::STRUCT(a INT), []::INT[], ['x,"y', NULL], 'b'::ENUM('a', 'b'), %s"""
        expected = (2**64 - 1, 2**32 - 1, 255, 1, 1.5, {"a": [1]}, None, [], ['x,"y', None], "b", {"k": 1})
        for binary in (False, True):
            self.assertEqual(self.row(sql, [Json({"k": 1})], binary=binary), expected)

    def test_parameters_filter_also_once_prepared(self):
        sql = "SELECT id FROM orders WHERE day >= %s AND id = ANY(%s) AND customer = ANY(%s) LIMIT %s"
        for _ in range(8):
            self.assertEqual(self.row(sql, ["2026-03-01", [1, 2], ["Zoë's", 'a,"b'], 5]), (1,))
        self.connection.rollback()

    def test_patterns_as_parameters(self):
        sql = "SELECT substring('a_12' FROM %s), 'a\\b' LIKE %s, format(%s, 'A')"
        self.assertEqual(self.row(sql, ["[0-9]+", "a\\_", "%I"]), ("12", True, '"A"'))

    def test_pandas(self):
        with warnings.catch_warnings():
            # pandas would rather be given SQLAlchemy.
            warnings.simplefilter("ignore", UserWarning)
            frame = pandas.read_sql("SELECT * FROM orders WHERE id < %s ORDER BY id", self.connection, params=[9])
        self.assertEqual(list(frame.total), [10.5, -0.07])
        self.assertEqual([frame[name].dtype.kind for name in ("id", "made", "paid")], ["i", "M", "b"])

    def test_only_whole_loads_are_seen(self):
        seen = set()
        while len(seen) < 3:
            count, total, amount = self.row("SELECT count(*), sum(amount), max(amount) FROM raw.ledger")
            self.assertEqual((count, total), (10000, 0))
            seen.add(amount)


class Conversation(Connected):
    def test_error_aborts_the_transaction_until_rollback(self):
        self.assertRaises(errors.UndefinedTable, self.row, "SELECT * FROM nope")
        self.assertRaises(errors.InFailedSqlTransaction, self.row, "SELECT 1")
        self.connection.rollback()
        with self.connection.transaction():
            with self.assertRaises(errors.ReadOnlySqlTransaction), self.connection.transaction():
                self.row("DELETE FROM orders__all WHERE id = %s", [1])
            self.assertEqual(self.row("SELECT count(*) FROM orders"), (2,))

    def test_late_error_is_not_the_end_of_the_rows(self):
        sql = "SELECT if(i < 200000, i, error('too far')) FROM range(300000) t(i)"
        self.assertRaisesRegex(errors.DataError, "too far", self.row, sql)

    def test_copy_in_the_extended_protocol(self):
        self.connection.autocommit = True
        wire = self.connection.pgconn
        wire.prepare(b"c", b"COPY (SELECT id FROM orders WHERE id >= $1 ORDER BY id) TO STDOUT (FORMAT csv)")
        self.assertEqual(wire.describe_prepared(b"c").nfields, 0)
        for least, rows in ((b"1", [b"1\n", b"2\n"]), (b"3", [])):
            self.assertEqual(wire.exec_prepared(b"c", [least], result_format=1).status, psycopg.pq.ExecStatus.COPY_OUT)
            self.assertEqual(list(iter(lambda: bytes(wire.get_copy_data(0)[1]), b"")), rows)
            self.assertEqual(wire.get_result().command_tuples, len(rows))
            self.assertIsNone(wire.get_result())

    def test_copy_that_runs_out_of_time_ends_in_an_error(self):
        self.connection.execute("SET statement_timeout = '1s'")
        endless = "COPY (FROM range(1000000000000)) TO STDOUT"
        with self.assertRaises(errors.QueryCanceled), self.connection.cursor().copy(endless) as copy:
            for _ in copy:
                pass
        self.assertRaises(errors.InFailedSqlTransaction, self.row, "SELECT 1")

    def test_cancel_ends_the_query_and_spares_the_next(self):
        self.connection.autocommit = True
        done = threading.Event()

        def keep_cancelling():
            while not done.wait(0.2):
                self.connection.cancel()

        canceller = threading.Thread(target=keep_cancelling)
        canceller.start()
        try:
            self.assertRaises(errors.QueryCanceled, self.row, ENDLESS)
        finally:
            done.set()
            canceller.join()
        self.connection.cancel()
        self.assertEqual(self.row("SELECT 1"), (1,))

    def test_statement_timeout(self):
        self.connection.execute("SET statement_timeout = '200ms'")
        self.assertRaisesRegex(errors.QueryCanceled, "time limit", self.row, ENDLESS)

    def test_cursor_streams_a_result_without_end(self):
        with self.connection.cursor("c") as cursor:
            cursor.execute("SELECT * FROM range(%s)", [10**15])
            self.assertEqual(cursor.fetchmany(2), [(0,), (1,)])
            cursor.scroll(5000)
            self.assertEqual(cursor.fetchone(), (5002,))

    def test_open_cursor_keeps_its_snapshot_and_blocks_no_load(self):
        with self.connection.cursor("c") as cursor:
            cursor.execute("SELECT abs(amount) FROM range(100) CROSS JOIN raw.ledger")
            first = cursor.fetchone()
            mirrorpond("run", "ledger")
            self.assertEqual(set(cursor.fetchmany(50000)), {first})
            self.assertNotEqual(self.row("SELECT max(amount) FROM raw.ledger"), first)

    def test_unread_cursor_is_let_go_at_the_time_limit_and_ends_in_an_error(self):
        self.connection.execute("SET statement_timeout = '3s'")
        cursor = self.connection.cursor("c")
        cursor.execute("SELECT * FROM range(1000000000000)")
        self.connection.execute("RESET statement_timeout")
        # The two that stay are the warehouse's own and the one that asks.
        while self.row("SELECT count, sleep_ms(100) FROM duckdb_connection_count()")[0] > 2:
            pass
        self.assertRaisesRegex(errors.QueryCanceled, "time limit", cursor.fetchall)
        cursor.close()

    def test_idle_transaction_blocks_no_checkpoint(self):
        before = self.row("SELECT max(amount) FROM raw.ledger")
        mirrorpond("run", "ledger")
        mirrorpond("purge", "--older-than", "1s")
        self.assertNotEqual(self.row("SELECT max(amount) FROM raw.ledger"), before)

    def test_pipeline_skips_to_the_sync_after_an_error(self):
        self.connection.autocommit = True
        with self.assertRaises(errors.UndefinedColumn), self.connection.pipeline():
            for sql in ("SELECT 1", "SELECT nope FROM orders", "SELECT 3"):
                self.connection.execute(sql)
        self.assertEqual(self.row("SELECT 4"), (4,))

    def test_a_statement_past_a_limit_is_refused(self):
        self.connection.autocommit = True
        with self.assertRaisesRegex(psycopg.Error, "1,000 levels"):
            self.row("SELECT " + "(" * 250_000 + "%s" + ")" * 250_000, [1])
        with self.assertRaisesRegex(errors.ProgramLimitExceeded, "16 MB"):
            self.row("SELECT " + " || ".join(["%(text)s"] * 900), {"text": "x" * 100_000})
        self.assertEqual(self.row("SELECT 7 = ANY(%s)", [list(range(5_000))]), (True,))


if __name__ == "__main__":
    unittest.main()
