"""The fused scan's memory and work stay bounded when its groups do not fit in work_mem."""
import contextlib
import os
import re

import pytest

from support.database import PARALLEL_SETTINGS, Database
from support.reference import assert_close

WORK_MEM_KB = 1024
ROW_ORDERS = {"group": "g, i", "time": "i", "random": "md5(i::text)"}
WIDE_FORMULA = "y ~ (a + b + c + d + e)^3 + flag"
# Maps a name to (aggregate calls, group_count, rows_per_group).
WORKLOADS = {
    "wide formula": (f"linreg_stats('{WIDE_FORMULA}', t.*)", 4000, 5),
    "formula parameter": (f"linreg_stats((SELECT '{WIDE_FORMULA}'), t.*)", 4000, 5),
    "wide array": ("linreg_stats(y, array_fill(a, '{40}'))", 4000, 5),
    "many levels": ("linreg_stats('y ~ a + level', t.*)", 200, 200),
    "several aggregates": ("linreg_stats(y, a), linreg_stats('y ~ . - level', t.*)", 1000, 40),
    "other states": ("linreg_stats(y, a), max(repeat(level, 900)), avg(e::numeric)", 4000, 5),
    "row buffers": ("linreg_stats(y, ARRAY[a, b, c, d, e])", 500, 140),
}


def create_table(db, group_count, rows_per_group, row_order="i"):
    """Creates the table t, with planner statistics that underestimate group_count as 2."""
    db.execute(f"""DROP TABLE IF EXISTS t; CREATE TABLE t WITH (autovacuum_enabled = off) AS
        SELECT g, sin(i) AS y, cos(i) AS a, sin(2 * i) AS b, cos(3 * i) AS c, sin(5 * i) AS d,
            nullif(i % 97, 0) AS e, i % 3 = 0 AS flag, 'level' || i / {group_count} AS level
        FROM generate_series(1, {group_count * rows_per_group}) i,
            LATERAL (SELECT nullif(i % {group_count}, 0) AS g) k ORDER BY {row_order};
        ALTER TABLE t ALTER g SET (n_distinct = 2), ALTER level SET (n_distinct = 2); ANALYZE t""")


def get_fused_node(db, query):
    [[[explained]]] = db.fetch_rows(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT json) {query}")
    node = explained["Plan"]
    while node["Node Type"] != "Custom Scan":
        node = node["Plans"][-1]
    return node


def get_peak_memory_kb(db):
    status = db.fetch_value("SELECT pg_read_file('/proc/self/status')")
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1])


def assert_same_as_ordinary_plan(db, query):
    actual = db.fetch_rows(query)
    db.execute("SET linreg.enable_fused_scan = off")
    assert_close(actual, db.fetch_rows(query), rel=1e-12)


@pytest.mark.parametrize("row_order", ROW_ORDERS.values(), ids=ROW_ORDERS)
@pytest.mark.parametrize("calls, group_count, rows_per_group", WORKLOADS.values(), ids=WORKLOADS)
def test_memory_and_emitted_states_are_bounded(db, calls, group_count, rows_per_group, row_order):
    create_table(db, group_count, rows_per_group, row_order)
    session = Database(db.name)
    with contextlib.closing(session.connection):
        session.execute(f"""SET work_mem = {WORK_MEM_KB}; SET jit = off;
            SET max_parallel_workers_per_gather = 0""")
        # This maps the library and the table's shared buffers.
        session.execute(f"SELECT {calls} FROM t WHERE g = 1")
        baseline_kb = get_peak_memory_kb(session)
        node = get_fused_node(session, f"SELECT g, {calls} FROM t GROUP BY g")
        growth_kb = get_peak_memory_kb(session) - baseline_kb
    # AddressSanitizer keeps freed memory in quarantine.
    if "ASAN_OPTIONS" not in os.environ:
        assert growth_kb <= 8 * WORK_MEM_KB
    assert node["Spilled Rows"] > 0 or node["Batches"] > 1
    assert group_count <= node["Actual Rows"] <= 2.5 * group_count


