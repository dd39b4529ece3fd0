"""The functions of formulas give the same models and predictions as R and fixest."""
import datetime
import random
import re

import pytest

from support.reference import assert_close, run_peer_r, run_r

COLUMNS = {"y": "float8", "x": "float8", "z": "float8", "k": "int", "g": "text", "h": "text",
           "flag": "boolean", "d": "date"}

R_SETUP = """
library(splines)
prepare <- function(rows) transform(rows, d = as.Date(d))
train <- prepare(train); test <- prepare(test)
part <- function(code) function(d) as.numeric(format(d, code))
year <- part("%Y"); isoyear <- part("%G"); month <- part("%m"); week <- part("%V")
day <- part("%d"); dow <- part("%w"); isodow <- part("%u"); doy <- part("%j")
quarter <- function(d) (month(d) + 2) %/% 3
fourier <- function(t, period, k) {
  if (is.character(period)) period <- c("1 week" = 7, "1 year" = 365.25,
                                        "3 months" = 365.25 / 4)[[period]]
  angles <- outer(2 * pi * as.numeric(t) / period, 1:k)
  basis <- cbind(sin(angles), cos(angles))[, order(rep(1:k, 2))]
  colnames(basis) <- paste0(c("sin", "cos"), rep(1:k, each = 2))
  basis
}
"""

KNOTS = "knots = c(3, 5, 8), Boundary.knots = c(0, 10)"

# The right-hand sides that R reads as they are, and whose coefficients R names alike.
SAME_AS_R = [
    "I(x > 5)", "I(x >= 5) * z", "x:I(z < 0)", "0 + I(k == 2)", "I(k != 2) + x",
    "I(g == 'west' & x <= 3)", 'I(g != "east" | z > 1)', "I(!flag)", "I(g == h)", "I('west' == g)",
    "I(g %in% c('west', 'east')) * x", "I(k %in% c(1, 3))", "I(!(k %in% 2:3))",
    "I((x > 5) * (x - 5)) + x", "I(flag == TRUE & z > 0)", "I(x > 5 & log(abs(z)) > 0)",
    "I(z > 0 & log(z) > -1)", "as.numeric(flag)", "as.numeric(x > 3) + z", "as.numeric(d)",
    "ifelse(z > 0, log(z), 0)", "ifelse(g == 'west', x, -z)", "ifelse(flag, 1, 0):x",
    "pmin(x, 4) + pmax(x - 4, 0)", "pmax(x, 3 * z, k)", "sin(x) + cos(2 * pi * x/7)",
    "tan(x/10) + tanh(z) + asinh(z)", "floor(x) + ceiling(z) + round(3 * z) + trunc(z)",
    "I((k - 2) %% 3)", "I(x^k) + I((x + 1)^-2) + I(2^z)", "x %in% g",
    "cut(x, c(-Inf, 2, 7, Inf))", "cut(x, c(7, 1, 3))", "cut(k, 0:3) + z",
    "cut(k, c(0, 2, 4), include.lowest = TRUE)", "cut(k, c(0, 2, 4), right = FALSE)",
    "cut(k, c(0, 2, 4), right = FALSE, include.lowest = TRUE) * z",
    "cut(x, breaks = seq(0, 10, by = 2.5))", "cut(x, c(0, 5, 10), labels = c('low', 'high'))",
    "year(d) + doy(d) + day(d) + week(d)", "factor(month(d))", "factor(quarter(d)) * x",
    "factor(dow(d)) + isoyear(d)", "I(isodow(d) >= 6)", "I(d >= '1970-06-01') * x",
    "fourier(x, 7, 2)", "fourier(x, period = 365.25/50, k = 3) + z", "fourier(d, '1 week', 3)",
    "fourier(d, '1 year', 2) * g", "fourier(d, '3 months', 1) * x",
    f"ns(x, {KNOTS})", f"bs(x, {KNOTS})", f"0 + ns(x, {KNOTS}, intercept = TRUE)",
    f"0 + bs(x, {KNOTS}, intercept = TRUE)", f"bs(x, {KNOTS}, degree = 1)",
    f"bs(x, degree = 5, {KNOTS})", f"ns(x, {KNOTS}) * g", f"ns(x, {KNOTS}) * z * flag",
    "ns(x, Boundary.knots = c(1, 9))", "ns(x, knots = 4, Boundary.knots = c(1, 9))",
    "ns(x, knots = c(6, 4), Boundary.knots = c(1, 9))", "bs(x, Boundary.knots = c(2, 8))",
    "ns(log1p(abs(x)), knots = 1:2, Boundary.knots = c(0, 2.5))",
    "bs(x, knots = c(5, 5), Boundary.knots = c(0, 10))",
    f"ns(x, {KNOTS}):fourier(z, 9, 1)", "x + offset(z)", "g * x + offset(2 * z) + offset(log1p(k))",
    "0 + x + offset(z)", "scale(x, center = 5, scale = 2)"]

