"""Joins, NULLs, text columns, categories and wide tables. These workloads have no targets."""
from harness import Sql, Table, Workload, define_table, list_predictors
from workloads.scans import FLOOR_RATIOS, FUSED_SCAN_OFF, build_count_query, build_plan_variants

TEXTS = ", ".join(f"left(md5(i::text), i % {9 + k}) AS t{k}" for k in range(12))
TEXT_FIRST = Table("text_first", f"""SELECT {TEXTS}, random() AS y, random() AS x1,
    (random() * 99)::int AS x2, random()::real AS x3 FROM generate_series(1, 500000) i""")
NULLABLE_COLUMNS = ", ".join(f"CASE WHEN random() > 0.1 THEN random() END AS {name}"
                             for name in ["y", *list_predictors(10).split(", ")])
NULLABLE = Table("holes", f"SELECT {NULLABLE_COLUMNS} FROM generate_series(1, 1000000)")
LEVELS = define_table("levels", 1_000_000, 3,
                      extra_columns=", 'level ' || i % 5 AS few, 'level ' || i % 500 AS many")


def create_shape_workload(title: str, table: Table, predictor_count: int) -> Workload:
    x = list_predictors(predictor_count)
    return Workload(title, [table], {
        "floor": Sql(build_count_query(f"count(ARRAY[y, {x}]::float8[])", table)),
        **build_plan_variants(build_count_query(f"linreg(y, ARRAY[{x}]::float8[])", table)),
        "MADlib": Sql(build_count_query(f"madlib.linregr(y, ARRAY[1, {x}]::float8[])", table),
                      required_function="madlib.linregr")}, section="scans", cells=FLOOR_RATIOS)


def create_join_workload(type_name: str) -> Workload:
    facts = define_table("facts", 500_000, 10, type_name, ", i % 1000 AS day")
    days = Table("days", "SELECT i AS day FROM generate_series(0, 999) i")
    x, join = list_predictors(10), "JOIN days USING (day)"
    fit = build_count_query(f"linreg(y, ARRAY[{x}])", facts, join)
    return Workload(f"shape: a join, 10 {type_name}, 500k rows", [facts, days], {
        "floor": Sql(build_count_query(f"count(ARRAY[y, {x}]::float8[])", facts, join)),
        "plain": Sql(fit, FUSED_SCAN_OFF),
        "with conversions": Sql(fit),
        "MADlib": Sql(build_count_query(f"madlib.linregr(y, ARRAY[1, {x}]::float8[])", facts, join),
                      required_function="madlib.linregr")})


WORKLOADS = [
    create_join_workload("float8"),
    create_join_workload("numeric(12, 4)"),
    create_shape_workload("1 predictor", define_table("single", 2_000_000, 1), 1),
    create_shape_workload("after 12 text columns", TEXT_FIRST, 3),
    create_shape_workload("a tenth NULL", NULLABLE, 10),
    create_shape_workload("1,000 predictors", define_table("wide", 4000, 1000), 1000),
    Workload("shape: a category beside 3 numbers, 1M rows", [LEVELS], {
        "floor": Sql(build_count_query("count(levels.*)", LEVELS)),
        **build_plan_variants(build_count_query("linreg('y ~ . - many', levels.*)", LEVELS),
                              ", 5 levels"),
        **build_plan_variants(build_count_query("linreg('y ~ . - few', levels.*)", LEVELS),
                              ", 500 levels")}),
]
