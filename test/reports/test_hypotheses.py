"""linreg_anova, linreg_compare and linreg_contrast agree with R's anova and car."""
import math
import random

import pytest

from support.reference import assert_close, run_r

FORMULAS = ["y ~ x + z", "y ~ x * g + z", "y ~ g * h + x", "y ~ x * z * h", "y ~ 0 + x * g",
            "y ~ g / x", "y ~ poly(x, 3) * h + g"]
# Each has an aliased coefficient. g:e has an empty cell.
ALIASED_FORMULAS = ["y ~ x + z + I(x + z) + g", "y ~ g * e + x", "y ~ g + d + x"]
NESTED_PAIRS = [("y ~ 1", "y ~ x"), ("y ~ x", "y ~ x * g + z"), ("y ~ g + x", "y ~ g / x"),
                ("y ~ x", "y ~ poly(x, 3)"), ("y ~ k", "y ~ factor(k)"), ("y ~ x", "y ~ 0 + g + x"),
                ("y ~ 0 + g", "y ~ h * g"), ("y ~ x", "y ~ x + z + I(x + z)")]
CONTRAST_FORMULA = "y ~ poly(x, 2) * h + log(w) + g"
# Each expression, and its factors of the model's coefficients followed by its constant.
CONTRASTS = {
    '"g=b" - "g=c"': [0, 0, 0, 0, 0, 1, -1, 0, 0, 0],
    '"g=c" - "g=a"': [0, 0, 0, 0, 0, 0, 1, 0, 0, 0],
    "2 * X - log( w ) / 4 + 1": [0, 2, 0, 0, -0.25, 0, 0, 0, 0, 1],
    "(Intercept) + 3 * (x + 3 * x^2)": [1, 3, 9, 0, 0, 0, 0, 0, 0, 0],
    '-(h + `h=true:x`) * 2 - -"x^2:h=true"': [0, 0, 0, -2, 0, 0, 0, -2, 1, 0],
}
NO_ESTIMATES = "(SELECT linreg('y ~ x', t.*, 0) FROM t)"
R_CODE = """
d <- data.frame(y, x, z, w, k, d, g = factor(g), h = factor(h), e = factor(e), cluster)
fit <- function(f)
  lm(as.formula(sub("poly\\\\((.*?)\\\\)", "poly(\\\\1, raw = TRUE)", f)), d, weights = w)
rows <- function(a, ...) unname(as.matrix(a[c(...)]))
robust <- function(m) sandwich::vcovHC(m, "HC1")
pair <- function(a) c(a$F[2], a$Df[2], a$Res.Df[2], a$`Pr(>F)`[2])
m <- fit(contrast_formula)
contrast <- function(factors, V, df) {
  h <- car::linearHypothesis(m, factors[1:9], -factors[10], vcov. = V, error.df = df)
  estimate <- c(attr(h, "value")); se <- sqrt(c(attr(h, "vcov")))
  c(estimate, se, sign(estimate) * sqrt(h$F[2]), pf(h$F[2], 1, df, lower.tail = FALSE),
    estimate + c(-1, 1) * qt(0.95, df) * se)
}
sequential <- function(m) {
  V <- qr.R(m$qr) %*% robust(m) %*% t(qr.R(m$qr)); e <- m$effects[seq_len(m$rank)]
  sapply(setdiff(m$assign, 0), function(t) {
    i <- m$assign == t; c(e[i] %*% solve(V[i, i], e[i])) / sum(i) })
}
all <- setNames(c(formulas, aliased), c(formulas, aliased))
list(type1 = lapply(all, function(f) rows(anova(fit(f)), "Df", "Sum Sq", "F value", "Pr(>F)")),
     type2 = lapply(all, function(f) rows(suppressMessages(car::Anova(fit(f))),
                                          "Df", "Sum Sq", "F value", "Pr(>F)")),
     robust = lapply(all[formulas], function(f) rows(suppressMessages(
         car::Anova(fit(f), vcov. = robust(fit(f)))), "Df", "F", "Pr(>F)")),
     sequential = sequential(fit("y ~ x * g + z")),
     pairs = apply(pairs, 1, function(p) pair(anova(fit(p[1]), fit(p[2]))), simplify = FALSE),
     wald = pair(car::linearHypothesis(fit("y ~ x * g + z"), c("z", "x:gb", "x:gc"),
                                       vcov. = robust(fit("y ~ x * g + z")))),
     classical = apply(contrasts, 1, contrast, vcov(m), m$df.residual, simplify = FALSE),
     clustered = apply(contrasts, 1, contrast, sandwich::vcovCL(m, cluster, "HC1"), 19,
                       simplify = FALSE))
"""


