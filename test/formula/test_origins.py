"""Powers and products of variables with a large offset, in every operation on statistics."""
from fractions import Fraction

import pytest

from support.database import PARALLEL_SETTINGS
from support.exact import fit_exactly
from support.reference import assert_close

# Each formula gives the same model whether {} is the timestamp `ts` or the centered `hours`.
FORMULAS = ["y ~ poly({}, 3)", "y ~ poly({}, 6)", "y ~ g * poly({}, 3)", "y ~ g / poly({}, 3)",
            "y ~ 0 + poly({}, 3) + g", "y ~ poly({}, 3) * x"]


@pytest.fixture(scope="module", autouse=True)
def create_time_series(db):
    db.execute("""CREATE TABLE t AS SELECT i, timestamp '2026-01-01' + i * interval '1 min' AS ts,
        (i - 720) / 64::float8 AS hours, chr(97 + i * i % 3) AS g, cos(i * i) AS x, 1 + i % 2 AS w,
        sin(i / 200.0) + 0.1 * sin(i * i) AS y FROM generate_series(0, 1439) i; ANALYZE t""")


def assert_origin_invariant(db, query, formula, rel=1e-8):
    uncentered, centered = (db.fetch_rows(query.replace("FORMULA", f"'{formula.format(name)}'"))
                            for name in ("ts", "hours"))
    assert centered and all(value is not None for row in centered for value in row)
    assert_close(uncentered, centered, rel=rel, absolute=1e-11)


def test_against_r(db):
    assert_close(db.fetch_model("SELECT linreg('y ~ poly(ts, 3)', t.*) FROM t"),
                 {"r2": 0.9310063, "rank": 4, "status": "ok"}, rel=1e-7)


@pytest.mark.parametrize("settings", ["", PARALLEL_SETTINGS, "SET linreg.enable_fused_scan = off"])
def test_coefficients_are_those_of_plain_powers(db, settings):
    db.execute(settings)
    rows = db.fetch_rows("SELECT y, extract(epoch FROM ts) FROM t WHERE i % 9 = 0")
    expected = fit_exactly([y for y, _ in rows],
                           [[Fraction(x) ** power for power in range(1, 6)] for _, x in rows])
    assert_close(db.fetch_model("SELECT linreg('y ~ poly(ts, 5)', t.*) FROM t WHERE i % 9 = 0"),
                 expected, rel=1e-12)


@pytest.mark.parametrize("formula, columns", [
    ("y ~ 0 + poly(u, 2) + g", "u, u * u, (g = 'a')::int, (g = 'b')::int"),
    ("y ~ u * x - 1", "u, x, u * x"),
    ("y ~ u:x + u - 1", "u, u * x")])
def test_coefficients_without_an_intercept(db, formula, columns):
    actual, expected = db.fetch_models(f"""SELECT unnest(ARRAY[linreg('{formula}', q.*),
        linreg_ols(linreg_stats(y, ARRAY[{columns}]::float8[]), intercept => false)])
        FROM (SELECT *, hours + 20 AS u FROM t) q""")
    assert_close(actual, {"coef": expected.coef, "std_err": expected.std_err})