# Pairs of a formula and its equivalent in R.
EQUIVALENT_IN_R = [
    ("y ~ i(x * z) + i(log(abs(z))) + i(quarter(d))",
     "y ~ I(x * z) + log(abs(z)) + factor(quarter(d))"),
    ("y ~ (x > 5) * z", "y ~ I(x > 5) * z"),
    ("y > 3 ~ x", "as.numeric(y > 3) ~ x"),
    ("y ~ C(k) + C(g, Treatment('north'))", "y ~ factor(k) + relevel(factor(g), 'north')"),
    ("y ~ C(k, Treatment(reference=2)) * x", "y ~ relevel(factor(k), '2') * x"),
    ("y ~ C(g, Treatment) + C(h, Treatment())", "y ~ g + h"),
    ("y ~ relevel(factor(g), ref = 'west') * z",) * 2,
    ("y ~ relevel(g, \"west\")", "y ~ relevel(factor(g), 'west')"),
    ("y ~ factor(x > 5, ref = TRUE)", "y ~ relevel(factor(x > 5), 'TRUE')"),
    ("np.log1p(np.abs(y)) ~ np.sin(2 * np.pi * x / 7) + np.power(z, 3) + np.square(z)",
     "log1p(abs(y)) ~ sin(2 * pi * x / 7) + I(z^3) + I(z^2)"),
    ("y ~ np.where((x > 5) & (z > 0), x, 0) + np.maximum(z, 0)",
     "y ~ ifelse(x > 5 & z > 0, x, 0) + pmax(z, 0)"),
    ("Q('y') ~ Q(\"x\") + C(Q('g'))", "y ~ x + g"),
    ("y ~ pd.cut(x, bins=[-99, 5, 99])", "y ~ cut(x, c(-99, 5, 99))"),
    ("y ~ cut(d, c('1960-01-01', '1970-01-01', '1980-01-01'))",
     "y ~ I(d > as.Date('1970-01-01'))"),
    ("y ~ pmax(d - '1970-03-01', 0)", "y ~ pmax(as.numeric(d) - 59, 0)"),
    ("y ~ ns(d, knots = '1970-01-11', Boundary.knots = c('1969-01-01', '1971-01-01'))",
     "y ~ ns(as.numeric(d), knots = 10, Boundary.knots = c(-365, 365))"),
    ("y ~ poly(month(d), 2) + offset(z)", "y ~ poly(month(d), 2, raw = TRUE) + offset(z)")]

# Right-hand sides whose constants come from the rows.
DATA_DEPENDENT = [
    "ns(x, df = 4)", "ns(x, 1)", "ns(x, 2) + ns(z, 3)", "bs(x, df = 5)", "bs(x)",
    "bs(z, df = 4, degree = 2) * g", "0 + ns(x, df = 4, intercept = TRUE)",
    "ns(x, knots = c(4, 6))",
    "bs(x, df = 6, Boundary.knots = c(2, 9))", "scale(x) * scale(z)",
    "scale(x, scale = FALSE) + scale(log(abs(z)))", "ns(d, df = 3) + offset(z)"]

