"""Full-table scans, compared with the floor (see bench/README.md) and other implementations."""
from harness import Sql, Table, Target, Workload, define_table, list_predictors, require_speedup

FUSED_SCAN_OFF = "SET linreg.enable_fused_scan = off"
TWO_PROCESSES = "SET max_parallel_workers_per_gather = 1"
FLOOR_RATIOS: dict[str, str | tuple[str, str]] = {
    name: (name, "floor") for name in ("fused", "plain", "MADlib", "SQL sums", "PL/R lm")}


def build_sql_sums(predictor_count: int) -> str:
    columns = ["y", *list_predictors(predictor_count).split(", ")]
    products = [f"sum({a} * {b})" for i, a in enumerate(columns) for b in columns[:i + 1]]
    return ", ".join(["count(*)", *(f"sum({column})" for column in columns), *products])


def build_count_query(aggregate: str, table: Table, suffix: str = "") -> str:
    """Returns a query that counts the results of aggregate, so they are computed but not sent."""
    return f"SELECT count(r) FROM (SELECT {aggregate} AS r FROM {table.name} {suffix} OFFSET 0) q"


def build_plan_variants(sql: str, label: str = "") -> dict[str, Sql]:
    return {f"plain{label}": Sql(sql, FUSED_SCAN_OFF), f"fused{label}": Sql(sql)}


def create_scan_workload(title: str, table: Table, predictor_count: int, plain_max_ratio: float,
                         fused_max_ratio: float, suffix: str = "",
                         include_slow_variants: bool = False) -> Workload:
    x = list_predictors(predictor_count)
    variants = {
        "floor": Sql(build_count_query(f"count(ARRAY[y, {x}]::float8[])", table, suffix)),
        **build_plan_variants(build_count_query(f"linreg(y, ARRAY[{x}]::float8[])", table, suffix)),
        "MADlib": Sql(build_count_query(f"madlib.linregr(y, ARRAY[1, {x}]::float8[])", table,
                                        suffix),
                      required_function="madlib.linregr"),
    }
    if include_slow_variants:
        variants["SQL sums"] = Sql(f"SELECT {build_sql_sums(predictor_count)} FROM {table.name}")
        variants["PL/R lm"] = Sql(build_count_query(f"plr_lm(array_agg(y), array_agg(ARRAY[{x}]))",
                                                    table),
                                  required_function="public.plr_lm")
    targets = [Target("plain", "floor", plain_max_ratio), Target("fused", "floor", fused_max_ratio)]
    return Workload(title, [table], variants,
                    targets + ([] if suffix else [require_speedup("fused", "MADlib", 10)]),
                    "scans", cells=FLOOR_RATIOS)


def create_relative_workload(title: str, table: Table, base: str, other: str, label: str,
                             max_ratio: float) -> Workload:
    return Workload(
        title, [table],
        {**build_plan_variants(build_count_query(base, table)),
         **build_plan_variants(build_count_query(other, table), f", {label}")},
        [Target(f"{plan}, {label}", plan, max_ratio) for plan in ("plain", "fused")])


def create_parallel_workload(title: str, table: Table) -> Workload:
    floor_query = build_count_query(f"count(ARRAY[y, {list_predictors(10)}])", table)
    fit = build_count_query(TEN_ARRAY, table)
    return Workload(f"parallel: {title}", [table],
                    {"floor": Sql(floor_query),
                     "floor, two processes": Sql(floor_query, TWO_PROCESSES),
                     **build_plan_variants(fit),
                     "plain, two processes": Sql(fit, f"{FUSED_SCAN_OFF}; {TWO_PROCESSES}"),
                     "fused, two processes": Sql(fit, TWO_PROCESSES)},
                    [require_speedup(f"{plan}, two processes", plan, 1.7)
                     for plan in ("plain", "fused")])


NARROW = define_table("narrow", 3_000_000, 3)
GROUPED = define_table("grouped", 3_000_000, 3,
                       extra_columns=", i % 100 AS few, i % 100000 AS many")
TEN = define_table("ten", 2_000_000, 10)
WEIGHTED = define_table("weighted", 2_000_000, 10, extra_columns=", 0.5 + random() AS w")
THIRTY = define_table("thirty", 700_000, 30)
FORTY = define_table("forty", 500_000, 39)
SMALL_GROUPS = define_table("small_groups", 990_000, 3, extra_columns=", i % 33000 AS g")
STORED = Table("stored", """SELECT random() AS y,
    ARRAY(SELECT random() + 0 * i FROM generate_series(1, 100)) AS x
    FROM generate_series(1, 200000) i""")
TEN_ARRAY = f"linreg(y, ARRAY[{list_predictors(10)}])"
RESPONSES = ", ".join(["y", *(f"x{i}" for i in range(31, 40))])

WORKLOADS = [
    create_scan_workload("3 predictors", NARROW, 3, 1.15, 0.35,
                         include_slow_variants=True),
    create_relative_workload("formula: 3 predictors", NARROW,
                             f"linreg(y, ARRAY[{list_predictors(3)}])",
                             "linreg('y ~ .', narrow.*)", "formula", 1.5),
    create_scan_workload("10 predictors", TEN, 10, 1.15, 0.35, include_slow_variants=True),
    create_relative_workload("formula: 10 predictors", TEN, TEN_ARRAY, "linreg('y ~ .', ten.*)",
                             "formula", 1.5),
    create_parallel_workload("10 float8, 2M rows", TEN),
    create_parallel_workload("10 float8, 12M rows", define_table("long", 12_000_000, 10)),
    create_scan_workload("30 predictors", THIRTY, 30, 1.3, 0.45),
    create_scan_workload("10 `numeric`",
                         define_table("decimals", 500_000, 10, "numeric(12, 4)"), 10,
                         1.1, 0.2),
    create_scan_workload("100 groups, with `WHERE`", GROUPED, 3, 1.15, 0.5,
                         "WHERE x1 > 10 GROUP BY few"),
    create_scan_workload("100k groups of 30 rows", GROUPED, 3, 1.8, 1.2, "GROUP BY many"),
    Workload("33k groups of 30 rows, 3 predictors, fused scan off", [SMALL_GROUPS],
             {"linreg": Sql(build_count_query("linreg(y, ARRAY[x1, x2, x3])", SMALL_GROUPS,
                                              "GROUP BY g"), FUSED_SCAN_OFF),
              "baseline": Sql(build_count_query("count(ARRAY[y, x1, x2, x3])", SMALL_GROUPS,
                                                "GROUP BY g"))},
             [Target("linreg", "baseline", 1.8, baseline_label="`count(ARRAY[…])`")]),
    Workload("a stored `float8[100]`", [STORED],
             {"floor": Sql(build_count_query("sum(y + x[100])", STORED)),
              **build_plan_variants(build_count_query("linreg(y, x)", STORED)),
              "MADlib": Sql(build_count_query("madlib.linregr(y, x)", STORED),
                            required_function="madlib.linregr")},
             [Target("plain", "floor", 5), Target("fused", "floor", 4),
              require_speedup("fused", "MADlib", 2)], "scans", cells=FLOOR_RATIOS),
    create_relative_workload("weights: 10 predictors", WEIGHTED, TEN_ARRAY,
                             f"linreg(y, ARRAY[{list_predictors(10)}], w)",
                             "weighted", 1.3),
    create_relative_workload("multi: 10 responses on 30 predictors", FORTY,
                             f"linreg(y, ARRAY[{list_predictors(30)}])",
                             f"linreg_multi(ARRAY[{RESPONSES}], ARRAY[{list_predictors(30)}])",
                             "10 responses", 2),
]
