"""Degenerate and extreme inputs. The expected values come from exact arithmetic."""
import itertools
import math

import pytest

from support.database import PARALLEL_SETTINGS
from support.reference import assert_close

X, Y, Z = [1, 2, 3, 4, 5], [2, 1, 4, 3, 7], [1, 0, 0, 1, 1]
BASE_FIT = {"coef": [-0.2, 1.2], "std_err": [1.57902923764, 0.47609522857], "r2": 0.679245283019,
            "df_resid": 3, "n": 5, "status": "ok"}
NULL_FIELDS = dict.fromkeys(["coef", "std_err", "t_stat", "p_value", "r2", "sigma", "rss", "aic"])


def fit_model(db, y, *xs, w=None, call="linreg({})", copies=1):
    rows = [(y[i], [None if x[i] is None else float(x[i]) for x in xs], w[i] if w else 1)
            for i in range(len(y))]
    db.create_table("t", "y float8, x float8[], w float8", rows * copies)
    return db.fetch_model(f"SELECT {call.format('y, x, w' if w else 'y, x')} FROM t")


@pytest.mark.parametrize("n", [3, 7, 10, 30, 1000])
def test_constant_x(db, n):
    model = fit_model(db, range(1, n + 1), [0.1] * n)
    assert_close(model, {"coef": [(n + 1) / 2, None], "std_err": [math.sqrt((n + 1) / 12), None],
                         "df_resid": n - 1, "rank": 1, "r2": 0, "f_stat": None,
                         "status": "collinear"})


@pytest.mark.parametrize("offset, copies", [(0, 1), (1.7e9, 1), (1.7e9, 100)])
def test_constant_y(db, offset, copies):
    model = fit_model(db, [0.1] * 10, [offset + i / 3 for i in range(10)], copies=copies)
    assert (model.coef, model.rss, model.r2, model.f_stat) == ([0.1, 0], 0, None, None)
    assert (model.t_stat[1], model.p_value[1], model.status) == (None, None, "constant response")


def test_large_offset(db):
    model = fit_model(db, Y, [x + 1700000000 for x in X])
    assert_close(model.coef, [-2040000000.2, 1.2], rel=1e-13)
    assert_close([model.std_err[1], model.p_value[1], model.r2],
                 [0.47609522857, 0.086138631314, BASE_FIT["r2"]])


@pytest.mark.parametrize("copies", [1, 60])
@pytest.mark.parametrize("exponent", [-300, -200, -160, -150, -140, -100, 100, 150, 153, 160, 300])
def test_extreme_units(db, exponent, copies):
    scale = 10.0 ** exponent
    model = fit_model(db, [y * scale for y in Y], [x * scale for x in X], copies=copies)
    if -150 <= exponent <= 150:
        assert_close([model.coef[1], model.r2, model.status], [1.2, BASE_FIT["r2"], "ok"])
    else:
        assert_close(model, {**NULL_FIELDS, "status": "out of range"})


def test_no_residual_degrees_of_freedom(db):
    assert_close(fit_model(db, [1, 5], [1, 3]),
                 {"coef": [-1, 2], "std_err": None, "t_stat": None, "p_value": None, "sigma": None,
                  "status": "no residual degrees of freedom"})


def test_perfect_fit(db):
    model = fit_model(db, [3, 5, 7, 9], [1, 2, 3, 4])
    assert (model.coef, model.std_err, model.t_stat) == ([1, 2], [0, 0], [math.inf] * 2)
    assert (model.p_value, model.r2, model.rss, model.status) == ([0, 0], 1, 0, "ok")


def test_zero_coefficient_of_a_perfect_fit_has_no_p_value(db):
    model = fit_model(db, [0.1 * x + 0.3 for x in X], X, Z)
    assert (model.coef[2], model.t_stat[2], model.p_value[2]) == (0, None, None)


@pytest.mark.parametrize("copies", [1, 60])
@pytest.mark.parametrize("row",
                         [(math.nan, 6, 1), (6, -math.inf, 1), (6, 6, math.nan), (0, 0, math.inf)])
def test_non_finite(db, row, copies):
    model = fit_model(db, Y + [row[0]], X + [row[1]], w=[1] * 5 + [row[2]], copies=copies)
    assert_close(model, {**NULL_FIELDS, "n": 6 * copies, "status": "non-finite input"})


