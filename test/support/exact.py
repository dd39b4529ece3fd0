"""Least squares in exact rational arithmetic."""
import math
from fractions import Fraction


def invert_matrix(matrix):
    n = len(matrix)
    rows = [list(row) + [Fraction(i == j) for j in range(n)] for i, row in enumerate(matrix)]
    for j in range(n):
        rows[j] = [value / rows[j][j] for value in rows[j]]
        for i in range(n):
            if i != j:
                rows[i] = [a - rows[i][j] * b for a, b in zip(rows[i], rows[j])]
    return [row[n:] for row in rows]


def compute_square_root(value):
    """Returns the square root of the Fraction value, which may exceed the range of a float."""
    shift = (value.numerator.bit_length() - value.denominator.bit_length()) // 2
    return math.ldexp(math.sqrt(value / Fraction(4) ** shift), shift)


def fit_exactly(ys, xs, weights=None, intercept=True):
    """Returns a dict of linreg_model fields for the fit of ys on xs, which must have full rank."""
    weights = [Fraction(w) for w in weights or [1] * len(ys)]
    rows = [[Fraction(1)] * intercept + [Fraction(v) for v in [*x, y]] for x, y in zip(xs, ys)]
    k = len(rows[0]) - 1
    gram = [[sum(w * row[i] * row[j] for w, row in zip(weights, rows)) for j in range(i + 1)]
            for i in range(k + 1)]
    unscaled = invert_matrix([[gram[max(i, j)][min(i, j)] for j in range(k)] for i in range(k)])
    coef = [sum(a * b for a, b in zip(row, gram[k])) for row in unscaled]
    rss = gram[k][k] - sum(a * b for a, b in zip(coef, gram[k]))
    tss = gram[k][k] - (gram[k][0] ** 2 / gram[0][0] if intercept else 0)
    variance = rss / (len(rows) - k)
    return {
        "coef": coef,
        "std_err": [compute_square_root(variance * unscaled[i][i]) for i in range(k)],
        "r2": 1 - rss / tss,
        "sigma": compute_square_root(variance),
        "n": len(rows),
        "rank": k
    }
