"""The aggregates' results and memory use under each aggregation strategy of the executor."""
import re

import pytest

from support.database import PARALLEL_SETTINGS
from support.reference import assert_close

FORMS = ["y, ARRAY[x, z]", "y, ARRAY[x, z], w", "'y ~ x + c', t.*"]


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute("""CREATE TABLE t AS SELECT i % 2000 AS g, i % 3 AS h, sin(i) AS x, cos(i * 7) AS z,
        sin(i * 3) AS y, 1 + i % 5 AS w, 'c' || i % 7 AS c FROM generate_series(1, 60000) i;
        ANALYZE t""")


@pytest.fixture(autouse=True)
def disable_fused_scan(db):
    db.execute("SET linreg.enable_fused_scan = off")


@pytest.mark.parametrize("arguments", FORMS)
def test_spilling_and_parallel_plans(db, arguments):
    query = f"SELECT g, linreg_coef({arguments}) FROM t GROUP BY g"
    expected = sorted(db.fetch_rows(query))
    db.execute("SET work_mem = '64kB'; SET enable_sort = off")
    assert "Disk Usage" in db.explain(query, "ANALYZE")
    assert sorted(db.fetch_rows(query)) == expected
    db.execute(f"RESET work_mem; {PARALLEL_SETTINGS}")
    few_groups_query = f"SELECT h, linreg_coef({arguments}) FROM t GROUP BY h ORDER BY h"
    assert "Partial" in db.explain(few_groups_query)
    parallel = db.fetch_rows(few_groups_query)
    db.execute("SET max_parallel_workers_per_gather = 0")
    assert_close(parallel, db.fetch_rows(few_groups_query), rel=1e-14)


@pytest.mark.parametrize("arguments", FORMS)
def test_partial_states_pass_through_a_sort(db, arguments):
    """From PostgreSQL 17 on, a sort flattens them in memory that cannot be freed or resized."""
    query = f"SELECT h, linreg_coef({arguments}) FROM t GROUP BY h ORDER BY h"
    expected = db.fetch_rows(query)
    db.execute(PARALLEL_SETTINGS)
    assert re.search(r"Sort.*Partial HashAggregate", db.explain(query), re.DOTALL)
    assert_close(db.fetch_rows(query), expected, rel=1e-14)


@pytest.mark.parametrize("arguments", FORMS)
def test_grouping_sets_and_filter(db, arguments):
    fit = f"linreg_coef({arguments})"
    sets = db.fetch_column(f"SELECT {fit} FROM t GROUP BY GROUPING SETS (h, ()) ORDER BY h")
    filters = db.fetch_row("SELECT {}, {} FROM t".format(
        ", ".join(f"{fit} FILTER (WHERE h = {h})" for h in range(3)), fit))
    separate = [db.fetch_value(f"SELECT {fit} FROM t WHERE h = {h} OR {h} = 3") for h in range(4)]
    assert sets == list(filters) == separate


def measure_peak_memory_kb(db, query):
    db.execute(
        "SET work_mem = '1GB'; SET enable_sort = off; SET max_parallel_workers_per_gather = 0")
    return int(re.search(r"Memory Usage: (\d+)kB", db.explain(query, "ANALYZE"))[1])


@pytest.mark.parametrize("arguments", ["y, ARRAY[x, z, w]", "'y ~ x + z + w', t.*"])
def test_small_group_uses_at_most_a_kilobyte(db, arguments):
    rows = "(SELECT i % 20000 AS g, sin(i) AS y, cos(i) AS x, i % 11 AS z, i % 13 AS w " \
           "FROM (SELECT generate_series(1, 600000) i) s) t"
    assert measure_peak_memory_kb(
        db, f"SELECT linreg_stats({arguments}) FROM {rows} GROUP BY g") <= 20000


def test_memory_does_not_grow_with_the_rows(db):
    query = "SELECT linreg(y, ARRAY[x, z]) FROM t WHERE g < {} GROUP BY h"
    assert measure_peak_memory_kb(db, query.format(2000)) == measure_peak_memory_kb(
        db, query.format(100))


@pytest.mark.parametrize("p", [30, 300])
def test_size_of_statistics(db, p):
    size = db.fetch_value(f"SELECT pg_column_size(linreg_stats(1, array_fill(pi(), '{{{p}}}')))")
    assert size <= 1.15 * 8 * (p + 2) ** 2


def test_a_backend_starts_no_thread(db):
    db.execute("SELECT linreg_condition_number(linreg(y, ARRAY[x, z])) FROM t")
    assert re.search(r"Threads:\s+1\n", db.fetch_value("SELECT pg_read_file('/proc/self/status')"))
