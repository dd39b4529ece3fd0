"""Grouping sets that are combined from the fused scan's finest groups equal the ordinary plan's."""
import pytest

from support.database import PARALLEL_SETTINGS
from support.fused_scan import FUSED_NODE, run_with_and_without_fused_scan
from support.reference import assert_close

CALLS = """linreg_coef('y ~ x + label', t.*), (linreg(y, x) FILTER (WHERE a <> 1)).n, count(*),
    avg(amount)::text, max(label), var_pop(x)"""


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute("""CREATE TABLE t AS SELECT nullif(i % 4, 0) AS a, 'b' || i % 5 AS b, i % 211 AS c,
            'l' || i % 7 AS label, i / 8.0 AS amount, sin(i) AS x, cos(3 * i) AS y
        FROM generate_series(1, 6000) i; ALTER TABLE t ALTER c SET (n_distinct = 2); ANALYZE t""")


def assert_close_results(db, query):
    fused, ordinary = run_with_and_without_fused_scan(db, query)
    assert_close(fused, ordinary, rel=1e-11)
    return fused


@pytest.mark.parametrize("settings", ["", "SET enable_hashagg = off", PARALLEL_SETTINGS],
                         ids=["hashed", "sorted", "parallel"])
@pytest.mark.parametrize("sets", ["ROLLUP (a, b)", "CUBE (b, a)", "GROUPING SETS (a, b)",
                                  "GROUPING SETS ((b, a), b, b, (), ())", "a, ROLLUP (b)"])
def test_same_results(db, sets, settings):
    db.execute(settings)
    assert_close_results(
        db, f"SELECT grouping(a, b), a, b, {CALLS} FROM t GROUP BY {sets} ORDER BY 1, 2, 3")


@pytest.mark.parametrize("query", [
    """SELECT upper(b) || '!', a % 2, a, (linreg(y, x)).n FROM t
       GROUP BY ROLLUP (upper(b), a % 2, a) ORDER BY 1, 2, 3, 4""",
    """SELECT a, b, (linreg(y, x)).n FROM t GROUP BY CUBE (a, b)
       HAVING (a IS NULL OR grouping(b) = 1) AND min(amount) < 2 ORDER BY 1, 2, 3""",
    """SELECT a, rank() OVER (ORDER BY (linreg(y, x)).r2), (SELECT grouping(a)) FROM t
       GROUP BY ROLLUP (a) ORDER BY 2""",
    """SELECT k, s.* FROM generate_series(1, 3) k, LATERAL (
       SELECT a, linreg_coef(y * k, x) FROM t GROUP BY ROLLUP (a) ORDER BY grouping(a), a) s""",
    """SELECT ARRAY(SELECT (linreg(y, x)).n FROM t WHERE c % 5 <> k GROUP BY ROLLUP (a) ORDER BY 1)
       FROM generate_series(1, 3) k""",
], ids=["expressions", "having", "window", "rescan", "subplan"])
def test_query_shapes(db, query):
    assert_close_results(db, query)


def test_the_empty_set_has_a_row_without_input(db):
    query = "SELECT count(*), linreg_coef(y, x) FROM t WHERE c + 0 < 0 GROUP BY ROLLUP (a)"
    assert assert_close_results(db, query) == [(0, None)]


def test_groups_that_exceed_work_mem(db):
    db.execute("SET work_mem = '64kB'")
    assert_close_results(
        db, f"SELECT grouping(c), c, {CALLS} FROM t GROUP BY CUBE (c) ORDER BY 1, 2")


def test_explain_shows_that_each_row_is_read_once(db):
    plan = db.explain(f"SELECT grouping(a), {CALLS} FROM t GROUP BY ROLLUP (a)", "ANALYZE, VERBOSE")
    assert FUSED_NODE in plan and "Rows Read: 6000\n" in plan
