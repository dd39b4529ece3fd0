"""Ridge, lasso, elastic net and their paths: against glmnet, and by their optimality conditions."""
import math
import random
from fractions import Fraction

import pytest

from support.reference import assert_close, run_r

BASE = """(SELECT * FROM unnest('{1,2,3,4,5}'::float8[], '{2,1,4,3,7}'::float8[],
    '{1,0,0,1,1}'::float8[], '{1,2,1,3,1}'::float8[]) t (x, y, z, w)) base"""
STATS = f"(SELECT linreg_stats(y, ARRAY[x, z]) FROM {BASE})"
OPTIONS = """standardize => %(standardize)s, lower => %(lower)s::float8[],
    upper => %(upper)s::float8[], penalty_factor => %(factor)s::float8[],
    intercept => %(intercept)s"""
FORMULAS = {"credit": "balance ~ .", "hitters": "salary ~ .", "prostate": "lpsa ~ . - train",
            "diabetes": "y ~ ."}


@pytest.fixture(scope="module")
def glmnet_paths():
    """glmnet scales y to unit variance, so its penalty is converted as docs/estimators.md says."""
    return run_r("""library(glmnet); glmnet.control(fdev = 0, devmax = 1)
        lapply(setNames(nm = names(formulas)), function(name) {
          frame <- model.frame(as.formula(formulas[[name]]), get(name))
          x <- model.matrix(terms(frame), frame)[, -1]; y <- model.response(frame)
          grid <- glmnet(x, y, nlambda = 12)$lambda
          fit <- function(lambda, a, ...) {
            l1 <- lambda * a; l2 <- lambda * (1 - a) * sqrt(mean((y - mean(y))^2))
            unname(t(as.matrix(coef(glmnet(x, y, alpha = (l1 / (l1 + l2))[1], lambda = l1 + l2,
                                           thresh = 1e-26, maxit = 1e8, ...)))))
          }
          factor <- c(0, 2, rep(1, ncol(x) - 2))
          list(grid = grid, lasso = fit(grid[-1], 1), net = fit(grid, 0.4), ridge = fit(grid, 0),
               raw = fit(grid, 1, standardize = FALSE), factor = factor,
               bounded = fit(grid, 1, lower.limits = 0, upper.limits = 5, penalty.factor = factor))
        })""", *FORMULAS, formulas=FORMULAS)


@pytest.mark.parametrize("name", FORMULAS)
def test_against_glmnet(db, glmnet_paths, name):
    db.load_data_set(name)
    expected = glmnet_paths[name]
    stats = f"(SELECT linreg_stats('{FORMULAS[name]}', t.*) FROM {name} t)"
    grid, p = expected["grid"], len(expected["factor"])

    def fetch_path(options, *parameters):
        return db.fetch_column(f"SELECT (model).coef FROM linreg_path({stats}, {options})",
                               parameters)

    def assert_path_matches(actual, kind):
        assert_close(actual, expected[kind], rel=1e-8, where=kind)

    assert_close(db.fetch_column(f"SELECT lambda FROM linreg_path({stats}, n_lambdas => 12)"), grid)
    automatic = fetch_path("n_lambdas => 12")
    assert automatic[0][1:] == [0] * p
    assert_path_matches(automatic[1:], "lasso")
    assert_path_matches(fetch_path("0.4, %s::float8[]", grid), "net")
    assert_path_matches(fetch_path("0, %s::float8[]", grid), "ridge")
    assert_path_matches(fetch_path("1, %s::float8[], standardize => false", grid), "raw")
    assert_path_matches(
        fetch_path("1, %s::float8[], lower => %s, upper => %s, penalty_factor => %s", grid, [0] * p,
                   [5] * p, expected["factor"]), "bounded")
    for kind, call in {"net": "linreg_elastic_net(s, l, 0.4)", "ridge": "linreg_ridge(s, l)",
                       "raw": "linreg_lasso(s, l, standardize => false)"}.items():
        assert_path_matches(
            db.fetch_column(f"SELECT ({call}).coef FROM {stats} q (s), unnest(%s::float8[]) l",
                            [grid]), kind)


