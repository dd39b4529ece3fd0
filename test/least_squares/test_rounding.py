"""Residual noise is not reported as a perfect fit, and rounding error is not fitted."""
import pytest

from support.reference import assert_close

EXPECTED_COEFFICIENTS = [1.128248, 1.866271, -0.252086, None]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute("""CREATE TABLE curve AS
            SELECT timestamptz '2026-01-01' + i * interval '1.2 s' AS at,
            i * 1.2 AS secs, i % 2 AS treated, sin(i * i) AS noise,
            10 + 5 * (i / 500.0 - 1) ^ 2 + 0.1 * (i % 2) + 1.41 * sin(i * i) AS y
        FROM generate_series(1, 1000) i;
        CREATE TABLE shares AS SELECT i, (a / (a + b + c))::real p, (b / (a + b + c))::real q,
            (c / (a + b + c))::real r, (a * b / (a + b + c) ^ 2)::real pq,
            1 + 2 * a / (a + b + c) + 0.3 * sin(i * i * 5) y
        FROM generate_series(1, 200) i,
            LATERAL (SELECT 2 + sin(i * i) a, 2 + sin(i * i * 2) b, 2 + sin(i * i * 3) c) z;
        ALTER TABLE shares ADD features real[]; UPDATE shares SET features = ARRAY[p, q, r];
        ANALYZE curve, shares""")


def test_a_curve_over_timestamps(db):
    assert_close(db.fetch_model("SELECT linreg('y ~ poly(at, 2) + treated', curve.*) FROM curve"),
                 {"sigma": 0.999, "r2": 0.688, "status": "ok"}, rel=1e-3)


@pytest.mark.parametrize("fit", ["linreg({})", "linreg_stepwise(linreg_stats({}))"])
@pytest.mark.parametrize("arguments", ["v, ARRAY[t, t * t]", "'v ~ t + I(t^2)', q.*"])
@pytest.mark.parametrize("sigma", [1e3, 10, 1, 0.1, 1e-3])
def test_noise_is_measured_or_precision_is_lost(db, fit, arguments, sigma):
    rows = f"""(SELECT extract(epoch FROM at)::float8 AS t, secs,
        5 * (secs / 600 - 0.8) ^ 2 + {sigma} * noise AS v FROM curve) q"""
    model = db.fetch_model(f"SELECT {fit.format(arguments)} FROM {rows}")
    assert sigma < 1e3 or model.status == "ok"
    if model.status != "precision lost":
        expected = db.fetch_model(f"SELECT {fit.format('v, ARRAY[secs, secs * secs]')} FROM {rows}")
        assert_close(model, {"sigma": expected.sigma, "status": "ok"}, rel=1e-2)


def test_jitter_between_two_clocks(db):
    rows = """(SELECT 1767225600 + secs::float8 AS sent,
        1767225600 + secs::float8 + {} * noise AS received FROM curve) q"""
    query = "SELECT linreg(received, sent) FROM " + rows
    assert_close(db.fetch_model(query.format(1e-3)), {"sigma": 0.7e-3, "status": "ok"}, rel=0.02)
    assert db.fetch_model(query.format(1e-5)).status == "precision lost"
    assert_close(db.fetch_model(query.format(0)), {"sigma": 0, "status": "ok"})


@pytest.mark.parametrize("fused", ["on", "off"])
@pytest.mark.parametrize("query", [
    "linreg_coef('y ~ p + q + r', shares.*) FROM shares",
    "linreg_coef(y, ARRAY[p, q, r]) FROM shares",
    "linreg_coef(y, ARRAY[p, q, r]::float8[]) FROM shares",
    "linreg_coef(y, ARRAY[p, q] || r) FROM shares", "linreg_coef(y, features) FROM shares",
    "linreg_coef(y, ARRAY[p, q, r]) OVER () FROM shares LIMIT 1",
    "linreg_coef(y, ARRAY[p, q, r]) OVER (ROWS 199 PRECEDING) FROM shares OFFSET 199",
    "((linreg_multi(ARRAY[y, i], ARRAY[p, q, r]))[1]).coef FROM shares",
    """(linreg_ols(linreg_named(linreg_merge(s), 'p', 'q', 'r'))).coef
        FROM (SELECT linreg_stats(y, ARRAY[p, q, r])::text::linreg_stats s FROM shares
        GROUP BY i % 3) f""",
    "(linreg_ols(linreg_subset(linreg_stats(y, ARRAY[i, p, q, r]), '{x2, x3, x4}'))).coef "
    "FROM shares",
])
def test_reals_that_sum_to_one(db, query, fused):
    db.execute(f"SET linreg.enable_fused_scan = {fused}")
    assert_close(db.fetch_value(f"SELECT {query}"), EXPECTED_COEFFICIENTS, rel=1e-5)


@pytest.mark.parametrize("fit", [
    "linreg(y, ARRAY[p * 100, q * 100, r * 100])", "linreg(y, ARRAY[ln(p), ln(q), ln(pq)])",
    "linreg('y ~ I(100 * p) + I(100 * q) + I(100 * r)', shares.*)",
    "linreg('y ~ log(p) + log(q) + log(pq)', shares.*)", "linreg_quantile(y, ARRAY[p, q, r], 0.5)",
    "linreg_stepwise(linreg_stats(y, ARRAY[p, q, r]), keep => '{x1, x2, x3}')",
    "linreg_lasso(linreg_stats(y, ARRAY[p, q, r, i]), 1, penalty_factor => '{0, 0, 0, 1}')"])
def test_expressions_of_reals(db, fit):
    assert db.fetch_model(f"SELECT {fit} FROM shares").status == "collinear"


def test_bounded_fit_does_not_fit_rounding_error(db):
    coef = db.fetch_value("""SELECT (linreg_lasso(linreg_stats(y, ARRAY[p, q, r]), 0,
        lower => '{-1e9, -1e9, -1e9}')).coef FROM shares""")
    assert max(map(abs, coef)) < 3


def test_high_powers_of_a_real_are_not_aliased(db):
    assert db.fetch_model("SELECT linreg('y ~ poly(p, 9)', shares.*) FROM shares").status == "ok"
