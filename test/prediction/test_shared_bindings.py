"""Models that alternate at one call site give the results that each gives alone."""
import pytest

FORMULA = "y ~ log(a) + poly(b, 2) + c"
# Pairs of fits. The second differs from the first in something that a binding depends on.
FIT_PAIRS = {
    "levels and origins": (f"linreg('{FORMULA}', t.*)",) * 2,
    "formula": (f"linreg('{FORMULA}', t.*)", "linreg('y ~ b + a', t.*)"),
    "selected terms": (f"linreg_stepwise(linreg('{FORMULA}', t.*), keep => 'c', max_terms => 1)",
                       f"linreg('{FORMULA}', t.*)"),
    "weight column": tuple(f"""linreg_fit('{FORMULA}', t.*, '{{"weights": "{name}"}}')"""
                           for name in "ab"),
    "intercept": (f"linreg_ols(linreg('{FORMULA}', t.*))",
                  "linreg_ols(linreg('y ~ a * b', t.*), intercept => false)"),
}


@pytest.fixture(scope="module", autouse=True)
def create_rows(db):
    db.execute("""CREATE TABLE t AS SELECT i, i % 6 AS g, 1 + i % 7 AS a, 100 + i % 11 + i / 9 AS b,
        'c' || (i / 6 + i) % 4 AS c, i * i % 13 AS y FROM generate_series(1, 120) i""")


@pytest.mark.parametrize("call", ["linreg_predict(m, t.*)", "linreg_interval(m, t.*)",
                                  "linreg_interval(m, to_jsonb(t))", "linreg_influence(m, t.*)"])
@pytest.mark.parametrize("difference", FIT_PAIRS)
def test_alternating_models(db, difference, call):
    db.execute("""DROP TABLE IF EXISTS models; CREATE TABLE models AS
        SELECT g, CASE WHEN g < 4 THEN {} ELSE {} END AS m FROM t GROUP BY g""".format(
        *FIT_PAIRS[difference]))
    query = f"""SELECT {call}::text FROM (SELECT * FROM t ORDER BY i OFFSET 0) t,
        LATERAL (SELECT m FROM models WHERE models.g = t.g OFFSET 0) q WHERE {{}}"""
    actual = db.fetch_column(query.format("true"))
    assert None not in actual
    for group in range(6):
        assert actual[(group - 1) % 6::6] == db.fetch_column(query.format(f"g = {group}"))


def test_column_types_are_part_of_a_binding(db):
    """The last model reads the timestamp as days, and the others as seconds."""
    db.execute("""CREATE TABLE days AS SELECT i AS y, date '2020-01-01' + i AS d
        FROM generate_series(1, 5) i""")
    predictions = db.fetch_column("""
        WITH moments AS (SELECT y + k AS y, d::timestamp AS d, k FROM days, generate_series(1, 2) k)
        SELECT linreg_predict(m, r.*) FROM (SELECT timestamp '2020-01-11' AS d) r, (
            (SELECT linreg('y ~ d', t.*) AS m FROM moments t GROUP BY k ORDER BY k)
            UNION ALL SELECT linreg('y ~ d', t.*) FROM days t) models""")
    assert predictions == pytest.approx([11, 12, 10])


def test_cache_entries_have_no_binding(db):
    db.execute("""CREATE FUNCTION get_median_entry_size() RETURNS bigint VOLATILE RETURN (
        SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY total_bytes)
        FROM pg_backend_memory_contexts WHERE name = 'linreg cache')""")
    assert db.fetch_value("""SELECT max(CASE WHEN linreg_predict(m, t.*) > -99 AND i > 100
            THEN get_median_entry_size() END)
        FROM t JOIN (SELECT g, linreg('y ~ log(a) + b + c', t.*) AS m FROM t GROUP BY g) models
        USING (g)""") < 8192