def generate_problem(seed):
    """Returns (ys, xs, weights, options). seed % 4: regular, near-collinear, collinear or wide."""
    rng = random.Random(seed)
    kind = seed % 4
    n, p = (rng.randint(2, 9), rng.randint(10, 24)) if kind == 3 else (25, rng.randint(2, 10))
    generate_value = (lambda: rng.randint(-2, 2)) if seed % 3 == 0 else (lambda: rng.gauss(0, 1))
    columns = [[generate_value() for _ in range(n)] for _ in range(p)]
    for j in range(1, p):
        if kind in (1, 2) and rng.random() < 0.6:
            perturbation = 10 ** -rng.uniform(2, 12) if kind == 1 else 0
            a, b, multiplier = rng.choice(columns[:j]), rng.choice(columns[:j]), rng.choice(
                [0, 1, -2])
            columns[j] = [u + multiplier * v + perturbation * rng.gauss(0, 1) for u, v in zip(a, b)]
    ys = [3 + columns[0][i] - 2 * columns[-1][i] + generate_value() for i in range(n)]
    scales = [2.0 ** rng.randint(-3, 3) for _ in columns]
    xs = [[column[i] * scale for column, scale in zip(columns, scales)] for i in range(n)]

    def generate_option(choices):
        return [rng.choice(choices) for _ in range(p)] if rng.random() < 0.4 else None

    options = {
        "l1_ratio": rng.choice([1, 1, 1, 0.5, 0.999, 0]),
        "standardize": rng.random() < 0.7,
        "intercept": rng.random() < 0.8,
        "lower": generate_option([None, 0.0, 0.0, -0.3, 0.1]),
        "upper": generate_option([None, None, 0.1, 1.0]),
        "factor": generate_option([1.0, 1.0, 0.5, 3.0, float(kind == 1)])
    }
    return ys, xs, [rng.choice([1, 1, 0.25, 3]) for _ in ys], options


class OptimalityChecker:
    """The Karush-Kuhn-Tucker conditions, from moments in exact arithmetic."""

    def __init__(self, ys, xs, weights, options):
        self.options = options
        normalized_weights = [Fraction(w) / sum(map(Fraction, weights)) for w in weights]
        columns = [[Fraction(value) for value in column] for column in [*zip(*xs), ys]]
        self.means = [options["intercept"] * sum(map(Fraction.__mul__, normalized_weights, column))
                      for column in columns]
        self.moments = [[
            sum(s * u * v for s, u, v in zip(normalized_weights, a, b)) - mean_a * mean_b
            for b, mean_b in zip(columns, self.means)
        ] for a, mean_a in zip(columns, self.means)]
        self.standard_deviations = [math.sqrt(row[j]) for j, row in enumerate(self.moments)]

    def get_option(self, name, j, default):
        values = self.options[name]
        return default if values is None or values[j] is None else values[j]

    def check_model(self, model):
        assert model.coef is not None, model.status
        slopes = [Fraction(value or 0) for value in model.coef[self.options["intercept"]:]]
        if self.options["intercept"]:
            parts = [self.means[-1], *(-b * mean for b, mean in zip(slopes, self.means))]
            assert abs(model.coef[0] - sum(parts)) <= 1e-14 * sum(map(abs, parts))
        for j, b in enumerate(slopes):
            penalty_scale = self.standard_deviations[j] if self.options["standardize"] else 1
            strength = model.lambda_ * self.get_option("factor", j, 1) * penalty_scale
            l1, l2 = strength * model.l1_ratio, strength * (1 - model.l1_ratio) * penalty_scale
            negative_gradient = float(self.moments[j][-1] -
                                      sum(map(Fraction.__mul__, self.moments[j], slopes)))
            negative_gradient -= l2 * b
            tolerance = 1e-9 * self.standard_deviations[j] * self.standard_deviations[
                -1] + 1e-14 * l1
            lower, upper = self.get_option("lower", j,
                                           -math.inf), self.get_option("upper", j, math.inf)
            assert lower <= b <= upper
            assert b == upper or negative_gradient <= (l1 if b >= 0 else -l1) + tolerance
            assert b == lower or negative_gradient >= (l1 if b > 0 else -l1) - tolerance


@pytest.mark.parametrize("seed", range(80))
def test_optimality(db, seed):
    ys, xs, weights, options = generate_problem(seed)
    db.create_table("t", "y float8, x float8[], w float8", zip(ys, xs, weights))
    checker = OptimalityChecker(ys, xs, weights, options)
    models = db.fetch_models(f"""WITH s AS (SELECT linreg_stats(y, x, w) s FROM t)
        SELECT model FROM s, linreg_path(s, %(l1_ratio)s, n_lambdas => 8, {OPTIONS}) UNION ALL
        SELECT linreg_elastic_net(s, lambda, %(l1_ratio)s, {OPTIONS})
        FROM s, unnest('{{0.3, 1e-3, 1e-7}}'::float8[]) lambda""", options)
    assert len(models) >= 4
    for model in models:
        checker.check_model(model)


