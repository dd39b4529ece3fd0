"""linreg_constrained agrees with quadprog, and with least squares after a substitution."""
import json
import random

import pytest

from support.reference import assert_close, run_r

FIT = """SELECT linreg_constrained(linreg_stats(y, x, w), %s::text[], %s::float8[], %s::float8[])
    FROM p"""
R_QUADPROG = """lapply(lapply(problems, jsonlite::fromJSON), function(p) {
  X <- cbind(1, p$x); bounded <- diag(ncol(X))[, -1]
  lower <- !is.na(p$lower); upper <- !is.na(p$upper)
  A <- cbind(t(cbind(0, p$matrix)), bounded[, lower], -bounded[, upper])
  quadprog::solve.QP(crossprod(X, p$w * X), crossprod(X, p$w * p$y), A,
                     c(p$rhs, p$lower[lower], -p$upper[upper]), length(p$rhs))$solution })"""


def generate_problem(rng):
    """Returns a problem whose constraints and bounds hold at a random point."""
    count = rng.randint(3, 12)
    point = [rng.uniform(-1, 1) for _ in range(count)]
    matrix = [[rng.choice([0, 1, rng.gauss(0, 2)]) + (i == j) * 10 for j in range(count)]
              for i in range(rng.randint(1, count // 2))]
    x = [[common + rng.gauss(j, 1) for j in range(count)]
         for common in [rng.gauss(0, 3) for _ in range(40)]]
    return {"x": x, "y": [sum(row[::2]) * 2 - sum(row) + rng.gauss(0, 1) for row in x],
            "w": [rng.uniform(0.1, 3) for _ in x], "matrix": matrix,
            "rhs": [sum(a * b for a, b in zip(row, point)) for row in matrix],
            "lower": [rng.choice([None, b - rng.random(), b - 0.01]) for b in point],
            "upper": [rng.choice([None, b + rng.random(), b + 0.01]) for b in point]}


def fit_problem(db, problem, units):
    """Fits problem with each column of x multiplied by its unit, and converts the result back."""
    db.create_table("p", "y float8, x float8[], w float8", zip(
        problem["y"], [[v * u for v, u in zip(row, units)] for row in problem["x"]], problem["w"]))
    constraints = [" + ".join(f"{a * u!r} * x{j + 1}" for j, (a, u) in enumerate(zip(row, units)))
                   + f" = {rhs!r}" for row, rhs in zip(problem["matrix"], problem["rhs"])]
    bounds = [[b and b / u for b, u in zip(problem[side], units)] for side in ["lower", "upper"]]
    model = db.fetch_model(FIT, [constraints, *bounds])
    assert model.status == "ok"
    return [b * u for b, u in zip(model.coef, [1, *units])]


def test_against_quadprog(db):
    rng = random.Random(4)
    problems = [generate_problem(rng) for _ in range(30)]
    expected = run_r(R_QUADPROG, problems=[json.dumps(problem) for problem in problems])
    for problem, solution in zip(problems, expected):
        for units in [[1] * 12, [10.0 ** rng.randint(-30, 30) for _ in range(12)]]:
            assert_close(fit_problem(db, problem, units), solution)


@pytest.fixture(scope="module", autouse=True)
def sample(db):
    db.execute("""CREATE TABLE t AS
        SELECT a, b, c, 1 + i % 3 AS w, (i % 3 = 0)::int AS u, (i % 3 > 0)::int AS v,
               'g' || i % 4 AS g, 1 + 2 * a - b + c / 3 + i % 3 + sin(i * i * 7) AS y
        FROM generate_series(1, 50) i,
             LATERAL (SELECT sin(i) AS a, sin(i * i) AS b, sin(i * i * 3) AS c) x""")


def fit(formula, arguments):
    return f"(SELECT linreg_constrained(linreg_stats('{formula}', t.*, w), {arguments}) FROM t)"


def fit_ols(formula):
    return f"(SELECT linreg('{formula}', t.*, w) FROM t)"


def fetch_contrast(db, model, text):
    return db.fetch_row(f"SELECT * FROM linreg_contrast({model}, %s)", [text])


@pytest.mark.parametrize("formula, constraints, substituted, equivalents", [
    ("y ~ a + b + c", "'a = b'", "y ~ I(a + b) + c", {"b": "I(a + b)", "c": "c"}),
    ("y ~ a + b + c", "ARRAY['a + b + c = 1', '2 = 2 * (c + b + A)']",
     "I(y - c) ~ I(a - c) + I(b - c)", {"a": "I(a - c)", "c": "1 - I(a - c) - I(b - c)"}),
    ("y ~ u + v + a", "'u + v = 0'", "y ~ I(u - v) + a",
     {"v": "-I(u - v)", "(intercept)": "(intercept)"}),
    ("y ~ a + b", "'(intercept) = a'", "y ~ 0 + I(1 + a) + b", {"a": "I(1 + a)"}),
    ("y ~ poly(a, 2) + b", "'a^2 = 0'", "y ~ a + b", {"a": "a"}),
    ("y ~ a + g", "'{}'", "y ~ a + g", {'"g=g2"': '"g=g2"'}),
])
def test_equalities_match_a_substitution(db, formula, constraints, substituted, equivalents):
    model, reference = fit(formula, constraints), fit_ols(substituted)
    expected = db.fetch_model(f"SELECT {reference}")._asdict()
    assert_close(db.fetch_model(f"SELECT {model}"), {field: expected[field] for field in [
        "status", "rss", "sigma", "df_resid", "rank", "log_lik", "aic", "bic", "sum_weights"]})
    for text, equivalent in equivalents.items():
        assert_close(fetch_contrast(db, model, text), fetch_contrast(db, reference, equivalent))
    widths = """SELECT std_err, pred_high - pred_low
        FROM t, linreg_interval({}, t.*, weight => 1) ORDER BY y"""
    assert_close(db.fetch_rows(widths.format(model)), db.fetch_rows(widths.format(reference)))


def test_a_fixed_coefficient_has_no_test(db):
    model = fit("y ~ a + b + c", "ARRAY['a + b = 1', 'a - b = 0.5']")
    fields = db.fetch_model(f"SELECT {model}")
    assert (fields.coef[1:3], fields.std_err[1:3]) == ([0.75, 0.25], [0, 0])
    assert fields.p_value[1:3] == [None, None] and fields.p_value[3] > 0
    assert fields.method == "constrained ols, 2 constraints, weighted; classical standard errors"
    assert db.fetch_value(f"SELECT f_stat FROM linreg_test({model}, 'a')") is None
    assert db.fetch_value(f"SELECT {model}::text::linreg_model = {model}")


def test_weights_of_more_predictors_than_rows(db):
    """Checks the optimality conditions: the gradient is least, and equal, at positive weights."""
    rng = random.Random(5)
    x = [[rng.gauss(100, 1) for _ in range(60)] for _ in range(12)]
    y = [rng.gauss(100, 2) for _ in x]
    db.create_table("p", "y float8, x float8[]", zip(y, x))
    model = db.fetch_model("""SELECT linreg_constrained(linreg_stats(y, x), %s, lower => '{0}',
        intercept => false) FROM p""", [" + ".join(f"x{j + 1}" for j in range(60)) + " = 1"])
    assert (model.status, model.std_err, min(model.coef)) == ("ok", None, 0)
    assert_close(sum(model.coef), 1, 1e-15)
    errors = [sum(b * v for b, v in zip(model.coef, row)) - value for row, value in zip(x, y)]
    gradient = [sum(e * v for e, v in zip(errors, column)) for column in zip(*x)]
    free = [g for g, b in zip(gradient, model.coef) if b > 0]
    assert_close(free, [min(gradient)] * len(free))
    assert_close(model.rss, sum(e * e for e in errors))


@pytest.mark.parametrize("arguments, expected", [
    ("'a + b + c = 1', lower => '{0}'", [1, 0, 0]),
    ("'a + b + c = 0.3', lower => '{0.1}'", [0.1, 0.1, 0.1]),
    ("'a + b + c = 3', upper => '{1}'", [1, 1, 1])])
def test_solutions_at_a_vertex(db, arguments, expected):
    assert db.fetch_model(f"SELECT {fit('y ~ a + b + c', arguments)}").coef[1:] == expected


def test_columns_of_very_different_norms(db):
    """The free variable of the constraint has the larger norm, so its weight must grow."""
    model = db.fetch_model("SELECT " + fit("y ~ a + I(b / 1000000000)",
                                           "'a + I(b / 1000000000) = 1', lower => '{NULL, 0}'"))
    assert (model.status, model.coef[1:]) == ("ok", [1, 0])


def test_degenerate_data(db):
    aliased = fit("y ~ a + b + u + v", "'a = b'")
    fields = db.fetch_model(f"SELECT {aliased}")
    assert (fields.status, fields.coef[4]) == ("collinear", None)
    assert db.fetch_rows(f"""SELECT linreg_predict({aliased}, n.*) IS NULL
        FROM (VALUES (1, 1, 1, 0), (1, 1, 1, 1)) n (a, b, u, v)""") == [(False,), (True,)]
    assert db.fetch_column("""SELECT (linreg_constrained(s, 'a = b')).status FROM (VALUES
        ((SELECT linreg_stats('y ~ a + b', t.*, 0) FROM t)),
        ((SELECT linreg_stats('log(y) ~ a + b', t.*) FROM t)),
        ((SELECT linreg_stats('y ~ a + b', t.*) FROM (SELECT * FROM t LIMIT 2) t))) v (s)""") == [
        "no usable rows", "non-finite input", "no residual degrees of freedom"]
    perfect = db.fetch_model("SELECT " + fit("I(a + b) ~ a + b", "'a = b'"))
    assert (perfect.coef, perfect.rss, perfect.r2) == ([0, 1, 1], 0, 1)


@pytest.mark.parametrize("arguments, sqlstate, message", [
    ("ARRAY['a + b = 1', '2 * a = 1 - 2 * b']", "22023", "infeasible: 2 * a = 1 - 2 * b"),
    ("'0 = 1'", "22023", "infeasible"),
    ("'a + b = -1e-9', lower => '{0}'", "22023", "infeasible"),
    ("ARRAY['a + b = 1', 'a - b = 3'], lower => '{0}'", "22023", "infeasible"),
    ("'a = b', lower => '{1}', upper => '{0}'", "22023", "lies between"),
    ("'a = b', lower => '{0, 0}'", "22023", "lower has length 2"),
    ("'a + b'", "42601", 'expected an operator or "="'), ("'a >= b'", "42601", 'found ">="'),
    ("'\"g=g9\" = 1'", "42703", 'no rows for "g=g9"'), ("ARRAY[NULL]", "22004", "NULL")])
def test_invalid_calls(db, arguments, sqlstate, message):
    error = db.expect_error(f"SELECT {fit('y ~ a + b + g', arguments)}")
    assert error.sqlstate == sqlstate and message in error.message_primary and error.message_hint
