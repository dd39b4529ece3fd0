"""Second scans of many levels, which use only a row's non-zero entries, match R."""
import random

import pytest

from support.reference import assert_close, run_r

KINDS = ["HC0", "HC1", "HC2", "HC3"]
TERMS = "a + g + h + b:h"
FIT = f"linreg('y ~ {TERMS}', t.*, w)"


def generate_columns():
    """The values of a are multiples of 1/64, so that an offset does not round them."""
    rng = random.Random(1)
    rows = [(i, rng.randrange(640) / 64, rng.gauss(0, 1), f"g{rng.randrange(30):02}", f"h{i % 4}",
             rng.uniform(0.5, 3)) for i in range(700)]
    columns = dict(zip("i a b g h w".split(), map(list, zip(*rows))))
    return columns | {"y": [a + a * a / 9 + b + int(g[1:]) / 9 + rng.gauss(0, 1 + a / 3)
                            for _, a, b, g, *_ in rows]}


@pytest.fixture(scope="module")
def expected(db):
    columns = generate_columns()
    db.create_table("sample", "i int, a float8, b float8, g text, h text, w float8, y float8",
                    zip(*columns.values()))
    return run_r(f"""d <- as.data.frame(data); fit <- lm(y ~ {TERMS}, d, weights = w)
        X <- model.matrix(fit); f <- fitted(fit)
        list(std_err = lapply(paste0("HC", 0:3),
                              function(k) unname(sqrt(diag(sandwich::vcovHC(fit, k))))[-1]),
             leverage = unname(hatvalues(fit)),
             check = list(
                 reset_f = anova(fit, lm(y ~ 0 + X + I(f^2) + I(f^3), d, weights = w))$F[2],
                 breusch_pagan = nrow(X) * summary(lm(I(d$w * resid(fit)^2) ~ X))$r.squared,
                 n_outliers = sum(abs(rstudent(fit)) > 3),
                 n_high_leverage = sum(hatvalues(fit) > 2 * fit$rank / nrow(X))))""", data=columns)


def build_source(a="a", w="w", fit=FIT, condition="true"):
    table = f"(SELECT i, y, {a} AS a, b, g, h, {w} AS w FROM sample WHERE {condition}) t"
    return f"{table}, (SELECT {fit} m FROM {table}) f"


@pytest.mark.parametrize("a, w, a_scale", [("a", "w", 1), ("a + 1.7e9", "w", 1),
                                           ("a * 1e-160", "w * 1e200", 1e-160)])
def test_against_r(db, expected, a, w, a_scale):
    source = build_source(a, w)
    for kind, std_err in zip(KINDS, expected["std_err"], strict=True):
        _, slope, *others = db.fetch_value(
            f"SELECT (linreg_robust(m, t.*, '{kind}', w)).std_err FROM {source}")
        assert_close([slope * a_scale, *others], std_err, rel=1e-10)
    assert_close(
        db.fetch_column(f"SELECT (linreg_influence(m, t.*, w)).leverage FROM {source} ORDER BY i"),
        expected["leverage"], rel=1e-10)
    assert_close(db.fetch_row(f"SELECT (linreg_check(m, t.*, w)).* FROM {source}"),
                 expected["check"], rel=1e-9)


@pytest.mark.usefixtures("expected")
def test_a_level_with_one_row_has_leverage_one(db):
    source = build_source("a + 1.7e9",
                          condition="g < 'g29' OR i = (SELECT min(i) FROM sample WHERE g = 'g29')")
    assert db.fetch_column(f"""SELECT g FROM {source}
        WHERE (linreg_influence(m, t.*, w)).leverage = 1""") == ["g29"]
    model = db.fetch_model(f"SELECT linreg_robust(m, t.*, 'HC3', w) FROM {source}")
    undefined = [term for term, std_err in zip(model.terms, model.std_err) if std_err is None]
    assert undefined == ["g=g29"]


@pytest.mark.usefixtures("expected")
def test_a_model_of_few_columns_equals_their_fit(db):
    selected = f"linreg_stepwise(({FIT})::linreg_stats, keep => '{{a,h}}', max_terms => 2)"
    query = """SELECT (linreg_robust(m, t.*, 'HC3', w)).std_err, (linreg_check(m, t.*, w)).*
        FROM {}"""
    assert_close(db.fetch_row(query.format(build_source(fit=selected))),
                 list(db.fetch_row(query.format(build_source(fit="linreg('y ~ a + h', t.*, w)")))))


@pytest.mark.usefixtures("expected")
def test_a_changed_level_is_detected(db):
    error = db.expect_error(f"""SELECT linreg_robust(m, t.*, 'HC0', w)
        FROM (SELECT y, a, b, h, w, CASE WHEN i = 5 THEN lag(g) OVER (ORDER BY i) ELSE g END g
              FROM sample) t, (SELECT {FIT} m FROM sample t) f""")
    assert "predictors or weights differ" in error.message_detail