@pytest.mark.parametrize("seed", [0, 2, 3, 6, 7, 10, 11, 15])
def test_non_negative_least_squares(db, seed):
    ys, xs, weights, options = generate_problem(seed)
    options["lower"] = [0] * len(xs[0])
    db.create_table("t", "y float8, x float8[], w float8", zip(ys, xs, weights))
    model = db.fetch_model(f"SELECT linreg_lasso(linreg_stats(y, x, w), 0, {OPTIONS}) FROM t",
                           options)
    OptimalityChecker(ys, xs, weights, options).check_model(model)


def test_intercept_is_not_penalized(db):
    for shift in 0, 1000:
        model = db.fetch_model(f"""SELECT linreg_ridge(linreg_stats(y + {shift}, ARRAY[x, z]), 1,
            standardize => false) FROM {BASE}""")
        assert_close(model.coef, [0.934782608696 + shift, 0.789130434783, 0.163043478261], 1e-11)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_offset_invariance(db, l1_ratio):
    def fit_with_offset(offset):
        return db.fetch_row(f"""SELECT (m).coef[2:], (m).rss, (m).r2,
                linreg_predict(m, ARRAY[2.5 + {offset}, 1]::float8[])
            FROM (SELECT linreg_elastic_net(linreg_stats(y, ARRAY[x + {offset}, z], w / 100),
                  0.1, {l1_ratio}) m FROM {BASE}) q""")
    assert_close(fit_with_offset(1700000000), fit_with_offset(0), rel=1e-12)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_extreme_units(db, scale):
    def fetch_path(scale):
        return db.fetch_rows(f"""SELECT lambda / {scale}, (model).coef[2:], (model).r2
            FROM linreg_path(
            (SELECT linreg_stats(y * {scale}, ARRAY[x * {scale}, z * {scale}]) FROM {BASE}))""")
    assert_close(fetch_path(scale), fetch_path(1), rel=1e-11, absolute=1e-14)


def test_a_penalty_out_of_range(db):
    model = db.fetch_model(f"""SELECT linreg_ridge(linreg_stats(y, x * 1e-140), 1e100,
        standardize => false) FROM {BASE}""")
    assert (model.status, model.coef) == ("out of range", None)
    assert db.fetch_model(f"SELECT linreg_lasso({STATS}, 1e308)").coef == [3.4, 0, 0]


@pytest.mark.parametrize("x", ["x, z", "x, 2 * x, z", "x, 0.1", "x, z, w, x * x, x * z"])
def test_lambda_zero_is_least_squares(db, x):
    stats = f"(SELECT linreg_stats(y, ARRAY[{x}]) FROM {BASE})"
    expected = db.fetch_model(f"SELECT linreg_ols({stats})")
    for call in "linreg_ridge", "linreg_lasso":
        model = db.fetch_model(f"SELECT {call}({stats}, 0)")
        assert (model.coef, model.status) == (expected.coef, expected.status)
    unpenalized = db.fetch_model(f"SELECT linreg_lasso({stats}, 1, penalty_factor => %s)",
                                 [[0] * len(x.split(","))])
    assert_close(unpenalized, {"coef": expected.coef, "status": expected.status}, rel=1e-13)


def test_duplicate_columns(db):
    stats = f"(SELECT linreg_stats(y, ARRAY[x, x, 0.1]) FROM {BASE})"
    slope = 1.2 - 0.1 / math.sqrt(2)
    assert_close(db.fetch_model(f"SELECT linreg_lasso({stats}, 0.1)"),
                 {"coef": [3.4 - 3 * slope, slope, 0, 0], "status": "ok", "rank": 2}, rel=1e-13)
    assert_close(
        db.fetch_model(f"SELECT linreg_ridge({stats}, 1)").coef, [1, 0.4, 0.4, 0], rel=1e-13)


def test_weights_and_fixed_effects(db):
    def fetch_coefficients(stats, source=BASE, options=""):
        return db.fetch_model(
            f"SELECT linreg_elastic_net({stats}, 0.2, 0.5{options}) FROM {source}").coef

    repeated = fetch_coefficients("linreg_stats(y, ARRAY[x, z])",
                                  f"{BASE}, generate_series(1, w::int)")
    assert_close(fetch_coefficients("linreg_stats(y, ARRAY[x, z], w / 7)"), repeated, rel=1e-13)
    assert_close(fetch_coefficients("linreg_frequency(linreg_stats(y, ARRAY[x, z], w))"), repeated,
                 rel=1e-13)

    groups = f"(SELECT linreg_within(linreg_stats(y, x)) s FROM {BASE} GROUP BY z) g"
    dummies = fetch_coefficients("linreg_stats(y, ARRAY[x, z])", BASE,
                                 ", false, penalty_factor => '{1,0}'")
    assert_close(fetch_coefficients("linreg_merge(s)", groups, ", false"), dummies[1:2], rel=1e-13)