@pytest.fixture(scope="module", autouse=True)
def sample(db):
    """Creates the table t, with weights and unbalanced categories, and returns its columns."""
    rng = random.Random(18)
    rows = []
    for i in range(120):
        x, z, g = rng.gauss(3, 1), rng.gauss(0, 2), rng.choice("aaaabbc")
        h = rng.random() < 0.3
        rows.append({"y": x * (1 + (g == "b")) + z / 5 + h + rng.gauss(0, 1 + abs(z)), "x": x,
                     "z": z, "w": rng.uniform(0.2, 4), "k": i % 5, "d": int(g == "c"), "g": g,
                     "h": h, "e": "u" if g == "c" else rng.choice("uv"), "cluster": i % 20})
    db.create_table("t", "y float8, x float8, z float8, w float8, k int, d int, g text, h bool, "
                    "e text, cluster int", [tuple(row.values()) for row in rows])
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.fixture(scope="module")
def expected(sample):
    return run_r(R_CODE, formulas=FORMULAS, aliased=ALIASED_FORMULAS, pairs=NESTED_PAIRS,
                 contrast_formula=CONTRAST_FORMULA, contrasts=list(CONTRASTS.values()), **sample)


def fit(formula, where="true"):
    return f"(SELECT linreg('{formula}', t.*, w) FROM t WHERE {where})"


def fit_robust(formula):
    return f"(SELECT linreg_robust({fit(formula)}, t.*, 'HC1', w) FROM t)"


def fetch_anova(db, model, anova_type=2, columns="df, sum_sq, f_stat, p_value"):
    return db.fetch_rows(f"SELECT {columns} FROM linreg_anova({model}, {anova_type})")


def fetch_contrast(db, model, expression):
    return db.fetch_row(f"SELECT * FROM linreg_contrast({model}, %s, level => 0.9)", [expression])


def fetch_comparison(db, restricted, unrestricted):
    return db.fetch_row(f"SELECT * FROM linreg_compare({restricted}, {unrestricted})")


@pytest.mark.parametrize("anova_type", [1, 2])
@pytest.mark.parametrize("formula", FORMULAS + ALIASED_FORMULAS)
def test_anova(db, expected, formula, anova_type):
    # R omits a term without degrees of freedom, or shows no sum of squares for it.
    assert_close([row for row in fetch_anova(db, fit(formula), anova_type) if row.df > 0],
                 [row for row in expected[f"type{anova_type}"][formula] if row[0] > 0])


@pytest.mark.parametrize("formula", FORMULAS)
def test_robust_anova(db, expected, formula):
    assert_close(fetch_anova(db, fit_robust(formula), 2, "df, f_stat, p_value"),
                 expected["robust"][formula])


def test_robust_sequential_anova(db, expected):
    rows = fetch_anova(db, fit_robust("y ~ x * g + z"), 1)
    assert_close([row.f_stat for row in rows[:-1]], expected["sequential"])
    assert {row.sum_sq for row in rows} == {None}


def test_anova_rows(db):
    assert fetch_anova(db, fit("y ~ g + d + poly(x, 2)"), 2, "term, df, f_stat IS NULL") == [
        ("g", 1, False), ("d", 0, True), ("poly(x, 2)", 2, False), ("(residual)", 115, True)]
    assert fetch_anova(db, NO_ESTIMATES, 2, "*") == [
        (term, None, None, None, None) for term in ["x", "(residual)"]]
    selected = f"linreg_stepwise({fit('y ~ k + x')})"
    assert_close(fetch_anova(db, selected, 1, "*"), fetch_anova(db, fit("y ~ x"), 1, "*"))


