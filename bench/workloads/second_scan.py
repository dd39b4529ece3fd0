"""The aggregates that read a model's rows again. Each timing includes the fit."""
from harness import (R, Sql, Workload, create_speedup_workload, define_table,
                     list_predictors, require_speedup)

WIDE = define_table("robust", 200_000, 30)
SERIES = define_table("series", 200_000, 10, extra_columns=", i")
GROUPS = define_table("series_groups", 300_000, 3, extra_columns=", i, i / 30 AS g")
WIDE_FLOOR = f"(SELECT count(ARRAY[y, {list_predictors(30)}]) FROM robust)"


def build_two_scan_query(table, predictor_count, call):
    row = f"y, ARRAY[{list_predictors(predictor_count)}]"
    return Sql(f"""SELECT {call.format(f"(SELECT linreg({row}) FROM {table.name}), {row}")}
                   FROM {table.name}""")


def build_grouped_query(call):
    row = f"y, ARRAY[{list_predictors(3)}]"
    return Sql(f"""SELECT count(result) FROM (SELECT {call.format(f"m, {row}")} AS result
        FROM series_groups JOIN (SELECT g, linreg({row}) m FROM series_groups GROUP BY g) f
        USING (g) GROUP BY g) t""")


WORKLOADS = [
    create_speedup_workload("HC3, 200k × 30; `vcovHC`", [WIDE], {
        "floor": Sql(f"SELECT {WIDE_FLOOR}, {WIDE_FLOOR}"),
        "linreg_robust": build_two_scan_query(WIDE, 30, "linreg_robust({}, 'HC3')"),
        "with a formula": Sql("""SELECT linreg_robust(
            (SELECT linreg('y ~ .', t.*) FROM robust t), t.*, 'HC3') FROM robust t"""),
        "R lm and vcovHC": R("sandwich::vcovHC(lm(y ~ ., d), 'HC3')", WIDE, "library(sandwich)"),
    }, require_speedup("linreg_robust", "R lm and vcovHC", 5)),
    create_speedup_workload("Newey-West, 200k × 10; `NeweyWest`", [SERIES], {
        "linreg_robust": build_two_scan_query(SERIES, 10, "linreg_robust({}, 'HC3')"),
        "linreg_check": build_two_scan_query(SERIES, 10, "linreg_check({})"),
        "linreg_plot": build_two_scan_query(SERIES, 10, "linreg_plot({})"),
        "linreg_newey_west, 10 lags": build_two_scan_query(SERIES, 10,
                                                           "linreg_newey_west({}, i, 10)"),
        "linreg_newey_west, 5000 lags": build_two_scan_query(SERIES, 10,
                                                             "linreg_newey_west({}, i, 5000)"),
        "R NeweyWest, 10 lags": R("sandwich::NeweyWest(lm(y ~ . - i, d), 10, prewhite = FALSE)",
                                  SERIES, "library(sandwich)"),
    }, require_speedup("linreg_newey_west, 10 lags", "R NeweyWest, 10 lags", 2)),
    Workload("Second scans of 10k groups of 30 rows, 3 predictors", [GROUPS], {
        "the fits and the join": build_grouped_query("count(ROW({}))"),
        "linreg_robust": build_grouped_query("linreg_robust({}, 'HC3')"),
        "linreg_check": build_grouped_query("linreg_check({})"),
        "linreg_newey_west": build_grouped_query("linreg_newey_west({}, i, 3)"),
    }),
]
