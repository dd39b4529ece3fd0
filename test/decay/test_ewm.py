"""linreg_ewm and linreg_ewm_coef equal their defining formulas, on every plan and in any order."""
import math
import random
from fractions import Fraction

import pytest

from support.database import PARALLEL_SETTINGS
from support.exact import compute_square_root, invert_matrix
from support.reference import assert_close, run_r

ORDERS = ["t", "t DESC", "md5(t::text)"]
FORMULAS = ["y ~ a + b", "y ~ a * c + b", "y ~ 0 + c + a:b", "y ~ poly(t, 3) + c"]
COMPARED_FIELDS = "(m).terms, (m).coef, (m).std_err, (m).df_resid, (m).rss, (m).n, (m).status"

R_REFERENCE = """
fit <- function(formula) {
  w <- 2 ^ ((d$t - max(d$t)) / 25)
  d$w <- w
  m <- lm(as.formula(sub("t, 3", "t, 3, raw = TRUE", formula)), d, weights = w)
  X <- model.matrix(m)
  A <- chol2inv(qr.R(m$qr))
  AB <- A %*% crossprod(X * w)
  variance <- deviance(m) / (sum(w) - sum(diag(AB)))
  V <- variance * AB %*% A
  se <- sqrt(diag(V))
  df <- sum(w) ^ 2 / sum(w ^ 2) - m$rank
  slopes <- colnames(X) != "(Intercept)"
  b <- coef(m)[slopes]
  list(coef = unname(coef(m)), std_err = se, sigma = sqrt(variance), df_resid = df,
       p_value = unname(2 * pt(-abs(coef(m) / se), df)), rss = deviance(m), sum_weights = sum(w),
       r2 = summary(m)$r.squared, n = nrow(d), status = "ok", aic = NA,
       f_stat = drop(b %*% solve(V[slopes, slopes], b)) / sum(slopes))
}
lapply(formulas, fit)
"""


@pytest.fixture(scope="module")
def series(db):
    """The table s, with irregular and tied times. Returns its columns."""
    rng = random.Random(1)
    rows = [(round(rng.uniform(-300, 30), 1), rng.gauss(0, 1), rng.gauss(5, 2), rng.choice("pqr"))
            for _ in range(600)]
    rows = [(*row, row[0] / 100 * row[1] + (row[3] == "q") + rng.gauss(0, 1)) for row in rows]
    db.create_table("s", "t float8, a float8, b float8, c text, y float8", rows)
    db.execute("ANALYZE s")
    return dict(zip("tabcy", zip(*rows)))


@pytest.fixture(scope="module")
def r_fits(series):
    return run_r(f"d <- data.frame(columns); {R_REFERENCE}", columns=series, formulas=FORMULAS)


def fit_decayed_exactly(rows):
    """Returns the fields of the fit to rows of (t, y, x…), for integer t and a half-life of 1."""
    latest = max(row[0] for row in rows)
    weights = [Fraction(2) ** (row[0] - latest) for row in rows]
    vectors = [[1, *map(Fraction, x), Fraction(y)] for _, y, *x in rows]
    k = len(vectors[0]) - 1
    gram, squared_gram = (
        [[sum(w ** power * v[i] * v[j] for w, v in zip(weights, vectors)) for j in range(k + 1)]
         for i in range(k + 1)] for power in (1, 2))
    a = invert_matrix([row[:k] for row in gram[:k]])
    coef = [sum(a[i][j] * gram[j][k] for j in range(k)) for i in range(k)]
    ab = [[sum(a[i][m] * squared_gram[m][j] for m in range(k)) for j in range(k)] for i in range(k)]
    rss = gram[k][k] - sum(coef[i] * gram[i][k] for i in range(k))
    variance = rss / (gram[0][0] - sum(ab[i][i] for i in range(k)))
    return {"coef": coef, "df_resid": gram[0][0] ** 2 / squared_gram[0][0] - k,
            "std_err": [compute_square_root(variance * sum(ab[i][j] * a[j][i] for j in range(k)))
                        for i in range(k)]}


@pytest.mark.parametrize("order", ORDERS)
def test_formulas_equal_r(db, r_fits, order):
    for formula, expected in zip(FORMULAS, r_fits):
        arguments = f"'{formula}', s.*, t, 25 ORDER BY {order}"
        model = db.fetch_model(f"SELECT linreg_ewm({arguments}) FROM s")
        assert_close(model, expected, rel=1e-8)
        assert db.fetch_value(f"SELECT linreg_ewm_coef({arguments}) FROM s") == model.coef


