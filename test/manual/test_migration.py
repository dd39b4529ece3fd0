"""Each call in the tables of docs/migrating.md gives the result of the peers' calls in its row."""
import dataclasses
import re

import pytest

from support import REPOSITORY_ROOT
from support.reference import assert_close, run_peer_r, run_r

SETUP_SQL = """
SELECT setseed(0.19);
CREATE TABLE t AS
SELECT day, firm, year, a, b, z, w, y, (y > 4 * random())::int AS won,
       round(w * exp(a) * 4 * random())::int AS n
FROM (SELECT *, 1 + 2 * a + sin(firm) + sin(year) + (1 + a) * (random() - 0.5) + shock AS y
      FROM (SELECT *, z + 0.2 * b + shock AS a
            FROM (SELECT day, 1 + day % 11 AS firm, 1 + day / 11 AS year, random() AS b,
                         random() AS z, 1 + random() AS w, random() - 0.5 AS shock
                  FROM generate_series(0, 142) day) draws) predictors) responses;
CREATE TABLE models AS
SELECT linreg_fit('y ~ a + b', t.*) AS m, linreg_fit('y ~ a', t.*) AS m0,
       linreg_stats('y ~ a + b', t.*) AS s,
       ARRAY(SELECT linreg_stats('y ~ a + b', t.*) FROM t GROUP BY firm) AS folds,
       linreg_fit('y ~ a | firm + year', t.*) AS fe,
       linreg_fit('y ~ 1 | firm | a ~ z + b', t.*) AS iv
FROM t"""

SETUP_R = """
for (name in c("car", "sandwich", "lmtest", "leaps", "glmnet", "quantreg", "zoo"))
  library(name, character.only = TRUE)
X <- cbind(t$a, t$b); y <- t$y; firm <- t$firm
m <- lm(y ~ a + b, t); m0 <- lm(y ~ a, t)
"""

SETUP_FIXEST = """
library(fixest); pdf(NULL)
fe <- feols(y ~ a | firm + year, t); iv <- feols(y ~ 1 | firm | a ~ z + b, t)
"""

SETUP_STATSMODELS = """
import numpy
from statsmodels.api import OLS, add_constant
from statsmodels.formula.api import logit, ols, poisson, probit, quantreg, wls
from statsmodels.regression.rolling import RollingOLS
from statsmodels.stats.api import anova_lm, het_breuschpagan, linear_reset
X, y = t[["a", "b"]], t.y
m, m0 = ols("y ~ a + b", t).fit(), ols("y ~ a", t).fit()
"""


@dataclasses.dataclass
class Comparison:
    """In each language, the expression that extracts the compared numbers from a call's result x.

    The SQL is the text after SELECT, over the subquery q that has the column x.
    """
    sql: str
    r: str
    python: str = ""
    tolerance: float = 1e-8


def make_coefficient_comparison(tolerance=1e-8):
    return Comparison("unnest((x).coef) FROM q", "coef(x)", "x.params", tolerance)


def make_estimate_comparison(tolerance=1e-8):
    """Returns the comparison of the coefficients and their standard errors."""
    return Comparison("unnest((x).coef || (x).std_err) FROM q", "c(coef(x), sqrt(diag(vcov(x))))",
                      "[*x.params, *x.bse]", tolerance)


STANDARD_ERRORS = Comparison("unnest((x).std_err) FROM q", "sqrt(diag(x))", "x.bse")

# Iterative peers stop at their default tolerances, and text has four significant digits.
COMPARISONS = {
    "formula": make_estimate_comparison(),
    "columns": make_coefficient_comparison(),
    "weights": make_estimate_comparison(),
    "category": make_estimate_comparison(),
    "report": Comparison(r"substring(x, 'R-squared: ([\d.]+)')::float8 FROM q", "x$r.squared",
                         "x.tables[0].data[0][3]", 2e-3),
    "confidence intervals": Comparison("(x).conf_low FROM q", "x[, 1]", "x[0]"),
    "covariance": Comparison("unnest(x) FROM q", "x", "x"),
    "prediction": Comparison("x FROM q", "x", "x"),
    "prediction intervals": Comparison("(x).pred_low FROM q", "x[, 'lwr']",
                                       "x.conf_int(obs=True)[:, 0]"),
    "Wald test": Comparison("(x).f_stat FROM q", "x$F[2]", "x.fvalue"),
    "contrast": Comparison("(x).t_stat ^ 2 FROM q", "x$F[2]", "x.tvalue ** 2"),
    "ANOVA, type 1": Comparison("(x).sum_sq FROM q", "x$`Sum Sq`", "x.sum_sq"),
    "ANOVA, type 2": Comparison("(x).sum_sq FROM q", "x$`Sum Sq`", "x.sum_sq"),
    "nested models": Comparison("(x).p_value FROM q", "x$`Pr(>F)`[2]", "x[1]"),
    "robust errors": STANDARD_ERRORS,
    "clustered errors": STANDARD_ERRORS,
    "Newey-West": STANDARD_ERRORS,
    "influence": Comparison("(x).cooks_d FROM q", "x", "x.cooks_distance[0]"),
    "Breusch-Pagan": Comparison("(x).breusch_pagan_p FROM q", "x$p.value", "x[1]"),
    "RESET": Comparison("(x).reset_p FROM q", "x$p.value", "x.pvalue"),
    "stepwise": make_estimate_comparison(),
    "best subsets": Comparison("(x).rss FROM q WHERE (x).n_terms > 0", "summary(x)$rss"),
    "lasso": make_coefficient_comparison(1e-4),
    "unscaled lasso": make_coefficient_comparison(1e-4),
    "cross-validation": Comparison("(x).mse FROM q", "x$cvm", tolerance=1e-4),
    "quantile": make_coefficient_comparison(1e-3),
    "rolling": Comparison("x[2] FROM q OFFSET 29", "x[, 2]", "x.params.a[29:]"),
    "logit": make_estimate_comparison(1e-4),
    "probit": make_coefficient_comparison(1e-4),
    "Poisson": make_estimate_comparison(1e-4),
    "fixed effects": make_estimate_comparison(),
    "instruments": make_estimate_comparison(),
    "two-way clusters": STANDARD_ERRORS,
    "panel Newey-West": STANDARD_ERRORS,
    "Driscoll-Kraay": STANDARD_ERRORS,
    "estimated effects": Comparison("(x).estimate FROM q ORDER BY (x).effect, (x).level::int",
                                    "c(x$firm, x$year)"),
    "tests of instruments": Comparison(
        """(x).value FROM q WHERE (x).metric IN ('first_stage_f', 'sargan', 'wu_hausman')
        ORDER BY (x).metric""", "c(x[[1]]$stat, x$sargan$stat, x$wh$stat)"),
    "logit with effects": make_estimate_comparison(1e-4),
    "Poisson with effects": make_estimate_comparison(1e-4),
    "regression table": Comparison(
        r"(regexp_matches(x, '([\d.]+)\*\*\*', 'g'))[1]::float8 FROM q",
        "sub('[*].*', '', x[x[[1]] == 'a', -1])", tolerance=1e-3),
    "event study": Comparison(
        r"(regexp_matches(x, '<title>\d+: (-?[\d.]+)', 'g'))[1]::float8 FROM q",
        "x$prms$estimate[-1]", tolerance=1e-3),
}


