"""Results that must not depend on the units, origins or precision of the columns."""
import decimal
import itertools

import pytest

from support.fits import (FIXEST_PRELUDE, fetch_fit, fetch_metrics, generate_panel, index_by_term,
                          load_columns, store_fit)
from support.reference import assert_close, run_peer_r

PANEL = generate_panel(1)
SMALL_PANEL = generate_panel(5, 60)


@pytest.mark.parametrize("unit", [1e-16, 1e16])
@pytest.mark.parametrize("formula, options", [
    ("scaled ~ x1 + x2", {"family": "poisson", "cluster": "firm"}),
    ("scaled ~ x1 + x2 | period", {"family": "poisson", "cluster": ["firm", "batch"]}),
    ("bought ~ x1 + x2", {"family": "binomial", "vcov": "HC1", "weights": "weight"})])
def test_sandwich_of_a_glm_ignores_the_units(db, formula, options, unit):
    load_columns(db, "panel", PANEL)
    expected, actual = (
        fetch_fit(db, formula, f"(SELECT *, orders * {k} AS scaled, w * {k} AS weight FROM panel)",
                  **options) for k in (1, unit))
    assert expected.f_stat > 0
    assert_close(actual, {"std_err": expected.std_err, "f_stat": expected.f_stat}, 1e-7)


def compute_repaired_errors(covariance, units):
    """Scales covariance by units, and zeroes its negative eigenvalues by Jacobi's method."""
    with decimal.localcontext(prec=150):
        indexes = range(len(units))
        units = [decimal.Decimal(unit) for unit in units]
        matrix = [[decimal.Decimal(covariance[max(i, j)][min(i, j)]) / units[i] / units[j]
                   for j in indexes] for i in indexes]
        vectors = [[decimal.Decimal(i == j) for j in indexes] for i in indexes]
        for p, q in list(itertools.combinations(indexes, 2)) * 12:
            if abs(matrix[p][q]) < decimal.Decimal("1e-140"):
                continue
            theta = (matrix[q][q] - matrix[p][p]) / matrix[p][q] / 2
            tangent = 1 / (theta + (theta * theta + 1).sqrt().copy_sign(theta))
            cosine = 1 / (tangent * tangent + 1).sqrt()
            for rows in (vectors, matrix, None):
                if rows is None:
                    rows = matrix = [list(column) for column in zip(*matrix)]
                for row in rows:
                    row[p], row[q] = (cosine * (row[p] - tangent * row[q]),
                                      cosine * (row[q] + tangent * row[p]))
        return [float(sum(max(matrix[k][k], 0) * vectors[i][k] ** 2 for k in indexes).sqrt())
                for i in indexes]


def test_repair_is_accurate_in_any_units_and_term_order(db):
    load_columns(db, "small", SMALL_PANEL)
    terms = ["x1", "x2", "price", "z1", "z2"]
    covariance = run_peer_r(FIXEST_PRELUDE + f"""
        fit <- feols(y ~ {" + ".join(terms)}, as.data.frame(small))
        unname(unclass(suppressWarnings(vcov(fit, ~plant + region, vcov_fix = FALSE,
                                             attr = FALSE))))""", small=SMALL_PANEL)
    for units in list(itertools.permutations([1e12, 1e9, 1e5, 1, 1e-7]))[::11]:
        expected = dict(zip(["(intercept)", *terms],
                            compute_repaired_errors(covariance, [1, *units])))
        columns = ", ".join(f"{term} * {unit} AS {term}" for term, unit in zip(terms, units))
        for order in (terms, terms[::-1]):
            model = store_fit(db, "y ~ " + " + ".join(order),
                              f"(SELECT y, plant, region, {columns} FROM small)",
                              cluster=["plant", "region"])
            assert fetch_metrics(db)["covariance_repaired"] == 1
            assert_close(index_by_term(model)["std_err"], expected, 1e-6, where=str(units))


