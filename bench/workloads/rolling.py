"""Moving windows, compared with regr_slope, which recomputes every frame."""
from harness import Sql, Target, Workload, create_speedup_workload, define_table, require_speedup

SERIES = define_table("series", 100_000, 3, extra_columns=", i")
X = "y, ARRAY[x1, x2, x3]"


def build_window_query(aggregate: str, width: int) -> Sql:
    return Sql(f"""SELECT count(r) FROM (SELECT {aggregate} OVER (ROWS {width - 1} PRECEDING) AS r
        FROM series) q""")


WORKLOADS = [create_speedup_workload(
    "rolling `linreg_coef`, 252 × 3; `regr_slope`", [SERIES],
    {"regr_slope": build_window_query("regr_slope(y, x1)", 252),
     "linreg_coef": build_window_query(f"linreg_coef({X})", 252),
     "linreg": build_window_query(f"linreg({X})", 252),
     "linreg_coef, 25,200 rows": build_window_query(f"linreg_coef({X})", 25_200)},
    require_speedup("linreg_coef", "regr_slope", 20), require_speedup("linreg", "regr_slope", 5),
    Target("linreg_coef, 25,200 rows", "linreg_coef", 1.15)),
    *(Workload(
        f"`linreg_ewm_coef` over a growing window, half-life of {half_life} rows", [SERIES],
        {"linreg": Sql(f"""SELECT count(r) FROM (SELECT linreg_ewm_coef({X}, i, {half_life})
            OVER (ROWS UNBOUNDED PRECEDING) AS r FROM series) q"""),
         "baseline": build_window_query(f"linreg_coef({X})", 252)},
        [Target("linreg", "baseline", 1, baseline_label="`linreg_coef` over 252 rows")])
      for half_life in (11, 1000))]
