"""linreg_cv against cv.glmnet and against refitting each fold's rows, and linreg_score."""
import math
import random
from fractions import Fraction

import pytest

from support.database import PARALLEL_SETTINGS
from support.reference import assert_close, run_r

LAMBDAS = [1, 0.1, 0.003, 0]
FOLDS = "ARRAY(SELECT linreg_stats(y, ARRAY[a, b], w) FROM t GROUP BY fold ORDER BY fold)"


@pytest.fixture
def sample(db):
    """Level `a` of g, its reference, is in fold 2 alone, and level `z` in fold 4 alone."""
    rng = random.Random(1)
    rows = []
    for i in range(90):
        fold = rng.randrange(7)
        g = rng.choice({2: "aabcd", 4: "zzbc"}.get(fold, "bcd"))
        a, b = rng.gauss(0, 1), rng.gauss(0, 1 + fold)
        y = a - b / 5 + ord(g) % 4 + rng.gauss(0, 1)
        rows.append((i, fold, y, a, b, g, rng.uniform(0.2, 3)))
    db.create_table("t", "id int, fold int, y float8, a float8, b float8, g text, w float8", rows)
    return db.fetch_rows("SELECT * FROM t")


def test_against_cv_glmnet(db):
    db.load_data_set("diabetes")
    db.execute("ALTER TABLE diabetes ADD id serial")
    expected = run_r("""library(glmnet); glmnet.control(fdev = 0, devmax = 1)
        x <- as.matrix(diabetes[, 1:10]); y <- diabetes$y; id <- seq_along(y); w <- 1 + id %% 3
        grid <- glmnet(x, y, weights = w, nlambda = 30)$lambda
        cv <- cv.glmnet(x, y, weights = w, lambda = grid, foldid = 1 + id %% 10, thresh = 1e-26,
                        maxit = 1e8)
        list(rows = unname(cbind(grid, cv$cvm, cv$cvsd)), choice = c(cv$index) - 1,
             coef = as.numeric(coef(cv, s = "lambda.min")))""", "diabetes")
    rows = db.fetch_rows("""SELECT lambda, mse, mse_se, is_best, is_1se, (model).coef
        FROM linreg_cv(
        ARRAY(SELECT linreg_stats('y ~ . - id', d.*, 1 + id % 3) FROM diabetes d GROUP BY id % 10),
        n_lambdas => 30)""")
    assert_close([row[:3] for row in rows], expected["rows"])
    best, one_se_index = expected["choice"]
    assert [(row.is_best, row.is_1se) for row in rows] == \
        [(i == best, i == one_se_index) for i in range(30)]
    assert_close(rows[best].coef, expected["coef"], rel=1e-8)


def predict_row(model, row):
    """Returns the prediction for row, matching terms by name. A level without a term adds 0."""
    def evaluate_factor(name):
        variable, _, level = name.partition("=")
        if name == "(intercept)":
            return 1
        return getattr(row, variable) == level if level else getattr(row, variable)
    return sum((coef or 0) * math.prod(map(evaluate_factor, term.split(":")))
               for term, coef in zip(model.terms, model.coef))


def refit_each_fold(db, rows, formula, fold, training_condition, options):
    """Returns (mse, mse_se) for each lambda. options maps a fit's terms to SQL arguments."""
    errors, weights = [], []
    for k in sorted({getattr(row, fold) for row in rows}):
        stats = f"""(SELECT linreg_stats('{formula}', t.*, w)
            FROM t WHERE {training_condition.format(k=k)})"""
        terms = db.fetch_value(f"SELECT (linreg_ols({stats})).terms")
        if terms is None:
            continue
        models = db.fetch_models(f"""SELECT linreg_elastic_net({stats}, l, 0.7 {options(terms)})
            FROM unnest(ARRAY{LAMBDAS}) l""")
        held_out = [row for row in rows if getattr(row, fold) == k]
        weights.append(sum(row.w for row in held_out))
        errors.append([sum(row.w * (row.y - predict_row(model, row)) ** 2 for row in held_out) /
                       weights[-1] for model in models])

    def compute_mean(values):
        return sum(w * value for w, value in zip(weights, values)) / sum(weights)

    return [(compute_mean(fold_errors),
             math.sqrt(
                 compute_mean([(e - compute_mean(fold_errors))**2
                               for e in fold_errors]) / (len(fold_errors) - 1)))
            for fold_errors in zip(*errors)]