@pytest.mark.parametrize("anova_type", [1, 2])
def test_anova_does_not_depend_on_origins_or_references(db, anova_type):
    shifted = """(SELECT linreg('y ~ poly(x, 3) * factor(g, ref = ''c'')', s.*, w)
        FROM (SELECT y, w, g, 1.7e9 + k AS x FROM t) s)"""
    assert_close(fetch_anova(db, shifted, anova_type),
                 fetch_anova(db, fit("y ~ poly(k, 3) * g"), anova_type))


@pytest.mark.parametrize("anova_type", [1, 2])
def test_anova_of_a_perfect_fit(db, anova_type):
    model = """(SELECT linreg(2 * a, ARRAY[a, b])
        FROM (VALUES (1, 1), (2, 0), (3, 0), (4, 1)) v (a, b))"""
    assert_close(fetch_anova(db, model, anova_type),
                 [(1, 20, math.inf, 0), (1, 0, None, None), (1, 0, None, None)])


def test_compare(db, expected):
    assert_close([fetch_comparison(db, fit(a), fit(b)) for a, b in NESTED_PAIRS], expected["pairs"])
    assert_close(fetch_comparison(db, fit("y ~ g + x"), fit_robust("y ~ x * g + z")),
                 expected["wald"])
    assert fetch_comparison(db, fit("y ~ x + g"), fit("y ~ g + x")) == (None, 0, 116, None)
    assert fetch_comparison(db, NO_ESTIMATES, fit("y ~ x")) == (None,) * 4


def test_compare_arrays_groups_and_constraints(db):
    arrays = "(SELECT linreg(y, {}, w) FROM t)"
    assert_close(fetch_comparison(db, arrays.format("z"), arrays.format("ARRAY[x, z, k]")),
                 fetch_comparison(db, fit("y ~ z"), fit("y ~ x + z + k")))
    within = """(SELECT linreg_ols(linreg_merge(linreg_within(s)))
        FROM (SELECT linreg_stats('y ~ x', t.*, w) s FROM t GROUP BY g) q)"""
    assert_close(fetch_comparison(db, fit("y ~ x"), within),
                 fetch_comparison(db, fit("y ~ x"), fit("y ~ x + g")))
    model = fit("y ~ x + z")
    assert_close(fetch_comparison(db, f"linreg_constrained({model}, 'x + z = 1')", model),
                 db.fetch_row(f"SELECT * FROM linreg_test({model}, ARRAY[0, 1, 1], 1)"))


@pytest.mark.parametrize("restricted, unrestricted, sqlstate, message", [
    (fit("y ~ x + z"), fit("y ~ x"), "22023", '"z" of restricted'),
    (fit("y ~ z"), fit("y ~ x + g"), "22023", '"z" of restricted'),
    (fit("y ~ factor(k)"), fit("y ~ k + x * g"), "22023", '"k=1" of restricted'),
    (fit("y ~ x"), fit("y ~ 0 + x + z + k"), "22023", '"(intercept)" of restricted'),
    (fit("y ~ x", "k > 0"), fit("y ~ x + z"), "22023", "they have 96 and 120"),
    (fit("z ~ x"), fit("y ~ x + k"), "22023", "responses differ"),
    ("(SELECT linreg('y ~ x', t.*) FROM t)", fit("y ~ x + z"), "22023", "same weights"),
    ("(SELECT linreg('y ~ x', s.*, w) FROM (SELECT y, z AS x, w FROM t) s)", fit("y ~ x + k"),
     "22023", "other values"),
    ("(SELECT linreg(y, k, w) FROM t)", "(SELECT linreg(y, ARRAY[x, z], w) FROM t)", "22023",
     '"x1" of restricted'),
    (fit("y ~ k"), fit_robust("y ~ factor(k)"), "0A000", "needs a Wald test"),
    (fit("y ~ x"), f"linreg_ridge({fit('y ~ x + z')}, 1)", "0A000", "ridge model has none"),
])
def test_invalid_comparisons(db, restricted, unrestricted, sqlstate, message):
    error = db.expect_error(f"SELECT linreg_compare({restricted}, {unrestricted})")
    assert error.sqlstate == sqlstate and message in error.message_primary and error.message_hint


