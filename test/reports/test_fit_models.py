"""Tests and tables of models with fixed effects, instruments or a link agree with R."""
import json
import re

import pytest

from support.fits import generate_panel, load_columns
from support.reference import assert_close, run_r

TERMS = "x1 * plant + x2"
R_CODE = """
d <- na.omit(as.data.frame(columns))
control <- glm.control(epsilon = 1e-15, maxit = 100)
refit <- function(f, family) {
  m <- glm(f, family, d, control = control); glm(f, family, d, start = coef(m), control = control) }
fits <- list(
  effects = function(s) lm(paste("y ~ factor(region) + factor(batch) +", s), d, weights = w),
  instruments = function(s) {
    first <- transform(d, price = fitted(lm(paste("price ~ z1 + z2 +", s), d)))
    m <- lm(paste("y ~ price +", s), first)
    m$residuals <- d$y - predict(m, d)
    m },
  logit = function(s) refit(paste("bought ~", s), binomial),
  poisson = function(s) refit(paste("orders ~ offset(log(exposure)) +", s), poisson))
lapply(fits, function(fit) {
  m <- fit(terms); is_glm <- inherits(m, "glm"); df <- if (is_glm) Inf else df.residual(m)
  a <- car:::Anova.default(m, vcov. = vcov(m), test.statistic = "Chisq")
  a <- a[c("x1", "plant", "x2", "x1:plant"), ]
  wald <- car::linearHypothesis(m, grep("plant", names(coef(m)), value = TRUE), test = "Chisq")
  statistic <- if (is_glm) deviance(fit("x1 + x2")) - deviance(m) else wald$Chisq[2] / 8
  h <- car::linearHypothesis(m, "plantp1 - plantp2 + 2*x2", test = "Chisq")
  list(anova = cbind(a$Df, a$Chisq / a$Df, pf(a$Chisq / a$Df, a$Df, df, lower.tail = FALSE)),
       compare = c(statistic, 8, pf(statistic / if (is_glm) 8 else 1, 8, df, lower.tail = FALSE)),
       contrast = c(attr(h, "value"), sqrt(attr(h, "vcov")),
                    pf(h$Chisq[2], 1, df, lower.tail = FALSE)))
})
"""
MODELS = {"effects": ("y ~ {} | region + batch", {"weights": "w"}),
          "instruments": ("y ~ {} | price ~ z1 + z2", {}),
          "logit": ("bought ~ {}", {"family": "binomial"}),
          "poisson": ("orders ~ {} + offset(log(exposure))", {"family": "poisson"})}


@pytest.fixture(scope="module", autouse=True)
def columns(db):
    columns = generate_panel(3)
    load_columns(db, "panel", columns)
    db.execute("DELETE FROM panel p WHERE NOT p IS NOT NULL")
    return columns


@pytest.fixture(scope="module")
def expected(columns):
    return run_r(R_CODE, columns=columns, terms=TERMS)


def fit(formula, **options):
    return f"(SELECT linreg_fit('{formula}', p.*, '{json.dumps(options)}') FROM panel p)"


def fetch_comparison(db, restricted, unrestricted):
    return db.fetch_row(f"SELECT * FROM linreg_compare({restricted}, {unrestricted})")


@pytest.mark.parametrize("kind", MODELS)
def test_against_r(db, expected, kind):
    formula, options = MODELS[kind]
    model, restricted = (fit(formula.format(terms), **options) for terms in [TERMS, "x1 + x2"])
    actual = {
        "anova": db.fetch_rows(f"""SELECT df, f_stat, p_value FROM linreg_anova({model})
            WHERE term NOT IN ('price', '(residual)')"""),
        "compare": db.fetch_row(
            f"SELECT statistic, df, p_value FROM linreg_compare({restricted}, {model})"),
        "contrast": db.fetch_row(f"""SELECT estimate, std_err, p_value
            FROM linreg_contrast({model}, '"plant=p1" - "plant=p2" + 2 * x2')"""),
    }
    rows = [*actual["anova"], actual["compare"], actual["contrast"]]
    reference = expected[kind]
    expected_rows = [*reference["anova"], reference["compare"], reference["contrast"]]
    assert_close([row[:-1] for row in rows], [row[:-1] for row in expected_rows])
    # A small p-value magnifies the relative error of its statistic.
    assert_close([row[-1] for row in rows], [row[-1] for row in expected_rows], 1e-7)


