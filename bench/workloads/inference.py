"""Clustered standard errors, fixed effects and the Durbin-Watson statistic."""
from harness import (R, Sql, Workload, create_speedup_workload, define_table,
                     list_predictors, require_speedup)

X = f"ARRAY[{list_predictors(5)}]"
# Centering, .lm.fit and an explicit sandwich product: much less work than lm and vcovCL.
MATRIX_ALGEBRA = """g <- match(m[, 'firm'], unique(m[, 'firm'])); v <- m[, 1:6]
    v <- v - (rowsum(v, g) / tabulate(g))[g, ]; x <- v[, -1]; fit <- .lm.fit(x, v[, 1])
    bread <- solve(crossprod(x)); bread %*% crossprod(rowsum(x * fit$residuals, g)) %*% bread"""
SANDWICH = """g <- match(m[, 'firm'], unique(m[, 'firm'])); v <- m[, 1:6]
    v <- as.data.frame(v - (rowsum(v, g) / tabulate(g))[g, ])
    vcovCL(lm(y ~ . - 1, v), g, type = 'HC1')"""


def create_fixed_effects_workload(firm_count: int) -> Workload:
    table = define_table(f"panel_{firm_count}", 1_000_000, 5,
                         extra_columns=f", i % {firm_count} AS firm")
    query = f"""SELECT (linreg_clustered(linreg_within(s))).std_err
        FROM (SELECT linreg_stats(y, {X}) s FROM {table.name} GROUP BY firm) q"""
    floor_query = f"""SELECT sum(n) FROM (SELECT count(ARRAY[y, {list_predictors(5)}]) n
        FROM {table.name} GROUP BY firm) q"""
    title = f"`linreg_clustered`, {firm_count:,} firms; `vcovCL`"
    return create_speedup_workload(title, [table], {
        "floor": Sql(floor_query),
        "linreg_clustered": Sql(query),
        "R lm and vcovCL": R(SANDWICH, table, "library(sandwich)"),
        "R matrix algebra": R(MATRIX_ALGEBRA, table),
    }, require_speedup("linreg_clustered", "R lm and vcovCL", 2))


SERIES = define_table("series", 1_000_000, 1)

WORKLOADS = [
    create_fixed_effects_workload(1_000),
    create_fixed_effects_workload(100_000),
    Workload("Durbin-Watson, 1M rows out of order", [SERIES], {
        "linreg_durbin_watson": Sql("SELECT linreg_durbin_watson(y, x1) FROM series"),
        "SQL with lag": Sql("""SELECT sum(change * change) / sum(y * y)
            FROM (SELECT y, y - lag(y) OVER (ORDER BY x1) AS change FROM series) q"""),
    }, [require_speedup("linreg_durbin_watson", "SQL with lag", 2)]),
]
