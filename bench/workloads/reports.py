"""The functions that test, present and export a stored model, at 1,000 terms."""
from harness import Sql, Table, Workload, define_table

CALLS = {
    "linreg_coefficients": "linreg_coefficients(m)",
    "linreg_anova": "linreg_anova(m)",
    "linreg_anova, type 1": "linreg_anova(m, 1)",
    "linreg_anova, HC1": "linreg_anova(robust)",
    "linreg_compare": "linreg_compare(small, m)",
    "linreg_contrast": "linreg_contrast(m, 'x1 - 2 * x2')",
    "linreg_constrained": "linreg_constrained(m, equation)",
    "linreg_constrained, with bounds": "linreg_constrained(m, equation, lower => '{0}')",
    "linreg_table": "linreg_table(ARRAY[small, m])",
    "linreg_plot_coefficients": "linreg_plot_coefficients(m)",
    "linreg_to_json": "linreg_to_json(m)",
    "linreg_to_sql": "linreg_to_sql(m)",
    "linreg_predict, jsonb": "linreg_predict(m, object)",
}


def create_workload(term_count: int) -> Workload:
    rows = define_table(f"reported_{term_count}", 3000, term_count)
    equation = " + ".join(f"x{i + 1}" for i in range(term_count)) + " = 1"
    fit = Table(f"reported_fit_{term_count}", f"""
        SELECT linreg('y ~ .', t.*) AS m, linreg('y ~ x1 + x2', t.*) AS small,
               linreg_fit('y ~ .', t.*, '{{"vcov": "HC1"}}') AS robust, '{equation}' AS equation,
               (SELECT to_jsonb(r) FROM {rows.name} r LIMIT 1) AS object
        FROM {rows.name} t""")
    return Workload(f"reports of a model of {term_count:,} terms", [rows, fit], {
        name: Sql(f"SELECT count(*) FROM {fit.name}, LATERAL (SELECT {call} OFFSET 0) f (result) "
                  "WHERE num_nonnulls(result) = 1")
        for name, call in CALLS.items()}, round_count=3)


WORKLOADS = [create_workload(1000)]