@pytest.mark.parametrize("time_arguments", [
    "t, 25", "t * 1e300, 25e300", "(t * 10)::int + 2000000000, 250",
    "timestamptz '2024-03-31 00:00Z' + t * interval '1 hour', '1 day 1 hour'",
    "timestamp '1950-01-01' + t * interval '10 ms', interval '250 ms'",
    "date '2020-01-01' + (t * 10)::int, '250 days'"])
def test_arrays_equal_r_for_each_type_of_time(db, r_fits, time_arguments):
    db.execute("SET TimeZone = 'UTC'")
    model = db.fetch_model(f"SELECT linreg_ewm(y, ARRAY[a, b], {time_arguments}) FROM s")
    assert_close(model, r_fits[0], rel=1e-10)


@pytest.mark.parametrize("partition_key", ["t < -100", "c = 'q'", "t = 0"])
def test_partial_aggregates_equal_r(db, r_fits, partition_key):
    db.execute(f"""DROP TABLE IF EXISTS p;
        CREATE TABLE p (LIKE s, k int) PARTITION BY LIST (k);
        CREATE TABLE p0 PARTITION OF p FOR VALUES IN (0);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
        CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
        CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3);
        INSERT INTO p SELECT *, ({partition_key})::int FROM s ORDER BY t;
        INSERT INTO p (t, k) VALUES (1e6, 2), (NULL, 2); ANALYZE p;
        SET enable_partitionwise_aggregate = on; {PARALLEL_SETTINGS}""")
    for formula, expected in zip(FORMULAS, r_fits):
        query = f"""SELECT linreg_ewm('{formula}', p.*, t, 25) m,
            linreg_ewm_coef('{formula}', p.*, t, 25) coef FROM p"""
        assert db.explain(query).count("Partial Aggregate") == 4 and "Gather" in db.explain(query)
        row = db.fetch_row(f"SELECT (m).*, q.coef AS only_coef FROM ({query}) q")
        assert_close(row, expected | {"only_coef": expected["coef"], "n_skipped": 2}, rel=1e-8)


@pytest.mark.parametrize("arguments", ["y, ARRAY[a, b]", "'y ~ a * c + poly(t, 2)', s.*"])
def test_a_growing_window_equals_groups(db, series, arguments):
    window_rows = db.fetch_rows(f"""SELECT DISTINCT ON (t) {COMPARED_FIELDS}, q.coef AS only_coef
        FROM (SELECT t, linreg_ewm({arguments}, t, 9) OVER w m,
                  linreg_ewm_coef({arguments}, t, 9) OVER w coef
              FROM s WINDOW w AS (ORDER BY t)) q WHERE t = round(t) ORDER BY t""")
    group_rows = db.fetch_rows(f"""SELECT {COMPARED_FIELDS}, (m).coef AS only_coef
        FROM (SELECT cutoff, linreg_ewm({arguments}, t, 9) m
              FROM (SELECT DISTINCT t FROM s WHERE t = round(t)) c (cutoff) JOIN s ON t <= cutoff
              GROUP BY cutoff) q ORDER BY cutoff""")
    assert len(group_rows) > 30
    assert_close(window_rows, group_rows, rel=1e-9)


@pytest.mark.parametrize("order", ORDERS)
def test_a_long_series_with_a_cubic_trend(db, order):
    """The weights span 2^50000, and the first row is too far away to be the origin of powers."""
    db.execute("""CREATE OR REPLACE VIEW long AS SELECT t / 4 AS t, sin(t * t::float8) AS y,
        t AS x FROM generate_series(0, 199999) t""")
    rows = db.fetch_rows("SELECT t, y, x, x::numeric ^ 2, x::numeric ^ 3 FROM long WHERE t > 49920")
    model = db.fetch_model(f"""SELECT linreg_ewm('y ~ poly(x, 3)', q.*, t, 1)
        FROM (SELECT * FROM long WHERE t % 9 = 0 OR t > 49000 ORDER BY {order}) q""")
    assert_close(model, fit_decayed_exactly(rows) | {"status": "ok"}, rel=1e-9)


