"""One call of every public function, for tests of properties that all of them must have."""
import re

# Queries for the relations t (ROWS) and f (FITS_QUERY), usable as tables or in a WITH clause. The
# placeholder {shift} is added to y.
ROWS = """SELECT i, (i * i % 11 + i + {shift})::float8 AS y, ARRAY[i, i * 7 % 5]::float8[] AS x,
    i % 4 + 0.5 AS a, 'c' || i % 3 AS c, 1 + i % 2 AS w, i % 3 AS g,
    timestamptz '2020-03-01 00:00Z' + i % 2 * interval '1 hour' AS at
    FROM generate_series(1, 12) i"""
FITS_QUERY = """SELECT linreg_stats(y, x) AS s, linreg(y, x) AS m, linreg('y ~ a + c', t.*) AS fm,
    linreg_stats(y, x) FILTER (WHERE i < 6) AS part FROM t"""

# Each query returns the single column v, and reads the relations t and f.
CALLS = [f"SELECT {expression} AS v FROM {source}" for source, expressions in {
    "t": [
        "linreg(y, x, w)", "linreg_stats('y ~ a * c + factor(at)', t.*)", "linreg_coef(y, a)",
        "linreg_multi(ARRAY[y, a], x)", "linreg_coef(y, '{1.5}')",
        "linreg_coef(y, x) OVER (ORDER BY i ROWS 4 PRECEDING)",
        "linreg_stats('y ~ c', t.*) OVER (ORDER BY i ROWS 4 PRECEDING)",
        "linreg_quantile(y, x, 0.3)", "linreg_minimax('y ~ a + c', t.*)", "linreg_score(y, a)",
        "linreg_classification_score(y > 9, a / 4)",
        """linreg_fit('y ~ a | c', t.*, '{"cluster": "w"}')""",
        """linreg_fit('y ~ a', t.*, '{"family": "poisson"}')""",
        "linreg_fixed_effects(linreg_fit('y ~ a | c', t.*))",
        "linreg_durbin_watson(y, i)", "linreg_ewm(y, x, i, 9)",
        "linreg_ewm_coef('y ~ a * c', t.*, at, '1 minute') OVER (ORDER BY i)"],
    "(SELECT linreg_stats(y, x) s FROM t GROUP BY g ORDER BY g) q": [
        "linreg_merge(linreg_within(s))", "linreg_clustered(s)",
        "linreg_cv(array_agg(s), n_lambdas => 2)"],
    "f": [
        "linreg_add(s, part)", "linreg_subtract(s, part)", "linreg_named(m, 'p', 'q')",
        "linreg_frequency(s)", "linreg_subset(fm, 'c')", "linreg_correlation(s)",
        "linreg_ols(m, intercept => false)", "linreg_ridge(s, 0.1)", "linreg_lasso(fm, 0.1)",
        "linreg_elastic_net(s, 0.1, 0.5)", "linreg_path(s, n_lambdas => 2)",
        "linreg_stepwise(fm, keep => 'a')", "linreg_stepwise_trace(s)", "linreg_best_subsets(s)",
        "linreg_coefficients(m)", "linreg_summary(fm)", "linreg_vcov(m)", "linreg_test(fm, 'c')",
        "linreg_test(m, ARRAY[0, 1, -1], 0)", "linreg_vif(m)", "linreg_condition_number(m)",
        "linreg_anova(fm)", "linreg_compare(linreg_ols(linreg_subset(fm, 'a')), fm)",
        "linreg_contrast(m, 'x1 - x2')", "linreg_constrained(s, 'x1 = x2')",
        "linreg_constrained(s, ARRAY['x1 + x2 = 1'], lower => '{0}')",
        "linreg_table(ARRAY[m, fm])", "linreg_plot_coefficients(fm, 'c')", "linreg_to_json(fm)",
        "linreg_to_sql(fm)",
        "linreg_iv(s, '{x1}', '{x2}')", "linreg_metrics(m)",
        "linreg_stats_send(s)", "linreg_stats_in(linreg_stats_out(fm))"],
    "f, t": [
        "linreg_predict(m, x)", "linreg_predict(fm, t.*)", "linreg_interval(m, '{1, 2}')",
        "linreg_predict(fm, to_jsonb(t))",
        "linreg_influence(fm, t.*)", "linreg_robust(m, y, x, 'HC3')",
        "linreg_newey_west(m, y, x, i, 2)", "linreg_check(fm, t.*)", "linreg_plot(m, y, x)"],
}.items() for expression in expressions]


def qualify_names(sql, schema):
    return re.sub(r"\blinreg", f"{schema}.linreg", sql)


def build_standalone_query(call, shift="0"):
    """Returns a query that needs no table and aggregates the rows of call into one text value."""
    return f"""WITH t AS MATERIALIZED ({ROWS.format(shift=shift)}), f AS MATERIALIZED ({FITS_QUERY})
        SELECT array_agg(v::text)::text AS result FROM ({call}) q"""