def test_work_is_linear_in_the_number_of_groups(db):
    db.execute(f"SET work_mem = {WORK_MEM_KB}; SET max_parallel_workers_per_gather = 0")
    for group_count in 1000, 8000:
        create_table(db, group_count, 5)
        node = get_fused_node(db, f"SELECT linreg_stats('{WIDE_FORMULA}', t.*) FROM t GROUP BY g")
        assert node["Actual Rows"] <= 1.3 * group_count
        assert node["Batches"] <= 3 and node["Spilled Rows"] < 5 * group_count


def test_large_groups_in_group_order_spill_no_row(db):
    create_table(db, 200, 200, "g")
    db.execute("SET work_mem = '64kB'")
    query = "SELECT g, linreg_coef(y, a), count(*) FROM t GROUP BY g ORDER BY g"
    node = get_fused_node(db, query)
    assert node["Batches"] > 3 and node["Spilled Rows"] == 0
    assert_same_as_ordinary_plan(db, query)


@pytest.mark.parametrize("settings", ["", PARALLEL_SETTINGS], ids=["serial", "parallel"])
@pytest.mark.parametrize("query", [
    "SELECT g, linreg_coef(y, ARRAY[a, e]), count(*) FROM t WHERE b < 0.9 GROUP BY g ORDER BY g",
    "SELECT g, linreg_coef('y ~ a + flag', t.*) FROM t GROUP BY g ORDER BY g DESC NULLS LAST",
    "SELECT 'k' || g, flag, (linreg(y, a)).n FROM t GROUP BY 1, 2 ORDER BY 2 DESC, 1 NULLS FIRST",
    "SELECT round(g, length(level)), (linreg(y, a)).n FROM t GROUP BY 1 ORDER BY 1",
    """SELECT g, linreg_coef(y, a), linreg_coef('y ~ d', t.*) FILTER (WHERE g = 590)
       FROM t GROUP BY g ORDER BY g""",
    """SELECT g, linreg_coef(y, a), avg(e::numeric)::text, min(level) FILTER (WHERE flag), sum(e)
       FROM t GROUP BY g ORDER BY g""",
], ids=["array", "levels", "two keys", "equal keys of unequal bytes", "formula bound late",
        "other aggregates"])
def test_spilling_does_not_change_results(db, query, settings):
    create_table(db, 600, 20)
    db.execute(f"{settings}; SET work_mem = '64kB'")
    assert "Custom Scan (linreg)" in db.explain(query)
    if not settings:
        assert get_fused_node(db, query)["Spilled Rows"] > 0
    assert_same_as_ordinary_plan(db, query)


def test_rescan_before_the_last_group(db):
    create_table(db, 600, 20)
    db.execute("SET work_mem = '64kB'")
    query = """SELECT k, f.* FROM generate_series(1, 3) k, LATERAL (
        SELECT g, linreg_coef(y * k, a) FROM t GROUP BY g ORDER BY g LIMIT 300) f"""
    assert "Custom Scan (linreg)" in db.explain(query)
    assert_same_as_ordinary_plan(db, query)
    assert db.fetch_value("SELECT count(*) FROM pg_ls_tmpdir()") == 0


@pytest.mark.parametrize("arguments, expected_fused", [
    ("'y ~ a', parts.*", True), (f"'{WIDE_FORMULA}', parts.*", False),
    ("'y ~ a * level', parts.*", False), ("(SELECT 'y ~ a'), parts.*", False)])
def test_planner_charges_for_merging_large_states(db, arguments, expected_fused):
    create_table(db, 100, 200)
    db.execute("""DROP TABLE IF EXISTS parts; CREATE TABLE parts (LIKE t) PARTITION BY HASH (y)""")
    for i in range(8):
        db.execute(f"""CREATE TABLE part{i} PARTITION OF parts
            FOR VALUES WITH (MODULUS 8, REMAINDER {i})""")
    db.execute("INSERT INTO parts TABLE t; ANALYZE parts")
    plan = db.explain(f"SELECT linreg_stats({arguments}) FROM parts GROUP BY g")
    assert ("Custom Scan (linreg)" in plan) == expected_fused


def test_invalid_formula_is_not_parsed_without_rows(db):
    create_table(db, 10, 10)
    for formula in "'y ~ missing'", "'y ~ ('", "NULL":
        assert db.fetch_rows(f"SELECT linreg({formula}, t.*) FROM t WHERE a > 2 GROUP BY g") == []