def build_term_options(terms):
    """Returns a bound and a penalty factor for two levels, at their indexes in terms."""
    terms = [term for term in terms if term != "(intercept)"]
    upper = ",".join("0.25" if term == "g=c" else "NULL" for term in terms)
    factor = ",".join("4" if term == "g=d" else "1" for term in terms)
    return f", upper => '{{{upper}}}', penalty_factor => '{{{factor}}}'"


@pytest.mark.parametrize("formula, fold, fold_order, options", [
    ("y ~ a + b", "fold", None, lambda terms: ""),
    ("y ~ a + b", "id", None, lambda terms: ", standardize => false, intercept => false"),
    ("y ~ a + b + g", "fold", None, lambda terms: ""),
    ("y ~ a * g + b", "fold", None, build_term_options),
    ("y ~ a + g - 1", "fold", None, build_term_options),
    ("y ~ a + b + g", "fold", "{}", build_term_options),
    ("y ~ a + b + g", "fold", "-({} / 2)", lambda terms: "")])
def test_equals_refitting(db, sample, formula, fold, fold_order, options):
    training_condition = (f"{fold_order.format(fold)} < {fold_order.format('{k}')}" if fold_order
                          else f"{fold} <> {{k}}")
    expected = refit_each_fold(db, sample, formula, fold, training_condition, options)
    whole = f"(SELECT linreg_stats('{formula}', t.*, w) FROM t)"
    full_options = options(db.fetch_value(f"SELECT (linreg_ols({whole})).terms"))
    rows = db.fetch_rows(f"""SELECT mse, mse_se, (model).coef,
            (linreg_elastic_net({whole}, lambda, 0.7 {full_options})).coef AS alone
        FROM (SELECT array_agg(s) folds, array_agg({(fold_order or '0').format(fold)}) places
              FROM (SELECT {fold}, linreg_stats('{formula}', t.*, w) s FROM t GROUP BY 1) g) q,
             linreg_cv(folds, 0.7, ARRAY{LAMBDAS},
                       fold_order => {'places' if fold_order else 'NULL'} {full_options})""")
    assert_close([row[:2] for row in rows], expected, rel=1e-11)
    assert_close([row.coef for row in rows], [row.alone for row in rows], rel=1e-12)


def test_leave_one_out_of_least_squares_is_press(db):
    db.execute("""CREATE TABLE many AS SELECT i, sin(i) + cos(i * i) AS y, sin(i) AS a, i % 7 AS b
        FROM generate_series(1, 3000) i""")
    y, a, b = zip(*db.fetch_rows("SELECT y, a, b FROM many"))
    expected = run_r("fit <- lm(y ~ a + b); mean((resid(fit) / (1 - hatvalues(fit)))^2)", y=y, a=a,
                     b=b)
    assert_close(db.fetch_value("""SELECT mse
        FROM linreg_cv(ARRAY(SELECT linreg_stats(y, ARRAY[a, b])
        FROM many GROUP BY i), lambdas => '{0}')"""), expected, rel=1e-12)


def test_offsets_and_units(db, sample):
    def fetch_errors(y, a, scale=1):
        return db.fetch_rows(f"""SELECT mse / {scale}, mse_se / {scale} FROM linreg_cv(ARRAY(
            SELECT linreg_stats({y}, ARRAY[{a}, b], w) FROM t GROUP BY fold), n_lambdas => 5)""")
    baseline = fetch_errors("round(y * 9)", "round(a * 9)")
    assert_close(fetch_errors("round(y * 9) + 1.7e9", "round(a * 9) + 1.7e9"), baseline, rel=1e-11)
    assert_close(fetch_errors("round(y * 9) * 1e100", "round(a * 9) * 1e-100", 1e200), baseline,
                 rel=1e-11)