def read_table(heading):
    """Returns the table under heading as {column: {task: call}}, without its empty cells."""
    page = (REPOSITORY_ROOT / "docs/migrating.md").read_text()
    table = re.search(rf"^## {heading}\n.*?^(\|.*?)\n\n", page, re.DOTALL | re.MULTILINE)[1]
    header, _, *rows = [
        [cell.strip(" `").replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in table.splitlines()]
    return {column: {row[0]: row[index] for row in rows if row[index]}
            for index, column in enumerate(header)}


GENERAL_CALLS = read_table("R, statsmodels and MADlib")
FIXEST_CALLS = read_table("fixest")


@pytest.fixture(scope="module")
def rows(db):
    """Creates the tables t and models, and returns the rows of t."""
    db.execute(SETUP_SQL)
    return [row._asdict() for row in db.fetch_rows("SELECT * FROM t")]


def evaluate_in_r(run, setup, calls, rows):
    """Returns {task: numbers} for the R calls, from one run of the function run."""
    results = ", ".join(
        f"`{task}` = I(as.numeric((function(x) {COMPARISONS[task].r})({call})))"
        for task, call in calls.items())
    return run(f"{setup}; capture.output(results <- list({results})); results", t=rows)


@pytest.fixture(scope="module")
def r_results(rows):
    return evaluate_in_r(run_r, SETUP_R.strip(), GENERAL_CALLS["R"], rows)


@pytest.fixture(scope="module")
def fixest_results(rows):
    return evaluate_in_r(run_peer_r, SETUP_FIXEST.strip(), FIXEST_CALLS["fixest"], rows)


@pytest.fixture(scope="module")
def statsmodels_namespace(rows):
    pytest.importorskip("statsmodels")
    namespace = {"t": pytest.importorskip("pandas").DataFrame(rows)}
    exec(SETUP_STATSMODELS, namespace)
    return namespace


def assert_call_gives(db, task, call, formula, expected):
    """Runs linreg's call for task. A call that is an object of options is applied to formula."""
    if call.startswith("{"):
        call = f"linreg_fit('{formula}', t.*, '{call}')"
    tables = "t, models" if re.search(r"t\.\*|\(y,", call) else "models"
    comparison = COMPARISONS[task]
    actual = db.fetch_column(f"WITH q AS MATERIALIZED (SELECT {call} AS x FROM {tables}) "
                             f"SELECT {comparison.sql}")
    assert actual
    assert_close(actual, expected, comparison.tolerance, absolute=1e-12)


@pytest.mark.parametrize("task", GENERAL_CALLS["linreg"])
def test_calls_match_r(db, r_results, task):
    assert_call_gives(db, task, GENERAL_CALLS["linreg"][task], "y ~ a + b", r_results[task])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("task", GENERAL_CALLS["statsmodels"])
def test_calls_match_statsmodels(db, statsmodels_namespace, task):
    result = eval(GENERAL_CALLS["statsmodels"][task], statsmodels_namespace)
    expected = eval(f"numpy.asarray({COMPARISONS[task].python}, float).ravel().tolist()",
                    {**statsmodels_namespace, "x": result})
    assert_call_gives(db, task, GENERAL_CALLS["linreg"][task], "y ~ a + b", expected)


@pytest.mark.parametrize("task", FIXEST_CALLS["linreg"])
def test_calls_match_fixest(db, fixest_results, task):
    assert_call_gives(db, task, FIXEST_CALLS["linreg"][task], "y ~ a | firm + year",
                      fixest_results[task])