def test_fixed_effects_equal_dummies(db):
    dummies = fit("y ~ factor(region) + factor(batch) + x1 + plant")
    effects = fit("y ~ x1 + plant | region + batch")
    anova = "SELECT * FROM linreg_anova({}, 1) WHERE term NOT IN ('region', 'batch')"
    assert_close(db.fetch_rows(anova.format(effects)), db.fetch_rows(anova.format(dummies)))
    for restricted in ["y ~ x1", "y ~ x1 | region", "y ~ factor(batch) + plant"]:
        assert_close(fetch_comparison(db, fit(restricted), effects),
                     fetch_comparison(db, fit(restricted), dummies))
    assert_close(*(fetch_comparison(db, fit("orders ~ x1", family="poisson"),
                                    fit(formula, family="poisson"))
                   for formula in ["orders ~ x1 | plant", "orders ~ x1 + plant"]))


@pytest.mark.parametrize("family, response", [("gaussian", "y"), ("poisson", "orders")])
def test_a_clustered_comparison_is_a_wald_test(db, family, response):
    restricted, model = (fit(f"{response} ~ {terms} | region", family=family, cluster="batch")
                         for terms in ["x1", "x1 + x2 + z1"])
    wald = db.fetch_row(f"SELECT * FROM linreg_test({model}, '{{x2, z1}}')")
    assert_close(fetch_comparison(db, restricted, model),
                 wald if family == "gaussian" else (2 * wald.f_stat, 2, None, wald.p_value))


@pytest.mark.parametrize("restricted, unrestricted, sqlstate", [
    (fit("y ~ x1 | region"), fit("y ~ x1 + x2 | batch"), "22023"),
    (fit("bought ~ x1"), fit("bought ~ x1 + x2", family="binomial"), "22023"),
    (fit("bought ~ x1", family="poisson"), fit("orders ~ x1 + x2", family="poisson"), "22023"),
    (fit("y ~ x1"), fit("y ~ x1 | batch", vcov="HC1"), "0A000"),
    (fit("orders ~ x1", family="poisson"),
     fit("orders ~ x1 + offset(x2 / 99) | batch", family="poisson"), "22023")], ids=range(5))
def test_invalid_comparisons(db, restricted, unrestricted, sqlstate):
    error = db.expect_error(f"SELECT linreg_compare({restricted}, {unrestricted})")
    assert error.sqlstate == sqlstate


def test_a_separated_term_has_no_test(db):
    model = fit("bought ~ x1 + I(bought * (region == 1))", family="binomial")
    assert db.fetch_column(f"SELECT f_stat IS NULL FROM linreg_anova({model})") == [
        False, True, True]
    assert db.fetch_column(f"""SELECT estimate IS NULL FROM unnest(({model}).terms) term,
        linreg_contrast({model}, '"' || term || '"')""") == [False, False, True]


def test_table_and_json(db):
    models = [fit("y ~ x1 | region + batch", cluster=["region", "batch"]),
              fit("y ~ x1 | region | price ~ z1"), fit("bought ~ x1", family="binomial")]
    table = db.fetch_value(f"SELECT linreg_table(ARRAY[{', '.join(models)}])")
    rows = {name: cells
            for name, *cells in (re.split(r"\s{3,}", line) for line in table.split("\n"))}
    assert rows["Fixed effects: region"] == ["yes", "yes", "no"]
    assert rows["Fixed effects: batch"] == ["yes", "no", "no"]
    assert rows["Method"] == ["ols", "2sls", "logit"] and "z1" not in rows
    assert rows["Standard errors"][0].endswith("by region, batch")
    assert rows["Within R-squared"] + rows["Pseudo R-squared"] == [
        f"{db.fetch_value(f'SELECT ({model}).r2'):.4f}" for model in models]
    metrics, all_metrics = db.fetch_row(f"""SELECT linreg_to_json(m) -> 'metrics',
        (SELECT jsonb_agg(r) FROM linreg_metrics(m) r) FROM {models[1]} f (m)""")
    assert len(metrics) > 3 and metrics == all_metrics[-len(metrics):]


def test_an_event_study_plot_shows_the_reference(db):
    svg = db.fetch_value(
        f"SELECT linreg_plot_coefficients({fit('y ~ i(period, x1, ref = 2) | region')})")
    assert re.findall(r"<title>(\d): (reference)?", svg) == [
        (str(period), "reference" * (period == 2)) for period in range(8)]
