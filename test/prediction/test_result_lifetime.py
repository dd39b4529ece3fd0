"""A memoized result stays valid while its caller evaluates the same call for other arguments."""
import pytest

from support.reference import assert_close


@pytest.fixture(scope="module", autouse=True)
def create_models(db):
    db.execute("""CREATE TABLE models AS SELECT g, sin(g) AS y, g % 7 AS x,
            linreg_named(linreg_stats(g + 2 * i, i), 'x' || g) AS s, linreg(g + 2 * i, i) AS m
        FROM generate_series(1, 1000) g, generate_series(1, 4) i GROUP BY g; ANALYZE models""")


def test_cast_of_an_array_keeps_every_element(db):
    db.execute("SET work_mem = '64kB'")
    intercepts = db.fetch_column("""SELECT (linreg_ols(s)).coef[1]
        FROM unnest((SELECT array_agg(m ORDER BY g)::linreg_stats[] FROM models)) s""")
    assert_close(intercepts, list(range(1, 1001)))


def test_fused_scan_keeps_the_group_keys_of_a_page(db):
    db.execute("SET work_mem = '64kB'; SET enable_hashagg = off")
    query = "SELECT (linreg_ols(s)).terms AS key, linreg_stats(y, x) FROM models GROUP BY 1"
    assert "Custom Scan (linreg)" in db.explain(query)
    assert sorted(row.key for row in db.fetch_rows(query)) == sorted(
        ["(intercept)", f"x{g}"] for g in range(1, 1001))
