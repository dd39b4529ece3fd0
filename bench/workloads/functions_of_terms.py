"""Every function of statistics or of a model, at two numbers of terms or of levels."""
from collections.abc import Iterator

from harness import R, Table
from scaling import Case, ScalingWorkload, count_results

TYPES = ["float8", "numeric(9, 3)", "real", "int"]
ROW_COUNT = 2000
LOGIT = """linreg_fit('I(y > 0) ~ .', t.*, '{"family": "binomial"}')"""
BOUNDED_FIT = "linreg_constrained(s, 'x1 + x2 = 1', lower => '{0}')"

# {0} is a model. A call is not timed on the kinds of model that it does not support.
READERS = {
    "linreg_coefficients({0})": (),
    "linreg_summary({0})": (),
    "linreg_metrics({0})": (),
    "linreg_table(ARRAY[small, {0}])": (),
    "linreg_plot_coefficients({0})": (),
    "linreg_to_json({0})": (),
    "linreg_to_sql({0})": (),
    "linreg_predict({0}, document)": (),
    "{0}::text::linreg_model": (),
    "linreg_interval({0}, document)": ("lasso", "effects"),
    "linreg_vcov({0})": ("lasso",),
    "linreg_test({0}, ({0}).terms[3:])": ("lasso",),
    "linreg_contrast({0}, 'x1 - 2 * x2')": ("lasso",),
    "linreg_anova({0})": ("lasso",),
    "linreg_vif({0})": ("lasso", "quantile", "logit", "iv", "decayed", "constrained"),
    "linreg_condition_number({0})": ("lasso", "quantile", "logit", "iv", "decayed", "constrained"),
}
STATISTICS_CALLS = [
    "linreg_ols(s)", "s + s - s", "linreg_within(s)", "linreg_frequency(s)",
    "linreg_subset(s, NULL)", "s::text::linreg_stats", "linreg_correlation(s)",
    "linreg_iv(s, 'x1', 'x2')", "linreg_ridge(s, 0.1)", "linreg_lasso(s, 0.01)",
    "linreg_elastic_net(s, 0.01, 0.5)", "linreg_path(s, n_lambdas => 10)",
    "linreg_cv(folds, n_lambdas => 10)", "linreg_stepwise(s)",
    "linreg_stepwise_trace(s, 'backward')", "linreg_best_subsets(s, max_terms => 2)",
    "linreg_constrained(s, 'x1 + x2 = 1')", BOUNDED_FIT,
    "linreg_anova(ols, 1)", "linreg_compare(small, ols)"]
ROW_CALLS = [
    "linreg('y ~ .', t.*)", "linreg_ewm('y ~ .', t.*, x1, 100)",
    "linreg_quantile('y ~ .', t.*, 0.3)", "linreg_minimax('y ~ .', t.*)",
    """linreg_fit('y ~ .', t.*, '{"vcov": "HC3"}')""",
    """linreg_fit('y ~ .', t.*, '{"cluster": "x4"}')""",
    """linreg_fit('y ~ .', t.*, '{"cluster": "x4", "vcov": "CR3"}')""",
    "linreg_fit('y ~ . | x4', t.*)", LOGIT,
    *(call.format("(SELECT ols FROM fit), t.*") for call in (
        "linreg_predict({})", "linreg_interval({})", "linreg_influence({})",
        "linreg_robust({}, 'HC3')", "linreg_check({})", "linreg_plot({})",
        "linreg_newey_west({}, y, 5)"))]
KINDS = {
    "robust": """linreg_fit('y ~ .', t.*, '{"vcov": "HC1"}')""",
    "effects": "linreg_fit('y ~ . | x4', t.*)",
    "logit": LOGIT,
    "iv": "linreg_iv(linreg_stats('y ~ .', t.*), 'x1', 'x3')",
    "quantile": "linreg_quantile('y ~ .', t.*, 0.3)",
    "lasso": "linreg_lasso(linreg_stats('y ~ .', t.*), 0.01)",
    "decayed": "linreg_ewm('y ~ .', t.*, x1, 100)",
    "constrained": "linreg_constrained(linreg_stats('y ~ .', t.*), 'x3 + x4 = 1')",
}


def define_observations(predictor_count: int, row_count: int = ROW_COUNT,
                        extra_columns: str = "") -> Table:
    """Has correlated predictors of mixed types, of which y depends on the first three."""
    columns = ", ".join(f"(20 * random() + 5 * shared)::{TYPES[(i - 1) % len(TYPES)]} AS x{i}"
                        for i in range(1, predictor_count + 1))
    return Table("observations", f"""SELECT
            CASE WHEN random() > 0.02 THEN x1 + x2 - 2 * x3 + 30 * ln(random() / random()) END AS y,
            * FROM (SELECT {columns} {extra_columns}
                FROM (SELECT random() AS shared FROM generate_series(1, {row_count}) OFFSET 0) s
                OFFSET 0) q""")


def define_fit(models: dict[str, str]) -> Table:
    """Has one row, with a column for each of models."""
    return Table("fit", f"""SELECT linreg('y ~ x1 + x2', t.*) AS small,
            {', '.join(f'{call} AS {name}' for name, call in models.items())},
            (SELECT to_jsonb(r) FROM observations r LIMIT 1) AS document
        FROM observations t""")


FIT = define_fit({
    "ols": "linreg('y ~ .', t.*)", "s": "linreg_stats('y ~ .', t.*)",
    "folds": """(SELECT array_agg(s) FROM (SELECT linreg_stats('y ~ .', r.*) AS s
        FROM observations r GROUP BY mod(x4, 5)) q)"""})


def create_case(call: str, source: str, peers: dict[str, tuple[str, R]]) -> Case:
    return Case(call, count_results(call, source), *peers.get(call, ()))


