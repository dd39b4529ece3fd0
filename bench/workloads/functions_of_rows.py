"""Every function that takes rows, in each form, at two numbers of rows or of groups."""
from collections.abc import Iterator

from harness import Fixest, Sql, Table
from scaling import Case, ScalingWorkload, count_results

X = "ARRAY[price, discount, quantity, distance]"
FORMULA = "revenue ~ price + discount + quantity + log(distance) + channel"
FLOOR = "count(ARRAY[revenue, price, discount, quantity, distance]::float8[])"
DEFAULT_WORK_MEM = "SET work_mem = '4MB'"
# By form: the arguments of a fit, and the row that accompanies a model, with and without y.
FIT_ARGUMENTS = {"array": f"revenue, {X}", "scalar": "revenue, price",
                 "formula": f"'{FORMULA}', t.*"}
OBSERVATIONS = {**FIT_ARGUMENTS, "formula": "t.*"}
PREDICTORS = {"array": X, "scalar": "price", "formula": "t.*", "jsonb": "document"}


def define_sales(row_count: int, group_count: int) -> Table:
    """Has mixed types, NULLs and skewed keys. The rows of a `shop` are scattered."""
    return Table("sales", f"""SELECT id, repeat('fragile ', id % 4) AS note,
            (ARRAY['web', 'telephone', 'marketplace'])[1 + floor(3 * random() ^ 2)] AS channel,
            'region ' || floor(12 * random() ^ 3) AS region,
            md5('shop ' || id % {group_count})::uuid AS shop,
            md5('customer ' || floor({row_count} / 20 * random() ^ 2))::uuid AS customer,
            timestamptz '2024-01-01Z' + id * interval '1 minute' AS sold_at,
            price::numeric(10, 2) AS price, quantity::smallint AS quantity, distance,
            CASE WHEN random() > 0.05 THEN discount::real END AS discount, 1 + id % 3 AS weight,
            price * quantity * (1 - discount) - distance * ln(random()) AS revenue,
            random() < distance / 100 AS is_late, distance / 100 AS risk,
            price + 50 * random() AS list_price
        FROM (SELECT id, 1 + 199 * random() AS price, 0.3 * random() AS discount,
                1 + floor(5 * random()) AS quantity, 1 + 98 * random() ^ 2 AS distance
            FROM generate_series(1, {row_count}) id OFFSET 0) q""")


def build_fit(formula: str, options: str = "") -> str:
    return f"""linreg_fit('{formula}', t.*, '{{{options}}}')"""


FITS = {
    "classical": build_fit(FORMULA),
    "HC3": build_fit(FORMULA, '"vcov": "HC3"'),
    "weighted HC1": build_fit(FORMULA, '"vcov": "HC1", "weights": "weight"'),
    "clustered": build_fit(FORMULA, '"cluster": "customer"'),
    "two-way": build_fit(FORMULA, '"cluster": ["customer", "region"]'),
    "CR3": build_fit(FORMULA, '"cluster": "region", "vcov": "CR3"'),
    "Newey-West": build_fit(FORMULA, '"vcov": "newey_west", "time": "id", "lags": 5'),
    "Driscoll-Kraay": build_fit(FORMULA, '"vcov": "driscoll_kraay", "time": "id", "lags": 5'),
    "effects": build_fit(f"{FORMULA} | region"),
    "2SLS": build_fit("revenue ~ quantity + channel | price ~ list_price", '"vcov": "HC1"'),
    "logit": build_fit("is_late ~ price + distance + channel", '"family": "binomial"'),
    "probit": build_fit("is_late ~ price + distance + channel",
                        '"family": "binomial", "link": "probit"'),
    "Poisson": build_fit("quantity ~ price + channel | region", '"family": "poisson"'),
    "spline": build_fit("revenue ~ ns(price, df = 4) + scale(distance)"),
}
UUID_EFFECTS = f"{FORMULA} | customer + region"
SCORES = {"linreg_score": "linreg_score(revenue, price)",
          "linreg_score, weighted": "linreg_score(revenue, price, weight)",
          "linreg_classification_score": "linreg_classification_score(is_late, risk)",
          "linreg_durbin_watson": "linreg_durbin_watson(revenue, id)"}