def test_held_out_outlier_does_not_affect_the_training_fit(db):
    """Subtracting the first fold from the total would cancel all digits of the other folds."""
    mse = db.fetch_value("""SELECT mse FROM linreg_cv(ARRAY(SELECT linreg_stats(y, x) FROM (VALUES
        (0, 2.0 ^ 101, 2.0 ^ 100), (1, 2, 1), (1, 4, 2), (2, 6, 3), (2, 8, 4)) t (fold, y, x)
        GROUP BY fold), lambdas => '{0}', intercept => false)""")
    assert mse == 0


def test_empty_folds_do_not_count(db, sample):
    query = "SELECT lambda, mse, mse_se FROM linreg_cv({}, n_lambdas => 3)"
    empty = "(SELECT linreg_stats(NULL, ARRAY[a, b]) FROM t)"
    assert_close(db.fetch_rows(query.format(f"ARRAY[NULL, {empty}] || {FOLDS}")),
                 db.fetch_rows(query.format(FOLDS)), rel=1e-13)
    assert db.fetch_rows(query.format("ARRAY[NULL, NULL]::linreg_stats[]")) == []
    assert db.fetch_rows(query.format("NULL")) == []
    assert db.fetch_row(f"""SELECT mse, is_best
        FROM linreg_cv(ARRAY[{empty}, ({FOLDS})[1]], 1, '{{1}}')""") == (None, False)


def test_non_finite_fold_sets_the_status(db, sample):
    db.execute("UPDATE t SET a = 'Infinity' WHERE id = 3")
    assert db.fetch_rows(f"""SELECT mse, mse_se, is_best, is_1se, (model).status
        FROM linreg_cv({FOLDS})""") == [(None, None, False, False, "non-finite input")]


def test_one_tested_fold_has_no_standard_error(db, sample):
    assert db.fetch_row(f"""SELECT mse > 0, mse_se, is_best, is_1se FROM linreg_cv(({FOLDS})[1:2],
        lambdas => '{{0.1}}', fold_order => '{{1,2}}')""") == (True, None, True, True)


@pytest.mark.parametrize("arguments, sqlstate, expected_text", [
    ("f[1:1]", "22023", "at least 2 folds, not 1"),
    ("'{}'", "22023", "at least 2 folds, not 0"),
    ("ARRAY[f, f]", "2202E", "one dimension"),
    ("f, fold_order => '{1,2}'", "22023", "length 2, but the number of folds is 7"),
    ("f[1:2], fold_order => '{1,NULL}'", "22004", "NULL element"),
    ("f[1:2], fold_order => '{5,5}'", "22023", "5 for every fold"),
    ("f, lambdas => '{-1}'", "22023", "not -1"),
    ("f || (SELECT linreg_stats(y, a) FROM t)", "22023", "of 2 and of 1 predictors")])
def test_invalid_calls(db, sample, arguments, sqlstate, expected_text):
    error = db.expect_error(f"SELECT linreg_cv({arguments}) FROM (SELECT {FOLDS}) q (f)")
    assert error.sqlstate == sqlstate and expected_text in error.message_primary
    assert error.message_hint