def test_repair_does_not_overflow(db):
    load_columns(db, "small", SMALL_PANEL)
    expected, actual = (
        fetch_fit(db, "y ~ 0 + x1 + x2 + price + z1 + z2", f"""(SELECT y * {k} AS y, plant, region,
            x1 / {k} AS x1, x2 / {k} AS x2, price / {k} AS price, z1 / {k} AS z1, z2 / {k} AS z2
            FROM small)""", cluster=["plant", "region"]) for k in (1, 1e100))
    assert_close(actual.std_err, [value * 1e200 for value in expected.std_err], 1e-7)


# c = a + b, rounded. `other` is not part of that dependency.
ROUNDED_DEPENDENCIES = [
    "x1::real AS a, x2::real AS b, x1::real + x2::real AS c, z1 AS other",
    "x1::real AS a, x2::real AS b, x1::real + x2::real AS c, z1 + 1.7e9 AS other",
    "x1 + 1.7e9 AS a, x2 AS b, x1 + 1.7e9 + x2 AS c, z1 AS other"]


@pytest.mark.parametrize("columns", ROUNDED_DEPENDENCIES)
def test_rounding_does_not_change_what_is_estimable(db, columns):
    load_columns(db, "panel", PANEL)
    rows = f"(SELECT y, {columns} FROM panel)"

    def fetch_results(formula, contrasts):
        store_fit(db, formula, rows)
        return [db.fetch_value(f"SELECT std_err FROM fit, linreg_contrast(m, '{contrast}')")
                for contrast in contrasts] + [
            db.fetch_value("SELECT f_stat FROM fit, linreg_anova(m) WHERE term = 'other'")]

    expected = fetch_results("y ~ other + a + b", ["other", "a", "a - b"])
    assert None not in expected
    actual = fetch_results("y ~ other + a + b + c", ["a", "c", "other", "a + c", "a - b"])
    assert_close(actual, [None, None, *expected])


@pytest.mark.parametrize("column_type", ["float8", "real"])
def test_separation_keeps_the_finite_estimates(db, column_type):
    load_columns(db, "panel", PANEL)
    rows = f"""(SELECT orders * (batch > 0)::int AS orders, batch, x2, x1::{column_type} AS a,
        (x1 * 0.3 + (batch = 0)::int)::{column_type} AS b FROM panel)"""
    expected = fetch_fit(db, "orders ~ a + x2", f"(SELECT * FROM {rows} r WHERE batch > 0)",
                         family="poisson")
    assert_close(fetch_fit(db, "orders ~ a + x2 + b", rows, family="poisson"),
                 {"status": "separation",
                  "coef": [expected.coef[0], None, expected.coef[2], None]}, 1e-7)


@pytest.mark.parametrize("origin", [1e6, 1e8, 3e8, 1.7e9, 2e10])
def test_origin_of_one_column_does_not_hide_a_dependency(db, origin):
    load_columns(db, "panel", PANEL)
    rows = f"""(SELECT y, x2, plant, z1 + {origin} AS stamp, z1,
        CASE plant WHEN 'p4' THEN 1 ELSE z1 END + {origin} AS partial FROM panel)"""
    expected = fetch_fit(db, "y ~ z1 + plant / poly(x2, 2)", rows)
    model = fetch_fit(db, "y ~ stamp + plant / poly(x2, 2)", rows)
    assert model.status == "ok"
    assert_close(model.coef[1:], expected.coef[1:], 1e-4)

    assert db.fetch_value(f"""SELECT (linreg_compare(linreg('y ~ stamp + plant', t.*),
        linreg('y ~ 0 + stamp + plant + x2', t.*))).df FROM {rows} t""") == 1

    store_fit(db, "y ~ partial * plant", rows)
    assert db.fetch_column(f"""SELECT estimate IS NULL FROM fit, unnest(ARRAY['"plant=p4"',
        '"plant=p4" + {origin + 1} * "partial:plant=p4"']) e,
        linreg_contrast(m, e)""") == [True, False]

    store_fit(db, "y ~ poly(stamp, 2) + I(2 * stamp)", rows)
    assert db.fetch_column("""SELECT estimate IS NULL
        FROM fit, unnest(ARRAY['stamp', 'stamp + 2 * I(2 * stamp)']) e,
             linreg_contrast(m, e)""") == [True, False]