def list_aggregates(*forms: str) -> Iterator[tuple[str, str]]:
    """Yields a title and a call for each aggregate that fits rows, in each of forms."""
    for form in forms:
        row = FIT_ARGUMENTS[form.removeprefix("weighted ")]
        weight = ", weight" if form.startswith("weighted") else ""
        for name in ("linreg", "linreg_stats", "linreg_coef"):
            yield f"{name}, {form}", f"{name}({row}{weight})"
        yield f"linreg_quantile, {form}", f"linreg_quantile({row}, 0.3{weight})"
        if form.endswith("array"):
            yield f"linreg_multi, {form}", f"linreg_multi(ARRAY[revenue, risk], {X}{weight})"
        if not weight:
            yield f"linreg_minimax, {form}", f"linreg_minimax({row})"
            yield f"linreg_ewm, {form}", f"linreg_ewm({row}, sold_at, interval '7 days')"
            yield f"linreg_ewm_coef, {form}", f"linreg_ewm_coef({row}, id, 10000)"


def list_fits(*kinds: str) -> Iterator[tuple[str, str]]:
    return ((f"linreg_fit, {kind}", FITS[kind]) for kind in kinds or FITS)


def list_model_calls(form: str, model: str) -> Iterator[tuple[str, str, bool]]:
    """Yields the name and a call of each function of model and a row, and if it aggregates."""
    weight = ", weight" if form.startswith("weighted") else ""
    form = form.removeprefix("weighted ")
    if not weight:
        yield "linreg_predict", f"linreg_predict({model}, {PREDICTORS[form]})", False
    yield "linreg_interval", f"linreg_interval({model}, {PREDICTORS[form]}, 0.9{weight})", False
    if form == "jsonb":
        return
    for name, options in {"linreg_influence": "", "linreg_robust": ", 'HC3'", "linreg_check": "",
                          "linreg_plot": "", "linreg_newey_west": ", id, 5"}.items():
        yield (name, f"{name}({model}, {OBSERVATIONS[form]}{options}{weight})",
               name != "linreg_influence")


def get_model_column(form: str) -> str:
    return form.replace("jsonb", "formula").replace(" ", "_") + "_model"


def define_models(name: str, key: str = "") -> Table:
    """Has a model for each form. With key, it has a row for each value of that column."""
    columns = [f"linreg({row}{weight}) AS {get_model_column(prefix + form)}"
               for form, row in FIT_ARGUMENTS.items()
               for prefix, weight in (("", ""), ("weighted ", ", weight"))]
    return Table(name, f"""SELECT {key and f'{key} AS key, '}{', '.join(columns)}
        FROM sales t {key and f'GROUP BY {key}'}""")


def create_case(title: str, call: str, source: str, settings: str = "",
                parameter_query: str = "") -> Case:
    return Case(title, count_results(call, source, settings, parameter_query),
                "floor", count_results(FLOOR, source, settings))


def define_scan_tables(row_count: int) -> list[Table]:
    return [define_sales(row_count, 100),
            Table("regions", "SELECT DISTINCT region, length(region) AS zone FROM sales")]


def list_scan_cases() -> Iterator[Case]:
    for title, call in [*list_aggregates(*FIT_ARGUMENTS, "weighted array", "weighted formula"),
                        *list_fits(), *SCORES.items()]:
        yield create_case(title, call, "sales t")
    for context, source in {
            "12 groups": "sales t GROUP BY region",
            "join": "(SELECT * FROM sales JOIN regions USING (region)) t",
            "subquery": "(SELECT * FROM sales WHERE quantity > 1 OFFSET 0) t"}.items():
        for title, call in [*list_aggregates("array", "formula"), *list_fits("HC3", "effects")]:
            yield create_case(f"{title}, {context}", call, source)
    yield Case("linreg_fit, effects of uuids",
               count_results(build_fit(UUID_EFFECTS, '"cluster": "customer"'), "sales t"), "fixest",
               Fixest(f"feols({UUID_EFFECTS}, d, ~customer)", define_sales(10 * SCAN_ROWS, 100)))
    for call in ("linreg_array(price, discount, quantity, distance)", "linreg_float8(price)",
                 "linreg_row('{y,x}', revenue, price)"):
        yield create_case(call.split("(")[0], call, "sales t")


def define_model_tables(row_count: int) -> list[Table]:
    kinds = ", ".join(f'{FITS[kind]} AS "{kind}"' for kind in PREDICTING_KINDS)
    return [define_sales(row_count, 100), define_models("models"),
            define_models("region_models", "region"),
            Table("documents", "SELECT *, to_jsonb(t) AS document FROM sales t"),
            Table("kinds", f"""SELECT {kinds}, {build_fit(UUID_EFFECTS)} AS "effects of uuids"
                FROM sales t""")]


