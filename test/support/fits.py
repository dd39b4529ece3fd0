"""Helpers for tests of linreg_fit."""
import json
import random

# fit_fields(fit) returns a fixest fit's estimates, by the names that linreg gives its terms.
FIXEST_PRELUDE = """
library(fixest)
setFixest_nthreads(1)
setFixest_notes(FALSE)
fit_fields <- function(fit) {
  table <- suppressWarnings(coeftable(fit))
  names <- sub("^fit_", "", sub("(Intercept)", "(intercept)", rownames(table), fixed = TRUE))
  column <- function(k) as.list(setNames(table[, k], names))
  list(coef = column(1), std_err = column(2), p_value = column(4), n = nobs(fit))
}
"""


def build_fit_query(formula, table, **options):
    text = formula.replace("'", "''")
    return f"SELECT linreg_fit('{text}', t.*, '{json.dumps(options)}') FROM {table} t"


def fetch_fit(db, formula, table, **options):
    return db.fetch_model(build_fit_query(formula, table, **options))


def store_fit(db, formula, table, **options):
    """Stores the fit as the column m of the table fit, and returns its fields."""
    db.execute(f"""DROP TABLE IF EXISTS fit;
        CREATE TABLE fit (m) AS {build_fit_query(formula, table, **options)}""")
    return db.fetch_model("SELECT m FROM fit")


def fetch_metrics(db):
    """Returns the metrics of the table fit, by name or by (name, term)."""
    return {row.metric if row.term is None else (row.metric, row.term): row.value
            for row in db.fetch_rows("SELECT r.* FROM fit, linreg_metrics(m) r")}


def index_by_term(model):
    """Returns the fields of model, with each array as a dict by term."""
    fields = model._asdict()
    for name in ("coef", "std_err", "t_stat", "p_value"):
        fields[name] = dict(zip(model.terms, fields[name] or [None] * len(model.terms)))
    return fields


def load_columns(db, table, columns, types=None):
    """Creates table from a dict of columns. A column is text, or float8, unless types names it."""
    definitions = ", ".join(
        f'"{name}" ' + (types or {}).get(
            name, "text" if any(isinstance(value, str) for value in values) else "float8")
        for name, values in columns.items())
    db.create_table(table, definitions, zip(*columns.values()))


def generate_panel(seed, row_count=240, is_disconnected=False):
    """Returns the columns of an unbalanced panel with NULLs and singletons. region nests firm."""
    generator = random.Random(seed)
    effects = {}
    columns = {}
    for i in range(row_count):
        firm = int(30 * generator.random() ** 2) if i % 40 else 100 + i
        period = generator.randrange(8) + (8 * (firm % 2) if is_disconnected else 0)
        plant = generator.randrange(5)
        effect = sum(effects.setdefault(key, generator.gauss(0, 0.5))
                     for key in [("firm", firm), ("period", period), ("plant", plant)])
        z1, z2, shock = (generator.gauss(0, 1) for _ in range(3))
        x1, x2 = generator.gauss(effect, 1), generator.uniform(-1, 1)
        price = z1 - 0.7 * z2 + 0.5 * shock + effect + generator.gauss(0, 0.5)
        index = 0.5 * x1 - x2 + effect
        row = {
            "y": index + 0.8 * price + shock * (1 + abs(x2)), "x1": x1, "x2": x2, "price": price,
            "z1": z1, "z2": z2, "firm": firm, "period": period, "plant": f"p{plant}",
            "region": firm % 6, "batch": generator.randrange(12), "i": i,
            "w": generator.uniform(0.2, 3), "f": generator.randrange(1, 4),
            "bought": int(index + generator.gauss(0, 1.7) > 0),
            "orders": int(generator.expovariate(1) * 2.7 ** (0.5 + index / 2)),
            "exposure": generator.uniform(1, 4)}
        if generator.random() < 0.06:
            row[generator.choice(["y", "x1", "firm", "period", "w", "bought", "orders"])] = None
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    return columns
