"""Quantile and minimax regression."""
from harness import (R, Sql, create_speedup_workload, define_table,
                     list_predictors, require_speedup)

TABLE = define_table("losses", 200_000, 10)
X = f"ARRAY[{list_predictors(10)}]"
MEDIAN = f"SELECT (linreg_quantile(y, {X}, 0.5)).std_err FROM losses"

WORKLOADS = [
    create_speedup_workload("median regression, 200k × 10; `rq`", [TABLE], {
        "linreg_quantile": Sql(MEDIAN),
        "the same, work_mem 4MB": Sql(MEDIAN, "SET work_mem = '4MB'"),
        "linreg_minimax": Sql(f"SELECT (linreg_minimax(y, {X})).coef FROM losses"),
        "R quantreg, pfn": R("rq(y ~ ., data = d, method = 'pfn')", TABLE, "library(quantreg)"),
    }, require_speedup("linreg_quantile", "R quantreg, pfn", 2)),
]