FIXEST = [
    "i(k)", "i(k, ref = 2)", "i(k, 2) + x", "i(k, flag, ref = 2)", "x + i(g, z)", "0 + i(g)",
    "0 + i(g, ref = 'west')", "i(k, ref = c(0, 3))", "factor(k) + i(k, x, ref = 1)",
    "i(g, x > 5, ref = 'east')", "i(floor(z / 9), x, ref = -1)", "0 + i(g, h)"]


def generate_rows(row_count, spread, seed):
    """Returns rows whose x, z and d are `spread` times as dispersed as in the training data."""
    generator = random.Random(seed)
    rows = []
    for _ in range(row_count):
        x = 5 + spread * generator.uniform(-5, 5)
        z = spread * generator.gauss(0, 1)
        day = datetime.date(1970, 1, 1) + datetime.timedelta(spread * generator.randint(-500, 500))
        rows.append({"y": x + z * z + generator.gauss(0, 1), "x": x, "z": z,
                     "k": generator.randrange(5), "g": generator.choice(["east", "north", "west"]),
                     "h": generator.choice(["east", "west"]), "flag": generator.random() < 0.4,
                     "d": day.isoformat()})
    return rows


DATA = {"train": generate_rows(300, 1, seed=1), "test": generate_rows(40, 1.5, seed=2)}


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    columns = ", ".join(f"{name} {type_name}" for name, type_name in COLUMNS.items())
    for table, rows in DATA.items():
        db.create_table(table, columns, (list(row.values()) for row in rows))


def fit_in_r(formulas, run=run_r):
    return run(R_SETUP + """lapply(formulas, function(f) suppressWarnings({
        fit <- lm(as.formula(f), train)
        fields <- lm_fields(fit)[c("coef", "std_err", "sigma", "rss", "n", "log_lik")]
        list(fields = fields, terms = I(names(coef(fit))), predicted = unname(predict(fit, test)))
    }))""", formulas=formulas, **DATA)


def check_fit(db, formula, expected, aggregate="linreg"):
    """Compares the fit of `formula` and its predictions with `expected`, and returns the model."""
    fit = f"SELECT {aggregate}(%s, train.*) FROM train"
    model = db.fetch_model(fit, [formula])
    assert_close(model, expected["fields"], rel=1e-8, absolute=1e-11, where=formula)
    predicted = db.fetch_column(f"""SELECT linreg_predict(({fit})::text::linreg_model, t.*)
        FROM (SELECT x, z, k, g, h, flag, d FROM test) t""", [formula])
    assert_close(predicted, expected["predicted"], rel=1e-8, absolute=1e-9, where=formula)
    return model


def normalize_term_name(term):
    """Removes the differences between the names of R and linreg that the manual lists."""
    term = re.sub(r"factor\((\w+\(\w+\))\)", r"\1", term).replace('"', "'").lower()
    return re.sub(r"[ =]", "", term).replace("'west'g", "g'west'")


@pytest.mark.parametrize("aggregate, term_lists", [("linreg", SAME_AS_R),
                                                   ("linreg_fit", DATA_DEPENDENT)])
def test_formulas_of_r(db, aggregate, term_lists):
    formulas = [f"y ~ {terms}" for terms in term_lists]
    for formula, expected in zip(formulas, fit_in_r(formulas), strict=True):
        model = check_fit(db, formula, expected, aggregate)
        assert list(map(normalize_term_name, model.terms)) == list(
            map(normalize_term_name, expected["terms"]))


def test_formulas_with_an_equivalent_in_r(db):
    formulas, r_formulas = zip(*EQUIVALENT_IN_R)
    for formula, expected in zip(formulas, fit_in_r(r_formulas), strict=True):
        check_fit(db, formula, expected)