def test_fields_and_readers(db):
    fit = f"linreg_lasso({STATS}, 1)"
    slope = 1.2 - 1 / math.sqrt(2)
    rss = 21.2 - 24 * slope + 10 * slope ** 2
    assert_close(db.fetch_model(f"SELECT {fit}"), {
        "coef": [3.4 - 3 * slope, slope, 0], "std_err": None, "p_value": None, "lambda_": 1,
        "l1_ratio": 1, "method": "lasso", "rss": rss, "r2": 1 - rss / 21.2, "rank": 2, "n": 5})
    assert_close(db.fetch_value(f"SELECT linreg_predict({fit}, '{{4,1}}')"), 3.4 + slope)
    assert_close(db.fetch_rows(f"SELECT estimate, conf_low FROM linreg_coefficients({fit})")[1],
                 [slope, None])
    assert "Lambda: 1,  L1 ratio: 1" in db.fetch_value(f"SELECT linreg_summary({fit})")
    assert db.fetch_value(f"SELECT {fit}::text::linreg_model = {fit}")


def test_model_without_slopes_has_zero_r2(db):
    model = db.fetch_model("""SELECT linreg_lasso(linreg_stats(sin(i), cos(i)), 10)
        FROM generate_series(1, 99) i""")
    assert (model.r2, model.rss, model.rank) == (0, model.tss, 1)


def test_a_category_counts_once_and_takes_a_bound_per_level(db):
    stats = f"(SELECT linreg_stats('y ~ x + factor(w)', base.*) FROM {BASE})"
    rows = db.fetch_rows(f"""SELECT lambda, n_terms, (model).rank, (model).coef[4]
        FROM linreg_path({stats}, lambdas => '{{0.01, 9, 0.01}}', lower => '{{NULL,NULL,-0.5}}')""")
    assert rows == [(9, 0, 1, 0), (0.01, 2, 4, -0.5)]


def test_infinite_penalty_factor_excludes_a_term(db):
    model = db.fetch_model(
        f"SELECT linreg_ridge({STATS}, 0, penalty_factor => '{{NULL,Infinity}}')")
    assert_close(model.coef, [-0.2, 1.2, 0])


def test_the_grid_starts_where_the_first_term_enters(db):
    for options in "", ", penalty_factor => '{0,2}'", ", upper => '{0,NULL}'", ", 0.3":
        [(max_lambda, first_term_count), (_, last_term_count)] = db.fetch_rows(
            f"SELECT lambda, n_terms FROM linreg_path({STATS}{options}, n_lambdas => 2)")
        term_count_below = db.fetch_value(
            f"SELECT n_terms FROM linreg_path({STATS}{options}, lambdas => %s)",
            [[max_lambda * (1 - 1e-12)]])
        assert first_term_count + 1 == term_count_below <= last_term_count


@pytest.mark.parametrize("y, x, where, status, coef", [
    ("0.1", "ARRAY[x, z]", "true", "constant response", [0.1, 0, 0]),
    ("y", "ARRAY[x, z]", "x = 1", "no residual degrees of freedom", [2, 0, 0]),
    ("y", "'{}'::float8[]", "true", "ok", [3.4]),
    ("y", "ARRAY[x, 'NaN']", "true", "non-finite input", None),
    ("NULL", "ARRAY[x, z]", "true", "no usable rows", None),
    ("y * 1e200", "ARRAY[x, z]", "true", "out of range", None)])
def test_degenerate_data(db, y, x, where, status, coef):
    stats = f"(SELECT linreg_stats({y}, {x}) FROM {BASE} WHERE {where})"
    for call in "linreg_ridge", "linreg_lasso":
        assert_close(db.fetch_model(f"SELECT {call}({stats}, 0.1)"), {
            "status": status,
            "coef": coef
        })
    assert db.fetch_rows(f"SELECT lambda, (model).status FROM linreg_path({stats})") == [(0, status)
                                                                                         ]