def test_contrasts(db, expected):
    clustered = f"""(SELECT linreg_clustered(s)
        FROM (SELECT linreg_stats('{CONTRAST_FORMULA}', t.*, w) s FROM t GROUP BY cluster) q)"""
    for name, model in {"classical": fit(CONTRAST_FORMULA), "clustered": clustered}.items():
        assert_close([fetch_contrast(db, model, text) for text in CONTRASTS], expected[name])


@pytest.mark.parametrize("formula, text, full_rank_formula, equivalent", [
    ("y ~ x + z + I(x + z)", "x + I(x + z)", "y ~ x + z", "x"),
    ("y ~ I(x + z) + z + x", "1e-20 * (x - z)", "y ~ x + z", "1e-20 * (x - z)"),
    ("y ~ x * h + I(2 * x)", "x + 2 * I(2 * x)", "y ~ x * h", "x"),
    ("y ~ x + z + I(x + z)", "x", None, None),
    ("y ~ x + z + I(x + z)", "1e-20 * I(x + z)", None, None),
    ("y ~ g * e", '"g=c:e=v"', None, None),
])
def test_estimability(db, formula, text, full_rank_formula, equivalent):
    assert_close(fetch_contrast(db, fit(formula), text),
                 fetch_contrast(db, fit(full_rank_formula), equivalent) if equivalent
                 else (None,) * 6)


def test_a_group_without_the_level_gives_null_and_one_warning(db):
    notices = []
    db.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    assert db.fetch_column("""SELECT estimate IS NULL
        FROM (SELECT e, h, linreg('y ~ g', t.*) m FROM t GROUP BY e, h) f,
             linreg_contrast(m, '"g=c" - "g=a"') ORDER BY e""") == [False, False, True, True]
    assert len(notices) == 1 and '"g=c"' in notices[0]


def test_a_contrast_without_standard_errors(db):
    ridge = f"linreg_ridge({fit('y ~ x + z')}, 1)"
    coef = db.fetch_model(f"SELECT {ridge}").coef
    assert_close(fetch_contrast(db, ridge, "x - z"), (coef[1] - coef[2], *[None] * 5))
    assert fetch_contrast(db, NO_ESTIMATES, "x") == (None,) * 6


@pytest.mark.parametrize("text, sqlstate, message", [
    ("", "42601", "expected a term or a number"), ("x z", "42601", 'found "z"'),
    ("(x", "42601", 'expected ")"'), ("log(x", "42601", 'expected ")"'),
    ("x * z", "42601", "not linear"), ("1 / x", "42601", "not linear"),
    ("x = 1", "42601", 'found "="'), ("x / 0", "22023", "divides by zero"),
    ("zz", "42703", 'no term "zz"'), ("g", "42702", "has 2 coefficients"),
    ("(" * 200 + "x", "54000", "nested"), ("x+" * 60000, "54000", "limit"),
], ids=lambda value: value[:12])
def test_invalid_contrasts(db, text, sqlstate, message):
    error = db.expect_error(f"SELECT linreg_contrast({fit('y ~ x + z + g')}, %s)", [text])
    assert error.sqlstate == sqlstate and message in error.message_primary and error.message_hint


@pytest.mark.parametrize("arguments, sqlstate", [
    (f"{fit('y ~ x')}, 3", "22023"), (f"linreg_lasso({fit('y ~ x')}, 1)", "0A000"),
    ("(SELECT linreg_quantile(y, x, 0.5) FROM t), 1", "0A000")])
def test_invalid_anova(db, arguments, sqlstate):
    assert db.expect_error(f"SELECT linreg_anova({arguments})").sqlstate == sqlstate


def test_contrast_with_an_empty_reference_level(db):
    query = """SELECT (linreg_contrast(linreg('y ~ g', v.*), %s)).estimate
        FROM (VALUES (1, ''), (3, ''), (7, 'a')) v (y, g)"""
    assert_close(db.fetch_value(query, ['"g=a" - "g="']), 5)
    assert db.fetch_value(query, ['"g=a" - "g=unseen"']) is None