def test_quantiles_on_the_boundary(db):
    """Debian's R is older than the rule that moves such knots inside."""
    formulas = ["y ~ ns(pmax(z, 0), df = 5)", "y ~ bs(pmin(x, 6), df = 6)"]
    for formula, expected in zip(formulas, fit_in_r(formulas, run_peer_r), strict=True):
        check_fit(db, formula, expected, "linreg_fit")


def test_indicators_of_fixest(db):
    formulas = [f"y ~ {terms}" for terms in FIXEST]
    fits = run_peer_r("""library(fixest); lapply(formulas, function(f) {
        fit <- feols(as.formula(f), train, vcov = "iid")
        list(coef = I(sort(unname(coef(fit)))), std_err = I(sort(as.numeric(fit$se))),
             predicted = predict(fit, test))})""", formulas=formulas, **DATA)
    for formula, expected in zip(formulas, fits, strict=True):
        model = check_fit(db, formula, {"fields": {}, "predicted": expected["predicted"]})
        assert_close([sorted(model.coef), sorted(model.std_err)],
                     [expected["coef"], expected["std_err"]], where=formula)


ALL_FORMULAS = [f"y ~ {terms}" for terms in SAME_AS_R + FIXEST] + [
    formula for formula, _ in EQUIVALENT_IN_R]


def test_every_path_gives_the_same_model(db):
    """The paths are the ordinary plan, the fused scan, stored rows, merges, windows and subsets."""
    for formula in ALL_FORMULAS:
        fit = "SELECT linreg(%(f)s, t.*) FROM train t"
        db.execute("SET linreg.enable_fused_scan = off")
        expected = db.fetch_model(fit, {"f": formula})
        db.execute("RESET linreg.enable_fused_scan")
        for query in (
                fit, """SELECT linreg_fit(%(f)s, t.*, '{"vcov": "HC1"}') FROM train t""",
                """SELECT linreg_ols(linreg_merge(s::text::linreg_stats))
                   FROM (SELECT linreg_stats(%(f)s, t.*) s FROM train t GROUP BY k, g) parts""",
                """SELECT linreg_ols(s) FROM (SELECT i, linreg_stats(%(f)s, t.*)
                       OVER (ORDER BY i ROWS 299 PRECEDING) s
                   FROM (SELECT row_number() OVER () i, * FROM (TABLE test UNION ALL TABLE train) u
                        ) t) w WHERE i = 340"""):
            assert_close(db.fetch_model(query, {"f": formula}),
                         {"terms": expected.terms, "coef": expected.coef, "n": expected.n},
                         rel=1e-10, absolute=1e-13, where=f"{formula}: {query}")
        subset = db.fetch_model("""SELECT linreg_ols(linreg_subset(linreg_stats(%s, t.*),
            NULL::text[])) FROM train t""", [formula])
        assert_close(subset.coef, expected.coef, rel=1e-10, absolute=1e-13, where=formula)
        assert_close(db.fetch_model(fit, {"f": subset.formula}).rss, expected.rss,
                     where=subset.formula)


def test_exported_sql_and_json_rows_give_the_same_predictions(db):
    for formula in ALL_FORMULAS + [f"y ~ {terms}" for terms in DATA_DEPENDENT]:
        model, sql = db.fetch_row("""SELECT m::text, linreg_to_sql(m)
            FROM (SELECT linreg_fit(%s, t.*) m FROM train t) q""", [formula])
        expected, *actual = zip(*db.fetch_rows(f"""SELECT linreg_predict(%(m)s::linreg_model, t.*),
            linreg_predict(%(m)s::linreg_model, to_jsonb(t)), {sql.replace("%", "%%")}
            FROM test t""", {"m": model}))
        assert_close(actual, [expected, expected], absolute=1e-9, where=formula)


SPLINE = f"ns(x, {KNOTS})"