def test_null_arguments(db):
    assert db.fetch_row(f"""SELECT linreg_lasso(NULL, 1), linreg_ridge({STATS}, NULL),
        linreg_elastic_net({STATS}, 1, NULL), linreg_lasso({STATS}, 1, NULL)""") == (None,) * 4
    assert db.fetch_rows("SELECT * FROM linreg_path(NULL)") == []


@pytest.mark.parametrize("call, sqlstate, expected_text", [
    ("linreg_ridge(s, -1)", "22023", "not -1"),
    ("linreg_lasso(s, 'NaN')", "22023", "not NaN"),
    ("linreg_elastic_net(s, 1, 1.5)", "22023", "not 1.5"),
    ("linreg_lasso(s, 1, lower => '{0,2}', upper => '{1,1}')", "22023", '"x2" lies between'),
    ("linreg_lasso(s, 1, upper => '{NaN,1}')", "22023", "upper NaN"),
    ("linreg_lasso(s, 1, lower => '{0}')", "22023", "lower has length 1"),
    ("linreg_lasso(s, 1, penalty_factor => '{1,-2}')", "22023", "not -2"),
    ("linreg_lasso(s, 1, lower => '{{0,0}}')", "2202E", "one dimension"),
    ("linreg_path(s, lambdas => '{1,-3}')", "22023", "not -3"),
    ("linreg_path(s, lambdas => '{}')", "22023", "not 0"),
    ("linreg_path(s, lambdas => '{1,NULL}')", "22004", "NULL element"),
    ("linreg_path(s, n_lambdas => 10001)", "54000", "not 10001")])
def test_invalid_calls(db, call, sqlstate, expected_text):
    error = db.expect_error(f"SELECT {call} FROM {STATS} q (s)")
    assert error.sqlstate == sqlstate and expected_text in error.message_primary
    assert error.message_hint


@pytest.mark.parametrize("rows, l1_ratio", [(300, 0), (300, 0.1), (60, 0), (60, 0.02), (110, 1)])
def test_wide_paths(db, rows, l1_ratio):
    """The factorization is reused between lambdas, and updated many times."""
    rng = random.Random(rows)
    xs = [[rng.gauss(common, 1) for _ in range(150)] for common in [0, 1] * (rows // 2)]
    ys = [sum(x[::2]) / 9 - sum(x[1::2]) / 7 + rng.gauss(0, 1) for x in xs]
    db.create_table("t", "y float8, x float8[]", zip(ys, xs))
    options = f"lower => array_fill(-0.15, '{{150}}'), penalty_factor => ARRAY{[0] + [1] * 149}"
    path = db.fetch_rows(f"""SELECT lambda, (model).coef FROM linreg_path(
        (SELECT linreg_stats(y, x) FROM t), {l1_ratio}, n_lambdas => 40, {options})""")
    violation = run_r("""spread <- sqrt(colMeans(scale(x, scale = FALSE)^2)); f <- c(0, rep(1, 149))
        max(sapply(seq_along(lambda), function(i) {
          b <- coef[i, -1]; l1 <- lambda[i] * a * f
          pull <- colMeans(x * c(y - coef[i, 1] - x %*% b)) / spread -
            lambda[i] * (1 - a) * f * spread * b
          c(pull - ifelse(b >= 0, l1, -l1), (ifelse(b > 0, l1, -l1) - pull)[b > -0.15])
        }, simplify = FALSE) |> unlist())""", x=xs, y=ys, a=l1_ratio,
                      coef=[row.coef for row in path], **{"lambda": [row.lambda_ for row in path]})
    assert len(path) == 40 and violation < 1e-12


def test_removing_a_near_duplicate_keeps_the_factorization_accurate(db):
    """Each column has a duplicate that differs in the 12th digit, so the active set alternates."""
    rng = random.Random(5)
    rows = []
    for group in range(40):
        for _ in range(60):
            common = [rng.gauss(0, 1) for _ in range(30)]
            x = [value + 2e-12 * rng.gauss(0, 1) for value in common * 2]
            rows.append((group, x[0] - x[1] + rng.gauss(0, 1), x))
    db.create_table("t", "g int, y float8, x float8[]", rows)
    fits = db.fetch_rows("""SELECT (twins).rss, (single).rss AS single FROM (SELECT
        linreg_lasso(linreg_stats(y, x), 0, lower => array_fill(0, '{60}')) twins,
        linreg_lasso(linreg_stats(y, x[:30]), 0, lower => array_fill(0, '{30}')) single
        FROM t GROUP BY g) q""")
    assert_close([fit.rss for fit in fits], [fit.single for fit in fits])