def list_model_cases() -> Iterator[Case]:
    for form in [*PREDICTORS, "weighted array", "weighted formula"]:
        column = get_model_column(form)
        table = "documents t" if form == "jsonb" else "sales t"
        for name, call, _ in list_model_calls(form, f"(SELECT {column} FROM models)"):
            yield create_case(f"{name}, {form}, subquery", call, table)
        if form not in ("array", "formula", "jsonb"):
            continue
        for name, call, _ in list_model_calls(form, "%s::linreg_model"):
            yield create_case(f"{name}, {form}, constant", call, table,
                              parameter_query=f"SELECT {column}::text FROM models")
        for name, call, is_aggregate in list_model_calls(form, column):
            yield create_case(f"{name}, {form}, joined", call, f"{table}, models")
            yield create_case(f"{name}, {form}, 12 joined", call,
                              f"{table} JOIN region_models ON key = region"
                              + (" GROUP BY key" if is_aggregate else ""))
    for kind in [*PREDICTING_KINDS, "effects of uuids"]:
        for row, table in (("t.*", "sales t"), ("document", "documents t")):
            yield create_case(f"linreg_predict, {kind}, {row}", f'linreg_predict("{kind}", {row})',
                              f"{table}, kinds")
    for name, options in (("linreg_robust_state", ", 'HC3'"), ("linreg_check_state", ""),
                          ("linreg_plot_state", "")):
        yield create_case(name, f"{name}(formula_model, t.*{options})", "sales t, models")


def list_window_cases() -> Iterator[Case]:
    for frame, window in {"50 rows": "ORDER BY id ROWS 49 PRECEDING", "growing": "ORDER BY id",
                          "partition": "PARTITION BY region"}.items():
        calls = [*list_aggregates("array", "formula", "weighted array"),
                 *list_fits("classical", "HC3"), *SCORES.items()]
        for title, call in calls:
            # These read all the rows of each frame, which is quadratic in a growing frame.
            if frame == "growing" and any(
                    word in title for word in ("quantile", "minimax", "HC3", "classif", "durbin")):
                continue
            yield Case(f"{title}, {frame}", count_results(f"{call} OVER ({window})", "sales t"),
                       "regr_slope",
                       count_results(f"regr_slope(revenue, price) OVER ({window})", "sales t"))


def define_group_tables(group_count: int) -> list[Table]:
    return [define_sales(30 * group_count, group_count), define_models("models", "shop")]


def list_group_cases() -> Iterator[Case]:
    for title, call in [*list_aggregates("array", "formula"), *list_fits(), *SCORES.items()]:
        yield create_case(title, call, "sales t GROUP BY shop", DEFAULT_WORK_MEM)
    for form in ("array", "formula"):
        column = get_model_column(form)
        for name, call, is_aggregate in list_model_calls(form, column):
            if name != "linreg_plot":
                yield create_case(f"{name}, {form}, joined", call,
                                  "sales t JOIN models ON key = shop"
                                  + (" GROUP BY key" if is_aggregate else ""), DEFAULT_WORK_MEM)
        for call in ("linreg_merge(m)", "linreg_clustered(m)", "linreg_clustered(linreg_within(m))",
                     "linreg_merge(m) OVER (ROWS 9 PRECEDING)", "linreg_ols(m)",
                     "linreg_cv(array_agg(m::linreg_stats), n_lambdas => 10)",
                     "linreg_lasso(m, 0.1)", "linreg_stepwise(m)", "linreg_coefficients(m)",
                     "linreg_anova(m)", "linreg_summary(m)", "linreg_to_json(m)",
                     "linreg_to_sql(m)"):
            yield Case(f"{call}, {form}", count_results(
                call, f"(SELECT {column} AS m FROM models) q", DEFAULT_WORK_MEM))
    yield Case("linreg, ROLLUP", count_results(f"linreg({FIT_ARGUMENTS['formula']})",
                                               "sales t GROUP BY ROLLUP (region, shop)",
                                               DEFAULT_WORK_MEM))
    yield Case("models compared and hashed", Sql(
        "SELECT count(DISTINCT array_model), count(*) FROM (SELECT DISTINCT * FROM models) q"))


SCAN_ROWS = 10_000
PREDICTING_KINDS = ["effects", "2SLS", "logit", "spline"]

WORKLOADS = [
    ScalingWorkload("rows of a fit", SCAN_ROWS, 1, define_scan_tables, list(list_scan_cases())),
    ScalingWorkload("rows with a model", 5_000, 1, define_model_tables, list(list_model_cases())),
    ScalingWorkload("rows in a window", 300, 1, lambda size: [define_sales(size, 100)],
                    list(list_window_cases())),
    ScalingWorkload("groups of 30 rows, at 4MB", 150, 1, define_group_tables,
                    list(list_group_cases())),
]
