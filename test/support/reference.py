"""Computes expected values with R, and compares results within a tolerance."""
import datetime
import json
import math
import os
import pathlib
import subprocess
import tempfile

import pytest

from support.database import get_data_path

# lm_fields(fit) returns every field of linreg_model that an R lm object provides.
PRELUDE = """
invisible(Sys.setlocale("LC_COLLATE", "C"))
lm_fields <- function(fit) {
  s <- suppressWarnings(summary(fit))
  column <- function(k) I(unname(s$coefficients[, k][match(names(coef(fit)),
                                                           rownames(s$coefficients))]))
  f <- if (is.null(s$fstatistic)) c(NA, 0, NA) else unname(s$fstatistic)
  list(coef = I(unname(coef(fit))), std_err = column(2), t_stat = column(3), p_value = column(4),
       r2 = s$r.squared, adj_r2 = s$adj.r.squared, f_stat = f[1],
       f_p_value = pf(f[1], f[2], f[3], lower.tail = FALSE), sigma = s$sigma, rss = deviance(fit),
       tss = deviance(fit) / (1 - s$r.squared), log_lik = as.numeric(logLik(fit)), aic = AIC(fit),
       bic = BIC(fit), df_model = f[2], df_resid = fit$df.residual, rank = fit$rank, n = nobs(fit))
}
"""


def run_r(code, *data_sets, **values):
    """Evaluates the R code and returns its value. data_sets and values become R variables."""
    return evaluate_r("Rscript", code, data_sets, values)


def run_peer_r(code, *data_sets, **values):
    """Like run_r, but with fixest: runs the R of the conda prefix that LINREG_PEERS names."""
    prefix = os.environ.get("LINREG_PEERS")
    if not prefix:
        pytest.skip("LINREG_PEERS is not set; scripts/install-peers creates its conda prefix")
    return evaluate_r(pathlib.Path(prefix) / "bin" / "Rscript", code, data_sets, values)


def evaluate_r(rscript, code, data_sets, values):
    script = [PRELUDE]
    for name in data_sets:
        script.append(f'{name} <- read.csv("{get_data_path(name)}", na.strings = "", '
                      "stringsAsFactors = TRUE)")
    script.append('invisible(list2env(jsonlite::fromJSON(file("stdin")), globalenv()))')
    script.append(f"result <- suppressPackageStartupMessages(local({{ {code} }}))")
    script.append('cat(jsonlite::toJSON(result, digits = I(17), auto_unbox = TRUE, na = "null"))')
    with tempfile.NamedTemporaryFile("w", suffix=".R") as file:
        file.write("\n".join(script))
        file.flush()
        result = subprocess.run([rscript, file.name], input=json.dumps({"unused": 0, **values}),
                                text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_close(actual, expected, rel=1e-9, absolute=0.0, where=""):
    """Recursively compares numbers, None, text, lists and dicts. actual may have extra fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            field = actual[key] if isinstance(actual, dict) else getattr(actual, key)
            assert_close(field, value, rel, absolute, f"{where}.{key}")
    elif isinstance(expected, (list, tuple)):
        assert actual is not None and len(actual) == len(
            expected), f"{where}: {actual} != {expected}"
        for i, (a, b) in enumerate(zip(actual, expected)):
            assert_close(a, b, rel, absolute, f"{where}[{i}]")
    elif expected is None or actual is None or isinstance(expected, (str, bool, datetime.date)):
        assert actual == expected, f"{where}: {actual!r} != {expected!r}"
    else:
        assert math.isclose(actual, expected, rel_tol=rel, abs_tol=absolute), \
            f"{where}: {actual!r} != {float(expected)!r}"
