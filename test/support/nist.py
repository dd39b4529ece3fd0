"""NIST's reference data sets for linear regression."""
import csv
import math

from support.database import get_data_path

DEGREES = {"norris": 1, "pontius": 2, "noint1": 1, "noint2": 1, "filip": 10, "longley": None,
           **{f"wampler{i}": 5 for i in range(1, 6)}}


def count_correct_digits(actual, certified):
    errors = [abs(a - b) / (abs(b) or 1) for a, b in zip(actual, certified, strict=True)]
    return min(15, -math.log10(max(*errors, 1e-300)))


def read_certified_values(name):
    with get_data_path("nist/certified").open() as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == name]
    return [float(row["estimate"]) for row in rows], [float(row["std_error"]) for row in rows]


def has_intercept(name):
    return not name.startswith("noint")


def read_design(name):
    """Returns the rows (y, x) of the data set name, with the powers of x rounded to float8."""
    with get_data_path(f"nist/{name}").open() as file:
        rows = [[float(value) for value in row] for row in list(csv.reader(file))[1:]]
    degree = DEGREES[name]
    return [(y, [math.pow(x[0], k + 1) for k in range(degree)] if degree else x) for y, *x in rows]


def load_design(db, name, copies=1):
    """Loads copies of the data set name into the table t, and returns the query that fits it."""
    db.create_table("t", "y float8, x float8[]", read_design(name) * copies)
    return f"SELECT linreg_ols(linreg_stats(y, x), {has_intercept(name)}) FROM t"
