"""linreg_fit gives the same results in the fused scan, however its states reach the final step."""
import pytest

from support.database import PARALLEL_SETTINGS
from support.fused_scan import assert_same_error, run_with_and_without_fused_scan
from support.reference import assert_close

ROBUST = """'y ~ x + label', t.*, '{"vcov": "HC1"}'"""


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    """The planner expects two groups, so it chooses the fused scan whatever work_mem is."""
    db.execute("""CREATE TABLE t AS SELECT i / 150 AS run, i % 40 AS cycle, 'l' || i % 3 AS label,
            i % 11 AS firm, sin(i) AS x, nullif(i % 53, 0) + cos(3 * i) AS y
        FROM generate_series(1, 5999) i;
        ALTER TABLE t ALTER run SET (n_distinct = 2), ALTER cycle SET (n_distinct = 2);
        ANALYZE t""")


def select_fit(arguments, suffix=""):
    return f"""SELECT (m).n, (m).n_skipped, (m).coef, (m).std_err
        FROM (SELECT linreg_fit({arguments}) AS m, max(x) AS largest FROM t {suffix}) q
        ORDER BY largest"""


@pytest.mark.parametrize("settings", ["", "SET work_mem = '64kB'", PARALLEL_SETTINGS],
                         ids=["resident", "spilled", "parallel"])
@pytest.mark.parametrize("suffix", ["", "GROUP BY run", "GROUP BY cycle"])
@pytest.mark.parametrize("arguments", ["'y ~ x', t.*", ROBUST,
                                       """'y ~ x | firm', t.*, '{"cluster": "label"}'"""])
def test_same_results(db, arguments, suffix, settings):
    db.execute(settings)
    assert_close(*run_with_and_without_fused_scan(db, select_fit(arguments, suffix)), rel=1e-9)


def test_options_that_change_between_scans(db):
    query = """SELECT (SELECT (linreg_fit('y ~ x', t.*, options)).std_err FROM t)
        FROM unnest(ARRAY['{"vcov": "HC3"}', NULL, '{"cluster": "firm"}']::jsonb[]) options"""
    assert_close(*run_with_and_without_fused_scan(db, query), rel=1e-9)


@pytest.mark.parametrize("aggregate", ["linreg", "linreg_fit"])
def test_an_unused_array_column_does_not_prevent_the_fused_scan(db, aggregate):
    db.execute("""CREATE TABLE IF NOT EXISTS features AS SELECT y, x, ARRAY[x, firm] AS f FROM t;
        ANALYZE features; LOAD 'linreg'""")
    query = f"SELECT ({aggregate}('y ~ x', features.*)).coef FROM features"
    assert_close(*run_with_and_without_fused_scan(db, query), rel=1e-12)


def test_invalid_options(db):
    assert_same_error(db, select_fit("""'y ~ x', t.*, '{"vcov": "unknown"}'"""), "22023")