def list_cases(peers: dict[str, tuple[str, R]], excluded: tuple[str, ...] = ()) -> Iterator[Case]:
    for call in [*STATISTICS_CALLS, *(reader.format("ols") for reader in READERS)]:
        yield create_case(call, "fit", peers)
    for call in ROW_CALLS:
        if not any(word in call for word in excluded):
            yield create_case(call, "observations t", peers)


def list_kind_cases() -> Iterator[Case]:
    for reader, unsupported_kinds in READERS.items():
        for kind in KINDS:
            if kind not in unsupported_kinds:
                yield Case(reader.format(kind), count_results(reader.format(kind), "fit"), "ols",
                           count_results(reader.format("ols"), "fit"))


def define_peers(table: Table) -> dict[str, tuple[str, R]]:
    setup = """if (!identical(get0('fitted_path'), path)) {
        library(car); library(glmnet); library(quadprog); library(quantreg); library(sandwich)
        d <- na.omit(d); x <- as.matrix(d[-1]); model <- lm(y ~ ., d); fitted_path <- path
        gram <- crossprod(cbind(1, x)); moments <- crossprod(cbind(1, x), d$y) }"""
    return {call: (label, R(code, table, setup)) for call, label, code in [
        ("linreg('y ~ .', t.*)", "lm", "lm(y ~ ., d)"),
        ("linreg_quantile('y ~ .', t.*, 0.3)", "rq", "rq(y ~ ., 0.3, d, method = 'fn')"),
        (LOGIT, "glm", "glm(y > 0 ~ ., binomial, d)"),
        ("linreg_robust((SELECT ols FROM fit), t.*, 'HC3')", "vcovHC", "vcovHC(model)"),
        ("linreg_lasso(s, 0.01)", "glmnet", "glmnet(x, d$y, lambda = 0.01)"),
        ("linreg_cv(folds, n_lambdas => 10)", "cv.glmnet",
         "cv.glmnet(x, d$y, nlambda = 10, nfolds = 5)"),
        (BOUNDED_FIT, "solve.QP", """solve.QP(gram, moments, cbind(
            c(0, 1, 1, rep(0, ncol(x) - 2)), diag(ncol(gram))[, -1]), c(1, rep(0, ncol(x))), 1)"""),
        ("linreg_summary(ols)", "summary.lm", "print(summary(model))"),
        ("linreg_vcov(ols)", "vcov", "vcov(model)"),
        ("linreg_test(ols, (ols).terms[3:])", "car",
         "linearHypothesis(model, diag(ncol(gram))[-(1:2), ])"),
        ("linreg_anova(ols, 1)", "anova", "anova(model)"),
        ("linreg_condition_number(ols)", "kappa", "kappa(model, exact = TRUE)")]}


def define_array_tables(predictor_count: int) -> list[Table]:
    return [Table("vectors", f"""SELECT x[1] + random() AS y, x FROM (SELECT
            ARRAY(SELECT random() + 0 * i FROM generate_series(1, {predictor_count})) AS x
            FROM generate_series(1, {ROW_COUNT}) i OFFSET 0) q"""),
            Table("fit", """SELECT linreg(y, x) AS m, linreg('y ~ x', t.*) AS formula_model
                FROM vectors t""")]


def define_effect_tables(level_count: int) -> list[Table]:
    keys = f""", md5('a' || floor({level_count} * random() ^ 2))::uuid AS customer,
        'product ' || floor({level_count} / 10 * random() ^ 2) AS product"""
    return [define_observations(4, 10 * level_count, keys),
            define_fit({"effects": EFFECT_FITS[0]})]


EFFECT_FITS = [f"linreg_fit('{response} ~ x1 + x2 | {effects}', t.*, '{{{options}}}')"
               for response, effects, options in [
                   ("y", "customer + product", ""), ("y", "customer^product", ""),
                   ("y", "customer", '"vcov": "HC3"'),
                   ("y", "customer", '"cluster": "customer", "vcov": "CR3"'),
                   ("x4", "customer + product", '"family": "poisson"')]]

WORKLOADS = [
    ScalingWorkload("terms", 20, 3, lambda size: [define_observations(size), FIT],
                    list(list_cases(define_peers(define_observations(200))))),
    ScalingWorkload(
        "levels of a category", 50, 2,
        lambda size: [define_observations(
            4, 10_000, f", 'level ' || floor({size} * random() ^ 2) AS category"), FIT],
        list(list_cases({}, excluded=("quantile", "minimax", "CR3")))),
    ScalingWorkload(
        "terms of each kind of model", 20, 3,
        lambda size: [define_observations(size),
                      define_fit({"ols": "linreg('y ~ .', t.*)", **KINDS})],
        list(list_kind_cases())),
    ScalingWorkload("elements of an array", 20, 3, define_array_tables, [
        *(create_case(call, "vectors t", {}) for call in (
            "linreg(y, x)", "linreg('y ~ x', t.*)", "linreg_multi(x[1:10], x)")),
        *(create_case(call, "vectors t, fit", {}) for call in (
            "linreg_predict(m, x)", "linreg_predict(formula_model, t.*)", "linreg_interval(m, x)")),
        create_case("linreg_named(m, ARRAY(SELECT 'v' || generate_subscripts((m).coef[2:], 1)))",
                    "fit", {})]),
    ScalingWorkload("levels of fixed effects", 1000, 1, define_effect_tables, [
        *(create_case(call, "observations t", {}) for call in EFFECT_FITS),
        create_case("linreg_predict(effects, t.*)", "observations t, fit", {}),
        *(create_case(reader.format("effects"), "fit", {})
          for reader in ["linreg_fixed_effects({0})", *READERS]
          if "effects" not in READERS.get(reader, ()) and "terms[3:]" not in reader)]),
]
