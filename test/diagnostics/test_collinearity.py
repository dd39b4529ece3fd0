"""Variance inflation factors and the condition number."""
import math
import random
from fractions import Fraction

import pytest

from support.exact import invert_matrix
from support.reference import assert_close, run_r

BASE = "(VALUES (1, 2, 1), (2, 1, 0), (3, 4, 0), (4, 3, 1), (5, 7, 1)) base (x, y, z)"


def fetch_vifs(db, model):
    return db.fetch_column(f"SELECT vif FROM linreg_vif(({model}))")


def fetch_condition_number(db, model):
    return db.fetch_value(f"SELECT linreg_condition_number(({model}))")


def test_against_r(db):
    cases, data = [], {}
    for p in [2, 7, 60]:
        rng = random.Random(p)
        xs = [[common + rng.gauss(j, 1) for j in range(p)]
              for common in [rng.gauss(0, 3) for _ in range(200)]]
        data[f"x{p}"] = xs
        ws = data.setdefault("w", [rng.uniform(0.1, 5) for _ in xs])
        db.create_table(f"t{p}", "x float8[], w float8", zip(xs, ws))
        cases += [f"SELECT linreg_ols(linreg_stats(w, x, w), {intercept}) FROM t{p}"
                  for intercept in [True, False]]
    expected = run_r("""unlist(lapply(list(x2, x7, x60), function(x) lapply(c(w ~ ., w ~ . - 1),
        function(formula) {
            fit <- lm(formula, data.frame(x, w), weights = w); X <- model.matrix(fit) * sqrt(w)
            d <- svd(sweep(X, 2, sqrt(colSums(X^2)), "/"))$d
            list(unname(suppressWarnings(car::vif(fit))), max(d) / min(d))
        })), recursive = FALSE)""", **data)
    for model, (factors, condition_number) in zip(cases, expected, strict=True):
        assert_close(fetch_condition_number(db, model), condition_number)
        if "True" in model:
            assert_close(fetch_vifs(db, model), factors)


def test_vif_of_categories_and_fixed_effects(db):
    db.load_data_set("carseats")
    expected = run_r("""inflation <- function(X, absorbed = rep(1, nrow(X)))
            sapply(seq_len(ncol(X)), function(j) deviance(lm(X[, j] ~ 0 + absorbed)) /
                deviance(lm(X[, j] ~ 0 + absorbed + X[, -j])))
        X <- model.matrix(~ price * us + shelve_loc, carseats)[, -1]
        list(inflation(X), inflation(X, factor(carseats$education)),
             inflation(X[, 1:2], rep(0, nrow(X))))""", "carseats")
    stats = "linreg_stats('sales ~ price * us + shelve_loc', c.*)"
    assert_close([fetch_vifs(db, model) for model in [
        f"SELECT linreg_ols({stats}) FROM carseats c",
        f"""SELECT linreg_ols(linreg_merge(s))
            FROM (SELECT linreg_within({stats}) s FROM carseats c GROUP BY education) q""",
        """SELECT linreg_ols(linreg_stats(sales, ARRAY[price, (us = 'Yes')::int]), false)
            FROM carseats"""]], expected)


def compute_exact_condition_number(rows):
    """Uses the largest eigenvalues of the Gram matrix and its inverse, which round accurately."""
    k = range(len(rows[0]))
    gram = [[sum(row[i] * row[j] for row in rows) for j in k] for i in k]
    norms = [math.sqrt(gram[i][i]) for i in k]
    return run_r("sqrt(eigen(a)$values[1] * eigen(b)$values[1])",
                 a=[[float(gram[i][j]) / norms[i] / norms[j] for j in k] for i in k],
                 b=[[float(v) * a * b for v, b in zip(row, norms)]
                    for row, a in zip(invert_matrix(gram), norms)])


def test_longley(db):
    db.load_data_set("nist/longley")
    rows = db.fetch_rows("SELECT 1, x1, x2, x3, x4, x5, x6 FROM longley")
    assert_close(fetch_condition_number(db, "SELECT linreg('y ~ .', longley.*) FROM longley"),
                 compute_exact_condition_number([[Fraction(v) for v in row] for row in rows]),
                 rel=1e-13)


def test_filip(db):
    db.load_data_set("nist/filip")
    rows = [[Fraction(x) ** k for k in range(11)] for x in db.fetch_column("SELECT x FROM filip")]
    assert_close(fetch_condition_number(db, "SELECT linreg('y ~ poly(x, 10)', filip.*) FROM filip"),
                 compute_exact_condition_number(rows), rel=1e-10)


@pytest.mark.parametrize("x", ["x + 1700000000, z", "x * 1e-100, z * 1e100"])
def test_vif_ignores_offsets_and_units(db, x):
    """x and z correlate by 1 / sqrt(12)."""
    assert_close(fetch_vifs(db, f"SELECT linreg(y, ARRAY[{x}]::float8[]) FROM {BASE}"),
                 [12 / 11] * 2, rel=1e-12)


@pytest.mark.parametrize("x", ["ARRAY[x, z]", "ARRAY[x, z, x + z]"])
@pytest.mark.parametrize("fit", ["linreg_lasso(linreg_stats(y, {}), 9)",
                                 "linreg_ridge(linreg_stats(y, {}), 1)",
                                 "linreg_quantile(y, {}, 0.5)", "linreg_minimax(y, {})"])
def test_result_is_independent_of_the_method(db, fit, x):
    model, ols_model = (f"SELECT {call.format(x)} FROM {BASE}" for call in [fit, "linreg(y, {})"])
    assert None not in fetch_vifs(db, ols_model)
    assert_close([fetch_vifs(db, model), fetch_condition_number(db, model)],
                 [fetch_vifs(db, ols_model),
                  fetch_condition_number(db, ols_model)])


@pytest.mark.parametrize("fit, factors, condition_number", [
    ("linreg(y, ARRAY[x, 0.1, z, x + z])", [12 / 11, None, 12 / 11, math.inf], math.inf),
    ("linreg(y, x - 3)", [1], 1),
    ("linreg(y, '{}')", [], 1),
    ("linreg_ols(linreg_stats(y, '{}'), false)", [], None),
    ("linreg('NaN'::float8, x)", [None], None),
    ("linreg(y, NULL::float8[])", [], None),
])
def test_degenerate_designs(db, fit, factors, condition_number):
    model = f"SELECT {fit} FROM {BASE}"
    assert_close([fetch_vifs(db, model), fetch_condition_number(db, model)],
                 [factors, condition_number])
