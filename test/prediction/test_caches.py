"""Cached models and fits give the uncached results, and share the hash memory limit."""
import pytest

KB = 1 << 10
FITS = ["linreg_ols(s)", "linreg_ridge(s, 0.1)", "linreg_lasso(s, 0.01)", "linreg_ols(m)",
        "linreg_elastic_net(s, 0.01, 0.5)", "linreg_stepwise(s)"]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute("""CREATE TABLE models AS
            SELECT g, linreg_stats(g + 2 * x, x) s, linreg(g + 2 * x, x) m
            FROM generate_series(0, 999) g, generate_series(1, 4) x GROUP BY g;
        CREATE INDEX ON models (g); ANALYZE models;
        CREATE FUNCTION get_cache_usage(OUT entry_count bigint, OUT total_bytes bigint) VOLATILE
        BEGIN ATOMIC
            SELECT count(*), coalesce(sum(total_bytes), 0) FROM pg_backend_memory_contexts
            WHERE name = 'linreg cache';
        END""")


def build_model_cycle(model_count, row_count):
    """Returns a FROM clause of row_count rows, in which row k has model k % model_count."""
    return f"""generate_series(1, {row_count}) k,
        LATERAL (SELECT * FROM models WHERE g = k % {model_count} OFFSET 0) q"""


@pytest.mark.parametrize("limit", [128 * KB, 1024 * KB])
def test_call_sites_share_the_hash_memory_limit(db, limit):
    db.execute(f"SET work_mem = '{limit // 2}B'; SET hash_mem_multiplier = 2")
    row = db.fetch_row(f"""SELECT max(abs(linreg_predict(m, 1) - g - 2)
            + abs((linreg_interval(m, 2)).fit - g - 4)
            + abs(linreg_predict(linreg_ols(s), 3) - g - 6)) AS max_error,
        max(CASE WHEN k % 100 = 0 THEN (get_cache_usage()).total_bytes END) AS peak_bytes
        FROM {build_model_cycle(1000, 3000)}""")
    assert row.max_error < 1e-9
    pinned_bytes = 4 * 8 * KB
    assert limit / 2 < row.peak_bytes <= limit + pinned_bytes
    assert db.fetch_row("SELECT * FROM get_cache_usage()") == (0, 0)


@pytest.mark.parametrize("fit", FITS)
def test_each_model_is_fitted_once(db, fit):
    """Every fit adds an entry, and none is evicted here."""
    entry_count = db.fetch_value(f"""SELECT max(CASE WHEN ({fit}).n = 4
        THEN (get_cache_usage()).entry_count END) FROM {build_model_cycle(5, 50)}""")
    assert entry_count == (10 if fit == "linreg_ols(m)" else 5)


@pytest.mark.parametrize("fit", [
    "linreg_ols(s, k % 2 = 0)", "linreg_ridge(s, nullif(k % 4, 0))",
    "linreg_lasso(s, 0, upper => CASE WHEN k % 4 > 0 THEN ARRAY[k % 4] END)",
    "linreg_stepwise(s, max_terms => k % 2)"])
def test_every_argument_is_part_of_the_key(db, fit):
    query = f"SELECT {fit}::text FROM {build_model_cycle(3, 24)} WHERE {{}} ORDER BY k"
    expected = [db.fetch_value(query.format(f"k = {k}")) for k in range(1, 25)]
    assert db.fetch_column(query.format("true")) == expected


def test_results_outlive_eviction(db):
    db.execute("SET work_mem = '64kB'")
    assert db.fetch_value(f"""SELECT bool_and(previous = expected) FROM (
        SELECT lag(linreg_ols(s)) OVER w previous, lag(m) OVER w expected
        FROM {build_model_cycle(100, 300)} WINDOW w AS (ORDER BY k)) q""")
    assert db.fetch_value(f"""SELECT array_agg(linreg_ols(s)) = array_agg(m)
        FROM {build_model_cycle(100, 300)}""")