def compute_exact_score(rows):
    rows = [[Fraction(value) for value in row] for row in rows]

    def compute_mean(loss):
        return sum(w * loss(y, p) for y, p, w in rows) / sum(w for _, _, w in rows)

    def get_sign(value):
        return (value > 0) - (value < 0)
    y_mean, mse = compute_mean(lambda y, p: y), compute_mean(lambda y, p: (y - p) ** 2)
    return {
        "n": len(rows),
        "mse": mse,
        "rmse": math.sqrt(mse),
        "mae": compute_mean(lambda y, p: abs(y - p)),
        "max_error": max(abs(y - p) for y, p, _ in rows),
        "r2": 1 - mse / compute_mean(lambda y, p: (y - y_mean)**2),
        "sign_loss": compute_mean(lambda y, p: abs(y) * (get_sign(y) != get_sign(p)))
    }


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("offset", [0, 1.7e9, 1e15])
def test_score(db, offset, parallel):
    rng = random.Random(2)
    ys = [rng.gauss(0, 3) for _ in range(1500)]
    rows = [(0, 0, 1e-40)] + [(offset + y, offset + round(y + rng.gauss(0, 1)), rng.uniform(0.1, 2))
                              for y in ys]
    db.create_table("s", "y float8, p float8, w float8",
                    [*rows, (None, 1, 1), (1, None, 1), (99, 1, 0), (99, 1, None)])
    query = "SELECT (linreg_score(y, p, w)).* FROM s"
    if parallel:
        db.execute(PARALLEL_SETTINGS)
        assert "Partial Aggregate" in db.explain(query)
    assert_close(db.fetch_row(query), compute_exact_score(rows), rel=1e-14)
    assert_close(db.fetch_row("SELECT (linreg_score(y, p)).* FROM s WHERE w > 0.01"),
                 compute_exact_score([(y, p, 1) for y, p, _ in rows[1:]]), rel=1e-14)


def test_score_merges_parts(db):
    """Each partition produces a partial state. One partition has no usable rows."""
    rows = [(1.7e9 + i * i % 11 + i // 5, 1.7e9 + i % 7, 1 + i // 5) for i in range(20)]
    db.execute("CREATE TABLE parts (y float8, p float8, w float8) PARTITION BY LIST (w)")
    for w in range(5):
        db.execute(f"CREATE TABLE part_{w} PARTITION OF parts FOR VALUES IN ({w})")
    db.execute(f"INSERT INTO parts VALUES (1, 1, 0), {', '.join(map(str, rows))}")
    db.execute("SET enable_partitionwise_aggregate = on")
    query = "SELECT (linreg_score(y, p, w)).* FROM parts"
    assert db.explain(query).count("Partial Aggregate") == 5
    assert_close(db.fetch_row(query), compute_exact_score(rows), rel=1e-14)


@pytest.mark.parametrize("values, expected", [
    ("(0.1, 0.1), (0.1, 0.1), (0.1, 0.1)", (3, 0, 0, 0, 0, None, 0)),
    ("(2, -1)", (1, 9, 3, 3, 3, None, 2)),
    ("(1, 2), (2, 'NaN'::float8)", (2, *[None] * 6)),
    ("('Infinity'::float8, 2), (2, 1)", (2, *[None] * 6)),
    ("(NULL::float8, 1)", (0, *[None] * 6)),
    ("(1e200, 0), (3e200, 0)", (2, None, None, 2e200, 3e200, None, 2e200)),
    ("(1e-200, 0), (3e-200, 0)", (2, None, None, 2e-200, 3e-200, None, 2e-200))])
def test_score_of_degenerate_data(db, values, expected):
    assert_close(db.fetch_row(f"SELECT (linreg_score(y, p)).* FROM (VALUES {values}) t (y, p)"),
                 expected)


def test_score_in_windows_and_invalid_calls(db):
    assert db.fetch_column("""SELECT (linreg_score(i, 0) OVER (ORDER BY i ROWS 1 PRECEDING)).mae
        FROM generate_series(1, 3) i""") == [1, 1.5, 2.5]
    assert db.fetch_value("SELECT linreg_score(1, 1) WHERE false") is None
    assert db.expect_error("SELECT linreg_score(1, 1, -1)").sqlstate == "22023"
    assert db.expect_error("SELECT linreg_score_step('{1,2}', 1, 1)").sqlstate == "22023"