def test_a_basis_is_one_term_in_tests_and_selection(db):
    formula = f"y ~ {SPLINE} + fourier(z, 9, 2) + fourier(d, 7, 1)"
    expected = run_r(R_SETUP + """fit <- lm(as.formula(formula), train)
        list(f = drop1(fit, test = "F")$F[2], rank = step(fit, trace = 0)$rank)""",
                     formula=formula, **DATA)
    actual = db.fetch_row("""SELECT (linreg_test(linreg_ols(s), %s::text)).f_stat AS f,
        (linreg_stepwise(s)).rank FROM (SELECT linreg_stats(%s, t.*) s FROM train t) q""",
                          [SPLINE, formula])
    assert_close(actual, expected)


@pytest.mark.parametrize("terms, aliased", [
    (f"{SPLINE} + x", "x"), (f"bs(x, {KNOTS}, degree = 10) + I(x^2)", "I(x^2)"),
    ("fourier(k, 4, 2)", "fourier(k, 4, 2)sin2")])
def test_exact_collinearity_is_found(db, terms, aliased):
    model = db.fetch_model("SELECT linreg(%s, t.*) FROM train t", [f"y ~ {terms}"])
    assert [term for term, value in zip(model.terms, model.coef) if value is None] == [aliased]


def test_an_offset_in_residuals_and_subsets(db):
    actual, expected = (db.fetch_row("""SELECT (linreg_robust(m, t.*, 'HC1')).std_err,
            min((linreg_influence(m, t.*)).residual), min(linreg_ols(linreg_subset(s, 'x'))::text)
        FROM train t, (SELECT linreg(%(f)s, t.*) m, linreg_stats(%(f)s, t.*) s FROM train t) q
        """, {"f": formula}) for formula in ("y ~ x + k + offset(z)", "I(y - z) ~ x + k"))
    assert_close(actual[:2], list(expected[:2]))
    assert db.fetch_value("SELECT (%s::linreg_model).formula", [actual[2]]) == "y ~ x + offset(z)"
    assert db.fetch_value("""SELECT (linreg_ols(linreg_subset(
        linreg_stats('y ~ x + offset(z)', t.*), NULL::text[], 'x'))).terms
        FROM train t""") == ["(intercept)", "y - offset(z)"]


def test_a_column_takes_precedence_over_a_constant(db):
    assert_close(*db.fetch_row("""SELECT linreg_coef('y ~ I(2 * pi)', q.*), linreg_coef(y, 2 * pi)
        FROM (SELECT y, x AS pi FROM train) q"""))
    assert_close(*db.fetch_row("""SELECT linreg_predict(m, a.*), linreg_predict(m, b.*)
        FROM (SELECT linreg('y ~ sin(pi * x)', t.*) m FROM train t) q,
            (SELECT 0.3 AS x) a, (SELECT 0.3 AS x, 0 AS pi) b"""))


@pytest.mark.parametrize("terms",
                         ["ns(x, df = 4)", "bs(x, df = 6)", "ns(x, knots = 5)", "scale(x)"])
def test_a_degenerate_sample_sets_the_status(db, terms):
    statuses = db.fetch_column(f"""SELECT (linreg_fit('y ~ {terms}', q.*)).status
        FROM (SELECT k, y, (ARRAY[0, 1e15, NULL, 'NaN'::float8, 1e308 * sign(z)])[k + 1] AS x
              FROM train) q GROUP BY k ORDER BY k""")
    assert statuses[:4] == ["collinear", "collinear", "no usable rows", "non-finite input"]
    assert statuses[4] != "ok"


def test_groups_that_spill_to_disk(db):
    """A full hash table defers the rows that would add a level, with their computed values."""
    query = f"""SELECT linreg_coef($$y ~ cut(x, c(1, 3, 5, 7, 9)) * fourier(z, 9, 1) + {SPLINE}
            + I(g == 'west') + offset(z)$$, q.*)
        FROM (SELECT i, y + i * z * x AS y, x, z, g FROM train, generate_series(1, 20) i) q
        GROUP BY i ORDER BY i"""
    expected = db.fetch_column(query)
    db.execute("SET work_mem = '64kB'; SET hash_mem_multiplier = 1; SET enable_sort = off")
    assert_close(db.fetch_column(query), expected, rel=1e-10)
