"""Stepwise selection and best subsets, the scan included."""
from harness import (R, Sql, Table, Workload, create_speedup_workload, define_table,
                     list_predictors, require_speedup)


def build_stats_query(table: Table, predictor_count: int) -> str:
    return f"(SELECT linreg_stats(y, ARRAY[{list_predictors(predictor_count)}]) FROM {table.name})"


def create_best_subsets_workload(title: str, table: Table, predictor_count: int) -> Workload:
    stats = build_stats_query(table, predictor_count)
    return create_speedup_workload(f"{title}; `leaps`", [table], {
        "linreg_best_subsets": Sql(f"SELECT terms, bic FROM linreg_best_subsets({stats})"),
        "R leaps": R(f"summary(regsubsets(x, d$y, nvmax = {predictor_count}))", table,
                     setup="library(leaps); x <- m[, -1]"),
    }, require_speedup("linreg_best_subsets", "R leaps", 2))


def define_correlated_noise_table(row_count: int, predictor_count: int) -> Table:
    """Each predictor shares four of its five draws with the next, and y depends on none."""
    random_columns = ", ".join(f"random() AS u{i}" for i in range(1, predictor_count + 5))
    columns = ", ".join(f"{' + '.join(f'u{i + k}' for k in range(5))} AS x{i}"
                        for i in range(1, predictor_count + 1))
    return Table("correlated_noise", f"""SELECT random() AS y, {columns}
        FROM (SELECT {random_columns} FROM generate_series(1, {row_count}) OFFSET 0) t""")


TABLE = define_table("selection_30", 200_000, 30)

WORKLOADS = [
    create_speedup_workload("forward selection, 200k × 30; `step`", [TABLE], {
        "linreg_stepwise": Sql(
            f"SELECT linreg_stepwise({build_stats_query(TABLE, 30)}, 'forward')"),
        "R step": R("step(lm(y ~ 1, d), reformulate(names(d)[-1]), direction = 'forward', "
                    "trace = 0)", TABLE),
    }, require_speedup("linreg_stepwise", "R step", 100)),
    create_best_subsets_workload("best subsets, 200k × 30", TABLE, 30),
    create_best_subsets_workload("best subsets of noise, 1k × 32",
                                 define_correlated_noise_table(1_000, 32), 32),
]
