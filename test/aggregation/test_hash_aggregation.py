"""A hash aggregation over many groups and many levels stays near work_mem, in linear work."""
import re

import pytest

from support.database import Database
from support.reference import assert_close

MB = 1 << 20
HASH_AGGREGATE_SETTINGS = """SET linreg.enable_fused_scan = off; SET enable_sort = off;
    SET jit = off;
    SET max_parallel_workers_per_gather = 0"""
STATS = "linreg_stats('y ~ x + factor(level)', t.*)"


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute("""CREATE TABLE t AS SELECT i % 400 AS g, i / 400 % 200 AS level, sin(i) AS x,
        cos(i::float8 * i) AS y FROM generate_series(0, 159999) i; ANALYZE t""")


def measure_memory_growth(db, query, settings):
    """Returns the peak growth in bytes of a new backend's virtual memory while it runs query."""
    def read_status(field):
        status = session.fetch_value("SELECT pg_read_file('/proc/self/status')")
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) << 10

    session = Database(db.name)
    with session.connection:
        session.execute(f"{settings}; LOAD 'linreg'")
        assert "HashAggregate" in session.explain(query)
        start = read_status("VmSize")
        session.execute(query)
        assert session.fetch_value("SELECT count(*) FROM pg_ls_tmpdir()") == 0
        return read_status("VmPeak") - start


@pytest.mark.parametrize("query", [
    f"SELECT pg_column_size({STATS}), avg(y) FROM t GROUP BY g",
    f"SELECT pg_column_size({STATS}) FROM t GROUP BY GROUPING SETS (g, g % 300)",
    f"""SELECT pg_column_size(linreg_merge(s)) FROM (SELECT g, (SELECT {STATS}
        FROM (SELECT a.x, a.y, a.level) t) s FROM t a WHERE level < 200 AND g < 200 OFFSET 0) q
        GROUP BY g""",
    """SELECT (linreg_quantile('y ~ factor(level)', q.*, 0.5)).n FROM (SELECT g, level,
        CASE level WHEN 0 THEN 'NaN' ELSE y END y FROM t) q GROUP BY g""",
], ids=["rows", "grouping sets", "merges", "quantile"])
def test_peak_memory(db, query):
    """The sums of all the groups would take 100 MB or more."""
    assert measure_memory_growth(db, query,
                                 f"{HASH_AGGREGATE_SETTINGS}; SET work_mem = '4MB'") < 36 * MB


@pytest.mark.parametrize("aggregate, source", [
    ("linreg_stats('y ~ poly(x, 2) + factor(level)', t.*, 1 + level)", "t"),
    ("linreg_merge(s)", f"(SELECT g, level, {STATS} s FROM t GROUP BY g, level) t")])
def test_deferred_input_gives_the_same_fit(db, aggregate, source):
    query = f"""SELECT (m).n, (m).terms, (m).coef FROM (SELECT linreg_ols({aggregate}) m
        FROM {source} WHERE level < 30 AND g < 60 GROUP BY g OFFSET 0) q ORDER BY (m).tss"""
    db.execute(f"{HASH_AGGREGATE_SETTINGS}; SET work_mem = '1GB'; SET temp_file_limit = 0")
    expected = db.fetch_rows(query)
    db.execute("SET work_mem = '200kB'; RESET temp_file_limit")
    assert_close(db.fetch_rows(query), expected, rel=1e-9, absolute=1e-12)


def test_groups_share_one_memory_context(db):
    """The executor visits every context for each new group, which would take quadratic time."""
    db.execute(f"""{HASH_AGGREGATE_SETTINGS}; SET work_mem = '256MB'; BEGIN;
        DECLARE c CURSOR FOR SELECT {STATS} FROM t WHERE level < 3 GROUP BY g; FETCH 1 FROM c""")
    assert db.fetch_value(
        "SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'linreg statistics'") == 1
