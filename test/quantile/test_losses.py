"""Quantile and minimax fits reach the optimum that quantreg, lpSolve and enumeration find."""
import itertools
import math
import random
from fractions import Fraction

import pytest

from support.reference import assert_close, run_r

BASE = "unnest('{1,2,3,4,5}'::float8[], '{2,1,4,3,7}'::float8[]) t (x, y)"

R_SOLVERS = """
independent <- function(x) { q <- qr(x); x[, q$pivot[seq_len(q$rank)], drop = FALSE] }
check_loss <- function(u, tau, w = 1) sum(w * u * (tau - (u < 0)))
quantile_loss <- function(x, y, tau, w) {
  x <- independent(x)
  fit <- if (length(y) < 100) suppressWarnings(quantreg::rq.fit.br(x * w, y * w, tau))
         else quantreg::rq.fit.fnb(x * w, y * w, tau, eps = 1e-10)
  check_loss(y - x %*% fit$coefficients, tau, w)
}
minimax_loss <- function(x, y) {
  a <- t(cbind(x, 1)); b <- t(cbind(-x, 1))
  fit <- lpSolve::lp("max", c(y, -y), cbind(a, b), c(rep("=", ncol(x)), "<="),
                     c(rep(0, ncol(x)), 1))
  stopifnot(fit$status == 0)
  fit$objval
}
rq_fields <- function(fit) {
  s <- summary(fit, se = "ker", covariance = TRUE)
  column <- function(k) I(unname(s$coefficients[, k]))
  list(model = list(coef = column(1), std_err = column(2), t_stat = column(3), df_resid = s$rdf),
       p_value = column(4), vcov = s$cov,
       loss = check_loss(resid(fit), fit$tau, if (is.null(fit$weights)) 1 else fit$weights))
}
"""


def fetch_losses(db, kind):
    """Returns the status and the loss of the residuals for each group g of t (g, tau, y, x, w)."""
    fit, loss = {
        "quantile": ("linreg_quantile(y, x, tau, w)", "sum(w * u * (tau - (u < 0)::int))"),
        "minimax": ("linreg_minimax(y, x)", "max(abs(u))")}[kind]
    return db.fetch_rows(f"""WITH fits AS MATERIALIZED (SELECT g, {fit} m FROM t GROUP BY g)
        SELECT min((m).status) AS status, {loss} AS loss
        FROM fits JOIN t USING (g), LATERAL (SELECT y - linreg_predict(m, x) OFFSET 0) r (u)
        GROUP BY g ORDER BY g""")


def load_problems(db, problems):
    db.create_table("t", "g int, tau float8, y float8, x float8[], w float8",
                    ((g, p["tau"], y + p["offset"], [float(v + p["offset"]) for v in x], w)
                     for g, p in enumerate(problems) for y, x, w in zip(p["y"], p["x"], p["w"])))


def fetch_reported_loss(db, fit):
    return float(db.fetch_value(f"SELECT linreg_summary(({fit}))").rsplit(": ", 1)[1])


QUANTILE_CASES = [
    (*case, tau) for tau in [0.11, 0.5, 0.77] for case in [
        ("engel", "foodexp ~ income", None),
        ("engel", "foodexp ~ income - 1", None),
        ("engel", "log(foodexp) ~ log(income)", "1000 / income"),
        ("stackloss", "stack_loss ~ air_flow + water_temp + acid_conc", None),
        ("auto", "mpg ~ weight * factor(origin) + acceleration", "weight")]]


def test_quantiles_agree_with_quantreg(db):
    names = ["engel", "stackloss", "auto"]
    for name in names:
        db.load_data_set(name)
    calls = ", ".join(f"rq_fields(quantreg::rq({formula}, {tau}, {name}"
                      f"{f', weights = {weight}' if weight else ''}))"
                      for name, formula, weight, tau in QUANTILE_CASES)
    expected = run_r(f"{R_SOLVERS} list({calls})", *names)
    for (name, formula, weight, tau), fields in zip(QUANTILE_CASES, expected, strict=True):
        fit = (f"SELECT linreg_quantile('{formula}', d.*, {tau}{f', {weight}' if weight else ''}) "
               f"FROM {name} d")
        model = db.fetch_model(fit)
        assert_close(model, {**fields["model"], "status": "ok", "r2": None, "aic": None,
                             "sigma": None, "rss": None, "f_stat": None})
        assert_close(model.p_value, fields["p_value"], absolute=1e-14)
        assert_close(db.fetch_value(f"SELECT linreg_vcov(({fit}))"), fields["vcov"], rel=1e-8)
        assert_close(fetch_reported_loss(db, fit), fields["loss"], rel=1e-6)
        assert model.method.startswith(f"quantile, tau {tau}")