def test_every_reader_agrees_with_columns_computed_in_sql(db):
    readers = """(m).coef, (m).std_err, linreg_vcov(m), linreg_condition_number(m),
        ARRAY(SELECT vif FROM linreg_vif(m)), (linreg_test(m, ARRAY[0, 1, 2, 0, 1, 0], 0)).f_stat,
        (linreg_test(m, (m).terms[2])).f_stat, (linreg_lasso(m, 0.001)).coef,
        (linreg_ols(m, intercept => false)).coef, (linreg_ols(linreg_subset(m, (m).terms[3]))).coef,
        (linreg_ols(linreg_subset(m, (m).terms[4:6]))).sigma,
        ARRAY(SELECT correlation FROM linreg_correlation(m))"""
    actual, expected = (db.fetch_row(f"""SELECT {readers} FROM (SELECT linreg({arguments}) m
        FROM (SELECT *, hours + 20 AS u FROM t) q) f""") for arguments in
                        ("'y ~ poly(u, 2) * x', q.*", "y, ARRAY[u, u * u, x, u * x, u * u * x]"))
    assert_close(actual, expected, rel=1e-8)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("model", [
    "linreg(FORMULA, t.*, w) FROM t", "linreg_quantile(FORMULA, t.*, 0.3) FROM t",
    "linreg_ols(linreg_merge(s)) "
    "FROM (SELECT linreg_stats(FORMULA, t.*) s FROM t GROUP BY i / 100) q",
    "linreg_clustered(s) FROM (SELECT linreg_stats(FORMULA, t.*) s FROM t GROUP BY i / 60) q",
    "linreg_ols(linreg_stats(FORMULA, t.*) - linreg_stats(FORMULA, t.*) FILTER (WHERE i > 999)) "
    "FROM t",
    "linreg_robust(m, t.*, 'HC3') FROM t, (SELECT linreg(FORMULA, t.*) m FROM t) q",
], ids=["ols", "quantile", "merge", "clustered", "subtract", "robust"])
def test_predictions_do_not_depend_on_the_origin(db, formula, model):
    assert_origin_invariant(db, f"""SELECT (m).status, p.fit, p.std_err
        FROM (SELECT {model} OFFSET 0) f (m), t, linreg_interval(m, t.*) p
        WHERE i % 199 = 0 ORDER BY i""", formula)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("query", [
    """SELECT (m).status, (m).sigma FROM (SELECT linreg(FORMULA, t.*)
        OVER (ORDER BY i ROWS 40 PRECEDING) m, i FROM t WHERE i < 600) q WHERE i > 40 ORDER BY i""",
    """SELECT (m).sigma, (m).rank FROM (SELECT linreg_ols(linreg_merge(linreg_within(s))) m
        FROM (SELECT linreg_stats(FORMULA, t.*) s FROM t GROUP BY i / 300) q) f""",
    """SELECT (linreg_robust(m, t.*, 'HC1')).f_stat FROM t, (SELECT linreg(FORMULA, t.*) m
        FROM t) q""",
], ids=["window", "within", "wald"])
def test_fits_do_not_depend_on_the_origin(db, formula, query):
    assert_origin_invariant(db, query, formula, rel=1e-6)


def test_selection_does_not_depend_on_the_origin(db):
    assert_origin_invariant(db, """SELECT rss, (model).rank
        FROM linreg_best_subsets((SELECT linreg_stats(FORMULA, t.*)
        FROM t))""", "y ~ poly({}, 3) * x")


def test_cross_validation_uses_plain_powers(db):
    actual, expected = (db.fetch_column(f"""SELECT mse
        FROM linreg_cv(ARRAY(SELECT linreg_stats({arguments})
        FROM t GROUP BY i / 300 ORDER BY i / 300), lambdas => '{{0.1, 0.001}}')""")
                        for arguments in ("'y ~ poly(hours, 2)', t.*",
                                          "y, ARRAY[hours, hours * hours]"))
    assert_close(actual, expected)


@pytest.mark.parametrize("outlier", ["1e12", "1e200"])
def test_an_outlier_that_was_the_origin_leaves_a_window(db, outlier):
    rows = f"""(SELECT i, y, CASE i WHEN 0 THEN {outlier} ELSE i END::float8 AS u
        FROM t WHERE i < 9) q"""
    windows = db.fetch_column(
        f"SELECT linreg_coef('y ~ poly(u, 2)', q.*) OVER (ROWS 4 PRECEDING) FROM {rows}")
    assert_close(windows[5], db.fetch_value(f"""SELECT linreg_coef('y ~ poly(u, 2)', q.*)
        FROM {rows}
        WHERE i BETWEEN 1 AND 5"""))


def test_rank_deficient_parts_merge(db):
    """Level b has one value of u, which is the origin of one part only."""
    rows = "(SELECT i, y, g, CASE g WHEN 'b' THEN 0.7 ELSE 0.7 + i % 5 END::float8 AS u FROM t) q"
    stats = "linreg_stats('y ~ g * poly(u, 2)', q.*)"
    whole = db.fetch_model(f"SELECT linreg_ols({stats}) FROM {rows}")
    merged = db.fetch_model(f"""SELECT linreg_ols({stats} FILTER (WHERE i < 3) + {stats}
        FILTER (WHERE i >= 3))
        FROM {rows}""")
    assert_close(merged, {"status": "collinear", "coef": whole.coef, "rank": 4})


def test_a_perfect_fit_has_exact_zeros(db):
    model = db.fetch_model("""SELECT linreg('y ~ poly(x, 2)', q.*)
        FROM (SELECT i / 10::float8 AS x, (i / 10::float8) ^ 2 AS y
        FROM generate_series(3, 20) i) q""")
    assert_close(model, {"coef": [0, 0, 1], "sigma": 0}, rel=1e-14)
