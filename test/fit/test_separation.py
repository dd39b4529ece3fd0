"""The rows that linreg_fit removes as separated, against a linear program."""
import random

import pytest

from support.fits import fetch_metrics, load_columns, store_fit
from support.reference import assert_close, run_r

PROBLEM_COUNT = 40
# Maximizes the number of rows that one direction moves toward their responses, with no row moved
# away, and then fits the others.
REFERENCE = """library(lpSolve)
lapply(split(as.data.frame(rows), rows$problem), function(d) {
  x <- model.matrix(~ x + z + factor(g, 0:3) + factor(h, 0:2), d)
  sign <- (d$y == 1 & method != "poisson") - (d$y == 0)
  n <- nrow(d)
  signed <- x * ifelse(sign == 0, 1, sign)
  solution <- lp("max", c(rep(0, 2 * ncol(x)), abs(sign)),
      rbind(cbind(signed, -signed, -diag(abs(sign))), cbind(0 * x, 0 * x, diag(n))),
      c(ifelse(sign == 0, "=", ">="), rep("<=", n)), rep(0:1, each = n))$solution
  kept <- tail(solution, n) < 0.5 | sign == 0
  family <- if (method == "poisson") poisson() else binomial(method)
  list(count = sum(!kept), deviance = if (any(kept)) suppressWarnings(glm.fit(
      x[kept, , drop = FALSE], d$y[kept], family = family, control = list(epsilon = 1e-11,
      maxit = 200)))$deviance else NA)
})"""


def generate_rows(method):
    generator = random.Random(method)
    columns = {}
    for problem in range(PROBLEM_COUNT):
        for _ in range(generator.randrange(12, 45)):
            x, z = generator.randrange(-2, 3), round(generator.gauss(0, 1), 2)
            g, h = generator.randrange(4), generator.randrange(3)
            index = x + z / 2 + g - h - 1 + generator.gauss(0, 1.3)
            y = int(max(index + 0.5, 0)) if method == "poisson" else int(index > 0)
            for name, value in dict(problem=problem, y=y, x=x, z=z, g=g, h=h).items():
                columns.setdefault(name, []).append(value)
    return columns


@pytest.mark.parametrize("method", ["logit", "probit", "poisson"])
def test_removed_rows_are_exactly_the_separated_ones(db, method):
    columns = generate_rows(method)
    load_columns(db, "rows", columns)
    expected = run_r(REFERENCE, rows=columns, method=method)
    counts = [fields["count"] for fields in expected.values()]
    assert counts.count(0) > 3 and sum(count > 0 for count in counts) > 10
    family = {"family": method} if method == "poisson" else {"family": "binomial", "link": method}
    for problem, fields in expected.items():
        for formula in ["y ~ x + z + factor(g) + factor(h)", "y ~ x + z | g + h"]:
            model = store_fit(db, formula, f"(SELECT * FROM rows WHERE problem = {problem})",
                              keep_singletons=True, **family)
            assert_close([fetch_metrics(db)["separated_rows"], model.rss],
                         [fields["count"], fields["deviance"]], 1e-6, 1e-8, f"{problem} {formula}")
            assert (model.status == "separation") == (fields["count"] > 0)


@pytest.mark.parametrize("formula", ["y ~ x + factor(g) + factor(h)", "y ~ x | g + h"])
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_rows_of_negligible_weight_are_examined(db, formula, link):
    """Two blocks of levels share only rows whose x already predicts them, all with one outcome."""
    model = store_fit(db, formula, """(SELECT (sin(i * i) + sin(i) > 0)::int AS y, sin(i) AS x,
            i % 2 AS g, i % 2 AS h FROM generate_series(1, 80) i
        UNION ALL SELECT 1, 300 + i, 0, 1 FROM generate_series(1, 3) i)""",
                      family="binomial", link=link)
    assert (model.status, model.n) == ("separation", 80)