@pytest.mark.parametrize("name, formula", [
    ("engel", "foodexp ~ income"),
    ("engel", "foodexp ~ income - 1"),
    ("stackloss", "stack_loss ~ air_flow + water_temp + acid_conc"),
    ("auto", "mpg ~ weight * factor(origin) + factor(cylinders)"),
])
def test_minimax_agrees_with_a_linear_program(db, name, formula):
    db.load_data_set(name)
    response = formula.split()[0]
    expected = run_r(f"{R_SOLVERS} with({name}, minimax_loss(model.matrix({formula}), {response}))",
                     name)
    fit = f"SELECT linreg_minimax('{formula}', d.*) FROM {name} d"
    max_residual = db.fetch_value(
        f"SELECT max(abs({response} - linreg_predict(({fit}), d.*))) FROM {name} d")
    assert_close(max_residual, expected)
    assert_close(fetch_reported_loss(db, fit), expected, rel=1e-6)
    assert_close(db.fetch_model(fit), {
        "method": "minimax",
        "status": "ok",
        "std_err": None,
        "r2": None
    })


def generate_degenerate_problem(seed, sizes):
    """Returns data with ties, duplicates, collinear and sparse columns, outliers and an offset."""
    rng = random.Random(seed)
    n, p = rng.choice(sizes), rng.randint(1, 6)
    kind = rng.choice(["whole", "whole", "decimal", "continuous"])
    step = 0.1 if kind == "decimal" else 1

    def generate_column():
        if rng.random() < 0.2:
            rare = rng.sample(range(n), 2)
            return [int(i in rare) for i in range(n)]
        max_value = rng.choice([1, 2, 9])
        return [
            rng.gauss(0, max_value) if kind == "continuous" else rng.randint(0, max_value) * step
            for _ in range(n)
        ]

    columns = [generate_column() for _ in range(p)]
    if p > 2 and rng.random() < 0.3:
        columns[2] = [a - b for a, b in zip(columns[0], columns[1])]
    xs = [list(x) for x in zip(*columns)]
    slopes = [rng.randint(-1, 1) for _ in range(p)]
    noise_probability = rng.choice([0.05, 0.5, 1])
    ys = [sum(a * b for a, b in zip(x, slopes)) + (rng.random() < noise_probability) *
          (rng.gauss(0, 1 + abs(x[0])) if kind == "continuous" else rng.randint(-2, 2) * step)
          for x in xs]
    for i in rng.sample(range(n), rng.choice([0, 0, 2])):
        ys[i] += rng.choice([-1000, 1000])
    rows = list(zip(ys, xs))
    if rng.random() < 0.3:
        rows = rows[:n // 2] * 2
    if rng.random() < 0.3:
        rows.sort()
    weights = rng.choice([[1], [1, 2, 3], [0.1, 0.7, 1, 50]])
    return {"y": [y for y, _ in rows], "x": [x for _, x in rows],
            "w": [rng.choice(weights) for _ in rows],
            "tau": rng.choice([0.5, 0.5, 0.25, 0.9, 0.01, rng.random()]),
            "offset": rng.choice([0, 1700000000]) if kind == "whole" else 0}


@pytest.mark.parametrize("sizes, count", [([8, 12, 30, 90], 300), ([700, 2500, 6000], 24)])
def test_degenerate_problems(db, sizes, count):
    problems = [generate_degenerate_problem(seed, sizes) for seed in range(count)]
    load_problems(db, problems)
    expected = run_r(R_SOLVERS + """lapply(seq_len(nrow(problems)), function(i) {
        x <- cbind(1, problems$x[[i]]); y <- problems$y[[i]]
        list(quantile = quantile_loss(x, y, problems$tau[i], problems$w[[i]]),
             minimax = minimax_loss(independent(x), y)) })""", problems=problems)
    for work_mem, kind in itertools.product(["64MB", "64kB"], ["quantile", "minimax"]):
        db.execute(f"SET work_mem = '{work_mem}'")
        for seed, (actual, expected_value) in enumerate(
                zip(fetch_losses(db, kind), expected, strict=True)):
            tolerance = 1e-8 + 1e-16 * problems[seed]["offset"] * sum(problems[seed]["w"])
            assert_close(actual.loss, expected_value[kind],
                         absolute=tolerance + (kind == "minimax") * 1e-7,
                         where=f"{kind}, {work_mem}, seed {seed}, {actual.status}")


@pytest.mark.parametrize("call", [
    "linreg_quantile('e ~ poly(c, 8) + k', t.*, 0.5)",
    "linreg_quantile(e + a + 1e12, ARRAY[a + 1e12, b + 1e13, c + 1e11], 0.5)",
    "linreg_quantile(e + a, ARRAY[a, a + 1e-11 * b, c], 0.5)",
    "linreg_minimax(0.1 * a + 0.7 * e + 1e9, ARRAY[0.1 * a + 1e9, 0.7 * b + 1e6, 0.3 * c])",
    "linreg_minimax(e * 10 ^ (30 * u), ARRAY[a * 10 ^ (3 * c), b, c])",
])
def test_near_ties_do_not_stop_the_solver(db, call):
    rng = random.Random(3)
    db.create_table("t", "g int, a float8, b float8, c float8, e float8, u float8, k text",
                    ((g, rng.randrange(3), rng.randrange(3), rng.randrange(10),
                      rng.choice([0, 0, 0, 1, 2]), rng.random(), int(math.exp(3 * rng.random())))
                     for g in range(120) for _ in range(15 + g)))
    statuses = db.fetch_column(f"SELECT ({call}).status FROM t GROUP BY g")
    assert "ok" in statuses and "not converged" not in statuses


def compute_line_through(a, b):
    slope = (b[1] - a[1]) / (b[0] - a[0])
    return a[1] - slope * a[0], slope


@pytest.mark.parametrize("magnitude", [1e9, 1e15, 1e30, 1e100])
def test_extreme_outliers_do_not_reduce_accuracy(db, magnitude):
    """An optimal line passes through two points, so enumerate all pairs in exact arithmetic."""
    rng = random.Random(1)
    for factor_x, factor_y in [(1, magnitude), (1, -magnitude), (magnitude, 1),
                               (magnitude, magnitude)] * 3:
        points = [(rng.uniform(1, 2), rng.uniform(1, 2)) for _ in range(12)]
        points[5] = (points[5][0] * factor_x, points[5][1] * factor_y)
        exact = [(Fraction(x), Fraction(y)) for x, y in points]
        best = min((compute_line_through(a, b) for a, b in itertools.combinations(exact, 2)),
                   key=lambda c: sum(max((y - c[0] - c[1] * x) * k for k in (3, -5))
                                     for x, y in exact))
        model = db.fetch_model("SELECT linreg_quantile(y, x, 0.375) FROM unnest(%s::float8[], "
                               "%s::float8[]) t (x, y)", [list(column) for column in zip(*points)])
        assert_close(model.coef, best, rel=1e-14, where=f"{factor_x}, {factor_y}")


def test_outlier_level_does_not_change_other_coefficients(db):
    db.execute("""DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT sin(i) + cos(3 * i) y, sin(i) x,
        (i % 3)::text g FROM generate_series(1, 300) i""")
    fit = "SELECT linreg_quantile('y ~ x + g', t.*, 0.313) FROM t"
    before = db.fetch_model(fit)
    db.execute("INSERT INTO t VALUES (1e80, 0.3, 'far')")
    assert_close(db.fetch_model(fit).coef, before.coef + [1e80], rel=1e-14)


def test_large_input_agrees_with_quantreg_at_any_work_mem(db):
    rng = random.Random(5)
    xs = [[rng.gauss(0, 1), rng.expovariate(1), rng.random() < 0.01] for _ in range(30000)]
    xs = [[float(v) for v in x] for x in xs]
    ys = [x[0] + (1 + x[1]) * math.tan(rng.uniform(-1.57, 1.57)) for x in xs]
    db.create_table("t", "y float8, x float8[]", zip(ys, xs))
    expected = run_r(R_SOLVERS + "rq_fields(quantreg::rq(y ~ x, 0.313))$model", y=ys, x=xs)
    for work_mem in ["64MB", "64kB"]:
        db.execute(f"SET work_mem = '{work_mem}'")
        assert_close(db.fetch_model("SELECT linreg_quantile(y, x, 0.313) FROM t"), expected)
    db.execute("SET temp_file_limit = 0")
    assert db.expect_error("SELECT linreg_quantile(y, x, 0.313) FROM t").sqlstate == "53400"


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_scale_invariance(db, scale):
    db.load_data_set("engel")
    baseline = db.fetch_model("SELECT linreg_quantile(foodexp, income, 0.5) FROM engel")
    scaled = db.fetch_model(
        f"SELECT linreg_quantile(foodexp * {scale}, income / {scale ** 0.1}, 0.5, "
        f"1 / {scale}) FROM engel")
    assert_close(scaled.t_stat, baseline.t_stat)
    assert_close(scaled.coef[0], baseline.coef[0] * scale)
    assert_close(
        db.fetch_model(f"SELECT linreg_minimax(y * {scale}, x * {scale}) FROM {BASE}").coef[1],
        db.fetch_model(f"SELECT linreg_minimax(y, x) FROM {BASE}").coef[1])


@pytest.mark.parametrize("tau", [1e-300, 1e-9, 0.01, 0.3, 0.5, 0.999, 1 - 2 ** -53])
def test_no_predictors_give_an_order_statistic(db, tau):
    actual, expected_value = db.fetch_row("""SELECT (linreg_quantile(y, '{}', %(tau)s)).coef,
        percentile_disc(%(tau)s) WITHIN GROUP (ORDER BY y) FROM (SELECT sin(i) y
        FROM generate_series(1, 4001) i) t""", {"tau": tau})
    assert actual == [expected_value]


@pytest.mark.parametrize("call", ["linreg_quantile(y, x, 0.5)", "linreg_minimax(y, x)"])
@pytest.mark.parametrize("rows, status, coef", [
    ("(3, 1), (5, 2), (7, 3), (9, 4)", "ok", [1, 2]),
    ("(1, 1), (5, 3)", "no residual degrees of freedom", [-1, 2]),
    ("(4, 1)", "no residual degrees of freedom", [4, None]),
    ("(0.1, 1), (0.1, 2), (0.1, 3)", "constant response", [0.1, 0]),
    ("(0, 1), (0, 2), (0, 3)", "constant response", [0, 0]),
    ("(1, 0.1), (2, 0.1), (3, 0.1)", "collinear", [2, None]),
    ("(1, 1), (2, 2), ('NaN'::float8, 3)", "non-finite input", None),
    ("(1, 1), (2, 2), (1e200, 3)", "out of range", None),
    ("(NULL::float8, 1), (1, NULL)", "no usable rows", None),
])
def test_degenerate_data_sets_the_status(db, call, rows, status, coef):
    fit = f"SELECT {call} FROM (VALUES {rows}) t (y, x)"
    assert_close(db.fetch_model(fit), {"status": status, "coef": coef}, rel=0)
    assert db.fetch_value(f"SELECT m::text::linreg_model = m FROM ({fit}) f (m)")


def test_no_rows_and_no_terms(db):
    assert db.fetch_row(f"SELECT linreg_quantile(y, x, 0.5), linreg_minimax(y, x) FROM {BASE} "
                        "WHERE false") == (None, None)
    assert fetch_reported_loss(db, f"SELECT linreg_quantile('y ~ 0', t.*, 0.5) FROM {BASE}") == 8.5
    assert fetch_reported_loss(db, f"SELECT linreg_minimax('y ~ 0', t.*) FROM {BASE}") == 7


def test_no_standard_errors_where_most_rows_are_on_the_fit(db):
    model = db.fetch_model("""SELECT linreg_quantile(0.1 * i + 0.7 + (i % 10 = 0)::int, i, 0.5)
        FROM generate_series(1, 100) i""")
    assert_close(model, {"coef": [0.7, 0.1], "std_err": None, "status": "ok"})


def test_tests_and_intervals_use_the_kernel_covariance(db):
    db.load_data_set("engel")
    fit = "(SELECT linreg_quantile(foodexp, income, 0.5) FROM engel)"
    model = db.fetch_model(fit)
    assert_close(db.fetch_value(f"SELECT f_stat FROM linreg_test({fit}, 'x1')"), model.t_stat[1]**2)
    assert_close(db.fetch_row(f"SELECT * FROM linreg_interval({fit}, 0)"),
                 {"fit": model.coef[0], "std_err": model.std_err[0], "pred_low": None})
    assert db.expect_error(f"SELECT {fit}::linreg_stats").sqlstate == "0A000"
    assert db.expect_error(f"SELECT linreg_influence({fit}, 1, 1)").sqlstate == "0A000"


def test_skipped_rows_do_not_change_the_fit(db):
    model = db.fetch_model(f"""SELECT linreg_quantile(y, x, 0.4, w)
        FROM (SELECT y, x, 1 w FROM {BASE}
        UNION ALL VALUES (100, 6, 0), (NULL, 7, 1), (5, 8, NULL)) t""")
    baseline = db.fetch_model(f"SELECT linreg_quantile(y, x, 0.4) FROM {BASE}")
    assert_close(model, {
        "coef": baseline.coef,
        "std_err": baseline.std_err,
        "n": 5,
        "n_skipped": 3
    })


@pytest.mark.parametrize("arguments, sqlstate, message", [
    ("0", "22023", "tau must be between 0 and 1, not 0"),
    ("1", "22023", "not 1"),
    ("'NaN'", "22023", "not NaN"),
    ("NULL", "22004", "tau is NULL"),
    ("x / 10", "22023", "tau is 0.2, but was 0.1"),
    ("0.5, -1", "22023", "weight must not be negative"),
])
def test_invalid_calls(db, arguments, sqlstate, message):
    error = db.expect_error(f"SELECT linreg_quantile(y, x, {arguments}) FROM {BASE}")
    assert error.sqlstate == sqlstate and message in error.message_primary and error.message_hint


@pytest.mark.parametrize("frame", ["UNBOUNDED", "20"])
@pytest.mark.parametrize("call", ["linreg_quantile('y ~ x + g', t.*, 0.4)", "linreg_minimax(y, x)"])
def test_windows_equal_recomputed_fits(db, call, frame):
    """A growing frame finalizes the same state repeatedly, including after it has spilled."""
    db.execute("""DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT i, sin(i * i) y, cos(i) x,
        (i % 3)::text g FROM generate_series(1, 500) i; SET work_mem = '64kB'""")
    first = "0" if frame == "UNBOUNDED" else f"w.i - {frame}"
    rows = db.fetch_rows(f"""
            SELECT (m).coef, (SELECT ({call}).coef FROM t WHERE i BETWEEN {first} AND w.i) fresh
            FROM (SELECT i, {call} OVER (ORDER BY i ROWS {frame} PRECEDING) m FROM t) w
            WHERE i % 25 = 0""")
    assert len(rows) == 20
    for moving, recomputed in rows:
        assert recomputed is not None
        assert_close(moving, recomputed, rel=1e-13)


def test_long_fit_can_be_canceled(db):
    db.execute("SET statement_timeout = '500ms'")
    for call in ["linreg_quantile(f, t.*, 0.5)", "linreg_minimax(f, t.*)"]:
        assert db.expect_error(f"""SELECT {call}
            FROM (SELECT sin(i::float8 * i) y, i % 1200 g, cos(i) x
            FROM generate_series(1, 50000) i) t, text('y ~ x + factor(g)') f""").sqlstate == "57014"
