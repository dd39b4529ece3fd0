"""Ridge regression with more predictors than rows, which is solved in the space of the rows."""
import random
from fractions import Fraction

import pytest

from support.exact import invert_matrix
from support.reference import assert_close

PREDICTOR_COUNT = 40
FOLD_COUNT = 4
LAMBDAS = [1024.0, 2.0 ** -10, 2.0 ** -28, 2.0 ** -33]


def generate_rows(kind):
    """Returns rows of (y, x, weight) with few significant bits, which keeps Fractions short."""
    rng = random.Random(kind)
    xs = [[rng.randint(-99, 99) / 64 for _ in range(PREDICTOR_COUNT)] for _ in range(8)]
    if kind == "offset":
        xs = [[value + 2 ** 20 * (j % 2) for j, value in enumerate(x)] for x in xs]
    if kind == "correlated":
        xs = [[x[0] + value / 2 ** 16 for value in x] for x in xs]
    if kind == "units":
        xs = [[value * 2.0 ** (j // 2 - 4) for j, value in enumerate(x)] for x in xs]
    if kind == "degenerate":
        xs = [[0.0, 7.0, x[3], *x[3:]] for x in xs[:3] + xs[:5]]
    return [(x[5] + rng.randint(-99, 99) / 64, x, rng.randint(1, 3)) for x in xs]


def fit_ridge_exactly(rows, penalty, standardize):
    """Returns the intercept, and the slopes D⁻¹Xᵀ(XD⁻¹Xᵀ + λ·Σw·W⁻¹)⁻¹y of centered X and y."""
    weights = [weight for _, _, weight in rows]
    columns = list(zip(*(map(Fraction, [y, *x]) for y, x, _ in rows)))
    means = [sum(w * v for w, v in zip(weights, column)) / sum(weights) for column in columns]
    y, *xs = [[v - mean for v in column] for column, mean in zip(columns, means)]
    variances = [sum(w * v * v for w, v in zip(weights, x)) / sum(weights) for x in xs]
    scales = [Fraction(float(1 / v)) if standardize and v else 1 for v in variances]
    indexes = range(len(rows))
    inverse = invert_matrix([
        [sum(x[a] * x[b] * scale for x, scale in zip(xs, scales))
         + (a == b) * Fraction(penalty) * sum(weights) / weights[a] for b in indexes]
        for a in indexes])
    dual = [sum(a * b for a, b in zip(row, y)) for row in inverse]
    slopes = [scale * sum(a * b for a, b in zip(x, dual)) for x, scale in zip(xs, scales)]
    return [means[0] - sum(b * mean for b, mean in zip(slopes, means[1:])), *slopes]


def load_rows(db, rows):
    db.create_table("t", "i int, y float8, x float8[], w float8",
                    [(i, *row) for i, row in enumerate(rows)])


@pytest.mark.parametrize("kind", ["plain", "offset", "correlated", "units", "degenerate"])
def test_a_path_equals_exact_arithmetic(db, kind):
    rows = generate_rows(kind)
    load_rows(db, rows)
    stats = "(SELECT linreg_stats(y, x, w) FROM t)"
    path = db.fetch_column(f"""SELECT (model).coef
        FROM linreg_path({stats}, 0, %s::float8[], standardize => false)""", [LAMBDAS])
    for penalty, coef in zip(LAMBDAS, path, strict=True):
        tolerance = 1e-15 if penalty >= 2 ** -10 else 1e-7
        assert_close(coef, fit_ridge_exactly(rows, penalty, False), rel=tolerance,
                     where=str(penalty))
    assert_close(db.fetch_value(f"SELECT (linreg_ridge({stats}, 0.25)).coef"),
                 fit_ridge_exactly(rows, 0.25, True), rel=1e-12)


@pytest.mark.parametrize("kind", ["plain", "offset", "degenerate"])
def test_cross_validation_equals_exact_arithmetic(db, kind):
    rows = generate_rows(kind)
    load_rows(db, rows)
    lambdas = [16.0, 2.0 ** -6]
    actual = db.fetch_column(f"""SELECT mse FROM linreg_cv(
        ARRAY(SELECT linreg_stats(y, x, w) FROM t GROUP BY mod(i, {FOLD_COUNT})), 0, %s::float8[],
        standardize => false)""", [lambdas])
    expected = []
    for penalty in lambdas:
        rss = 0
        for fold in range(FOLD_COUNT):
            training = [row for i, row in enumerate(rows) if i % FOLD_COUNT != fold]
            intercept, *slopes = fit_ridge_exactly(training, penalty, False)
            rss += sum(w * (Fraction(y) - intercept
                            - sum(b * Fraction(v) for b, v in zip(slopes, x))) ** 2
                       for y, x, w in rows[fold::FOLD_COUNT])
        expected.append(rss / sum(w for _, _, w in rows))
    assert_close(actual, expected, rel=1e-14)


@pytest.mark.parametrize("stats, options", [
    ("linreg_stats(y, x)", "intercept => false"), ("linreg_stats(3, x)", "intercept => true"),
    ("linreg_within(linreg_stats(y, x))", "intercept => true"),
    ("linreg_stats(y, x) - linreg_stats(y, x) FILTER (WHERE i < 3)", "intercept => true"),
    ("linreg_stats(y, x)", f"penalty_factor => ARRAY{list(range(1, PREDICTOR_COUNT + 1))}"),
    ("linreg_stats(y, x)", f"penalty_factor => ARRAY{list(range(PREDICTOR_COUNT))[::-1]}")],
    ids=["no intercept", "constant", "within", "subtracted", "factors", "unpenalized"])
def test_options_equal_the_active_set_method(db, stats, options):
    """A bound that is never reached selects the other solver."""
    load_rows(db, generate_rows("degenerate"))
    unbounded, bounded = (
        db.fetch_rows(f"""SELECT lambda, n_terms, (model).coef, (model).status
            FROM linreg_path((SELECT {stats} FROM t), 0, '{{1e300, 1e50, 9, 0.1, 0.001}}',
                             {options} {bounds})""")
        for bounds in ("", f", upper => array_fill(1e9, '{{{PREDICTOR_COUNT}}}')"))
    assert_close(unbounded, bounded, rel=1e-12)