def test_zero_weights(db):
    model = fit_model(db, Y + [100, -50, math.nan], X + [6, 7, 8], w=[1] * 5 + [0, 0, None])
    assert_close(model, {**BASE_FIT, "n_skipped": 3, "sum_weights": 5})


@pytest.mark.parametrize("scale, offset", [(1, 0), (0.01, 0), (0.01, 1700000000)])
def test_precision_weights(db, scale, offset):
    model = fit_model(db, Y, [x + offset for x in X], w=[w * scale for w in [1, 2, 1, 3, 1]])
    assert_close([model.coef[1], model.std_err[1], model.df_resid],
                 [1.087378640777, 0.528212446941, 3],
                 rel=1e-11)


def test_frequency_weights(db):
    model = fit_model(db, Y, X, w=[1, 2, 1, 3, 1],
                      call="linreg_ols(linreg_frequency(linreg_stats({})))")
    assert_close([model.coef[1], model.std_err[1], model.df_resid],
                 [1.087378640777, 0.373502603139, 6])


def test_no_intercept(db):
    model = fit_model(db, [y + 100 for y in Y], X,
                      call="linreg_ols(linreg_stats({}), intercept => false)")
    assert_close(model,
                 {"terms": ["x1"], "coef": [28.4181818182], "r2": 0.830561868805, "df_resid": 4})


def test_dummies_that_sum_to_one(db):
    assert_close(fit_model(db, Y, [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], X),
                 {"coef": [2 / 3, -2 / 3, None, 1], "df_resid": 2, "status": "collinear"})


@pytest.mark.parametrize("n", [20, 2000])
def test_collinear_up_to_rounding_error(db, n):
    model = db.fetch_model(f"""SELECT linreg(sin(i), ARRAY[revenue, cost, revenue - cost])
        FROM (SELECT i, 1e7 + i * 7919 % 1000 * 1.01 AS cost,
                  1e7 + i * 7919 % 1000 * 1.01 + 10 + i * 31 % 17 * 0.07 AS revenue
              FROM generate_series(1, {n}) i) t""")
    assert [value is None for value in model.coef] == [False, False, False, True]


def test_empty_parts_merge_in_every_order(db):
    db.create_table("t", "part int, y float8, x float8[]",
                    [(0, None, None), (1, None, [1.0]),
                     *((2 + (x > 2), y, [float(x)]) for x, y in zip(X, Y))])
    parts = db.fetch_column("SELECT linreg_stats(y, x)::text FROM t GROUP BY part")
    for order in itertools.permutations(parts):
        for query in ("SELECT linreg_ols(linreg_merge(s)) FROM (VALUES {}) v (s)".format(
                          ", ".join(["(%s::linreg_stats)"] * 4)),
                      "SELECT linreg_ols({})".format(" + ".join(["%s::linreg_stats"] * 4))):
            assert_close(db.fetch_model(query, order), {**BASE_FIT, "n_skipped": 2})


@pytest.mark.parametrize("settings", ["", PARALLEL_SETTINGS, "SET enable_hashagg = off",
                                      "SET linreg.enable_fused_scan = off"])
def test_degenerate_group_does_not_affect_others(db, settings):
    db.create_table("t", "g int, y float8, x float8", [
        *((1, y, x) for x, y in zip(X, Y)), *((2, y, 0.1) for y in range(1, 11)), (3, 1, 1),
        (4, None, None), (5, math.inf, 1)
    ])
    db.execute(settings or "SELECT")
    models = db.fetch_models("SELECT linreg(y, x) FROM t GROUP BY g ORDER BY g")
    assert_close(models[0], BASE_FIT)
    assert [model.status for model in models[1:]] == [
        "collinear", "no residual degrees of freedom", "no usable rows", "non-finite input"]


def test_no_rows_and_no_predictors(db):
    assert db.fetch_value("SELECT linreg(1, 1) IS NULL AND linreg_stats(1, 1) IS NULL WHERE false")
    assert_close(fit_model(db, [2, 1, 4, 3, 7, 9, 6, 8]),
                 {"terms": ["(intercept)"], "coef": [5], "r2": 0, "f_stat": None, "status": "ok"})