@pytest.mark.parametrize("old_value, new_value", [(0, 1), (1, 0)])
@pytest.mark.parametrize("order", ORDERS)
def test_a_predictor_that_varies_only_in_old_rows(db, old_value, new_value, order):
    """Each figure is right or NULL, and those of the other predictor remain."""
    for age in [20, 38, 42, 46, 50, 70, 90, 96, 110, 520, 990, 1010, 1050, 1200]:
        rows = [(-(i // 4) - age * (i < 8), math.sin(i * i), math.cos(i),
                 old_value if i < 8 else new_value) for i in range(32)]
        rows = [(t + 2 * (i >= 8), *rest) for i, (t, *rest) in enumerate(rows)]
        db.create_table("old", "t int, y float8, a float8, d float8", rows)
        model = db.fetch_model(f"SELECT linreg_ewm(y, ARRAY[a, d], t, 1 ORDER BY {order}) FROM old")
        if model.status == "collinear":
            assert age >= (90 if new_value else 1000)
            expected = fit_decayed_exactly([row[:3] for row in rows])
            assert_close(model.coef, [*expected["coef"], None])
            assert_close(model.std_err, [*expected["std_err"], None])
            continue
        assert model.status == "ok", age
        expected = fit_decayed_exactly(rows)
        tolerance = 1e-9 if age <= 20 else 1e-3
        assert_close(model.coef, expected["coef"], rel=tolerance, where=str(age))
        for index, std_err in enumerate(model.std_err):
            if std_err is not None or index == 1 or age <= 42:
                assert_close(std_err, expected["std_err"][index], rel=tolerance, where=str(age))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("old_level", ["a", "z"])
def test_a_level_leaves_the_model_when_its_weight_underflows(db, series, order, old_level):
    rows = f"(TABLE s UNION ALL VALUES (-30000, 1, 2, '{old_level}', 3))"
    with_level, without_level = (
        db.fetch_model(f"""SELECT linreg_ewm('y ~ a * c', q.*, t, 25 ORDER BY {order})
            FROM {source} q""") for source in (rows, "s"))
    assert with_level.n == 601
    assert_close(with_level[:5], without_level[:5])


def test_rows_that_the_formula_skips_do_not_count_as_latest(db, series):
    """cut gives NULL outside its breaks, after the row has been prepared to move the origins."""
    fit = "linreg_ewm('y ~ poly(a, 2) + cut(t, c(-999, -220, -200))', s.*, t, 9 ORDER BY t)"
    skipping, filtered = (db.fetch_row(f"SELECT {COMPARED_FIELDS} FROM ({query}) q (m)")
                          for query in (f"SELECT {fit} FROM s",
                                        f"SELECT {fit} FROM s WHERE t <= -200"))
    assert filtered.status == "ok"
    assert_close(skipping, filtered)


def test_the_rejection_rate_on_noise(db):
    """The standard error of each rate is 0.0028. Weighted least squares rejects most samples."""
    db.execute("""SELECT setseed(0.5); CREATE TABLE noise AS
        SELECT i / 100 AS sample, i % 100 AS t, r * cos(angle) AS y, r * sin(angle) AS x
        FROM (SELECT i, sqrt(-2 * ln(1 - random())) AS r, 2 * pi() * random() AS angle
              FROM generate_series(0, 599999) i OFFSET 0) q""")
    rates = db.fetch_row("""SELECT avg(((m).p_value[1] < 0.05)::int) intercept,
            avg(((m).p_value[2] < 0.05)::int) slope
        FROM (SELECT linreg_ewm(y, x, t, 11) m FROM noise GROUP BY sample) q""")
    assert all(0.04 <= rate <= 0.06 for rate in rates), rates


@pytest.mark.parametrize("rows, expected", [
    ("(1, 1, NULL::float8)", {"status": "no usable rows", "n_skipped": 1, "coef": None}),
    ("(1, 1, 0), (3, 2, 1), (2, 2, NULL), (NULL, 2, 9)",
     {"status": "no residual degrees of freedom", "n": 2, "n_skipped": 2, "coef": [-1, 2],
      "sum_weights": 1.5, "sigma": None, "df_resid": 0}),
    ("(1, 1, 0), (3, 2, 9), (3, 2, 10)", {"status": "no residual degrees of freedom", "n": 3}),
    ("(1, 1, 0), (3, 2, 0), (5, 3, 0)", {"status": "ok", "std_err": [0, 0], "df_resid": 1}),
    ("(1, 1, 0), (3, 2, float8 'NaN')", {"status": "non-finite input", "n": 2}),
    ("(1, 1, float8 '-Infinity'), (3, 2, 0)", {"status": "non-finite input", "n": 2}),
    ("(float8 'NaN', 1, 0), (3, 2, 5000)", {"status": "non-finite input"}),
    ("(1, 1e-200, 0), (3, 2e-200, 1)", {"status": "out of range"}),
    ("(1, 1e200, 0), (3, 2e200, 1)", {"status": "out of range"}),
    ("(1, 1, -1e308), (3, 2, 1e308), (5, 3, 1e308)", {"coef": [-1, 2], "sum_weights": 2})])
def test_degenerate_data(db, rows, expected):
    assert_close(db.fetch_model(f"SELECT linreg_ewm(y, x, t, 1) FROM (VALUES {rows}) v (y, x, t)"),
                 expected)


def test_an_infinite_timestamp_and_no_rows(db):
    query = "SELECT (linreg_ewm(1, 1, timestamptz 'infinity', '1 day')).status"
    assert db.fetch_value(query) == "non-finite input"
    assert db.fetch_value(f"{query} WHERE false") is None


@pytest.mark.parametrize("time_arguments, sqlstate, message", [
    ("t, 0", "22023", "half_life must be positive and finite, but is 0"),
    ("t, 'NaN'", "22023", "but is NaN"), ("t, 'Infinity'", "22023", "but is Infinity"),
    ("now(), '-1 minute'", "22023", "but is -60 seconds"),
    ("t, NULL", "22004", "half_life is NULL"), ("t, b ^ 2", "22023", "in an earlier row"),
    ("now(), b ^ 2 * interval '1 day'", "22023", "in an earlier row")])
def test_invalid_half_life(db, series, time_arguments, sqlstate, message):
    error = db.expect_error(f"SELECT linreg_ewm_coef(y, a, {time_arguments}) FROM s")
    assert error.sqlstate == sqlstate and message in error.message_primary


@pytest.fixture(scope="module")
def stored_model(db, series):
    """The table f, whose model has been through its text form."""
    db.execute("""CREATE TABLE f AS
        SELECT linreg_ewm('y ~ a + b', s.*, t, 25)::text::linreg_model AS m FROM s""")


def test_readers_use_the_covariance_and_degrees_of_freedom(db, stored_model, r_fits):
    expected = r_fits[0]
    assert db.fetch_value("SELECT (m).method FROM f") == (
        "exponentially weighted ols, half-life 25; homoskedastic sandwich standard errors")
    coefficients = db.fetch_rows("SELECT c.* FROM f, linreg_coefficients(m) c")
    assert_close([row.p_value for row in coefficients], expected["p_value"])
    assert_close(db.fetch_value("SELECT (linreg_vcov(m))[2][2] FROM f"),
                 expected["std_err"][1] ** 2)
    assert_close(db.fetch_value("SELECT (linreg_test(m, 'b')).p_value FROM f"),
                 expected["p_value"][2])
    assert_close(db.fetch_column("SELECT p_value FROM f, linreg_anova(m)"),
                 [*expected["p_value"][1:], None])
    assert_close(db.fetch_value("SELECT std_err FROM f, linreg_contrast(m, '2 * a')"),
                 2 * expected["std_err"][1])
    interval = db.fetch_row("SELECT i.* FROM f, (SELECT 0 a, 0 b) q, linreg_interval(m, q.*) i")
    critical_value = (interval.conf_high - interval.fit) / interval.std_err
    assert_close(interval, {
        "fit": expected["coef"][0], "conf_high": coefficients[0].conf_high,
        "pred_high": interval.fit + critical_value * math.hypot(expected["std_err"][0],
                                                                expected["sigma"])})
    summary = db.fetch_value("SELECT linreg_summary(m) FROM f")
    assert f"Residual standard error: {expected['sigma']:.4g} on" in summary


@pytest.mark.parametrize("call", [
    "linreg_ols(m)", "linreg_ridge(m, 1)", "linreg_influence(m, s.*)", "linreg_check(m, s.*)",
    "linreg_robust(m, s.*, 'HC1')", "linreg_newey_west(m, s.*, t, 2)", "linreg_plot(m, s.*)",
    "linreg_compare(m, m)"])
def test_readers_that_assume_precision_weights_are_unsupported(db, stored_model, call):
    error = db.expect_error(f"SELECT {call} FROM f, s")
    assert error.sqlstate == "0A000" and "linreg_ewm" in error.message_primary
